#include "checkpoints/moved.h"

#include <fcntl.h>

#include "base/mem.h"

int64_t moved_birth(const char *path) {
    struct statx st;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &st) < 0 ||
        !(st.stx_mask & STATX_BTIME))
        return INT64_MAX;
    return (int64_t)((uint64_t)st.stx_btime.tv_sec * 1000000000 + st.stx_btime.tv_nsec);
}

/* A manifest by inode. The table is made when it is first needed. */
struct finder {
    const struct manifest *m;
    size_t *slots, size; /* each an index plus 1 */
};

static size_t *slot_of(const struct finder *f, uint64_t inode) {
    size_t at = (size_t)((inode * 0x9e3779b97f4a7c15U) >> 32) % f->size;
    while (f->slots[at] && manifest_at(f->m, f->slots[at] - 1)->inode != inode)
        at = (at + 1) % f->size;
    return &f->slots[at];
}

/* The index of an entry with that inode, a stored one if possible; else manifest_count(). */
static size_t find(struct finder *f, uint64_t inode) {
    size_t count = manifest_count(f->m);
    if (!f->slots) {
        f->size = 2 * count + 1;
        f->slots = mem_new(f->size * sizeof *f->slots);
        for (size_t i = 0; i < count; i++) {
            size_t *slot = slot_of(f, manifest_at(f->m, i)->inode);
            if (!*slot || !manifest_at(f->m, i)->gap)
                *slot = i + 1;
        }
    }
    size_t slot = *slot_of(f, inode);
    return slot ? slot - 1 : count;
}

static bool was_moved_in(struct finder *f, const char *path, const struct entry *e,
                         int64_t began_ns) {
    size_t at = find(f, e->inode);
    const struct entry *old = at < manifest_count(f->m) ? manifest_at(f->m, at) : NULL;
    struct stat st;
    if ((old && !old->gap) || lstat(path, &st) < 0 || (!S_ISDIR(e->mode) && st.st_nlink > 1))
        return false;
    /* An inode's number is used again, so that alone proves nothing. */
    return (old && old->mtime == e->mtime && old->size == e->size) ||
           (began_ns != INT64_MAX && moved_birth(path) < began_ns);
}

static void mark_work_tree(struct finder *f, const struct manifest *after, size_t git,
                           int64_t began_ns) {
    const char *path = manifest_path(after, git), *slash = strrchr(path, '/');
    size_t at = slash ? find(f, manifest_at(after, git)->inode) : manifest_count(f->m);
    if (at == manifest_count(f->m) || manifest_at(f->m, at)->gap != GAP_REPOSITORY ||
        strcmp(manifest_path(f->m, at), path) == 0 ||
        !was_moved_in(f, path, manifest_at(after, git), began_ns))
        return;
    while (git > 0 && !span_is(span_between(path, slash), manifest_path(after, git)))
        git--;
    manifest_at(after, git)->gap = GAP_MOVED;
}

void moved_mark(const struct manifest *before, const struct manifest *after, int64_t began_ns) {
    struct finder f = { before };
    /* A rename sets the ctime, so whatever is older than all of before's has not had one. */
    int64_t newest = 0;
    for (size_t i = 0; i < manifest_count(before); i++)
        newest = manifest_at(before, i)->ctime > newest ? manifest_at(before, i)->ctime : newest;
    newest = newest < began_ns ? newest : began_ns;
    for (size_t i = 1; i < manifest_count(after); i++) {
        struct entry *e = manifest_at(after, i);
        if (e->gap == GAP_REPOSITORY)
            mark_work_tree(&f, after, i, began_ns);
        else if (!e->gap && e->ctime >= newest &&
                 was_moved_in(&f, manifest_path(after, i), e, began_ns))
            e->gap = GAP_MOVED;
    }
    free(f.slots);
}
