/* The REST API: each route is an operation, whose answer goes in an envelope. */

#include "base/mem.h"
#include "service/operations.h"
#include "web/site.h"

static const char *const query_names[] = {
    "userId",  "mode",  "since",   "maxLines", "headLines",  "tailLines", "clean",
    "pattern", "quiet", "timeout", "untilEnd", "untilInput", "signal",
};

static const struct {
    enum error_kind kind;
    int status;
    const char *code;
} faults[] = {
    { ERR_INPUT, 400, "INVALID_INPUT" },
    { ERR_NOT_FOUND, 404, "TERMINAL_NOT_FOUND" },
    { ERR_STAGE, 409, "TERMINAL_INACTIVE" },
    { ERR_LIMIT, 429, "TOO_MANY_TERMINALS" },
};

static void emit_failure(struct buf *body, const char *code, const char *message) {
    emit_object(body, NULL);
    emit_bool(body, "success", false);
    emit_object(body, "error");
    emit_str(body, "code", code);
    emit_str(body, "message", message);
    emit_object_end(body);
    emit_object_end(body);
}

void rest_describe(struct buf *body, int status, const char *message) {
    emit_failure(body,
                 status == 403   ? "FORBIDDEN"
                 : status == 404 ? "NOT_FOUND"
                 : status < 500  ? "INVALID_INPUT"
                                 : "INTERNAL_ERROR",
                 message);
}

struct exchange {
    struct request request;
    struct http_call *call;
    const struct operation *op;
};

static void answer(struct request *r, struct span data, const struct error *err) {
    auto_mem struct exchange *x = r->context;
    auto_buf struct buf body = { 0 };
    int status = err ? 500 : 200;
    if (err) {
        const char *code = x->op->failure ? x->op->failure : "INTERNAL_ERROR";
        for (size_t i = 0; i < COUNT_OF(faults); i++)
            if (faults[i].kind == err->kind) {
                status = faults[i].status;
                code = faults[i].code;
            }
        emit_failure(&body, code, err->message);
    } else {
        emit_object(&body, NULL);
        emit_bool(&body, "success", true);
        emit_str(&body, "message", x->op->done);
        emit_raw(&body, "data", x->op->done ? span_of(NULL) : data);
        if (x->op == &op_health)
            emit_members(&body, data, (const char *[]){ NULL });
        emit_object_end(&body);
    }
    http_json(x->call, status, buf_span(&body));
}

static void on_closed(void *context) {
    auto_mem struct exchange *x = context;
    wait_cancel(&x->request);
}

static void gather_params(struct buf *out, const struct http_call *c, struct span body) {
    emit_object(out, NULL);
    emit_str(out, "terminalId", http_param(c, "id"));
    for (size_t i = 0; i < COUNT_OF(query_names); i++) {
        const char *value = http_query(c, query_names[i]);
        emit_str(out, query_names[i], value && *value ? value : NULL);
    }
    emit_members(out, body, (const char *[]){ "resume", NULL });
    emit_object_end(out);
}

static void run(struct http_call *c, const struct operation *op) {
    static const struct http_events events = { .closed = on_closed };
    const char *type = http_header(c, "content-type");
    struct service *s = http_context(c);
    struct span body;
    if (!s->server) {
        http_fail(c, 503, "the service is stopping");
        return;
    }
    if (http_body(c).len && !span_starts_folded(span_of(type), "application/json")) {
        http_fail(c, 400, "a body must be sent with 'Content-Type: application/json'");
        return;
    }
    if (!http_object(c, &body))
        return;
    auto_buf struct buf params = { 0 };
    gather_params(&params, c, body);
    struct exchange *x = mem_new(sizeof *x);
    *x = (struct exchange){ { s, buf_span(&params), NULL, answer, x }, c, op };
    if (op == &op_wait)
        http_keep(c, &events, x);
    request_run(&x->request, op);
}

#define HANDLER(name)                                                                              \
    static void on_##name(struct http_call *c) {                                                   \
        run(c, &op_##name);                                                                        \
    }

HANDLER(create)
HANDLER(list)
HANDLER(show)
HANDLER(input)
HANDLER(read)
HANDLER(wait)
HANDLER(stats)
HANDLER(resize)
HANDLER(kill)
HANDLER(health)

const struct http_route rest_routes[] = {
    { "POST", "/api/terminals", on_create },
    { "GET", "/api/terminals", on_list },
    { "GET", "/api/terminals/:id", on_show },
    { "DELETE", "/api/terminals/:id", on_kill },
    { "POST", "/api/terminals/:id/input", on_input },
    { "GET", "/api/terminals/:id/output", on_read },
    { "GET", "/api/terminals/:id/wait", on_wait },
    { "GET", "/api/terminals/:id/stats", on_stats },
    { "PUT", "/api/terminals/:id/resize", on_resize },
    { "GET", "/api/health", on_health },
    { "GET", "/health", on_health },
    { "WS", "/ws", live_open },
    { 0 },
};
