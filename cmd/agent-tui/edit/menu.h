/* menu.h: a list to choose from, narrowed by what is typed. */
#pragma once

#include "draw/rows.h"

struct entry {
    char *label, *detail; /* as they are shown */
    char *value;
};

struct match {
    size_t entry;
    int score;
};

/* Starts as { 0 }. */
struct menu {
    struct entry *entries;
    size_t count;
    struct match *matches; /* the best first */
    size_t matched, selected;
};

/* Copies all three, which may be foreign text. Filter afterwards. */
void menu_add(struct menu *m, const char *label, const char *detail, const char *value);
/* Keeps the entries whose label holds the query's characters in order, in any letter case, or, with
 * details, whose detail holds the query. The first is then selected. */
void menu_filter(struct menu *m, struct span query, bool details);
/* Goes round at the ends. */
void menu_move(struct menu *m, int step);
/* Selects the match with that value, if there is one. */
void menu_select(struct menu *m, const char *value);
/* Lent. NULL if nothing matches. */
const struct entry *menu_selected(const struct menu *m);
/* Appends at most `most` rows, with the selection among them. */
void menu_render(const struct menu *m, int width, size_t most, struct rows *out);
/* Keeps only the first count entries. Filter afterwards. */
void menu_cut(struct menu *m, size_t count);
void menu_free(struct menu *m);
