/* model.h: the stream stage. It is sent only what it lacks of the context, and one request at a
 * time; if it dies, the request is made again. */
#pragma once

#include "core/budget.h"
#include "stages/catalog.h"
#include "stages/session.h"

struct model {
    struct core *core;
    struct stages *stages;
    const struct catalog *catalog;
    struct session *session;
    struct budget *budget;

    char *name, *thinking; /* or NULL */
    char *fallback;        /* the model that is being asked in its place, or NULL */
    int64_t window;        /* 0 if unknown */
    bool chosen;           /* the stage has yet to be configured with those */
    enum { WINDOW_SETTLED, WINDOW_LEARNABLE, WINDOW_ASKED } learning;
    struct cache_terms {
        double read, write, output; /* prices, in any one unit; 0 until the stage has told */
        int64_t lifetime;           /* in milliseconds, or 0 if unknown */
        bool keeps;                 /* it can be kept warm */
        bool binds_thinking;
    } cache;
    struct {             /* the last request for a reply, which the provider has cached */
        int64_t at;      /* when it was last sent */
        size_t messages; /* or 0 */
        unsigned epoch, prompt_version;
        uint64_t model; /* a hash of its name */
        int renewals;
    } cached;
    struct held_list listers; /* the list_models commands that it has yet to answer */

    struct { /* what the stage has been sent */
        bool prompt, cut;
        size_t messages;
        unsigned prompt_version;
        uint64_t epoch; /* of the context */
    } sent;

    enum { MODEL_IDLE, MODEL_AWAITS_PARENT, MODEL_UNSENT, MODEL_ASKED } state;
    struct buf request; /* an object with the members of an aside; empty for the next reply */
    int64_t requests;
    int deaths;
    bool hushed; /* replies are shown only when they are whole. The owner sets it */
    struct {
        int64_t since, characters;
    } reasoning; /* with no text in between */

    /* The outcome, until the next request. */
    struct buf reply; /* the assistant record; empty if there was none */
    struct held_list calls;
    struct spend aside_spend; /* of all the tries at an aside */
    struct error error;
};

/* Steps that come before any request: an open session, running stages, the window if the server
 * knows it, and a result for every call. */
enum progress model_prepare(struct model *m);
/* Asks for the next reply. The next step finds the outcome. */
void model_ask(struct model *m);
/* Asks on the side, with text after the conversation, so that the request reads the cache. */
void model_ask_aside(struct model *m, const char *text);
/* Likewise, but with only a transcript of the first so many messages, in at most that many tokens.
 */
void model_ask_about(struct model *m, const char *system, const char *text, size_t first,
                     int64_t transcript);
/* Appends an aside's text. Fails if it failed or said nothing. */
int model_aside_text(const struct model *m, struct buf *out, struct error *err);
/* Tells the clients that the reply so far is void, and why. */
void model_announce_retry(struct model *m, const struct error *why);
void model_stop(struct model *m, bool by_force);

/* Sends the request, if one is waiting and can go. */
void model_send(struct model *m);
/* Sends the context ahead of the next request, if there is enough of it to be worth waking the
 * stage for. While not busy, only a context that the stage has none of is. */
void model_send_ahead(struct model *m, bool busy);

const char *model_name(const struct model *m);
/* Whether the next request will find nothing in the cache. */
bool model_is_cold(const struct model *m);
int64_t model_context_tokens(const struct model *m);
/* For the requests from now on. Either may be NULL, which changes nothing. */
void model_choose(struct model *m, const char *name, const char *thinking);
void model_list(struct model *m, unsigned client, struct record r);

void model_take_ready(struct model *m, struct record ready);
bool model_take(struct model *m, struct record r);
void model_lost(struct model *m, const struct error *why);
void model_free(struct model *m);
