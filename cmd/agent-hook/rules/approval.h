/* approval.h: takes one call from the rules to a yes or a no, by way of the user if need be. An
 * answer of "always" reaches no further than the question shows. */
#pragma once

#include "base/id.h"
#include "cli/cli.h"
#include "event/event.h"
#include "rules/rule.h"

/* Starts as { 0 }. */
struct approval {
    enum { APPROVAL_NEW, APPROVAL_PREVIEWING, APPROVAL_ASKED, APPROVAL_SETTLED } state;
    char *refusal; /* once settled: why not, or NULL */
    char *needs;   /* the flag that would allow it, if nobody could be asked */

    struct id question;
    struct buf unsent; /* the question, while it waits for the tool stage's diff */
    char *scope;  /* what an answer of "always" is stored under; NULL if that was not offered */
    char *prefix; /* the command's, if that was offered */
    bool offers_edits; /* the mode accept-edits was */
};

/* True once it is settled. Otherwise a question has been sent. demand is a hook's reason for one,
 * or NULL. */
bool approval_advance(struct approval *a, struct rules *rules, const struct event *call,
                      const char *demand, struct context *context);
/* Takes a previewed record too. Ignores an answer to any other question. */
void approval_answer(struct approval *a, struct record answer, struct context *context);
void approval_free(struct approval *a);

/* The commands that show and take back the workspace's "always" answers. */
extern const struct cli_command answers_list, answers_revoke;
