/* attention.h: what someone who has gone to another window can tell: the title, and the bell. */
#pragma once

#include <stdint.h>

struct app;

/* Starts as { 0 }. */
struct attention {
    char *title;        /* the one that is set, or NULL */
    int64_t pressed_at; /* the last key */
    int state;
};

/* Both append to the app's output. Leaving puts the former title back. */
void attention_update(struct app *a);
void attention_leave(struct app *a);
