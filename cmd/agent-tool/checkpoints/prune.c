#include "checkpoints/prune.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "json/json.h"

#define INBOX_MOST (8 * MIB)

enum { DAY = 24 * 60 * 60, KEPT_DAYS = 30, MOST_STEPS = 1000, MOST_PACKS = 32 };

/* The objects that stay. */
struct kept {
    jv seen; /* an object whose keys are their lines */
    struct buf ids;
    uint64_t size;
};

static void kept_free(struct kept *k) {
    jv_free(k->seen);
    buf_free(&k->ids);
}

/* False, with nothing added, if that would take more than room. */
static bool keep(struct kept *k, const char *file, uint64_t room) {
    auto_manifest struct manifest m = { 0 };
    if (manifest_load(file, &m, &(struct error){ 0 }) < 0)
        return false;
    size_t had = k->ids.len;
    for (size_t i = 0; i < manifest_count(&m); i++) {
        const struct entry *e = manifest_at(&m, i);
        auto_buf struct buf line = { 0 };
        objects_list(&line, &e->id);
        if (!entry_has_object(e) || json_true(k->seen, line.data))
            continue;
        json_set(&k->seen, line.data, jv_true());
        buf_add(&k->ids, buf_span(&line));
        k->size += e->size;
    }
    k->size += m.entries.len + m.paths.len;
    if (k->size > room)
        buf_resize(&k->ids, had);
    return k->size <= room;
}

struct dated {
    char *path;
    struct timespec time;
};

static int newest_first(const void *a, const void *b) {
    struct timespec x = ((const struct dated *)a)->time, y = ((const struct dated *)b)->time;
    return x.tv_sec != y.tv_sec ? (x.tv_sec < y.tv_sec ? 1 : -1)
                                : (x.tv_nsec < y.tv_nsec) - (x.tv_nsec > y.tv_nsec);
}

/* Down to three quarters of the limit, so that this is not soon due again. */
static int drop_old_steps(const struct store *s, struct objects *o, struct error *err) {
    __attribute__((cleanup(kept_free))) struct kept kept = { 0 };
    auto_folder struct folder f = { 0 };
    if (folder_read(s->folder, false, &f, err) < 0)
        return -1;
    auto_mem struct dated *steps = mem_new((f.count + 1) * sizeof *steps);
    size_t count = 0;
    for (size_t i = 0; i < f.count; i++) {
        struct span name = span_of(f.entries[i].name);
        auto_mem char *path = paths_resolve(s->folder, name.ptr);
        struct stat st;
        if (span_is(name, "latest") || span_ends(name, ".before"))
            keep(&kept, path, UINT64_MAX);
        else if (span_ends(name, ".step") && stat(path, &st) == 0)
            steps[count++] = (struct dated){ take_mem(&path), st.st_mtim };
        else if (strchr(name.ptr, '.') ? !span_ends(name, ".alive")
                                       : span_starts(name, "fast_import_crash"))
            unlink(path); /* left by a write that was cut off */
    }
    qsort(steps, count, sizeof *steps, newest_first);
    bool keeping = true;
    for (size_t i = 0; i < count; i++) {
        keeping = keeping && i < MOST_STEPS &&
                  time(NULL) - steps[i].time.tv_sec < KEPT_DAYS * DAY &&
                  keep(&kept, steps[i].path, i == 0 ? UINT64_MAX : s->limit / 4 * 3);
        if (!keeping)
            unlink(steps[i].path);
        free(steps[i].path);
    }
    return objects_keep(o, buf_span(&kept.ids), err);
}

static int remove_one(const char *path, const struct stat *st, int kind, struct FTW *where) {
    (void)st, (void)kind, (void)where;
    return remove(path);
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
            nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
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

int prune_store(const struct store *s, struct error *err) {
    auto_objects struct objects o = { s->folder, -1 };
    if (is_due(s->folder, "../.pruned", DAY))
        remove_unused_stores(s->folder);
    bool aged = is_due(s->folder, "pruned", 7 * DAY);
    uint64_t waiting = objects_waiting(&o);
    struct packs packs = objects_packed(&o);
    uint64_t size = waiting + packs.size;
    /* What must stay may alone be past the limit: that is not to be copied for every prompt. */
    bool full = size > s->limit && size - packs.largest > s->limit / 8;
    bool due = aged || full || packs.count > MOST_PACKS;
    if ((due || waiting > INBOX_MOST) && objects_import(&o, err) < 0)
        return -1;
    return due ? drop_old_steps(s, &o, err) : 0;
}
