/* hook.h: the hooks in the settings, and starting one. */
#pragma once

#include <regex.h>

#include "condition.h"
#include "hooks/event.h"
#include "proc/capture.h"

struct hook {
    enum event_id event;
    jv entry;            /* as the settings have it */
    const char *command; /* lent from entry */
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
void hooks_free(struct hooks *h);

bool hook_matches(const struct hook *hook, enum event_id event, const char *subject);
/* Fails if a file that it names has changed since it was pinned. Replaces what *run held. payload
 * is borrowed until the hook ends. */
int hook_start(const struct hook *hook, const struct event *e, const struct setup *setup,
               struct span payload, struct capture *run, struct error *err);
