/* The bytes of a request become its target, headers and body. */
#include <ctype.h>
#include <http_parser.h>

#include "base/limits.h"
#include "base/mem.h"
#include "http/server.h"

/* Cookies of every other program on localhost come too. */
enum { MOST_HEAD = 32 * KIB };

/* What one run of the parser has come to. */
struct reading {
    struct http_call *call;
    int status;
    struct error *err;
};

static struct http_call *call_of(const http_parser *p) {
    return ((struct reading *)p->data)->call;
}

static int on_target(http_parser *p, const char *at, size_t len) {
    buf_add(&call_of(p)->target, (struct span){ at, len });
    return 0;
}

static void end_header(struct http_call *c) {
    if (c->in_value)
        pairs_add(&c->headers, span_dup(span_trim(buf_span(&c->header))));
    if (c->in_value)
        buf_free(&c->header);
    c->in_value = false;
}

static int on_name(http_parser *p, const char *at, size_t len) {
    struct http_call *c = call_of(p);
    if (c->route) /* a trailer */
        return 0;
    end_header(c);
    for (size_t i = 0; i < len; i++)
        buf_putc(&c->header, (char)tolower((unsigned char)at[i]));
    return 0;
}

static int on_value(http_parser *p, const char *at, size_t len) {
    struct http_call *c = call_of(p);
    if (c->route)
        return 0;
    buf_puts(&c->header, c->in_value ? "" : "=");
    buf_add(&c->header, (struct span){ at, len });
    c->in_value = true;
    return 0;
}

static int check_size(struct reading *r, uint64_t size) {
    if (size > LIMIT_HTTP_BODY)
        r->status = refuse(413, r->err, "the request's body is over the limit of %zu MiB",
                           LIMIT_HTTP_BODY / MIB);
    return r->status ? -1 : 0;
}

static int on_head(http_parser *p) {
    struct reading *r = p->data;
    struct http_call *c = r->call;
    end_header(c);
    bool upgrade = p->upgrade && p->method == HTTP_GET;
    p->upgrade = 0; /* one that we decline, as to HTTP/2, is an ordinary request */
    c->head_only = p->method == HTTP_HEAD;
    r->status =
        request_admit(c, c->head_only ? "GET" : http_method_str(p->method), upgrade, r->err);
    if (check_size(r, p->flags & F_CONTENTLENGTH ? p->content_length : 0) < 0)
        return -1;
    if (http_header(c, "expect") && !c->upgrading)
        reply_continue(c);
    return 0;
}

static int on_body(http_parser *p, const char *at, size_t len) {
    buf_add(&call_of(p)->body, (struct span){ at, len });
    return check_size(p->data, call_of(p)->body.len);
}

static int on_end(http_parser *p) {
    call_of(p)->reusable = p->http_minor > 0 && http_should_keep_alive(p);
    http_parser_pause(p, 1);
    return 0;
}

void message_begin(struct http_call *c) {
    http_parser_set_max_header_size(MOST_HEAD);
    c->parser = mem_new(sizeof *c->parser);
    http_parser_init(c->parser, HTTP_REQUEST);
}

int message_read(struct http_call *c, struct buf *bytes, struct error *err) {
    static const http_parser_settings settings = {
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    struct reading r = { c, 0, err };
    c->parser->data = &r;
    buf_drop(bytes, http_parser_execute(c->parser, &settings, bytes->data, bytes->len));
    c->parser->data = NULL;
    enum http_errno fault = HTTP_PARSER_ERRNO(c->parser);
    if (r.status || fault == HPE_OK)
        return r.status;
    if (fault == HPE_PAUSED)
        return MESSAGE_WHOLE;
    if (fault == HPE_HEADER_OVERFLOW)
        return refuse(431, err, "the request's headers are over the limit of 32 KiB");
    return refuse(400, err, "that is not an HTTP request: %s", http_errno_description(fault));
}
