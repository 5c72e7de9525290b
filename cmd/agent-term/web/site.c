#include "web/site.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/mem.h"
#include "service/client.h"

/* The REST API: each route is an operation, whose answer goes in an envelope. */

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

static void rest_describe(struct buf *body, int status, const char *message) {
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

static void reply(struct request *r, struct span data, const struct error *err) {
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

static void run_operation(struct http_call *c, const struct operation *op) {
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
    *x = (struct exchange){ { s, buf_span(&params), NULL, reply, x }, c, op };
    if (op == &op_wait)
        http_keep(c, &events, x);
    request_run(&x->request, op);
}

#define HANDLER(name)                                                                              \
    static void on_##name(struct http_call *c) {                                                   \
        run_operation(c, &op_##name);                                                              \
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

static const struct http_route rest_routes[] = {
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
    { "WS", "/ws", subscriber_open },
    { 0 },
};

enum { LAST_PORT = 65535, MOST_LINES = 1000000, MOST_TERMINALS = 2000 };

enum { LOG_ERROR, LOG_WARN, LOG_INFO, LOG_DEBUG };

static void log_at(const struct service *s, int level, const char *subject, const char *news) {
    static const char *const names[] = { SITE_LOG_LEVELS };
    if (!s->server || level > s->log_level)
        return;
    auto_mem char *line =
        mem_format("%s %s: %s %s", clock_stamp(clock_wall_ms()).text, names[level], subject, news);
    client_log(s->server, line);
}

static void log_reply(void *context, int status, const char *request) {
    char code[16];
    snprintf(code, sizeof code, "%d", status);
    log_at(context,
           status >= 500   ? LOG_ERROR
           : status >= 400 ? LOG_WARN
                           : LOG_DEBUG,
           request, code);
}

static void log_change(void *context, struct terminal *t, enum change change) {
    if (change == CHANGE_CREATED || change == CHANGE_REMOVED)
        log_at(context, LOG_INFO, t->id.text, t->removed ? "removed" : "created");
    if (change == CHANGE_EXIT && terminal_finished(t) && !t->removed)
        log_at(context, LOG_INFO, t->id.text, "exited");
}

static struct observer logger = { log_change };

static void site_close(struct service *s) {
    observer_leave(&s->observers, &logger);
    http_unlisten(s->loop, s->api_port);
    s->api_port = 0;
    s->server = NULL;
    subscribers_pause();
    page_close(s);
    s->limits = DEFAULT_LIMITS;
    s->token = id_token();
    *s->friend = '\0';
    jv_free(take_jv(&s->settings));
    jv_free(take_jv(&s->environment));
    jv_free(take_jv(&s->owner));
}

static int open_ports(struct request *r, struct http_site site, struct error *err) {
    struct service *s = r->service;
    int64_t api = 0, page = 0;
    if (request_count(r, "port", 0, LAST_PORT, &api, err) < 0 ||
        request_count(r, "uiPort", 0, LAST_PORT, &page, err) < 0)
        return -1;
    site.port = (int)api;
    site.routes = rest_routes;
    s->api_port = http_listen(s->loop, &site, err);
    site.port = (int)page;
    return s->api_port < 0 ? -1 : page_open(s, site, err);
}

static int read_friend(const struct request *r, struct error *err) {
    auto_mem char *origin = NULL;
    if (request_text(r, "cors-origin", &origin, err) < 0)
        return -1;
    struct span whole = span_of(origin);
    whole.len -= span_ends(whole, "/");
    const char *name = origin ? strstr(origin, "://") : NULL;
    if (origin && (!name || name + 3 + strcspn(name + 3, "/*, ") != origin + whole.len ||
                   whole.len >= sizeof r->service->friend))
        return fail(err, ERR_INPUT,
                    "--cors-origin and $CORS_ORIGIN take one origin, such as "
                    "http://localhost:5173, and not '%s'",
                    origin);
    snprintf(r->service->friend, sizeof r->service->friend, "%.*s", SPAN_ARG(whole));
    return 0;
}

static int serve(struct request *r, struct buf *data, struct error *err) {
    struct service *s = r->service;
    struct limits limits = DEFAULT_LIMITS;
    auto_mem char *host = NULL;
    struct http_site site = {
        .marked = true,
        .token = s->token.text,
        .describe = rest_describe,
        .context = s,
        .friend = s->friend,
        .log = log_reply,
    };
    if (s->server)
        return fail(err, ERR_BUSY, "'agent-term serve' is running already, on ports %d and %d",
                    s->api_port, s->page_port);
    if (request_text(r, "host", &host, err) < 0 ||
        request_bool(r, "allowRemote", &site.allow_remote, err) < 0 ||
        request_count(r, "max-terminals", 1, MOST_TERMINALS, &limits.terminals, err) < 0 ||
        request_count(r, "buffer-lines", 1, MOST_LINES, &limits.lines, err) < 0 ||
        request_count(r, "idle-timeout", 0, (int64_t)1 << 40, &limits.idle_ms, err) < 0 ||
        request_count(r, "log-level", LOG_ERROR, LOG_DEBUG, &s->log_level, err) < 0 ||
        read_friend(r, err) < 0)
        return -1;
    site.host = host;
    s->token = id_token();
    s->settings = json_of_raw(raw_get(r->params, "settings"));
    s->environment = json_of_raw(raw_get(r->params, "env"));
    s->owner = json_of_raw(raw_get(r->params, "owner"));
    bool sound = json_is(s->settings, JV_KIND_OBJECT) && json_is(s->environment, JV_KIND_OBJECT);
    if (!sound || open_ports(r, site, err) < 0) {
        site_close(s);
        return sound ? -1 : fail(err, ERR_INPUT, "settings and env must be objects");
    }
    s->server = r->client;
    s->limits = limits;
    subscribers_resume();
    logger.context = s;
    observer_join(&s->observers, &logger);
    emit_int(data, "port", s->api_port);
    emit_int(data, "uiPort", s->page_port);
    emit_str(data, "token", s->token.text);
    return 0;
}

const struct site web_site = { &(const struct operation){ "serve", serve }, site_close };
