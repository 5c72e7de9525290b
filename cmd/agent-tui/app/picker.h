/* picker.h: a menu with a filter, which takes the editor's place until something is chosen. */
#pragma once

#include "edit/editor.h"
#include "edit/menu.h"
#include "terminal/keys.h"

struct app;

/* Gets an entry's value. The picker has closed by then, so it may open another. */
typedef void picker_choice(struct app *a, const char *value);

struct picker {
    picker_choice *choose;  /* NULL while there is no picker */
    picker_choice *preview; /* optional: gets the selected value, and NULL at the close */
    char *title;
    const char *sample; /* optional, and borrowed: a styled row below the menu */
    char *subject;      /* optional, and owned: what the choice is for; still there during choose */
    struct menu menu;
    struct editor filter;
    bool takes_text; /* if nothing matches, the filter is the choice */
    bool captures;   /* the name of the next key is the choice */
    bool announced;
};

/* Replaces any other picker. Fill the menu, which is lent, then call picker_filter(). */
struct menu *picker_open(struct app *a, const char *title, picker_choice *choose);
/* Puts text in the filter, unless it is NULL, and applies that. */
void picker_filter(struct app *a, const char *text);
/* False if the key is for the filter. */
bool picker_press(struct app *a, const struct press *press);
/* An entry's number, a filter, or nothing to give up. */
void picker_line(struct app *a, struct span line);
void picker_render(const struct picker *p, int width, size_t most, struct rows *out);
void picker_close(struct app *a);
