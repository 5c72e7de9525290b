#include "serve.h"

#include <stdio.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "client/protocol.h"
#include "config/setup.h"
#include "io/fd.h"
#include "link/link.h"
#include "record/record.h"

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

/* The record of the tool that a tools/call names, or missing. */
static struct span reply_tool(const struct rpc *request, struct span tools) {
    auto_mem char *name = raw_dup(raw_get(request->params, "name"));
    for (struct span tool; name && span_split(&tools, '\n', &tool);)
        if (raw_is(raw_get(tool, "name"), name))
            return tool;
    return (struct span){ 0 };
}

/* Answers any request but a sound tools/call, and says whether it did. tools is agent-tool's tool
 * records, one a line. */
static bool reply_at_once(struct buf *out, const struct rpc *request, struct span tools) {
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

/* From a tool_result record. */
static void reply_result(struct buf *out, const struct rpc *request, struct record result) {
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

/* From the count-th tool_delta record, if the request asked for progress. */
static void reply_progress(struct buf *out, const struct rpc *request, struct record delta,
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

/* A tools/call that has yet to be answered. */
struct open_call {
    struct open_call *next;
    struct rpc request; /* lent from id and params */
    char *id, *params;
    char number[24]; /* its id for agent-tool */
    int64_t deltas;
    bool read_only, sent, cancelled;
};

struct tool_service {
    struct setup setup;
    struct link *tool; /* NULL after it has died, until the next call */
    struct buf tools;  /* its tool records */
    struct open_call *first;
    long long calls;
    struct lines input;
    struct buf out, scratch;
};

static void forget(struct open_call **place) {
    struct open_call *p = *place;
    *place = p->next;
    free(p->id);
    free(p->params);
    free(p);
}

static void service_free(struct tool_service *s) {
    while (s->first)
        forget(&s->first);
    link_free(s->tool);
    setup_free(&s->setup);
    lines_free(&s->input);
    buf_free(&s->tools);
    buf_free(&s->out);
    buf_free(&s->scratch);
}

static int start_tool(struct tool_service *s, struct error *err) {
    if (!(s->tool = link_spawn_sibling("agent-tool", err)))
        return -1;
    s->tool->trusted = true;
    setup_emit(&s->tool->out.data, &s->setup);
    emit_end(&s->tool->out.data);
    buf_resize(&s->tools, 0);
    struct record r;
    int found;
    while ((found = link_read(s->tool, &r, err)) > 0 && !record_is(r, "ready")) {
        if (record_is(r, "error"))
            return record_to_error(r, err);
        if (record_is(r, "tool"))
            record_forward(&s->tools, r);
    }
    return found == 0 ? fail(err, ERR_STAGE, "agent-tool ended before it was ready") : found;
}

static void enqueue(struct tool_service *s, const struct rpc *request) {
    struct open_call *p = mem_new(sizeof *p), **last = &s->first;
    p->id = span_dup(request->id);
    p->params = span_dup(request->params);
    p->request = (struct rpc){ .id = span_of(p->id), .params = span_of(p->params) };
    p->read_only = raw_true(raw_get(reply_tool(request, buf_span(&s->tools)), "read_only"));
    snprintf(p->number, sizeof p->number, "%lld", ++s->calls);
    while (*last)
        last = &(*last)->next;
    *last = p;
}

/* agent-tool cancels all of its calls or none, so one that changes things runs alone. */
static int advance(struct tool_service *s, struct error *err) {
    for (struct open_call *p = s->first;
         p && (p == s->first || (p->read_only && s->first->read_only)); p = p->next) {
        if (p->sent)
            continue;
        if (!s->tool && start_tool(s, err) < 0)
            return -1;
        struct buf *out = &s->tool->out.data;
        emit_record(out, "tool_call");
        emit_str(out, "id", p->number);
        emit_raw(out, "name", raw_get(p->request.params, "name"));
        emit_raw(out, "input", raw_get(p->request.params, "arguments"));
        emit_end(out);
        p->sent = true;
    }
    return 0;
}

static void cancel(struct tool_service *s, struct span id) {
    struct open_call **place = &s->first;
    while (*place && !span_equal((*place)->request.id, id))
        place = &(*place)->next;
    struct open_call *p = *place;
    if (p && !p->sent) {
        forget(place);
    } else if (p) {
        p->cancelled = true;
        if (p == s->first && !(p->next && p->next->sent))
            record_bare(&s->tool->out.data, "cancel");
    }
}

static void take_message(struct tool_service *s, struct span line) {
    struct rpc m;
    struct error why = { 0 };
    int code = rpc_parse(line, &s->scratch, &m, &why);
    if (code)
        rpc_error(&s->out, m.id, code, why.message);
    else if (m.kind == RPC_REQUEST && !reply_at_once(&s->out, &m, buf_span(&s->tools)))
        enqueue(s, &m);
    else if (m.kind == RPC_NOTIFICATION && raw_is(m.method, "notifications/cancelled"))
        cancel(s, raw_get(m.params, "requestId"));
}

static void take_record(struct tool_service *s, struct record r) {
    struct open_call **place = &s->first;
    while (*place && !raw_is(record_get(r, "id"), (*place)->number))
        place = &(*place)->next;
    struct open_call *p = *place;
    if (record_is(r, "notice") || record_is(r, "error")) {
        auto_mem char *message = raw_dup(record_get(r, "message"));
        cli_say("%s", message ? message : "");
    } else if (p && record_is(r, "tool_delta") && !p->cancelled) {
        reply_progress(&s->out, &p->request, r, ++p->deltas);
    } else if (p && record_is(r, "tool_result")) {
        if (!p->cancelled)
            reply_result(&s->out, &p->request, r);
        forget(place);
    }
}

static void serve_tool(struct tool_service *s) {
    struct error ignored;
    link_serve(s->tool, &ignored);
    for (struct record r; link_next(s->tool, &r, &ignored) > 0;)
        take_record(s, r);
    if (!s->tool->in.ended)
        return;
    link_free(take_mem(&s->tool));
    for (; s->first && s->first->sent; forget(&s->first)) {
        auto_buf struct buf result = { 0 };
        record_failed_call(
            &result, span_of("{}"),
            "agent-tool died, so the outcome is unknown; check it before you repeat the call");
        if (!s->first->cancelled)
            reply_result(&s->out, &s->first->request, record_trust(buf_span(&result)));
    }
}

int serve_run(jv flags, struct error *err) {
    __attribute__((cleanup(service_free))) struct tool_service s = { .input = {
                                                                         .fd = STDIN_FILENO } };
    if (setup_alone(&s.setup, flags, err) < 0 || start_tool(&s, err) < 0)
        return -1;
    while (!s.input.ended || s.first) {
        auto_waits struct waits w = { 0 };
        bool readable, reader_left;
        waits_add(&w, s.input.ended ? -1 : s.input.fd, POLLIN, &readable);
        waits_add(&w, STDOUT_FILENO, 0, &reader_left);
        if (s.tool)
            link_watch(s.tool, &w);
        waits_wait(&w);
        if (reader_left)
            return fail(err, ERR_CLOSED, "nobody reads the answers");
        if (s.tool)
            serve_tool(&s);
        if (readable && lines_fill(&s.input, err) < 0)
            return -1;
        for (struct span line; lines_next(&s.input, &line);)
            if (span_trim(line).len)
                take_message(&s, line);
        if (fd_flush(STDOUT_FILENO, &s.out, err) < 0 || advance(&s, err) < 0)
            return -1;
    }
    return 0;
}
