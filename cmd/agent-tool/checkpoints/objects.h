/* objects.h: the contents of files, in a bare git repository of our own.
 *
 * Starting git costs more than a small checkpoint does. So new contents are appended to an inbox,
 * which is input for git-fast-import(1), and git takes that in once it is large or is to be read.
 * Git sees no config, no work tree and no path, so no hook, helper, filter or attribute can run.
 * The caller holds the store's lock throughout. */
#pragma once

#include "checkpoints/manifest.h"
#include "proc/proc.h"

/* Starts as { .store = folder, .inbox = -1 }, and borrows that. */
struct objects {
    const char *store;
    int inbox;
    off_t committed; /* its length, while it is open */
    struct buf unwritten;
    struct proc *reader;
};

struct object_id objects_name(struct span bytes);
/* Appends a line of a list. */
void objects_list(struct buf *out, const struct object_id *id);

int objects_add(struct objects *o, struct span bytes, struct error *err);
/* Adds a file's first e->size bytes, a piece at a time, unless e->id names them already. Sets that,
 * and the size if there are fewer. Returns 1, or 0 if the file cannot be read, or -1. */
int objects_add_file(struct objects *o, int fd, struct entry *e, struct error *err);
/* What has been added is lost unless this succeeds. */
int objects_commit(struct objects *o, struct error *err);

/* The bytes in the inbox. */
uint64_t objects_waiting(const struct objects *o);

struct packs {
    size_t count;
    uint64_t size, largest;
};

struct packs objects_packed(const struct objects *o);
/* Has git take in the inbox. The functions below see only what it has. */
int objects_import(struct objects *o, struct error *err);

/* Fails unless every object that the manifest names is there. */
int objects_check(struct objects *o, const struct manifest *m, struct error *err);
/* Replaces *out with an entry's contents. */
int objects_read(struct objects *o, const struct entry *e, struct buf *out, struct error *err);
/* Drops all but those in the list. */
int objects_keep(struct objects *o, struct span list, struct error *err);

void objects_free(struct objects *o);

#define auto_objects __attribute__((cleanup(objects_free)))
