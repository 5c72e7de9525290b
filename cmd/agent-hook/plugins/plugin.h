/* plugin.h: one plugin: its confined process, and the requests that it serves one at a time. It is
 * started again when next needed after a crash or an overrun. agent-plugin(7) has the protocol. */
#pragma once

#include "event/event.h"
#include "link/link.h"
#include "proc/capture.h"

struct request {
    struct request *next;
    enum request_kind { REQUEST_LOAD, REQUEST_TOOL, REQUEST_COMMAND, REQUEST_EVENT } kind;
    struct buf line; /* the record for the plugin */
};

/* What the host calls keep, which outlives the process. */
struct host_state {
    struct buf context; /* its part of the system prompt */
    int notices;        /* in this run, refused ones included */
    int messages;       /* in this session */
    struct buf last_message;
    enum { MESSAGE_NONE, MESSAGE_PENDING, MESSAGE_RUNNING } message;
};

struct plugin {
    struct context *context; /* borrowed */
    char *name, *path;
    jv grants; /* its entry in the settings */

    bool loaded; /* false until it has first said ready, and for good if it could not */
    jv tools, commands, events; /* arrays: what it offered, then what was accepted */
    struct host_state host;
    size_t dropped; /* events, since that was last reported */

    struct confine *confine;
    struct link *link;       /* NULL unless it is running */
    bool watched, complains; /* it was in the last wait, which found text on its stderr */
    struct buf complaints;   /* the end of its stderr */
    struct request *queue;
    bool asked; /* the first request has been sent */
    int64_t started, deadline;

    /* A host call that is under way. */
    struct capture fetch;
    char *awaited_call;
    int64_t time_left;
};

/* Borrows all three. The caller owns the result, which does nothing until it has a request. */
struct plugin *plugin_new(struct context *context, const char *path, jv grants);
void plugin_free(struct plugin *p);
/* Tells the user something, under the plugin's name. */
__attribute__((format(printf, 3, 4))) void plugin_tell(struct plugin *p, const char *level,
                                                       const char *format, ...);

/* Sends text to the model as a user's message, with the plugin named as its source. */
void plugin_speak(struct plugin *p, const char *text);

/* Starts it, to learn what it offers. */
void plugin_load(struct plugin *p);
/* Copies line. A tool's result goes to the context's returns, and a command's to its output. */
void plugin_request(struct plugin *p, enum request_kind kind, struct span line);
/* Fails its calls and commands. */
void plugin_cancel(struct plugin *p);

void plugin_watch(struct plugin *p, struct waits *w);
/* After the poll. */
void plugin_serve(struct plugin *p);
/* Sends the next request, if it is free for one. */
void plugin_advance(struct plugin *p);
