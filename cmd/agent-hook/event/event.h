/* event.h: what a hook is told at each event and what it may change, with what hooks, rules and
 * plugins share: the stage's setup and output, and their "when" filters. */
#pragma once

#include "config/setup.h"
#include "output/mask.h"
#include "record/lifecycle.h"
#include "json/json.h"

struct context {
    struct setup setup;
    struct buf out;     /* records for stdout */
    struct buf returns; /* records from plugins, for the gate */
    struct masks masks; /* for plugins' results */
    bool previews;      /* the supervisor answers preview records */
    bool input_ended;   /* the input has ended, so no answer or result will come */
};

/* Tells the user: in a notice under a supervisor, and otherwise on stderr, since a filter's output
 * is often saved. level is "info" or "warning". */
__attribute__((format(printf, 3, 4))) void context_tell(struct context *c, const char *level,
                                                        const char *format, ...);

/* Starts as { .text = text }, which it borrows. With NULL for a text it always holds. */
struct condition {
    const char *text;
    struct filter *compiled; /* when first needed */
};

int condition_compile(struct condition *c, struct error *err);
/* 1, 0 or -1. The message of a filter that failed may quote the payload. */
int condition_holds(struct condition *c, struct span payload, struct error *err);
void condition_free(struct condition *c);

/* One occurrence. Owns its members. */
struct event {
    enum event_id id;
    char *subject;        /* what a matcher sees; never NULL */
    char *call_id;        /* NULL unless it is about a call */
    struct buf arguments; /* raw */
    bool approved;        /* a hook has spared the call the permission mode's question */
};

/* Otherwise its hooks only advise. */
bool event_can_change(enum event_id id);
bool event_can_rewrite(enum event_id id);
/* As in ToolExecutionStart. The caller owns the result. */
char *event_title(enum event_id id);
/* EVENT_COUNT if there is none. */
enum event_id event_named(struct span name);
/* Lent. NULL outside a session. */
const char *event_session(const struct event *e, const struct setup *setup);
/* The paths that a call names, as it spells them. The caller owns the array. */
jv event_files(const struct event *call);
/* The raw input of the call that an event is about. */
struct span event_input(const struct event *e);
/* Appends what a hook reads on stdin, without the newline. For one that runs in another folder
 * than the starting one, a call's path is made absolute. folder may be NULL. */
void event_payload(const struct event *e, const struct setup *setup, const char *folder,
                   struct buf *out);
/* Leaves e alone if the update does not fit. */
int event_rewrite(struct event *e, struct span update, struct error *err);
void event_free(struct event *e);
