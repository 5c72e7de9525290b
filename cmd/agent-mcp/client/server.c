#include "client/server.h"

#include "base/limits.h"
#include "base/mem.h"

/* An older server may never answer the probe. One that is only slow to start answers it late, and
 * is asked again if it then refuses the handshake. */
enum { PROBE_MS = 3000, START_MS = 60000 };
enum { MOST_PAGES = 1000 };

static bool is_current(const struct server *s) {
    return span_is(span_of(s->version), MCP_CURRENT);
}

bool server_mirrors(const struct server *s) {
    return s->remote && is_current(s);
}

static void add_version_header(const struct server *s, struct buf *headers) {
    if (s->version)
        buf_printf(headers, "MCP-Protocol-Version: %s\n", s->version);
}

static void notify(struct server *s, const char *method, int64_t request_id) {
    auto_buf struct buf line = { 0 }, headers = { 0 };
    rpc_notification(&line, method);
    if (request_id)
        emit_int(&line, "requestId", request_id);
    rpc_end(&line);
    add_version_header(s, &headers);
    if (s->child)
        child_send(s->child, buf_span(&line));
    else
        remote_send(s->remote, buf_span(&line), buf_span(&headers));
}

static void spell(const struct server *s, struct request request, int64_t id, struct buf *line,
                  struct buf *headers) {
    rpc_request(line, id, request.method);
    emit_members(line, request.params, (const char *[]){ NULL });
    emit_object(line, "_meta");
    if (strcmp(request.method, "tools/call") == 0)
        emit_int(line, "progressToken", id);
    add_version_header(s, headers);
    if (is_current(s)) {
        emit_str(line, MCP_META "protocolVersion", s->version);
        protocol_identify(line, MCP_META "clientInfo");
        emit_raw(line, MCP_META "clientCapabilities", span_of("{}"));
        buf_printf(headers, "Mcp-Method: %s\n", request.method);
        buf_add(headers, request.headers);
    }
    emit_object_end(line);
    rpc_end(line);
}

static int converse(struct server *s, struct request request, int64_t timeout_ms,
                    const struct waiter *w, struct exchange *x, struct error *err) {
    auto_buf struct buf line = { 0 }, headers = { 0 };
    exchange_free(x);
    *x = (struct exchange){ ++s->last_id, timeout_ms, w };
    spell(s, request, x->id, &line, &headers);
    exchange_begin(x);
    int result = s->child ? child_ask(s->child, buf_span(&line), x, err)
                          : remote_ask(s->remote, buf_span(&line), buf_span(&headers), x, err);
    s->listed &= !x->tools_changed;
    if (result < 0 && err->kind == ERR_TIMEOUT)
        return fail(err, ERR_TIMEOUT,
                    "it did not answer %s within %g s; if it is only slow, raise its 'timeout'",
                    request.method, (double)timeout_ms / 1000);
    return result;
}

int server_check_answer(const struct exchange *x, struct error *err) {
    if (x->state != EXCHANGE_ERROR)
        return 0;
    auto_mem char *message = raw_dup(raw_get(buf_span(&x->answer), "message"));
    return fail(err, ERR_PROVIDER, "it answered with error %lld: %s", (long long)exchange_code(x),
                message ? message : "no reason given");
}

static void take_greeting(struct server *s, const char *version, struct span result) {
    s->version = version;
    struct span offers = raw_get(result, "capabilities");
    s->has_tools = raw_kind(raw_get(offers, "tools")) > RAW_NULL;
    s->has_resources = raw_kind(raw_get(offers, "resources")) > RAW_NULL;
    s->has_prompts = raw_kind(raw_get(offers, "prompts")) > RAW_NULL;
    free(s->instructions);
    s->instructions = raw_dup(raw_get(result, "instructions"));
}

/* A server's time to start is its timeout, but no more than START_MS unless the user said so. */
static int64_t start_ms(const struct server *s) {
    return json_int(s->written, "timeout", START_MS);
}

/* Sets s->version if the server speaks the current revision. Being refused is no failure. */
static int probe(struct server *s, int64_t timeout_ms, const struct waiter *w, struct error *err) {
    auto_exchange struct exchange x = { 0 };
    s->version = MCP_CURRENT;
    int result = converse(s, (struct request){ "server/discover" }, timeout_ms, w, &x, err);
    s->version = NULL;
    if (result < 0)
        return err->kind == ERR_PROVIDER ? 0 : -1;
    struct span answer = buf_span(&x.answer);
    struct span offered = exchange_code(&x) == MCP_UNSUPPORTED_VERSION
                              ? raw_get(raw_get(answer, "data"), "supported")
                              : raw_get(answer, "supportedVersions");
    bool shakes_hands = raw_kind(offered) != RAW_ARRAY;
    for (struct raw_walk v = raw_walk(offered); raw_next(&v);) {
        if (x.state == EXCHANGE_RESULT && raw_is(v.value, MCP_CURRENT))
            take_greeting(s, MCP_CURRENT, answer);
        shakes_hands |= protocol_handshake(v.value) != NULL;
    }
    if (s->version || shakes_hands)
        return 0;
    return fail(err, ERR_CONFIG,
                "it speaks only the revisions %.*s of MCP, and we speak those up to " MCP_CURRENT,
                SPAN_ARG(offered));
}

