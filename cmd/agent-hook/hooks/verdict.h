/* verdict.h: what a hook meant, going by its exit status and by what it printed. No I/O. */
#pragma once

#include "base/buf.h"

struct verdict {
    enum { VERDICT_ALLOW, VERDICT_REWRITE, VERDICT_BLOCK, VERDICT_BROKEN } kind;
    /* For a rewrite, a raw object. For a block, the hook's reason, which may be empty. For a
     * broken hook, our words for what went wrong, which never quote the hook. */
    struct buf text;
};

/* The caller frees the result's text. */
struct verdict verdict_of(int status, struct span out, struct span errors);
