/* view.h: a session file as it stood at one moment, mapped, so that only what is read costs. */
#pragma once

#include "base/id.h"
#include "store/stored.h"

/* Line 1. Starts as { 0 }, and owns its members; any but id may be NULL. */
struct head {
    struct id id;
    char *cwd, *time, *parent_id, *name;
};

/* Fills in what line 1 of text has. 1 if that is a session record, 0 if not, and -1 if it is of a
 * format that is newer than ours. */
int head_read(struct head *h, struct span text, struct error *err);
/* Opens a session record, which has the state's name if there is one: finish with emit_end(). */
void head_emit(struct buf *out, const struct head *h, const struct state *s);
void head_free(struct head *h);

/* Starts as { 0 }, and owns its members. */
struct view {
    struct span text;
    char *label; /* for messages */
    struct head head;
    bool has_head;
    struct damage damage;
};

/* Borrows fd. Call view_free() whether or not these fail. */
int view_map(struct view *v, int fd, const char *label, struct error *err);
int view_open(struct view *v, const char *path, struct error *err);
/* Appends notices of the damage that readers have met. */
void view_report(const struct view *v, struct buf *notices);
void view_free(struct view *v);

#define auto_view __attribute__((cleanup(view_free)))
