/* rpc.h: JSON-RPC 2.0 messages, one a line. Read their parts with raw.h; write them with emit.h:
 *
 *     rpc_result(&out, message.id);
 *     emit_str(&out, "sessionId", id);
 *     rpc_end(&out);
 */
#pragma once

#include "base/error.h"
#include "json/emit.h"
#include "json/raw.h"

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
};

/* All are raw spans, lent from the text or from scratch. */
struct rpc {
    enum { RPC_REQUEST, RPC_NOTIFICATION, RPC_RESULT, RPC_ERROR } kind;
    struct span id, method, params, result, error;
};

/* For text from outside: 0, or else RPC_PARSE_ERROR or RPC_INVALID_REQUEST with *err filled. Even
 * then out->id is fit for rpc_error(). A batch is an invalid request. */
int rpc_parse(struct span text, struct buf *scratch, struct rpc *out, struct error *err);

/* These open a message and its "params" or "result" object, and rpc_end() closes both. */
void rpc_request(struct buf *out, int64_t id, const char *method);
void rpc_notification(struct buf *out, const char *method);
void rpc_result(struct buf *out, struct span id);
void rpc_end(struct buf *out);

/* One whole line. A missing id is written as null. */
void rpc_error(struct buf *out, struct span id, int code, const char *message);
