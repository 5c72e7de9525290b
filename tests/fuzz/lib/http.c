/* A client's bytes, through a connection, the access rule and a table of routes. */
#include "fuzz.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "http/private.h"

#define TOKEN "s3"

static struct buf handled;

static void check_admission(struct http_call *c) {
    const char *host = http_header(c, "host"), *origin = http_header(c, "origin");
    CHECK(host && (strcasestr(host, "localhost") || strstr(host, "127") || strstr(host, "::")),
          "%s", host);
    if (c->route->open)
        return;
    CHECK(!origin || strcasestr(origin, host), "%s", origin);
    const char *given[] = { http_header(c, "authorization"), http_query(c, "token"),
                            http_query(c, "api_token") };
    bool has_token = false;
    for (size_t i = 0; i < COUNT_OF(given); i++)
        has_token |= span_ends(span_of(given[i]), TOKEN);
    CHECK(has_token);
}

static void handle(struct http_call *c) {
    const char *id = http_param(c, "id"), *rest = http_param(c, "rest");
    auto_mem char *path = mem_format("/%s/%s/", id ? id : "-", rest ? rest : "-");
    check_admission(c);
    CHECK(!strstr(path, "/../") && !strstr(path, "//") && !(id && strchr(id, '/')), "%s", path);
    buf_printf(&handled, "%s %s %s ", c->route->method, c->route->path, path);
    buf_add(&handled, http_body(c));
    struct span object;
    if (!http_object(c, &object))
        return;
    CHECK(is_clean(object));
    http_json(c, 200, object);
}

static const struct http_route routes[] = {
    { "GET", "/", handle, .open = true },
    { "GET", "/items/:id/*rest", handle },
    { "POST", "/items/:id", handle },
    { 0 },
};

static void serve(struct http *h, int client, struct buf *replies) {
    while (waits_one(h->listeners->watch.fd, POLLIN, 0) || h->timers.next->deadline <= clock_ms()) {
        loop_turn(h, 0);
        ssize_t got = read(client, buf_room(replies, 8192), 8192);
        buf_resize(replies, replies->len + (size_t)(got > 0 ? got : 0));
    }
}

/* Over a pair of sockets, so the peer is nobody that the kernel vouches for. */
static void converse(struct span input, size_t most, struct buf *replies) {
    struct http *h = http_new();
    int pair[2];
    CHECK(http_listen(h, &(struct http_site){ .token = TOKEN, .routes = routes },
                      &(struct error){ 0 }) > 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) == 0);
    auto_fd int client = pair[0];
    MHD_add_connection(h->listeners->daemon, pair[1], &(struct sockaddr){ AF_UNIX },
                       sizeof(struct sockaddr));
    while (input.len) {
        struct span piece = span_head(input, most < input.len ? 1 + random_below(most) : most);
        send(client, piece.ptr, piece.len, MSG_NOSIGNAL);
        input = span_skip(input, piece.len);
        serve(h, client, replies);
    }
    shutdown(client, SHUT_WR);
    serve(h, client, replies);
    for (int i = 0; i < 64 && h->calls; i++) /* a refused one reads what is left */
        loop_turn(h, 0);
    CHECK(!h->calls);
    http_free(h);
}

static void each_reply_is_a_head_and_json(struct span rest) {
    for (const char *end; (end = memmem(rest.ptr, rest.len, "\r\n\r\n", 4));) {
        CHECK(span_starts(rest, "HTTP/1.1 "), "%.*s", SPAN_ARG(rest));
        const char *length = memmem(rest.ptr, (size_t)(end - rest.ptr), "Content-Length:", 15);
        rest = span_between(end + 4, rest.ptr + rest.len);
        if (!length || !rest.len || span_starts(rest, "HTTP/")) /* 100 Continue, or to HEAD */
            continue;
        struct span body = span_head(rest, strtoul(length + 15, NULL, 10));
        /* libmicrohttpd itself refuses what is not HTTP, with a page. */
        CHECK(span_starts(body, "<html>") || is_clean(body), "%.*s", SPAN_ARG(body));
        rest = span_skip(rest, body.len);
    }
    CHECK(rest.len == 0, "%.*s", SPAN_ARG(rest));
}

static void fuzz(struct span input) {
    auto_buf struct buf replies = { 0 }, ignored = { 0 };
    converse(input, input.len, &replies);
    each_reply_is_a_head_and_json(buf_span(&replies));
    auto_buf struct buf whole = handled;
    handled = (struct buf){ 0 };
    converse(input, input.len / 3 + 1, &ignored);
    CHECK(span_equal(buf_span(&whole), buf_span(&handled)), "%s\n%s", whole.data, handled.data);
    buf_free(&handled);
}
