#include "serve/reply.h"

#include "base/mem.h"

#define INSTRUCTIONS                                                                               \
    "Tools for files and commands in the workspace. They run in a sandbox, and a result says so "  \
    "if that refused something."

enum { FRESH_MS = 3600000 }; /* nothing that we list changes while we run */

static struct span meta(const struct rpc *request, const char *key) {
    return raw_get(raw_get(request->params, "_meta"), key);
}

static bool is_current(const struct rpc *request) {
    return meta(request, MCP_META "protocolVersion").ptr;
}

static void open_result(struct buf *out, const struct rpc *request, bool cacheable) {
    rpc_result(out, request->id);
    if (!is_current(request))
        return;
    emit_str(out, "resultType", "complete");
    emit_object(out, "_meta");
    protocol_identify(out, MCP_META "serverInfo");
    emit_object_end(out);
    if (cacheable) {
        emit_int(out, "ttlMs", FRESH_MS);
        emit_str(out, "cacheScope", "private");
    }
}

static void add_versions(struct buf *out, const char *key) {
    emit_array(out, key);
    emit_str(out, NULL, MCP_CURRENT);
    for (const char *const *version = protocol_handshakes; *version; version++)
        emit_str(out, NULL, *version);
    emit_array_end(out);
}

static void refuse_version(struct buf *out, const struct rpc *request, struct span version) {
    emit_object(out, NULL);
    emit_str(out, "jsonrpc", "2.0");
    emit_raw(out, "id", request->id);
    emit_object(out, "error");
    emit_int(out, "code", MCP_UNSUPPORTED_VERSION);
    emit_str(out, "message", "Unsupported protocol version");
    emit_object(out, "data");
    add_versions(out, "supported");
    emit_raw(out, "requested", version);
    emit_object_end(out);
    rpc_end(out);
}

static void introduce(struct buf *out) {
    emit_raw(out, "capabilities", span_of("{\"tools\":{}}"));
    emit_str(out, "instructions", INSTRUCTIONS);
}

static void on_discover(struct buf *out, const struct rpc *request, struct span tools) {
    (void)request, (void)tools;
    add_versions(out, "supportedVersions");
    introduce(out);
}

static void on_initialize(struct buf *out, const struct rpc *request, struct span tools) {
    (void)tools;
    const char *version = protocol_handshake(raw_get(request->params, "protocolVersion"));
    emit_str(out, "protocolVersion", version ? version : protocol_handshakes[0]);
    protocol_identify(out, "serverInfo");
    introduce(out);
}

static void on_list(struct buf *out, const struct rpc *request, struct span tools) {
    (void)request;
    emit_array(out, "tools");
    for (struct span tool; span_split(&tools, '\n', &tool);) {
        emit_object(out, NULL);
        emit_raw(out, "name", raw_get(tool, "name"));
        emit_raw(out, "description", raw_get(tool, "description"));
        emit_raw(out, "inputSchema", raw_get(tool, "parameters"));
        emit_object(out, "annotations");
        emit_bool(out, "readOnlyHint", raw_true(raw_get(tool, "read_only")));
        emit_object_end(out);
        emit_object_end(out);
    }
    emit_array_end(out);
}

static const struct method {
    const char *name;
    void (*fill)(struct buf *out, const struct rpc *request, struct span tools);
    bool cacheable;
} methods[] = {
    { "server/discover", on_discover, true },
    { "initialize", on_initialize },
    { "tools/list", on_list, true },
    { "ping" },
    { 0 },
};

struct span reply_tool(const struct rpc *request, struct span tools) {
    auto_mem char *name = raw_dup(raw_get(request->params, "name"));
    for (struct span tool; name && span_split(&tools, '\n', &tool);)
        if (raw_is(raw_get(tool, "name"), name))
            return tool;
    return (struct span){ 0 };
}

bool reply_at_once(struct buf *out, const struct rpc *request, struct span tools) {
    struct span version = meta(request, MCP_META "protocolVersion");
    const struct method *m = methods;
    while (m->name && !raw_is(request->method, m->name))
        m++;
    if (version.ptr && !raw_is(version, MCP_CURRENT)) {
        refuse_version(out, request, version);
    } else if ((version.ptr || m->fill == on_discover) &&
               (!version.ptr ||
                raw_kind(meta(request, MCP_META "clientCapabilities")) != RAW_OBJECT)) {
        rpc_error(out, request->id, RPC_INVALID_PARAMS,
                  "_meta needs " MCP_META "protocolVersion and " MCP_META "clientCapabilities");
    } else if (m->name) {
        open_result(out, request, m->cacheable);
        if (m->fill)
            m->fill(out, request, tools);
        rpc_end(out);
    } else if (!raw_is(request->method, "tools/call")) {
        protocol_refuse(out, request);
    } else if (!reply_tool(request, tools).ptr) {
        rpc_error(out, request->id, RPC_INVALID_PARAMS, "there is no such tool; see tools/list");
    } else {
        return false;
    }
    return true;
}

void reply_result(struct buf *out, const struct rpc *request, struct record result) {
    open_result(out, request, false);
    emit_array(out, "content");
    emit_object(out, NULL);
    emit_str(out, "type", "text");
    emit_quoted(out, "text", raw_inside(record_get(result, "content")));
    emit_object_end(out);
    for (struct raw_walk w = raw_walk(record_get(result, "images")); raw_next(&w);) {
        emit_object(out, NULL);
        emit_str(out, "type", "image");
        emit_raw(out, "mimeType", raw_get(w.value, "media_type"));
        emit_raw(out, "data", raw_get(w.value, "data"));
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_bool(out, "isError", raw_true(record_get(result, "is_error")));
    rpc_end(out);
}

void reply_progress(struct buf *out, const struct rpc *request, struct record delta,
                    int64_t count) {
    struct span token = meta(request, "progressToken");
    if (!token.ptr)
        return;
    rpc_notification(out, "notifications/progress");
    emit_raw(out, "progressToken", token);
    emit_int(out, "progress", count);
    emit_raw(out, "message", record_get(delta, "text"));
    rpc_end(out);
}
