/* protocol.h: what our MCP client and server agree on. From MCP_CURRENT on, each request names its
 * revision; the revisions before it settle on one in an "initialize" handshake. */
#pragma once

#include "base/error.h"
#include "rpc/rpc.h"
#include "transfer/transfer.h"

#define MCP_CURRENT "2026-07-28"
#define MCP_META "io.modelcontextprotocol/"

enum { MCP_HEADER_MISMATCH = -32020, MCP_UNSUPPORTED_VERSION = -32022 };

/* The revisions with a handshake that we speak, the newest first; ends with NULL. */
extern const char *const protocol_handshakes[];

/* The one of those that a raw string names, or NULL. */
const char *protocol_handshake(struct span raw);
/* Our name and version, as a member. */
void protocol_identify(struct buf *out, const char *key);
/* Answers a request for a method that we do not have. */
void protocol_refuse(struct buf *out, const struct rpc *request);

/* The parts of a request that the current revision repeats in HTTP headers. Each header
 * is appended as one line. */

bool headers_is_name(struct span name);
/* Encodes a value that could not stand in a header as it is. */
void headers_add(struct buf *out, const char *name, struct span value);
/* Those that a raw input schema asks for with x-mcp-header, from raw arguments, which may be
 * missing. Fails if the schema breaks the rules for them. */
int headers_add_parameters(struct buf *out, struct span schema, struct span arguments,
                           struct error *err);

/* One request and its answer, and what a server may say in between, on any transport.
 */

/* Whoever waits for a server. Either member may be NULL. */
struct waiter {
    const struct transfer_watch *watch;
    void (*progress)(void *context, struct span line); /* gets watch's context */
};

/* Start it as { 0 } and set the first three. */
struct exchange {
    int64_t id, timeout_ms;
    const struct waiter *waiter;
    int64_t deadline, last_deadline; /* progress moves the first, as far as the second */
    enum { EXCHANGE_OPEN, EXCHANGE_RESULT, EXCHANGE_ERROR } state;
    struct buf answer; /* the raw result or error */
    bool alone;        /* it has a channel to itself, so an error with no id is its own */
    bool tools_changed;
    struct buf scratch;
};

void exchange_begin(struct exchange *x);
/* Takes one message from the server, and appends to replies what must be sent back. False if the
 * text is no message. */
bool exchange_take(struct exchange *x, struct span text, struct buf *replies);
/* The code of an error answer, or 0. */
int64_t exchange_code(const struct exchange *x);
void exchange_free(struct exchange *x);

#define auto_exchange __attribute__((cleanup(exchange_free)))
