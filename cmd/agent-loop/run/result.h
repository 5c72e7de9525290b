/* result.h: what a run comes to: its last reply, checked against --schema, and its result record.
 */
#pragma once

#include "core/budget.h"
#include "tools/refusals.h"

/* Starts as { 0 }. */
struct result {
    int64_t began;
    struct buf answer, stop;     /* of the last reply; stop is a raw string */
    bool fits;                   /* the answer is JSON that fits the schema */
    struct check {               /* the command of --until */
        int64_t runs, exit_code; /* of the last, or -1 */
        bool passed;             /* and no call has been made since */
    } check;
    size_t open_todos;
    bool is_plan; /* the answer is one, from plan mode */
};

/* The command of --until, or NULL. Lent. */
const char *result_check_command(const struct core *core);

void result_take_reply(struct result *r, struct record reply);
/* Fails if there is a schema and the answer does not fit it. */
int result_fit(struct result *r, jv schema, struct error *err);
void result_emit(struct buf *out, const struct result *r, const struct core *core,
                 const struct budget *budget, const char *model, const struct refusals *refusals);
/* The same for a run that could not even begin. */
void result_emit_unstarted(struct buf *out, const struct error *why);
void result_free(struct result *r);
