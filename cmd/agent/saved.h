/* saved.h: a stored session, and the way to its supervisor. */
#pragma once

#include "link/link.h"
#include "json/json.h"

/* Starts as { 0 }, and owns its members. */
struct saved {
    char *id, *path;
    char *cwd; /* or NULL */
};

/* By its id, the start of that, or its name; with no typed, this folder's last. */
int saved_find(const char *typed, struct saved *out, struct error *err);
/* Gives each record of its file to receive, undone or not. Damaged lines are counted in *damaged.
 */
int saved_read(const struct saved *s, void (*receive)(void *context, struct record r),
               void *context, size_t *damaged, struct error *err);
void saved_free(struct saved *s);

#define auto_saved __attribute__((cleanup(saved_free)))

/* The supervisor that is running, which alone may write the file, or else a bare one of our own. */
struct link *saved_reach(const struct saved *s, jv flags, struct error *err);
/* Sends the command that has been appended to loop, and reads up to the next record of that type,
 * which is lent as by link_read(). Fails on an error record. */
int saved_await(struct link *loop, const char *type, struct record *out, struct error *err);
/* Its prompts in force, as an array of { text, run, files } that the caller owns. */
int saved_prompts(struct link *loop, jv *out, struct error *err);
/* Asks about the checkpoints of prompts[first] up to prompts[end]. into may be NULL. */
int saved_checkpoint(struct link *loop, const char *action, jv prompts, size_t first, size_t end,
                     const char *into, struct record *out, struct error *err);
/* Waits until one of our own has left, so that the session is free for whatever comes next. */
void saved_part(struct link *loop);
