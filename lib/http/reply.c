/* Replies: whole ones, and streams of server-sent events. */
#include <strings.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "http/private.h"
#include "json/emit.h"

#define UTF8 "; charset=utf-8"

static const char *const types[][2] = {
    { ".html", "text/html" UTF8 },
    { ".htm", "text/html" UTF8 },
    { ".css", "text/css" UTF8 },
    { ".js", "text/javascript" UTF8 },
    { ".mjs", "text/javascript" UTF8 },
    { ".txt", "text/plain" UTF8 },
    { ".md", "text/plain" UTF8 },
    { ".csv", "text/csv" UTF8 },
    { ".json", "application/json" },
    { ".wasm", "application/wasm" },
    { ".pdf", "application/pdf" },
    { ".svg", "image/svg+xml" },
    { ".png", "image/png" },
    { ".jpg", "image/jpeg" },
    { ".jpeg", "image/jpeg" },
    { ".gif", "image/gif" },
    { ".webp", "image/webp" },
    { ".avif", "image/avif" },
    { ".ico", "image/x-icon" },
    { ".woff", "font/woff" },
    { ".woff2", "font/woff2" },
    { ".ttf", "font/ttf" },
    { ".mp3", "audio/mpeg" },
    { ".wav", "audio/wav" },
    { ".mp4", "video/mp4" },
    { ".webm", "video/webm" },
};

const char *http_type(const char *name) {
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++)
        if (!strcasecmp(ending, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

void http_set_header(struct http_call *c, const char *name, const char *value) {
    buf_printf(&c->reply_headers, "%s%c%.*s%c", name, 0, (int)strcspn(value, "\r\n"), value, 0);
}

void reply_begin(struct http_call *c, int status, struct MHD_Response *response) {
    for (const char *name = buf_str(&c->reply_headers); *name;) {
        const char *value = name + strlen(name) + 1;
        MHD_add_response_header(response, name, value);
        name = value + strlen(value) + 1;
    }
    c->response = response;
    c->status = status;
    call_resume(c);
}

static void begin_content(struct http_call *c, int status, const char *type,
                          struct MHD_Response *response) {
    const struct http_site *site = &c->listener->site;
    if (site->log)
        site->log(site->context, status, c->summary ? c->summary : "(not understood)");
    http_set_header(c, "Content-Type", type);
    http_set_header(c, "Cache-Control", "no-store");
    http_set_header(c, "X-Content-Type-Options", "nosniff");
    http_set_header(c, "Referrer-Policy", "no-referrer");
    reply_begin(c, status, response);
}

void http_reply(struct http_call *c, int status, const char *type, struct span body) {
    c->events = NULL;
    if (c->state == CALL_DROPPED)
        return;
    c->state = CALL_ENDED;
    c->reply_size = body.len;
    c->replied_at = clock_ms();
    begin_content(c, status, type,
                  MHD_create_response_from_buffer(body.len, span_dup(body), MHD_RESPMEM_MUST_FREE));
}

void http_json(struct http_call *c, int status, struct span json) {
    http_reply(c, status, "application/json", json);
}

void http_fail(struct http_call *c, int status, const char *format, ...) {
    auto_buf struct buf message = { 0 }, body = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    if (c->listener->site.describe) {
        c->listener->site.describe(&body, status, buf_str(&message));
    } else {
        emit_object(&body, NULL);
        emit_str(&body, "detail", buf_str(&message));
        emit_object_end(&body);
    }
    http_json(c, status, buf_span(&body));
}

void http_page(struct http_call *c, const char *name, struct span body) {
    http_set_header(c, "Content-Security-Policy",
                    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
                    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
    http_reply(c, 200, http_type(name), body);
}

void http_keep(struct http_call *c, const struct http_events *events, void *context) {
    c->events = events;
    c->context = context;
}

size_t http_queued(const struct http_call *c) {
    return outbox_waiting(&c->out);
}

void reply_drained(struct http_call *c) {
    if (!c->draining || http_queued(c))
        return;
    c->draining = false;
    if (c->state == CALL_HANDLED && c->events && c->events->drained)
        c->events->drained(c->context);
}

static ssize_t read_stream(void *context, uint64_t position, char *room, size_t size) {
    (void)position;
    struct http_call *c = context;
    reply_drained(c);
    struct span piece = span_head(span_skip(buf_span(&c->out.data), c->out.sent), size);
    /* For a dropped call too, whose socket is shut: after an error here, libmicrohttpd would keep
     * the descriptor until every older connection had gone. */
    if (!piece.len && c->state >= CALL_ENDED)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (!piece.len)
        call_suspend(c);
    memcpy(room, piece.ptr, piece.len);
    outbox_skip(&c->out, piece.len);
    return (ssize_t)piece.len;
}

void http_event(struct http_call *c, const char *name, struct span data) {
    if (http_queued(c) > HTTP_BACKLOG)
        call_drop(c);
    if (c->state == CALL_DROPPED)
        return;
    if (!c->status)
        begin_content(
            c, 200, "text/event-stream",
            MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 32 * KIB, read_stream, c, NULL));
    if (name)
        buf_printf(&c->out.data, "event: %s\n", name);
    struct span line = { 0 };
    span_split(&data, '\n', &line);
    do
        buf_printf(&c->out.data, "data: %.*s\n", SPAN_ARG(line));
    while (span_split(&data, '\n', &line));
    buf_putc(&c->out.data, '\n');
    c->draining = true;
    call_resume(c);
}

void http_close(struct http_call *c, int code, const char *reason) {
    c->events = NULL;
    if (c->state >= CALL_ENDED)
        return;
    c->state = CALL_ENDED;
    if (c->frames)
        websocket_close(c, code, reason);
    else if (c->transport) /* a client that has not yet connected */
        call_drop(c);
    else
        call_resume(c);
}
