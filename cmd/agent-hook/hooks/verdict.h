/* verdict.h: what a hook meant, going by its exit status and by what it printed. No I/O. */
#pragma once

#include "base/buf.h"

struct verdict {
    enum { VERDICT_ALLOW, VERDICT_REWRITE, VERDICT_BLOCK, VERDICT_BROKEN } kind;
    /* For a rewrite, a raw object. For a block, the hook's reason, which may be empty. For a
     * broken hook, our words for what went wrong, which never quote the hook. */
    struct buf text;
    /* Only claude_verdict() gives these: text for the model, text for the user, and why the user is
     * to be asked about the call. */
    struct buf context, notice, question;
    bool approves; /* the permission mode need not ask about the call */
};

/* The caller owns the result. */
struct verdict verdict_of(int status, struct span out, struct span errors);
/* Appends our words for a status that is neither 0 nor 2. */
void verdict_explain(int status, struct buf *out);
void verdict_free(struct verdict *v);
