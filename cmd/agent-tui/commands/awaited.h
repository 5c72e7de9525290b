/* awaited.h: the commands that have asked the supervisor something, and go on when it answers. */
#pragma once

#include "record/record.h"

struct app;

/* words is what the command gave to awaited_add(). */
typedef void awaited_take(struct app *a, struct record answer, const char *words);

/* Starts as { 0 }, and owns its members. */
struct awaited {
    struct wait {
        const char *type;
        awaited_take *take;
        char *words;
    } * all;
    size_t count;
    struct buf past; /* the records so far, a line each, while a history_end is awaited */
};

/* Has take() called with the next record of that type, which is static. */
void awaited_add(struct app *a, const char *type, awaited_take *take, const char *words);
/* False if no command waits for this record. */
bool awaited_serve(struct app *a, struct record r);
void awaited_free(struct awaited *w);
