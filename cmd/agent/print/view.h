/* view.h: what print mode shows for the supervisor's events. It does no I/O: after each record,
 * the caller writes out and then errors, and empties both. */
#pragma once

#include "text/text.h"
#include "transcript/transcript.h"

enum view_format {
    VIEW_ANSWER, /* the final answer, once */
    VIEW_STREAM, /* each reply's text as it comes */
    VIEW_RESULT, /* the result record */
    VIEW_RECORDS,
};

/* Fill in the first four, and free it with view_free(). */
struct view {
    enum view_format format;
    bool activity;     /* say what the tools do, and how to resume */
    size_t width;      /* at which to cut a line of activity; 0: never */
    bool says_created; /* the session was asked for by an id, which may be mistyped */

    struct buf out, errors;
    bool finished;          /* a result has come */
    bool between_runs;      /* no record is printed then, so that a result is the last */
    int status;             /* of the first run that failed, else 0 */
    int64_t retry_delay_ms; /* of a retry that has just been announced; the caller clears it */
    enum error_kind
        outage; /* what we last waited for the provider over, unless it ended otherwise */
    struct transcript transcript;

    struct plain plain;
    bool mid_line, has_messages;
    char *session_id;
};

void view_record(struct view *v, struct record r);
/* Ends a run that gave no result of its own, as if it had failed with why. */
void view_abort(struct view *v, const struct error *why);
/* The last words, once the events have ended. */
void view_close(struct view *v);
void view_free(struct view *v);
