/* inbox.h: the inputs that are not yet spent. The inbox and the log are the truth; a cache keeps
 * the unspent ones and how far both files were read, so that their length costs nothing. */
#pragma once

#include "store/store.h"

/* The names that one kind of input goes by. */
struct input_kind {
    const char *type, *id_key, *value_key;
};

extern const struct input_kind input_choice, input_panel;

/* Each of these holds under the store's lock alone, and leaves the files consistent. */

/* Stamps *entry with a type, a time and an id, and adds it. */
int inbox_add(const struct store *s, const struct input_kind *kind, jv *entry, struct error *err);
/* Spends the oldest input of that kind and id, and appends its value: 1, or 0 if there is none. */
int inbox_consume(const struct store *s, const struct input_kind *kind, const char *id,
                  struct buf *value, struct error *err);
/* Spends all of them. */
int inbox_obsolete(const struct store *s, const struct input_kind *kind, const char *id,
                   const char *reason, struct error *err);
/* Rewrites the inbox with only what is unspent. */
int inbox_clean(const struct store *s, size_t *removed, size_t *remaining, struct error *err);
