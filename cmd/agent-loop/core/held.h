/* held.h: records that wait their turn, each with the number of the peer that it concerns. */
#pragma once

#include "record/record.h"

struct held {
    struct held *next;
    unsigned peer;
    struct record record; /* lent from text */
    char text[];
};

/* Starts as { 0 }. Owns what it holds. */
struct held_list {
    struct held *first, *last;
};

/* Both copy json, which may end with a newline. */
struct held *held_append(struct held_list *list, unsigned peer, struct span json);
void held_prepend(struct held_list *list, unsigned peer, struct span json);
/* Takes item, which may be NULL, off the list. The caller then owns it, and frees it. */
struct held *held_take(struct held_list *list, struct held *item);
/* The first whose member of that name has that raw value, or NULL. */
struct held *held_find(const struct held_list *list, const char *key, struct span value);
void held_clear(struct held_list *list);
