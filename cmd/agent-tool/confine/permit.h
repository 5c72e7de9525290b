/* permit.h: a call that asks for more than the sandbox gives. Landlock cannot widen, so all is
 * settled before the call runs, one question at a time, and a grant means a fresh runner. */
#pragma once

#include "base/id.h"
#include "confine/confine.h"

/* One call's asking. Starts as { 0 }. */
struct permit {
    struct id question; /* empty unless one is open */
    const char *kind;
    bool let_out; /* the user lets it run unconfined */
    char *value;
    char *needs; /* the flag that would allow it, if nobody could be asked */
    jv granted;  /* as confine_with() takes it */
};

/* call is a normalized tool_call. Returns 1 if it may run under *confine, which is widened if need
 * be; 0 while a question, appended to out, is open; or -1 if it is refused. */
int permit_seek(struct permit *p, struct span call, const struct setup *setup,
                struct confine **confine, struct buf *out, struct error *err);
/* Settles the open question. Returns 1 if an allowance was stored, 0 if it is for this call only,
 * or -1 if it is refused. */
int permit_answer(struct permit *p, struct record answer, const struct setup *setup,
                  struct error *err);
void permit_free(struct permit *p);

/* Adds to paths, an array, each file or folder that text names and that only a grant would let
 * tools read. False if there is none that is new. */
bool permit_typed(const struct policy *policy, struct span text, jv *paths);
