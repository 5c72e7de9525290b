/* wire.h: the one interface behind which each protocol writes requests and reads events. What a
 * wire is given to encode is already valid (see talk/body.h). Spans here are raw JSON values. */
#pragma once

#include "config/apis.h"
#include "provider/target.h"
#include "record/record.h"
#include "reply/reply.h"
#include "wire/rope.h"

/* Where target.cache_mark is set, a turn ends with these bytes, and the mark goes before them. */
#define WIRE_TURN_END "}]}"

struct tool_spec {
    struct span name, description, parameters;
};

/* All of a request that comes before its messages. */
struct preamble {
    const struct target *target;
    struct span system; /* or empty */
    const struct tool_spec *tools;
    size_t tool_count;
    bool no_calls;
    bool has_calls;         /* the messages hold some */
    const char *session_id; /* or NULL */
};

/* A user's message or a tool's result. */
struct said {
    struct span text;
    struct span images;  /* a list that is not empty, or missing */
    struct span id;      /* of a result: what the wire calls it */
    struct span call_id; /* while the result has not been found: what the history calls it */
    bool is_error;
};

/* All between two replies. There is at least one thing in it. */
struct turn {
    const struct said *results;
    size_t result_count;
    const struct said *users;
    size_t user_count;
};

/* A block of an assistant record. json is all of it, with what the vendor wants back; it is
 * missing if another model wrote it. */
struct part {
    struct span type, text, id, name, input, json;
};

/* A past reply. Its last part is text or a call. */
struct answer {
    const struct part *parts;
    size_t count;
    struct span details; /* its reasoning_details, or missing */
};

struct wire {
    const char *name, *endpoint;
    size_t longest_id;
    bool ends_at_done; /* [DONE] alone makes a reply complete */
    /* Appends header lines. key may be NULL. */
    void (*headers)(struct buf *out, const struct target *t, const char *key, bool bearer);
    /* Opens the body, and in it the list of messages. */
    void (*encode_head)(struct buf *out, const struct preamble *p);
    /* These two may leave the spans that they are given in the rope. */
    void (*encode_turn)(struct rope *rope, const struct target *t, const struct turn *turn);
    void (*encode_reply)(struct rope *rope, const struct target *t, const struct answer *answer);
    /* Takes one event, which is valid JSON. Where its only lasting effect is one reply_add(), the
     * decoder repeats that by itself for events that differ in nothing but the string. */
    void (*decode)(struct reply *r, struct span event);
    void (*conclude)(struct reply *r); /* or NULL */
};

#define DECLARE_WIRE(name) extern const struct wire wire_##name;
APIS(DECLARE_WIRE)

/* NULL if there is none. */
const struct wire *wire_named(const char *name);

/* What the wires share. */

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct part part_of(struct span block);
/* Whether text is 1 to longest letters, digits, '_' and '-'. */
bool wire_is_name(struct span text, size_t longest);
void wire_bearer(struct buf *out, const struct target *t, const char *key, bool bearer);
/* {"type":type,"text":text}, unless text is blank. */
void wire_text_part(struct rope *rope, const char *type, struct span text);
/* An image of a record, as a data: URL. */
void wire_image_url(struct rope *rope, const char *key, struct span image);
/* A result's text, which says so if it is an error: only Messages has a flag for that. */
void wire_result_text(struct rope *rope, const char *key, const struct said *result);
/* A tool's name, description and schema, as members; the schema's key is schema_key. */
void wire_tool(struct buf *out, const struct tool_spec *tool, const char *schema_key);
/* What OpenAI's cache is told, if the vendor takes that. */
void wire_cache_key(struct buf *out, const struct preamble *p);
/* OpenAI's usage, whose input includes the cache. keys: input, its details, output, its details. */
void wire_usage(struct reply *r, struct span usage, const char *const keys[]);
