/* Keeps the stores within their limits. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "base/limits.h"
#include "base/mem.h"
#include "checkpoints/store.h"
#include "io/file.h"
#include "io/paths.h"

enum { DAY = 24 * 60 * 60, KEPT_DAYS = 30, MOST_RUNS = 1000 };

static int remove_one(const char *path, const struct stat *st, int kind, struct FTW *where) {
    (void)st, (void)kind, (void)where;
    return remove(path);
}

static void remove_all(const char *path) {
    nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_unused_stores(const char *folder) {
    auto_mem char *parent = span_dup(span_between(folder, strrchr(folder, '/')));
    auto_folder struct folder f = { 0 };
    folder_read(parent, false, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *path = paths_resolve(parent, f.entries[i].name);
        auto_fd int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        struct stat st;
        if (fd >= 0 && fstat(fd, &st) == 0 && time(NULL) - st.st_mtime > KEPT_DAYS * DAY &&
            flock(fd, LOCK_EX | LOCK_NB) == 0)
            remove_all(path);
    }
}

/* True once in so many seconds, the first time after as long. */
static bool is_due(const char *folder, const char *name, time_t period) {
    auto_mem char *stamp = paths_resolve(folder, name);
    struct stat st;
    bool stamped = stat(stamp, &st) == 0;
    if (stamped && time(NULL) - st.st_mtime < period)
        return false;
    auto_fd int fd = open(stamp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return stamped;
}

struct run {
    char *stem; /* its files' path, without the ending */
    struct stat journal;
};

static int newest_first(const void *a, const void *b) {
    int64_t x = state_time(((const struct run *)a)->journal.st_mtim);
    int64_t y = state_time(((const struct run *)b)->journal.st_mtim);
    return (x < y) - (x > y);
}

static uint64_t size_of(const struct run *r) {
    auto_mem char *folder = mem_format("%s.files", r->stem);
    auto_folder struct folder f = { 0 };
    uint64_t size = (uint64_t)r->journal.st_size;
    folder_read(folder, true, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *file = paths_resolve(folder, f.entries[i].name);
        struct stat st;
        size += stat(file, &st) == 0 ? (uint64_t)st.st_blocks * 512 : 0;
    }
    return size;
}

static void remove_run(const struct run *r) {
    static const char *const endings[] = { "journal", "files", "list", "contents" };
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        auto_mem char *path = mem_format("%s.%s", r->stem, endings[i]);
        remove_all(path);
    }
}

/* The newest stays whatever its size, and so does each that a session may be writing. */
static void drop_old_runs(struct run *runs, size_t count, const struct table *current,
                          uint64_t room) {
    uint64_t used = 0;
    qsort(runs, count, sizeof *runs, newest_first);
    for (size_t i = 0; i < count; i++) {
        time_t age = time(NULL) - runs[i].journal.st_mtime;
        bool in_use = age < DAY && table_get(current, runs[i].journal.st_ino, NULL);
        used += size_of(&runs[i]);
        if (!in_use && (age > KEPT_DAYS * DAY || i >= MOST_RUNS || (i > 0 && used > room)))
            remove_run(&runs[i]);
        free(runs[i].stem);
    }
}

static void remove_version1(const char *folder) {
    static const char *const names[] = { "HEAD", "refs", "objects", "inbox", "latest", "pruned" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        auto_mem char *path = paths_resolve(folder, names[i]);
        remove_all(path);
    }
}

void store_prune(const struct store *s) {
    const char *folder = s->scan.store;
    if (is_due(folder, "../.pruned", DAY))
        remove_unused_stores(folder);
    auto_folder struct folder f = { 0 };
    folder_read(folder, false, &f, &(struct error){ 0 });
    auto_mem struct run *runs = mem_new((f.count + 1) * sizeof *runs);
    auto_table struct table current = { 0 };
    size_t count = 0;
    uint64_t room = s->scan.limit;
    bool had_version1 = false, has_version1 = false;
    for (size_t i = 0; i < f.count; i++) {
        struct span name = span_of(f.entries[i].name);
        auto_mem char *path = paths_resolve(folder, name.ptr);
        struct stat st;
        bool exists = stat(path, &st) == 0;
        bool aged = exists && time(NULL) - st.st_mtime > KEPT_DAYS * DAY;
        if (exists && span_ends(name, ".journal")) {
            *strrchr(path, '.') = '\0';
            runs[count++] = (struct run){ take_mem(&path), st };
        } else if (exists && span_ends(name, ".current")) {
            table_put(&current, st.st_ino, 0);
        } else if (span_ends(name, ".step") || span_ends(name, ".alive") ||
                   span_ends(name, ".before")) {
            had_version1 = true;
            has_version1 |= !aged;
            if (aged)
                unlink(path);
        } else if (!exists ||
                   (span_is(name, "restored") && (aged || st.st_size > (off_t)(64 * MIB)))) {
            unlink(path);
        } else if (span_is(name, "scan.contents")) {
            room -= (uint64_t)st.st_size < room / 2 ? (uint64_t)st.st_size : room / 2;
        }
    }
    drop_old_runs(runs, count, &current, room);
    if (had_version1 && !has_version1)
        remove_version1(folder);
}
