/* reply.h: our answers as an MCP server, each in the revision that its request was made in. */
#pragma once

#include "protocol.h"
#include "record/record.h"

/* Answers any request but a sound tools/call, and says whether it did. tools is agent-tool's tool
 * records, one a line. */
bool reply_at_once(struct buf *out, const struct rpc *request, struct span tools);
/* The record of the tool that a tools/call names, or missing. */
struct span reply_tool(const struct rpc *request, struct span tools);
/* From a tool_result record. */
void reply_result(struct buf *out, const struct rpc *request, struct record result);
/* From the count-th tool_delta record, if the request asked for progress. */
void reply_progress(struct buf *out, const struct rpc *request, struct record delta, int64_t count);
