/* question.h: how a call is put to the user, and how far an answer of "always" reaches. It reaches
 * no further than the question shows: that command, that file, or that very call. */
#pragma once

#include "rules/rule.h"

/* Owns its members. */
struct question {
    char *title;
    struct buf detail; /* the exact command, diff or arguments */
    char *scope;       /* for grant.h; NULL if it is too long to be worth keeping */
    char *always;      /* the scope, in words */
};

struct question question_about(const struct event *call, const struct ruling *ruling,
                               const struct setup *setup);
void question_free(struct question *q);

#define auto_question __attribute__((cleanup(question_free)))
