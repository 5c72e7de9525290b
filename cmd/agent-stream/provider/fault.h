/* fault.h: what a provider's error means, and what to do about it. No I/O. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Something that the provider refused, and that a request can do without. */
enum fault_cause { CAUSE_OTHER, CAUSE_IMAGES, CAUSE_SIGNATURES, CAUSE_LEVEL, CAUSE_COUNT };

/* Starts as { 0 }, which is no fault. */
struct fault {
    struct error error;
    bool transient; /* the same request may work later */
    enum fault_cause cause;
    int64_t window; /* the model's, if the error gave it away */
};

/* From the body of an answer with that HTTP status; or with status 0, from an event. */
void fault_read(struct fault *f, long status, struct span body);
#define fault_transient(f, ...) ((f)->transient = true, error_set(&(f)->error, __VA_ARGS__))

/* The milliseconds that retry-after-ms or else Retry-After asks for, or -1. Either may be NULL. */
int64_t fault_asked_delay(const char *after_ms, const char *after, int64_t now_ms);
/* Milliseconds to wait before repeat number attempt, from 1. asked_ms is the server's should_retry,
 * or negative; chance is any random number. */
int64_t fault_delay(int64_t first_ms, int64_t attempt, int64_t asked_ms, uint64_t chance);
