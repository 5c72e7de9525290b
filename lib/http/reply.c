/* All that goes to a client waits in its queue until the socket has room. */
#include <errno.h>
#include <sys/socket.h>

#include "base/limits.h"
#include "base/mem.h"
#include "http/websocket.h"
#include "json/emit.h"

enum { ROUND_BYTES = 256 * KIB };

static void wake(struct http_call *c) {
    if (c->connection)
        connection_wake(c->connection);
    else
        lws.callback_on_writable(c->wsi);
}

static void enqueue(struct http_call *c, struct span bytes) {
    if (c->state == CALL_DROPPED)
        return;
    struct chunk *chunk = mem_resize(NULL, 1, sizeof *chunk + LWS_PRE + bytes.len);
    *chunk = (struct chunk){ .len = bytes.len };
    if (bytes.len)
        memcpy(chunk->bytes + LWS_PRE, bytes.ptr, bytes.len);
    *(c->first ? &c->last->next : &c->first) = chunk;
    c->last = chunk;
    c->queued += bytes.len;
    wake(c);
}

static void dequeue(struct http_call *c) {
    struct chunk *chunk = c->first;
    c->first = chunk->next;
    c->queued -= chunk->len;
    free(chunk);
}

void reply_free(struct http_call *c) {
    while (c->first)
        dequeue(c);
    buf_free(&c->reply_headers);
}

void reply_drained(struct http_call *c) {
    if (c->state == CALL_HANDLED && c->events && c->events->drained)
        c->events->drained(c->context);
}

int reply_send(struct http_call *c) {
    while (c->first) {
        struct chunk *chunk = c->first;
        ssize_t sent = send(c->socket, chunk->bytes + LWS_PRE + chunk->sent,
                            chunk->len - chunk->sent, MSG_NOSIGNAL | (chunk->next ? MSG_MORE : 0));
        if (sent < 0)
            return errno == EAGAIN ? 0 : -1;
        chunk->sent += (size_t)sent;
        if (chunk->sent == chunk->len)
            dequeue(c);
    }
    return 0;
}

int reply_write(struct http_call *c) {
    bool had_some = c->first;
    for (size_t sent = 0; c->first && sent < ROUND_BYTES && !lws.partial_buffered(c->wsi);) {
        if (lws.write(c->wsi, c->first->bytes + LWS_PRE, c->first->len, LWS_WRITE_TEXT) < 0)
            return -1;
        sent += c->first->len;
        dequeue(c);
    }
    if (c->first || lws.partial_buffered(c->wsi)) {
        wake(c);
        c->draining = true;
        return 0;
    }
    if (c->state == CALL_ENDED) {
        lws.close_reason(c->wsi, (enum lws_close_status)c->close_code,
                         (unsigned char *)c->close_reason, strlen(c->close_reason));
        return -1;
    }
    had_some |= c->draining;
    c->draining = false;
    if (had_some)
        reply_drained(c);
    return 0;
}

static void end(struct http_call *c) {
    c->events = NULL;
    if (c->state >= CALL_ENDED)
        return;
    c->state = CALL_ENDED;
    c->http->leaving++;
    if (!c->connection)
        lws.set_timeout(c->wsi, PENDING_TIMEOUT_USER_OK, HTTP_STALL_SECONDS);
    wake(c);
}

void reply_continue(struct http_call *c) {
    enqueue(c, span_of("HTTP/1.1 100 Continue\r\n\r\n"));
}

void http_set_header(struct http_call *c, const char *name, const char *value) {
    buf_printf(&c->reply_headers, "%s: %.*s\r\n", name, (int)strcspn(value, "\r\n"), value);
}

static void add_head(struct buf *out, const struct http_call *c, int status, const char *type) {
    if (c->site->log)
        c->site->log(c->site->context, status, c->summary ? c->summary : "(not understood)");
    buf_printf(out,
               "HTTP/1.1 %d %s\r\nContent-Type: %s\r\n%s"
               "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
               "Referrer-Policy: no-referrer\r\n%s\r\n",
               status, status < 400 ? "OK" : "Error", type,
               c->reusable ? "" : "Connection: close\r\n", buf_str(&c->reply_headers));
}

void http_reply(struct http_call *c, int status, const char *type, struct span body) {
    auto_buf struct buf out = { 0 };
    buf_printf(&c->reply_headers, "Content-Length: %zu\r\n", body.len);
    add_head(&out, c, status, type);
    if (!c->head_only)
        buf_add(&out, body);
    enqueue(c, buf_span(&out));
    end(c);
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
    if (c->site->describe) {
        c->site->describe(&body, status, buf_str(&message));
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

size_t http_queued(const struct http_call *c) {
    return c->queued;
}

void http_send(struct http_call *c, struct span text) {
    if (c->queued > HTTP_BACKLOG)
        call_drop(c);
    enqueue(c, text);
}

void http_event(struct http_call *c, const char *name, struct span data) {
    auto_buf struct buf out = { 0 };
    c->reusable = false; /* a stream ends with its connection */
    if (!c->streaming)
        add_head(&out, c, 200, "text/event-stream");
    c->streaming = true;
    if (name)
        buf_printf(&out, "event: %s\n", name);
    struct span line = { 0 };
    span_split(&data, '\n', &line);
    do
        buf_printf(&out, "data: %.*s\n", SPAN_ARG(line));
    while (span_split(&data, '\n', &line));
    buf_putc(&out, '\n');
    http_send(c, buf_span(&out));
}

void http_close(struct http_call *c, int code, const char *reason) {
    c->reusable = false;
    c->close_code = code;
    snprintf(c->close_reason, sizeof c->close_reason, "%s", reason ? reason : "");
    end(c);
}
