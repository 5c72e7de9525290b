#include "checkpoints/snapshot.h"

#include <fcntl.h>
#include <limits.h>

#include "base/clock.h"
#include "base/mem.h"

#define MILLISECOND INT64_C(1000000)

static int open_file(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
}

bool snapshot_read(const char *path, const struct entry *e, struct buf *out) {
    buf_resize(out, 0);
    if (S_ISLNK(e->mode)) {
        ssize_t size = readlink(path, buf_room(out, PATH_MAX), PATH_MAX);
        buf_resize(out, size < 0 ? 0 : (size_t)size);
        return size > 0;
    }
    if (e->size == 0)
        return true;
    auto_fd int fd = open_file(path);
    ssize_t got = fd < 0 ? -1 : 1;
    while (got > 0 && out->len < e->size) {
        size_t wanted = e->size + 1 - out->len;
        got = read(fd, buf_room(out, wanted), wanted);
        buf_resize(out, out->len + (got < 0 ? 0 : (size_t)got));
    }
    return got >= 0;
}

/* File times move in ticks, which are of seconds on a file system that keeps no fractions. */
static bool is_fresh(const struct entry *e, int64_t began_ms) {
    bool coarse = e->ctime % (1000 * MILLISECOND) == 0;
    return e->ctime / MILLISECOND >= began_ms - (coarse ? 2000 : 11);
}

static int by_size(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Marks the files that there is no room for. Small ones are more often what a person wrote. */
static void ration(const struct manifest *m, uint64_t room) {
    auto_mem uint64_t *sizes = NULL;
    size_t count = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < manifest_count(m); i++) {
        struct entry *e = manifest_at(m, i);
        if (e->racy && e->size > SNAPSHOT_FILE_MIB * MIB) {
            e->gap = GAP_HUGE;
        } else if (e->racy) {
            sizes = mem_grow(sizes, count, sizeof *sizes);
            total += sizes[count++] = e->size;
        }
    }
    if (total <= room || !sizes)
        return;
    qsort(sizes, count, sizeof *sizes, by_size);
    size_t fitting = 0;
    for (; sizes[fitting] < room && fitting + 1 < count; fitting++)
        room -= sizes[fitting];
    uint64_t edge = sizes[fitting];
    size_t at_edge = 0; /* of that very size, so many fit */
    while (at_edge < fitting && sizes[fitting - at_edge - 1] == edge)
        at_edge++;
    for (size_t i = 0; i < manifest_count(m); i++) {
        struct entry *e = manifest_at(m, i);
        if (!e->racy || e->gap || e->size < edge)
            continue;
        if (e->size == edge && at_edge > 0)
            at_edge--;
        else
            e->gap = GAP_NO_ROOM;
    }
}

/* These two return what objects_add_file() does. */
static int store_link(struct objects *o, const char *path, struct entry *e, struct error *err) {
    auto_buf struct buf target = { 0 };
    if (!snapshot_read(path, e, &target))
        return 0;
    struct object_id known = e->id;
    e->id = objects_name(buf_span(&target));
    e->size = target.len;
    bool stored = memcmp(&known, &e->id, sizeof known) == 0;
    return stored || objects_add(o, buf_span(&target), err) == 0 ? 1 : -1;
}

static int store_file(struct objects *o, const char *path, struct entry *e, struct error *err) {
    auto_fd int fd = e->size ? open_file(path) : -1;
    return e->size && fd < 0 ? 0 : objects_add_file(o, fd, e, err);
}

static int store(struct objects *o, const char *path, struct entry *e, struct error *err) {
    int stored = (S_ISLNK(e->mode) ? store_link : store_file)(o, path, e, err);
    if (stored == 0)
        e->gap = GAP_UNREADABLE;
    return stored < 0 ? -1 : 0;
}

int snapshot_take(struct objects *o, struct walk_spec spec, uint64_t room, struct manifest *out,
                  struct error *err) {
    int64_t began_ms = clock_wall_ms();
    if (walk_workspace(spec, out, err) < 0)
        return -1;
    ration(out, room);
    for (size_t i = 0; i < manifest_count(out); i++) {
        struct entry *e = manifest_at(out, i);
        if (e->racy && !e->gap && store(o, manifest_path(out, i), e, err) < 0)
            return -1;
        e->racy = e->racy && !e->gap && is_fresh(e, began_ms);
    }
    return objects_commit(o, err);
}
