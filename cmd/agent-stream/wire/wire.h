/* wire.h: all that differs between protocols: addresses, headers, request bodies and events. What
 * a wire is given to encode is already valid (see conversation/body.h). Spans are raw JSON. */
#pragma once

#include "config/apis.h"
#include "provider/target.h"
#include "record/record.h"
#include "wire/pieces.h"
#include "wire/reply.h"

#define WIRE_DEFAULT "chat"

struct tool_spec {
    struct span name, description, parameters;
    bool builtin; /* agent-tool serves it */
};

/* All of a request that comes before its messages. */
struct preamble {
    const struct target *target;
    struct span system; /* or empty */
    const struct tool_spec *tools;
    size_t tool_count;
    const char *digest; /* of the system prompt and the tools */
    bool no_calls;
    bool only_warms;        /* it is to renew the cache, and get no reply */
    bool has_calls;         /* the messages hold some */
    const char *session_id; /* or NULL */
};

/* A user's message or a tool's result. */
struct turn_item {
    struct span text;
    struct span images;  /* a list that is not empty, or missing */
    struct span id;      /* of a result: what the wire calls it */
    struct span call_id; /* while the result has not been found: what the conversation calls it */
    bool is_error;
    struct span call; /* of a result: its call's json, as in struct part */
};

/* All between two replies. There is at least one thing in it. */
struct turn {
    const struct turn_item *results;
    size_t result_count;
    const struct turn_item *users;
    size_t user_count;
};

/* A block of an assistant record. json is all of it, with what the vendor wants back; it is
 * missing if another model wrote it. */
struct part {
    struct span type, text, id, name, input, json;
};

/* A past reply. Its last part is text or a call. */
struct past_reply {
    const struct part *parts;
    size_t count;
    struct span details; /* its reasoning_details, or missing */
};

struct wire {
    const char *name;

    /* Addresses. A NULL member does not apply. */
    const char *family;       /* the wires of one family share a base_url */
    const char *path_segment; /* in a base_url, with both slashes, it suggests this wire */
    const char *imitated_as;  /* the wire to assume at any host but a vendor's own */
    const char *successor;    /* the wire to try if a model refuses this one */
    const char *version;      /* a path that is added to a base_url, unless that ends with it */
    const char *endpoint;     /* {} in it stands for the model */
    const char *models_endpoint;
    /* Appends header lines. key may be NULL. */
    void (*headers)(struct buf *out, const struct target *t, const char *key, bool bearer);
    /* Appends each model's entry in a page of the list, one a line. Returns the next page's
     * endpoint, which the caller owns, or NULL. */
    char *(*read_models)(struct span page, struct buf *entries);

    /* The body is the head, then turns and replies in alternation, then body_end. */
    void (*encode_head)(struct buf *out, const struct preamble *p);
    /* These two may leave the spans that they are given in the body, uncopied. */
    void (*encode_turn)(struct pieces *body, const struct target *t, const struct turn *turn);
    void (*encode_reply)(struct pieces *body, const struct target *t,
                         const struct past_reply *answer);
    const char *body_end;
    size_t longest_id; /* of a call */
    /* What target.cache_mark is to be; may itself be NULL. A mark goes before turn_end. */
    const char *(*cache_mark)(const struct target *t);
    const char *turn_end;
    /* Whether the provider may have a web search of its own. */
    bool (*can_search)(const struct target *t);
    bool warms; /* encode_head() heeds only_warms */

    /* The answer. decode() takes one event, and starts with reply_read_event(). */
    void (*decode)(struct reply *r, struct span event);
    void (*conclude)(struct reply *r); /* or NULL */
    bool ends_at_done;                 /* [DONE] alone makes a reply complete */
};

#define DECLARE_WIRE(name) extern const struct wire wire_##name;
APIS(DECLARE_WIRE)

extern const struct wire *const wires[]; /* ends with NULL */

/* NULL if there is none. */
const struct wire *wire_named(const char *name);

/* What the wires share. */

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Whether the request offers web search. One that may make no calls does so only to keep the list
 * of tools, and so the cache, as it is. */
static inline bool wire_searches(const struct preamble *p) {
    return p->target->searches && (p->tool_count || !p->no_calls);
}

struct part part_of(struct span block);
/* Whether text is 1 to longest letters, digits, '_' and '-'. */
bool wire_is_name(struct span text, size_t longest);
/* Makes a call's id a key of the object *used. False if it was one already. */
bool wire_claim_id(jv *used, struct span id);
void wire_bearer(struct buf *out, const struct target *t, const char *key, bool bearer);
char *wire_read_models(struct span page, struct buf *entries);
/* Anthropic's cache_control, as a comma and a member. */
const char *wire_cache_control(const struct target *t);
/* {"type":type,"text":text}, unless text is blank. */
void wire_text_part(struct pieces *body, const char *type, struct span text);
/* An image of a record, as a data: URL. */
void wire_image_url(struct pieces *body, const char *key, struct span image);
/* A result's text, which says so if it is an error: only Messages has a flag for that. */
void wire_result_text(struct pieces *body, const char *key, const struct turn_item *result);
/* A tool's name, description and schema, as members; the schema's key is schema_key. */
void wire_tool(struct buf *out, const struct tool_spec *tool, const char *schema_key);
/* What OpenAI's cache is told, where the protocol or the vendor takes that. */
void wire_cache_key(struct buf *out, const struct preamble *p, bool part_of_protocol);
/* OpenAI's usage, whose input includes the cache. keys: input, its details, output, its details. */
void wire_usage(struct reply *r, struct span usage, const char *const keys[]);
