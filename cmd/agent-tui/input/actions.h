/* actions.h: what keys can do. An action is one row, which gives its name in `keybindings`, its
 * default keys and its line in /hotkeys. */
#pragma once

#include "edit/editor.h"

struct app;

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

/* Ends with { 0 }. */
extern const struct action actions[];
