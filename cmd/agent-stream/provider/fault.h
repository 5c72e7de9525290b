/* fault.h: what a provider's error means, and what to do about it. No I/O. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* What a provider may refuse, and a request can do without, in the order in which they are tried.
 */
enum fault_cause {
    CAUSE_IMAGES,
    CAUSE_SIGNATURES,
    CAUSE_API,      /* for this model; the wire's successor will do */
    CAUSE_ENDPOINT, /* the server lacks it; the wire that imitators have will do */
    CAUSE_SUMMARIES,
    CAUSE_BINDING,
    CAUSE_EAGER_INPUT,
    CAUSE_SEARCH,
    CAUSE_FREEFORM,
    CAUSE_CACHE_HINTS,
    CAUSE_THINKING_STYLE, /* an effort where a budget is wanted, or the reverse */
    CAUSE_LEVEL,
    CAUSE_OUTPUT_LIMIT,
    CAUSE_COUNT
};

#define CAUSE_BIT(cause) (1U << (cause))

extern const struct cause_row {
    const char *name;    /* as it is stored; NULL if it lasts only as long as the process */
    const char *warning; /* follows "going on " */
    const char *const *phrases;
} fault_causes[CAUSE_COUNT];

/* Starts as { 0 }, which is no fault. */
struct fault {
    struct error error;
    bool transient;               /* the same request may work later */
    bool busy;                    /* and the provider is there, so it is worth minutes of waiting */
    unsigned causes;              /* the bits of all that the error may be about */
    int64_t window, output_limit; /* the model's, if the error gave them away */
};

/* From the body of an answer with that HTTP status; or with status 0, from an event. */
void fault_read(struct fault *f, long status, struct span body);
#define fault_transient(f, ...) ((f)->transient = true, error_set(&(f)->error, __VA_ARGS__))

/* The milliseconds that retry-after-ms or else Retry-After asks for, or -1. Either may be NULL. */
int64_t fault_asked_delay(const char *after_ms, const char *after, int64_t now_ms);
/* Milliseconds to wait before repeat number attempt, from 1. asked_ms is the server's should_retry,
 * or negative; chance is any random number. */
int64_t fault_delay(int64_t first_ms, int64_t attempt, int64_t asked_ms, uint64_t chance);
