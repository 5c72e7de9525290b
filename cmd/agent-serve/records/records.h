/* records.h: a loop's records over a WebSocket, /ws/records, at both of its ends. */
#pragma once

#include "server/live.h"

/* connect.c: stands in for agent-loop, with the session on a server. Returns the status of the last
 * run, or -1. */
int connect_run(const char *url, jv flags, struct error *err);

/* member.c: what the server keeps for one client: a bridge to a loop, and the records that the
 * client has not confirmed. Both outlast a WebSocket that drops. Its id is the URL's "seat". */
void member_open(struct http_call *c);
void member_free_all(struct server *s);

/* resend.c: one end of a stream of records that outlasts its connections. Each WebSocket message is
 * a header line, {"type":"tape","count":N}, and then whole lines. N is the bytes of lines that its
 * sender has taken so far, and lines are kept until the other end has counted them. No I/O. */

/* Starts as { 0 }. */
struct resend {
    struct buf lines; /* append to it */
    int64_t forgotten;
    size_t confirmed, sent; /* of lines */
    int64_t taken, told;
};

/* Appends a message, unless no line waits and it is not forced. extra is NULL, or more members for
 * the header. */
bool resend_next(struct resend *t, bool forced, const char *extra, struct buf *message);
/* Takes a message, and lends its parts. */
int resend_take(struct resend *t, struct span message, struct span *header, struct span *lines,
                struct error *err);
/* On a new connection: the other end has taken count bytes, and the rest is to be sent again.
 * False if that cannot be. */
bool resend_resume(struct resend *t, int64_t count);
/* The bytes that the other end has yet to count. */
size_t resend_held(const struct resend *t);
void resend_free(struct resend *t);
