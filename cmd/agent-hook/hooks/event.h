/* event.h: what a hook is told at each event, and what it may change. */
#pragma once

#include "config/setup.h"
#include "record/lifecycle.h"

/* One occurrence. Owns its members. */
struct event {
    enum event_id id;
    char *subject;        /* what a matcher sees; never NULL */
    char *call_id;        /* NULL unless it is about a call */
    struct buf arguments; /* raw */
};

/* Otherwise its hooks only advise. */
bool event_can_change(enum event_id id);
/* As in ToolExecutionStart. The caller owns the result. */
char *event_title(enum event_id id);
/* EVENT_COUNT if there is none. */
enum event_id event_named(struct span name);
/* Lent. NULL outside a session. */
const char *event_session(const struct event *e, const struct setup *setup);
/* Appends what a hook reads on stdin, without the newline. */
void event_payload(const struct event *e, const struct setup *setup, struct buf *out);
/* Leaves e alone if the update does not fit. */
int event_rewrite(struct event *e, struct span update, struct error *err);
void event_free(struct event *e);
