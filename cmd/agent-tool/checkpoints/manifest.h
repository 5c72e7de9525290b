/* manifest.h: what lay in the workspace at one moment. It holds all that git's trees would forget:
 * modes, owners, empty folders, and the things that were there but were not stored. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

/* Git's name for some bytes. */
struct object_id {
    uint8_t bytes[20];
};

/* Why a thing's contents are not stored. Nothing is known of what lies below it. */
enum gap {
    GAP_NONE,
    GAP_IGNORED,
    GAP_REPOSITORY,
    GAP_OURS,
    GAP_HUGE,
    GAP_NO_ROOM,
    GAP_UNREADABLE,
    GAP_SPECIAL,
    GAP_MOVED, /* in a step: it is a thing that was not stored, under a new name */
    GAP_LATER, /* in a step: it changed after the run had died */
    GAP_COUNT,
};

/* As it is on disk. */
struct entry {
    int64_t mtime, ctime; /* in nanoseconds */
    uint64_t inode, size;
    uint32_t mode; /* 0: there is nothing at this path */
    uint32_t owner, group;
    uint32_t path;       /* an offset in the manifest's paths */
    struct object_id id; /* of a file or a link's target; for a folder, of its ignore rules */
    uint16_t gap;
    uint16_t racy; /* it was so fresh that a further change might not show in its times */
};

/* Starts as { 0 }. Paths are relative, and the workspace's own is empty. */
struct manifest {
    struct buf entries, paths;
};

static inline size_t manifest_count(const struct manifest *m) {
    return m->entries.len / sizeof(struct entry);
}

/* Both are lent until the next manifest_add(). */
static inline struct entry *manifest_at(const struct manifest *m, size_t index) {
    return (struct entry *)(void *)m->entries.data + index;
}

static inline const char *manifest_path(const struct manifest *m, size_t index) {
    return m->paths.data + manifest_at(m, index)->path;
}

void manifest_add(struct manifest *m, const char *path, struct entry e);
/* The order of entries: as strcmp(), but all that a folder holds comes right after it. */
int manifest_order(const char *a, const char *b);
bool manifest_equal(const struct manifest *a, const struct manifest *b);

/* A missing file is ERR_NOT_FOUND, and a damaged one ERR_INPUT. */
int manifest_load(const char *file, struct manifest *out, struct error *err);
/* In one step. */
int manifest_save(const char *file, const struct manifest *m, struct error *err);
void manifest_free(struct manifest *m);

#define auto_manifest __attribute__((cleanup(manifest_free)))

struct entry entry_of(const struct stat *st);
/* Whether stat() shows no change from one to the other. */
bool entry_untouched(const struct entry *a, const struct entry *b);
/* Whether two entries without gaps have the same kind, mode and contents. */
bool entry_alike(const struct entry *a, const struct entry *b);

/* Whether the object store holds bytes for it. An empty file needs none. */
static inline bool entry_has_object(const struct entry *e) {
    return !e->gap && e->size && (S_ISREG(e->mode) || S_ISLNK(e->mode));
}
