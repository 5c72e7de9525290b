#include "client/protocol.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/version.h"
#include "text/encode.h"
#include "json/json.h"
#include "json/raw.h"

const char *const protocol_handshakes[] = { "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05",
                                            NULL };

const char *protocol_handshake(struct span raw) {
    const char *const *version = protocol_handshakes;
    while (*version && !raw_is(raw, *version))
        version++;
    return *version;
}

void protocol_identify(struct buf *out, const char *key) {
    emit_object(out, key);
    emit_str(out, "name", "agent");
    emit_str(out, "version", AGENT_VERSION);
    emit_object_end(out);
}

void protocol_refuse(struct buf *out, const struct rpc *request) {
    auto_mem char *message = mem_format("there is no method %.*s", SPAN_ARG(request->method));
    rpc_error(out, request->id, RPC_NO_METHOD, message);
}

bool headers_is_name(struct span name) {
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.ptr[i]) &&
            (!name.ptr[i] || !strchr("!#$%&'*+-.^_`|~", name.ptr[i])))
            return false;
    return name.len > 0;
}

void headers_add(struct buf *out, const char *name, struct span value) {
    bool plain = span_trim(value).len == value.len &&
                 !(span_starts(value, "=?base64?") && span_ends(value, "?="));
    for (size_t i = 0; i < value.len && plain; i++)
        plain = value.ptr[i] >= ' ' && value.ptr[i] <= '~';
    if (value.len == 0) {
        buf_printf(out, "%s;\n", name); /* libcurl's spelling of an empty value */
    } else if (plain) {
        buf_printf(out, "%s: %.*s\n", name, SPAN_ARG(value));
    } else {
        buf_printf(out, "%s: =?base64?", name);
        base64_encode(out, value);
        buf_puts(out, "?=\n");
    }
}

struct header_writer {
    struct buf *out;
    jv seen; /* the names so far, in lower case */
    struct error *err;
};

static int mirror_value(struct header_writer *m, struct span schema, struct span mark,
                        struct span value) {
    auto_buf struct buf name = { 0 }, text = { 0 };
    struct span type = raw_get(schema, "type");
    raw_text(&name, mark);
    auto_mem char *header = mem_format("Mcp-Param-%s", buf_str(&name));
    for (size_t i = 0; i < name.len; i++)
        name.data[i] = (char)tolower((unsigned char)name.data[i]);
    if (!headers_is_name(buf_span(&name)) || json_true(m->seen, buf_str(&name)))
        return fail(m->err, ERR_INPUT, "its x-mcp-header %.*s is no name, or is used twice",
                    SPAN_ARG(mark));
    if (!raw_is(type, "string") && !raw_is(type, "integer") && !raw_is(type, "boolean"))
        return fail(m->err, ERR_INPUT,
                    "its x-mcp-header %.*s is not on a string, an integer or a boolean",
                    SPAN_ARG(mark));
    json_set(&m->seen, buf_str(&name), jv_true());
    raw_text(&text, value);
    if (raw_kind(value) > RAW_NULL)
        headers_add(m->out, header, raw_kind(value) == RAW_STRING ? buf_span(&text) : value);
    return 0;
}

/* reachable: only "properties" lie between the root and schema. */
static int visit(struct header_writer *m, struct span schema, struct span value, bool reachable) {
    for (struct raw_walk w = raw_walk(schema); raw_next(&w);) {
        int result = 0;
        if (raw_is(w.key, "x-mcp-header")) {
            result = reachable ? mirror_value(m, schema, w.value, value)
                               : fail(m->err, ERR_INPUT,
                                      "its x-mcp-header %.*s is not on a plain property",
                                      SPAN_ARG(w.value));
        } else if (raw_is(w.key, "properties")) {
            for (struct raw_walk p = raw_walk(w.value); result == 0 && raw_next(&p);) {
                auto_mem char *key = raw_dup(p.key);
                result = visit(m, p.value, raw_get(value, key ? key : ""), reachable);
            }
        } else {
            result = visit(m, w.value, (struct span){ 0 }, false);
        }
        if (result < 0)
            return -1;
    }
    return 0;
}

int headers_add_parameters(struct buf *out, struct span schema, struct span arguments,
                           struct error *err) {
    struct header_writer m = { out, jv_object(), err };
    int result = visit(&m, schema, arguments, true);
    jv_free(m.seen);
    return result;
}

enum { MOST_TIMEOUTS = 10 }; /* for a call that keeps reporting progress */

void exchange_begin(struct exchange *x) {
    x->deadline = clock_ms() + x->timeout_ms;
    x->last_deadline = x->deadline + (MOST_TIMEOUTS - 1) * x->timeout_ms;
}

static void take_progress(struct exchange *x, struct span params) {
    if (!x->id || raw_int(raw_get(params, "progressToken"), -1) != x->id)
        return;
    int64_t later = clock_ms() + x->timeout_ms;
    x->deadline = later < x->last_deadline ? later : x->last_deadline;
    if (!x->waiter->progress)
        return;
    auto_buf struct buf line = { 0 };
    double total = raw_number(raw_get(params, "total"), 0);
    raw_text(&line, raw_get(params, "message"));
    if (line.len == 0)
        buf_printf(&line, total > 0 ? "%g of %g" : "%g", raw_number(raw_get(params, "progress"), 0),
                   total);
    buf_puts(&line, span_ends(buf_span(&line), "\n") ? "" : "\n");
    x->waiter->progress(x->waiter->watch->context, buf_span(&line));
}

bool exchange_take(struct exchange *x, struct span text, struct buf *replies) {
    struct rpc m;
    if (rpc_parse(text, &x->scratch, &m, &(struct error){ 0 }) != 0)
        return false;
    if (m.kind == RPC_REQUEST && raw_is(m.method, "ping")) {
        rpc_result(replies, m.id);
        rpc_end(replies);
    } else if (m.kind == RPC_REQUEST) {
        protocol_refuse(replies, &m);
    } else if (raw_is(m.method, "notifications/progress")) {
        take_progress(x, m.params);
    } else if (m.kind == RPC_NOTIFICATION) {
        x->tools_changed |= raw_is(m.method, "notifications/tools/list_changed");
    } else if (x->id && x->state == EXCHANGE_OPEN &&
               (raw_int(m.id, -1) == x->id ||
                (x->alone && m.kind == RPC_ERROR && raw_kind(m.id) == RAW_NULL))) {
        x->state = m.kind == RPC_ERROR ? EXCHANGE_ERROR : EXCHANGE_RESULT;
        buf_add(&x->answer, m.kind == RPC_ERROR ? m.error : m.result);
    }
    return true;
}

int64_t exchange_code(const struct exchange *x) {
    return x->state == EXCHANGE_ERROR ? raw_int(raw_get(buf_span(&x->answer), "code"), 0) : 0;
}

void exchange_free(struct exchange *x) {
    buf_free(&x->answer);
    buf_free(&x->scratch);
}
