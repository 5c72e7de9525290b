/* denials.h: what was refused, on its way from a warden to whoever shows the result. */
#pragma once

#include "confine/plan/policy.h"

enum denied {
    DENIED_HOST, /* HOST:PORT, or a Unix socket's path */
    DENIED_SERVICE,
    DENIED_ABSTRACT,
    DENIED_PROCESS,
    DENIED_RULE,    /* a file that a permission rule names */
    DENIED_NO_ROOM, /* a whole sentence */
    DENIED_LIMIT,   /* likewise */
    DENIED_WRITE,
    /* These three are told only after a failure: programs often try, and do without. */
    DENIED_DATAGRAM, /* HOST:PORT */
    DENIED_CALL,     /* what no grant allows, in words */
    DENIED_TRIED,    /* a change that Landlock is about to refuse */
    DENIED_GIT,      /* a whole sentence, which is for the user too */
    DENIED_NOTHING,  /* a host or socket that a grant let it connect to, for receipts */
};

/* Sends it down a non-blocking packet socket, or drops it if nobody has been reading. */
void denials_note(int channel, pid_t child, enum denied what, const char *subject);
/* Sends DENIED_NOTHING, unless this warden has done so for that subject. From any thread. */
void denials_note_reached(int channel, const char *subject);
/* Appends a sentence about any kind before DENIED_WRITE. */
void denials_describe(struct buf *out, enum denied what, const char *subject);

struct denial;

/* The reader's side. Starts as { .channel = fd }. */
struct denials {
    int channel;
    struct denial *waiting;
    size_t count;
    jv reached; /* an array */
};

/* See confine_denials(). failed is for a child whose output we did not see. */
void denials_report(struct denials *d, const struct policy *p, pid_t child, struct span output,
                    bool failed, struct buf *out);
/* Appends a line for each DENIED_GIT, of any child, which denials_report() leaves. */
void denials_report_git(struct denials *d, struct buf *out);
/* The subjects of DENIED_NOTHING since the last call: an array that the caller owns, or invalid. */
jv denials_take_reached(struct denials *d);
void denials_free(struct denials *d);