static int shake_hands(struct server *s, const struct waiter *w, struct error *err) {
    auto_exchange struct exchange x = { 0 };
    auto_buf struct buf params = { 0 };
    emit_object(&params, NULL);
    emit_str(&params, "protocolVersion", protocol_handshakes[0]);
    emit_raw(&params, "capabilities", span_of("{}"));
    protocol_identify(&params, "clientInfo");
    emit_object_end(&params);
    if (converse(s, (struct request){ "initialize", buf_span(&params) }, start_ms(s), w, &x, err) <
            0 ||
        server_check_answer(&x, err) < 0)
        return -1;
    struct span version = raw_get(buf_span(&x.answer), "protocolVersion");
    if (!protocol_handshake(version))
        return fail(err, ERR_CONFIG, "it speaks the revision '%.*s' of MCP, which we do not",
                    SPAN_ARG(raw_inside(version)));
    take_greeting(s, protocol_handshake(version), buf_span(&x.answer));
    notify(s, "notifications/initialized", 0);
    return 0;
}

static int negotiate(struct server *s, const struct waiter *w, struct error *err) {
    int64_t patience = s->child && start_ms(s) > PROBE_MS ? PROBE_MS : start_ms(s);
    if (!s->shuns_probe && probe(s, patience, w, err) < 0) {
        if (!s->child || (err->kind != ERR_TIMEOUT && err->kind != ERR_STAGE))
            return -1;
        s->shuns_probe = true;
        if (err->kind == ERR_STAGE)
            server_stop(s, 0);
        if (server_start(s, err) < 0)
            return -1;
    }
    if (s->version || shake_hands(s, w, err) == 0)
        return 0;
    if (!s->shuns_probe || err->kind != ERR_PROVIDER)
        return -1;
    s->shuns_probe = false;
    return probe(s, start_ms(s), w, err) == 0 && s->version ? 0 : -1;
}

int server_start(struct server *s, struct error *err) {
    if (s->fault.kind)
        return fail(err, s->fault.kind, "%s", s->fault.message);
    if (s->entry.url && !s->remote)
        s->remote = remote_new(s->name, &s->entry);
    if (!s->entry.url && !s->child && !(s->child = child_start(&s->entry, s->setup, err)))
        return -1;
    return 0;
}

int server_connect(struct server *s, const struct waiter *w, struct error *err) {
    if (s->version || (server_start(s, err) == 0 && negotiate(s, w, err) == 0)) {
        s->failure.kind = ERR_NONE;
        return 0;
    }
    if (err->kind != ERR_CANCELLED)
        s->failure = *err;
    server_stop(s, 0);
    return -1;
}

int server_ask(struct server *s, struct request request, const struct waiter *w, struct exchange *x,
               struct error *err) {
    for (bool renewed = false;; renewed = true) {
        if (server_connect(s, w, err) < 0)
            return -1;
        if (converse(s, request, s->entry.timeout_ms, w, x, err) == 0)
            return 0;
        /* Where there are no sessions, having closed the connection says as much. */
        if ((err->kind == ERR_CANCELLED || err->kind == ERR_TIMEOUT) && !server_mirrors(s))
            notify(s, "notifications/cancelled", x->id);
        /* A child that hangs would hang every later call too. */
        if (err->kind != ERR_CANCELLED)
            server_stop(s, 0);
        if (err->kind != ERR_NOT_FOUND || renewed)
            return -1;
    }
}

int server_get(struct server *s, struct request request, const struct waiter *w, struct buf *result,
               struct error *err) {
    auto_exchange struct exchange x = { 0 };
    if (server_ask(s, request, w, &x, err) < 0 || server_check_answer(&x, err) < 0)
        return -1;
    if (raw_is(raw_get(buf_span(&x.answer), "resultType"), "input_required"))
        return fail(err, ERR_PROVIDER, "it needs more input, which this client does not offer");
    buf_add(result, buf_span(&x.answer));
    return 0;
}

int server_list(struct server *s, const char *method, const char *key, const struct waiter *w,
                struct buf *items, struct error *err) {
    auto_buf struct buf params = { 0 };
    for (int count = 0; count < MOST_PAGES && items->len <= LIMIT_RECORD; count++) {
        auto_buf struct buf page = { 0 };
        if (server_get(s, (struct request){ method, buf_span(&params) }, w, &page, err) < 0)
            return -1;
        struct span cursor = raw_get(buf_span(&page), "nextCursor");
        if (count && span_equal(cursor, raw_get(buf_span(&params), "cursor")))
            return 0; /* it ignores the cursor, and has sent the same page again */
        for (struct raw_walk item = raw_walk(raw_get(buf_span(&page), key)); raw_next(&item);)
            buf_printf(items, "%.*s\n", SPAN_ARG(item.value));
        if (raw_kind(cursor) != RAW_STRING)
            return 0;
        buf_resize(&params, 0);
        buf_printf(&params, "{\"cursor\":%.*s}", SPAN_ARG(cursor));
    }
    return fail(err, ERR_TOO_BIG, "its list of %s is past the limit of %d pages or %zu MiB", key,
                MOST_PAGES, LIMIT_RECORD / MIB);
}

void server_stop(struct server *s, int64_t deadline) {
    auto_buf struct buf headers = { 0 };
    add_version_header(s, &headers);
    child_free(take_mem(&s->child), deadline);
    remote_free(take_mem(&s->remote), buf_span(&headers));
    s->version = NULL;
    s->listed = false;
}
