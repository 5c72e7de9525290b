/* bindings.h: which key does which action: the defaults, with the user's choices on top. */
#pragma once

#include "edit/editor.h"
#include "json/json.h"

struct app;

/* What keys can do. A row gives its name in `keybindings`, its default keys and its line in
 * /hotkeys. */
struct action {
    const char *name, *keys, *help;
    /* Exactly one of these four is set. The last two work in a picker's filter too. */
    void (*run)(struct app *a);
    const char *command; /* a slash command, as it would be typed */
    void (*edit)(struct editor *e);
    void (*by_motion)(struct editor *e, enum motion motion);
    enum motion motion;
    bool anywhere; /* a picker or a question does not stop it */
};

/* In input/actions.c. Ends with { 0 }. */
extern const struct action actions[];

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
