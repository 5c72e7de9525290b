/* bindings.h: which key does which action: the defaults, with the user's choices on top. */
#pragma once

#include "json/json.h"

struct action;

struct binding {
    char *key; /* or two, with a space between them */
    const struct action *action;
};

/* Starts as { 0 }. */
struct bindings {
    struct binding *all;
    size_t count;
    char held[32]; /* the first key of a chord, or "" */
};

/* wanted is the setting `keybindings`. An action in it has only those keys, and takes them from any
 * other. If one is wrong, the rest are in force all the same. */
int bindings_load(struct bindings *b, jv wanted, struct error *err);
/* The action that this press completes, or NULL. It may begin a chord instead. */
const struct action *bindings_press(struct bindings *b, const char *key);
/* The first key of the action of that name, or "". Lent until the next load. */
const char *bindings_first(const struct bindings *b, const char *action);
/* Appends all of its keys, with commas. */
void bindings_list(const struct bindings *b, const struct action *action, struct buf *out);
void bindings_free(struct bindings *b);
