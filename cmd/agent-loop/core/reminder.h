/* reminder.h: the line about the todos that ends a prompt or a result. It is stale a turn later. */
#pragma once

#include "base/buf.h"

#define REMINDER_START "\n\n[todo: "

/* The text without it. */
static inline struct span reminder_strip(struct span text) {
    enum { LONGEST = 200 };
    struct span end = span_skip(text, text.len > LONGEST ? text.len - LONGEST : 0);
    const char *start = span_ends(end, "]")
                            ? memmem(end.ptr, end.len, REMINDER_START, strlen(REMINDER_START))
                            : NULL;
    return start ? span_between(text.ptr, start) : text;
}
