/* protocol.h: what our MCP client and server agree on. From MCP_CURRENT on, each request names its
 * revision; the revisions before it settle on one in an "initialize" handshake. */
#pragma once

#include "rpc/rpc.h"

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
