#include "client/remote.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"
#include "transfer/sse.h"

enum { SEND_MS = 10000, PARTING_MS = 500 };

struct remote {
    const struct entry *entry;
    struct transfer *main;
    struct transfer *side; /* for what is sent while main is receiving; or NULL */
    char *session;
};

/* A request whose answer is arriving. */
struct arrival {
    struct remote *remote;
    struct exchange *exchange;
    struct span headers;
    struct sse events;
    struct buf whole; /* a body that is not a stream */
};

struct remote *remote_new(const struct entry *e) {
    struct remote *r = mem_new(sizeof *r);
    *r = (struct remote){ e, transfer_new("its url") };
    return r;
}

static int post(struct remote *r, struct transfer *t, struct transfer_request request,
                struct transfer_answer *answer, struct error *err) {
    auto_buf struct buf headers = { 0 };
    buf_puts(&headers,
             "Content-Type: application/json\nAccept: application/json, text/event-stream\n");
    if (r->session)
        buf_printf(&headers, "Mcp-Session-Id: %s\n", r->session);
    buf_add(&headers, request.headers);
    buf_add(&headers, buf_span(&r->entry->headers));
    request.url = r->entry->url;
    request.headers = buf_span(&headers);
    return transfer_send(t, &request, answer, err);
}

static void post_unanswered(struct remote *r, struct transfer *t, struct transfer_request request,
                            int64_t patience_ms) {
    struct transfer_answer answer = { 0 };
    int64_t deadline =
        clock_ms() + (patience_ms < r->entry->timeout_ms ? patience_ms : r->entry->timeout_ms);
    request.deadline = &deadline;
    post(r, t, request, &answer, &(struct error){ 0 });
    buf_free(&answer.body);
}

static void send_on(struct remote *r, struct transfer *t, struct span line, struct span headers) {
    bool parting = raw_is(raw_get(line, "method"), "notifications/cancelled");
    post_unanswered(r, t,
                    (struct transfer_request){ .headers = headers, .body = &line, .body_count = 1 },
                    parting ? PARTING_MS : SEND_MS);
}

void remote_send(struct remote *r, struct span line, struct span headers) {
    send_on(r, r->main, line, headers);
}

static bool take(struct arrival *a, struct span text) {
    struct remote *r = a->remote;
    auto_buf struct buf reply = { 0 };
    bool understood = exchange_take(a->exchange, text, &reply);
    if (reply.len && !r->side)
        r->side = transfer_new("its url");
    if (reply.len)
        send_on(r, r->side, buf_span(&reply), a->headers);
    return understood;
}

static int receive(void *context, struct span bytes, struct error *err) {
    struct arrival *a = context;
    struct remote *r = a->remote;
    const char *type = transfer_header(r->main, "content-type");
    const char *session = transfer_header(r->main, "mcp-session-id");
    if (session && !r->session && !strpbrk(session, "\r\n"))
        r->session = mem_strdup(session);
    if (type && strcasestr(type, "text/event-stream")) {
        sse_feed(&a->events, bytes);
        for (struct span data; sse_next(&a->events, &data);)
            take(a, data);
    } else {
        buf_add(&a->whole, bytes);
    }
    if (sse_held(&a->events) + a->whole.len > LIMIT_RECORD)
        return fail(err, ERR_TOO_BIG, "its answer is past the limit of %zu MiB",
                    LIMIT_RECORD / MIB);
    return a->exchange->state != EXCHANGE_OPEN;
}

static int explain_refusal(struct arrival *a, const struct transfer_answer *answer,
                           struct error *err) {
    struct span body = utf8_head(span_trim(buf_span(&answer->body)), 200);
    long status = answer->status;
    if (status == 401 || status == 403)
        return fail(err, ERR_AUTH,
                    "it answered HTTP %ld; put a token that it accepts in its 'headers', as in "
                    "Authorization: Bearer ${TOKEN}",
                    status);
    if (status == 404 && a->remote->session) {
        free(take_mem(&a->remote->session));
        return fail(err, ERR_NOT_FOUND, "it has forgotten the session");
    }
    if (status / 100 == 3) {
        const char *place = transfer_header(a->remote->main, "location");
        return fail(err, ERR_CONFIG,
                    "it redirects to '%s', and its headers are not taken there; if that is right, "
                    "make it the 'url'",
                    place ? place : "");
    }
    if (take(a, buf_span(&answer->body)) && a->exchange->state == EXCHANGE_ERROR)
        return 0;
    return fail(err, ERR_PROVIDER, "it answered HTTP %ld%s%.*s", status, body.len ? ": " : "",
                SPAN_ARG(body));
}

int remote_ask(struct remote *r, struct span line, struct span headers, struct exchange *x,
               struct error *err) {
    struct arrival a = { r, x, headers };
    x->alone = true;
    struct transfer_answer answer = { 0 };
    int result = post(r, r->main,
                      (struct transfer_request){ .headers = headers,
                                                 .body = &line,
                                                 .body_count = 1,
                                                 .deadline = &x->deadline,
                                                 .receive = receive,
                                                 .context = &a,
                                                 .watch = x->waiter->watch },
                      &answer, err);
    if (result == 0 && answer.status / 100 != 2)
        result = explain_refusal(&a, &answer, err);
    else if (result == 0 && a.whole.len && !take(&a, buf_span(&a.whole)))
        result = fail(err, ERR_PROVIDER,
                      "its answer is not JSON-RPC; check that its 'url' is an MCP endpoint");
    else if (result == 0 && x->state == EXCHANGE_OPEN)
        result = fail(err, ERR_PROVIDER, "it ended its reply without an answer");
    buf_free(&answer.body);
    buf_free(&a.whole);
    sse_free(&a.events);
    return result;
}

void remote_free(struct remote *r, struct span headers) {
    if (!r)
        return;
    if (r->session)
        post_unanswered(r, r->main,
                        (struct transfer_request){ .headers = headers, .method = "DELETE" },
                        PARTING_MS);
    transfer_free(r->main);
    transfer_free(r->side);
    free(r->session);
    free(r);
}
