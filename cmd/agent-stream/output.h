/* output.h: stdout. Records are appended to pending, and shown as the flags ask when flushed. */
#pragma once

#include "text/text.h"
#include "wire/reply.h"
#include "json/json.h"

/* Starts as { 0 }, for plain records; then set what the flags ask for. */
struct output {
    struct buf pending;
    bool text; /* only the answer's words */
    bool raw;  /* the provider's events in place of records */
    bool terminal;
    struct filter *filter; /* owned; or NULL */
    struct buf events;     /* pending, for raw */
    struct plain plain;
    bool line_open;
    bool cut;           /* the words that were shown are not the whole answer */
    bool failure_shown; /* the error that ends the program has its record already */
};

/* Where deltas go: NULL if nobody would see them. */
struct buf *output_deltas(struct output *o);
/* An empty reply, which will send its deltas and events here. */
struct reply output_reply(struct output *o, bool deltas, jv settings);
int output_flush(struct output *o, struct error *err);
void output_free(struct output *o);

#define auto_output __attribute__((cleanup(output_free)))
