/* reply.h: a model's reply as it arrives, in no vendor's terms. A wire fills it in, and decoder.h
 * turns it into records. Text stays escaped as it came, so nothing is decoded or printed again. */
#pragma once

#include "provider/fault.h"
#include "record/usage.h"
#include "wire/search.h"
#include "json/raw.h"

enum block_kind { BLOCK_TEXT, BLOCK_THINKING, BLOCK_CALL };
enum stop { STOP_END, STOP_TOOL_USE, STOP_LENGTH, STOP_REFUSAL, STOP_ERROR, STOP_CANCELLED };

struct block {
    enum block_kind kind;
    int64_t key;          /* the vendor's index for it */
    struct buf text;      /* escaped, without quotes; for a call, its arguments */
    struct buf held;      /* the first half of a character */
    struct buf id, name;  /* of a call, escaped */
    struct buf signature; /* of thinking, escaped */
    struct buf extra;     /* more JSON members, which the wire wants back */
    size_t told, lines;   /* of a call: how much of text the last call_delta covered */
};

/* Starts as { deltas, events, keeps_tags }. */
struct reply {
    struct buf *deltas; /* borrowed: where delta records go, or NULL */
    struct buf *events; /* borrowed: where the vendor's own events go, one a line; or NULL */
    bool keeps_tags;    /* a <think> that opens the reply is text like any other */
    struct block *blocks;
    size_t count;
    struct buf model, reason; /* the vendor's words, escaped */
    struct buf extra;         /* more members for the assistant record */
    struct usage usage;
    double cost; /* in US dollars, if has_cost: what the provider says that it charged */
    bool has_cost;
    enum stop stop;
    bool begun;    /* the model has started to answer */
    bool complete; /* it has said why it stopped, so the stream may close */
    bool over;     /* nothing more will come */
    bool refused;
    bool continues; /* the vendor paused the turn, and wants to be asked again */
    struct fault fault;
    struct search search;

    /* For the Chat wire. */
    enum { TAG_UNSEEN, TAG_OPEN, TAG_PAST } tag;
    struct buf undecided; /* text that may be the start of a tag */
    struct buf details;   /* the pieces of reasoning_details, as array elements */
    int64_t reasoning_tokens;
    bool has_total, output_lacks_reasoning; /* as the total shows */
    int64_t unlisted_cache_read; /* which some builds of llama.cpp tell outside of the usage */
    bool from_vllm;
};

/* Checks an event and finds its fields. If it is not JSON, the reply fails and this is false. */
bool reply_read_event(struct reply *r, struct span event, const struct check_field *fields,
                      void *found);

/* Blocks are lent until the next reply_open(). reply_find() gives the latest that fits, or NULL. */
struct block *reply_open(struct reply *r, enum block_kind kind, int64_t key);
struct block *reply_find(struct reply *r, enum block_kind kind, int64_t key);
struct block *reply_block(struct reply *r, enum block_kind kind, int64_t key); /* found or opened */

/* Appends a raw string to b, and sends it as a delta. Anything else adds nothing. */
void reply_add(struct reply *r, struct block *b, struct span raw);
/* The same for text without its quotes, whose escapes are whole. */
void reply_add_escaped(struct reply *r, struct block *b, struct span escaped);
/* Gives up on the second half of a character. */
void reply_settle(struct reply *r, struct block *b);

/* Sends a call_delta, if the last block is a call that has grown by some lines since the last. */
void reply_tell_progress(struct reply *r);

/* Sets field to a raw string's inside, unless that is empty or missing. */
void reply_name(struct buf *field, struct span raw);
/* Takes the vendor's word for why it stopped, a raw string; anything else is ignored. */
void reply_stop(struct reply *r, struct span raw);
/* Ends the reply with the error that a raw event describes. */
void reply_fail(struct reply *r, struct span event);
/* The bytes that it holds. */
size_t reply_size(const struct reply *r);
/* Throws away what the model has said. */
void reply_empty(struct reply *r);
void reply_free(struct reply *r);
