/* totals.h: what has been spent, and the one estimate of how many tokens a text takes. */
#pragma once

#include "record/record.h"
#include "record/usage.h"

/* Starts as { 0 }. */
struct spend {
    struct usage usage;
    double cost;
    bool unpriced; /* some of it has no known price */
};

/* From a raw object with usage and, if the price is known, cost_usd. */
struct spend spend_of(struct span object);
/* What a message cost: a reply, or the subagent whose result it is. */
struct spend spend_in(struct record message);
void spend_add(struct spend *total, struct spend more);
/* Writes usage, and the cost under that key: null if it is unknown. */
void spend_emit(struct buf *out, const char *cost_key, struct spend s);

enum { BYTES_PER_TOKEN = 4 };

static inline int64_t tokens_in(size_t bytes) {
    return (int64_t)((bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
}

/* How many bytes to send where that many tokens must not be passed. It leaves a quarter spare,
 * since code and JSON take more tokens than prose. */
static inline size_t tokens_room(int64_t tokens) {
    return (size_t)(tokens < INT32_MAX ? tokens : INT32_MAX) * BYTES_PER_TOKEN / 4 * 3;
}

/* Of a user, assistant or tool_result record, with its images. Never 0. */
int64_t tokens_in_message(struct record message);
