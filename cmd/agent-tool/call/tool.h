/* tool.h: a tool is one file in tools/ and one row in record/builtin.h. It runs in a runner,
 * a process that serves one call at a time, so it may block. */
#pragma once

#include <stddef.h>

#include "call/field.h"
#include "confine/confine.h"
#include "output/mask.h"

/* What a call may do, which decides the calls that it may overlap. */
enum reach {
    REACH_ANY,
    REACH_READ_FILE,  /* the one named by "path" */
    REACH_WRITE_FILE, /* likewise */
    REACH_READ_ANY,
};

/* One call, as its tool sees it. */
struct call {
    const struct setup *setup;
    struct confine *confine; /* for what an unconfined tool starts */
    bool whole;              /* for a shell: no limits, and what is printed goes to stdout */
    bool private;            /* leave no copy of the output */
    bool deltas;
    bool check;                /* the user's own command, which has no time limit */
    bool may_keep_job;         /* see attend */
    bool preview;              /* only work out the diff; set only for a tool that writes files */
    const struct masks *masks; /* the runner masks the result; a tool must do so before it cuts */
    const struct seen *seen;   /* see files/seen.h; NULL if there is no session */
    int cancel_fd;             /* readable once the call is cancelled; never read it */
    int reply_fd;
    size_t room; /* the most bytes of output that the model is to get */

    /* Set by a tool that has left a job with this runner, which calls it between records. It
     * returns once cancel_fd is readable or, with a result and with this cleared, at the job's end.
     */
    int (*attend)(struct call *call, struct error *err);

    struct buf content; /* for the model; a failure's message follows it */
    struct buf images;  /* the elements of the list, as JSON */
    struct buf notes;   /* likewise, of details.seen */
    struct buf details; /* an open JSON object, for emit.h */
};

struct tool {
    const char *name, *summary;
    const struct field *fields;
    size_t args_size;
    /* args is the struct that fields describes, zero where a field was not given. */
    int (*run)(struct call *call, const void *args, struct error *err);
    enum reach reach;
    const char *parallel; /* the parameter by which a REACH_ANY call says that it only reads */
    int seconds;          /* if not 0, it ends a call after its timeout, or else after so long */
    bool quick;           /* it is over sooner than another runner could start */
    bool unconfined; /* its runner is a plain copy of this process, which the tool must guard */
    bool lasting;    /* and it starts confined commands, which end only when that runner does */
};

/* Ends with NULL. */
extern const struct tool *const tool_registry[];

/* NULL if there is none of that name. */
const struct tool *tool_named(const char *name);
/* Whether the setting "tools" leaves it on offer. */
bool tool_offered(const struct tool *tool, jv settings);
/* Appends a tool record for each that is on offer. */
void tool_announce(struct buf *out, jv settings);

/* A call's timeout in seconds. Some models give milliseconds, which a round number shows. */
int64_t tool_seconds(int64_t given, bool whole);

/* Adds to the content or, for a shell, writes to stdout. */
int tool_print(struct call *call, struct span text, struct error *err);
/* Adds a line in brackets to the content, which a shell does not see. */
__attribute__((format(printf, 2, 3))) void tool_remark(struct call *call, const char *format, ...);
/* Sends a tool_delta, if they are wanted. */
void tool_delta(struct call *call, struct span text);

/* The lines that grep, find and ls give, of which the model gets only so many. */

/* Starts as { call, most }. */
struct listing {
    struct call *call;
    size_t most;
    size_t shown, total;
    struct buf text;
};

/* Adds a line made of both parts. */
void listing_add(struct listing *l, struct span first, struct span second);
/* Prints it, with advice if some is left out or with none if it is empty, and frees it. */
int listing_end(struct listing *l, const char *none, const char *advice, struct error *err);
