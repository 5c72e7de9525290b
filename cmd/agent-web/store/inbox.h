/* inbox.h: the inputs that are not yet spent. The inbox and the log are the truth; a cache keeps
 * the unspent ones and how far both files were read, so that their length costs nothing. */
#pragma once

#include "store/store.h"

/* The names that one kind of input goes by. */
struct input_kind {
    const char *type, *id_key, *value_key;
    const char *awaited_key, *life_key; /* in the state */
};

extern const struct input_kind input_choice, input_panel;

/* Each of these holds under the store's lock alone, and leaves the files consistent. */

/* Stamps *entry with a type, a time and an id, and adds it. */
int inbox_add(const struct store *s, const struct input_kind *kind, jv *entry, struct error *err);
/* Finds the oldest unspent input of that kind and id: 1, or 0. The caller owns *entry. */
int inbox_peek(const struct store *s, const struct input_kind *kind, const char *id, jv *entry,
               struct error *err);
/* Spends it. */
int inbox_consume(const struct store *s, const struct input_kind *kind, jv entry,
                  struct error *err);
/* Spends all of that kind and id. */
int inbox_obsolete(const struct store *s, const struct input_kind *kind, const char *id,
                   const char *reason, struct error *err);
/* Rewrites the inbox with only what is unspent. */
int inbox_clean(const struct store *s, size_t *removed, size_t *remaining, struct error *err);

/* life.c: a session awaits one input of each kind at most, and that has one life:
 *
 *     open -> drafted -> sent -> taken        or, before it is sent, -> withdrawn
 *
 * The state holds {id, phase, round}, where round is new each time that an input is opened. Drafted
 * and sent are never stored: they mean that a draft, or an unspent input, is there. */

bool life_awaits(jv state, const struct input_kind *kind, const char *id);
/* Whether that member of the life is text. */
bool life_has(jv state, const struct input_kind *kind, const char *key, const char *text);
void life_open(jv *state, const struct input_kind *kind, const char *id);
void life_withdraw(jv *state, const struct input_kind *kind);
/* Once an input has been spent. Returns whether the state has changed. */
bool life_take(const struct store *s, jv *state, const struct input_kind *kind, jv entry);
/* Drops a life that has ended, so that the page no longer tells of it. */
void life_forget(jv *state, const struct input_kind *kind);
/* Keeps the draft and author of body until an input of that id is taken. */
int life_save_draft(const struct store *s, const char *id, jv body, struct error *err);
/* For a page, and not to be saved: adds the true phase, the draft and what was sent. */
int life_describe(const struct store *s, jv *state, const struct input_kind *kind,
                  struct error *err);
