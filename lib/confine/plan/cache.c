#include "confine/plan/cache.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/ecosystems.h"
#include "confine/plan/home.h"
#include "glob/glob.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"
#include "os/files.h"

enum { MOST_DEPTH = 32, PLAINLY = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

static int enter(int folder, const char *name, bool make) {
    int fd = openat(folder, name, O_DIRECTORY | PLAINLY);
    if (fd >= 0 || errno != ENOENT || !make)
        return fd;
    mkdirat(folder, name, 0777);
    return openat(folder, name, O_DIRECTORY | PLAINLY);
}

/* The first len bytes of path name a folder below the cache. */
static int open_folder(const struct policy *p, const char *path, size_t len, bool make) {
    if (make)
        file_make_folder(p->cache, 0777, &(struct error){ 0 });
    int fd = enter(AT_FDCWD, p->cache, false);
    struct span rest = span_skip((struct span){ path, len }, strlen(p->cache) + 1), part;
    while (fd >= 0 && span_split(&rest, '/', &part)) {
        auto_mem char *name = span_dup(part);
        auto_fd int above = fd;
        fd = enter(above, name, make);
    }
    return fd;
}

/* Takes the bytes from the descriptor source, or if that is -1 from bytes. */
static bool replace(int folder, const char *name, int source, struct span bytes, mode_t mode) {
    auto_mem char *fresh = mem_format(".new-%.12s", id_token().text);
    auto_fd int fd = openat(folder, fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool written = fd >= 0 && (source >= 0 ? os_copy_file(source, fd, (off_t)bytes.len)
                                           : fd_write(fd, bytes, &(struct error){ 0 })) == 0;
    if (written && renameat(folder, fresh, folder, name) == 0)
        return true;
    unlinkat(folder, fresh, 0);
    return false;
}

bool cache_write(const struct policy *p, const char *path, struct span bytes) {
    const char *name = strrchr(path, '/') + 1;
    auto_fd int folder = open_folder(p, path, (size_t)(name - 1 - path), true);
    auto_fd int old = openat(folder, name, O_RDONLY | PLAINLY);
    auto_buf struct buf had = { 0 };
    struct stat info;
    return (fstat(old, &info) == 0 && S_ISREG(info.st_mode) &&
            fd_read_all(old, LIMIT_TEXT_FILE, &had, &(struct error){ 0 }) == 0 &&
            span_equal(buf_span(&had), bytes)) ||
           replace(folder, name, -1, bytes, 0600);
}

void cache_remove(const struct policy *p, const char *path) {
    const char *name = strrchr(path, '/') + 1;
    if (access(path, F_OK) < 0)
        return;
    auto_fd int folder = open_folder(p, path, (size_t)(name - 1 - path), false);
    unlinkat(folder, name, 0);
}

struct seeding {
    const struct seed *seed;
    struct buf path; /* in the user's cache */
    size_t root;     /* where the part that the globs describe starts */
};

static void copy_if_newer(int from, int to, const char *name) {
    struct stat theirs, ours;
    if (fstatat(from, name, &theirs, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(theirs.st_mode) ||
        (fstatat(to, name, &ours, AT_SYMLINK_NOFOLLOW) == 0 &&
         (ours.st_mtim.tv_sec > theirs.st_mtim.tv_sec ||
          (ours.st_mtim.tv_sec == theirs.st_mtim.tv_sec &&
           ours.st_mtim.tv_nsec >= theirs.st_mtim.tv_nsec))))
        return;
    auto_fd int source = openat(from, name, O_RDONLY | PLAINLY);
    if (source >= 0)
        replace(to, name, source, (struct span){ NULL, (size_t)theirs.st_size },
                (theirs.st_mode & 0777) | 0600);
}

/* What "mvn install" made is written again in place, so there it is copied and not linked. */
static void seed_folder(struct seeding *s, int from, int to, bool built, int depth) {
    auto_listing struct listing listing;
    listing_open(&listing, from, ".", 0);
    built = built || faccessat(from, "maven-metadata-local.xml", F_OK, 0) == 0;
    size_t len = s->path.len;
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        const char *name = entry->d_name;
        buf_resize(&s->path, len);
        buf_printf(&s->path, "/%s", name);
        const char *below = s->path.data + s->root;
        bool maybe_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        auto_fd int theirs = maybe_folder && depth < MOST_DEPTH ? enter(from, name, false) : -1;
        auto_fd int ours = theirs < 0 ? -1 : enter(to, name, true);
        if (ours >= 0)
            seed_folder(s, theirs, ours, built, depth + 1);
        else if (theirs < 0 && !built && glob_any(s->seed->linked, below))
            (void)!symlinkat(s->path.data, to, name);
        else if (built || (s->seed->copied && glob_any(s->seed->copied, below)))
            copy_if_newer(from, to, name);
    }
    buf_resize(&s->path, len);
}

static void sow(const struct policy *p, const struct seed *seed, const char *folder) {
    auto_mem char *named = ecosystem_place(seed->place),
                  *path = named ? home_follow(p, named) : NULL;
    if (!path || paths_within(path, p->cache) || policy_rule(p, path)->access < ACCESS_READ ||
        policy_hole(p, path, ACCESS_READ))
        return;
    auto_mem char *target = paths_resolve(folder, seed->folder);
    auto_fd int from = enter(AT_FDCWD, path, false),
                to = open_folder(p, target, strlen(target), true);
    struct stat theirs, ours;
    bool stamped = seed->stamp && fstatat(from, seed->stamp, &theirs, 0) == 0;
    if (from < 0 || to < 0 ||
        (stamped && fstatat(to, ".seeded", &ours, AT_SYMLINK_NOFOLLOW) == 0 &&
         memcmp(&ours.st_mtim, &theirs.st_mtim, sizeof ours.st_mtim) == 0))
        return;
    struct seeding s = { seed, .root = strlen(path) + 1 };
    buf_puts(&s.path, path);
    seed_folder(&s, from, to, false, 0);
    buf_free(&s.path);
    if (stamped && replace(to, ".seeded", -1, span_of(""), 0600))
        utimensat(to, ".seeded", (struct timespec[]){ theirs.st_mtim, theirs.st_mtim },
                  AT_SYMLINK_NOFOLLOW);
}

void cache_seed(const struct policy *p, const char *path, const char *command, unsigned *done) {
    if (!p->cache || (path && (!paths_within(path, p->cache) || !path[strlen(p->cache)])))
        return;
    unsigned bit = 1;
    for (const struct ecosystem *e = ecosystems; e->name; e++, bit <<= 1) {
        if (*done & bit || !(path ? span_starts(span_of(path + strlen(p->cache) + 1), e->name)
                                  : e->program && glob_any(e->program, command)))
            continue;
        *done |= bit;
        auto_mem char *folder = ecosystem_folder(e, p);
        for (size_t i = 0; i < COUNT_OF(e->seeds) && e->seeds[i].place; i++)
            sow(p, &e->seeds[i], folder);
    }
}
