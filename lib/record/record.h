/* record.h: one line of the protocol in agent-protocol(7). Read its fields with raw.h, write new
 * ones with emit.h, and pass on the rest as the bytes that came. */
#pragma once

#include "base/error.h"
#include "json/emit.h"
#include "json/raw.h"

/* Both are lent from the line that was parsed. */
struct record {
    struct span json; /* the whole object, without a newline */
    struct span type; /* without its quotes */
};

/* For a line from outside: 1 for a record, 0 for a blank line, -1 for anything else. A line that
 * had to be mended is left in scratch. */
int record_parse(struct span line, struct buf *scratch, struct record *out, struct error *err);
/* For a line that one of our own programs wrote. Costs nothing but finding the type. */
struct record record_trust(struct span line);

static inline bool record_is(struct record r, const char *type) {
    return span_is(r.type, type);
}

static inline struct span record_get(struct record r, const char *key) {
    return raw_get(r.json, key);
}

/* user, assistant or tool_result: what the model sees, and what a compaction counts. */
bool record_is_message(struct record r);

/* A row of a program's table of the records that it serves. The last row has a NULL type, and its
 * handler, if it has one, gets every other record. */
struct record_handler {
    const char *type;
    int (*handle)(void *context, struct record r, struct error *err);
};

int record_dispatch(const struct record_handler table[], void *context, struct record r,
                    struct error *err);

/* These append one whole line. */
void record_forward(struct buf *out, struct record r);
void record_bare(struct buf *out, const char *type);
void record_error(struct buf *out, const struct error *err);
__attribute__((format(printf, 3, 4))) void record_notice(struct buf *out, const char *level,
                                                         const char *format, ...);
/* A result without totals, for a run whose loop could give none. why is NULL for a success. */
void record_bare_result(struct buf *out, const char *session_id, struct span answer,
                        const struct error *why);
/* An error result for call, which is a raw tool_call record or block. */
void record_failed_call(struct buf *out, struct span call, const char *message);

/* Fills *err from an error record, and returns -1. */
int record_to_error(struct record r, struct error *err);
/* Appends the text blocks of an assistant record. */
void record_reply_text(struct buf *out, struct record assistant);
/* Appends, for the user, what a reply searched the web for and its sources; or nothing. */
void record_reply_sources(struct buf *out, struct record assistant);
