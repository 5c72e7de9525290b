/* hook.h: the hooks in the settings, and the chain that takes one event through them, in order and
 * without waiting. The first block ends it. Where a hook can block, one that is broken does. */
#pragma once

#include <regex.h>

#include "event/event.h"
#include "proc/capture.h"

struct hook {
    enum event_id event;
    jv entry;            /* as the settings have it */
    const char *command; /* lent from entry */
    bool is_claudes;     /* it has "format: claude" */
    bool selective;      /* it has a matcher */
    regex_t matcher;
    struct condition when;
};

/* Starts as { 0 }. In the order in which they run. */
struct hooks {
    struct hook *all;
    size_t count;
};

/* Finds none under --no-hooks. Free h even if this fails. */
int hooks_load(struct hooks *h, const struct setup *setup, struct error *err);
/* Whether any is set for the event and, unless that is NULL, matches the subject. */
bool hooks_any(const struct hooks *h, enum event_id event, const char *subject);
/* Whether an end hook that is able to redact matches the tool. */
bool hooks_may_redact(const struct hooks *h, const char *tool);
void hooks_free(struct hooks *h);

/* Starts as { .event = event }, which it takes. */
struct chain {
    struct event event; /* with the arguments as rewritten so far */
    bool rewritten;
    char *refusal;       /* why it was blocked, or NULL */
    struct buf context;  /* what hooks have for the model */
    struct buf question; /* why the user is to be asked about the call, if a hook says so */

    size_t next;
    struct buf payload;
    bool broken;        /* the refusal is for a hook that failed */
    struct capture run; /* the hook that is running, for the caller to wait on */
};

/* Goes as far as it can now. True once it is over. */
bool chain_advance(struct chain *c, struct hooks *hooks, struct context *context);
void chain_free(struct chain *c);
