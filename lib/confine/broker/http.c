#include "confine/broker/http.h"

#include <strings.h>

#include "base/limits.h"
#include "base/mem.h"
#include "text/encode.h"

/* These concern the hop to us. A connection is to one host, so it carries one request. */
static const char *const hop_fields[] = { "connection:", "proxy-connection:",
                                          "proxy-authorization:", "keep-alive:" };

int http_read_head(int fd, struct buf *out, struct error *err) {
    while (out->len < 64 * KIB) {
        char *room = buf_room(out, 4 * KIB);
        ssize_t got = recv(fd, room, 4 * KIB, MSG_PEEK);
        if (got <= 0)
            return fail(err, ERR_INPUT, "the connection ended within an HTTP head");
        const char *end = memmem(out->data, out->len + (size_t)got, "\r\n\r\n", 4);
        got = recv(fd, room, end ? (size_t)(end + 4 - room) : (size_t)got, 0);
        buf_resize(out, out->len + (got > 0 ? (size_t)got : 0));
        if (end)
            return 0;
    }
    return fail(err, ERR_TOO_BIG, "an HTTP head is over the limit of 64 KiB");
}

int http_await_tunnel(int fd, struct error *err) {
    auto_buf struct buf answer = { 0 };
    if (http_read_head(fd, &answer, err) < 0)
        return -1;
    struct span status = span_skip(buf_span(&answer), strlen("HTTP/1.1 "));
    if (span_starts(status, "2"))
        return 0;
    return fail(err, span_starts(status, "403") ? ERR_POLICY : ERR_NETWORK, "%.*s",
                (int)strcspn(status.ptr, "\r"), status.ptr);
}

/* Up to the path of what followed "//". */
static struct span authority_of(struct span rest) {
    size_t len = 0;
    while (len < rest.len && rest.ptr[len] != '/' && rest.ptr[len] != '?')
        len++;
    return span_head(rest, len);
}

/* Whoever reads the head next might end a line there, where we did not. */
static bool has_stray_control(struct span text) {
    for (size_t i = 0; i < text.len; i++)
        if (!text.ptr[i] || (text.ptr[i] == '\r' && !span_starts(span_skip(text, i), "\r\n")))
            return true;
    return false;
}

int http_parse(struct span text, struct http_head *out, struct error *err) {
    if (has_stray_control(text))
        return fail(err, ERR_INPUT, "an HTTP head may hold no NUL, and no CR without its LF");
    struct http_head h = { .fields = text };
    struct span line = { 0 };
    span_split(&h.fields, '\n', &line);
    span_split(&line, ' ', &h.method);
    span_split(&line, ' ', &h.target);
    h.version = span_trim(line);
    h.tunnel = span_is(h.method, "CONNECT");
    if (!span_starts(h.version, "HTTP/1.") ||
        !(h.tunnel || span_starts_folded(h.target, "http://")))
        return fail(err, ERR_INPUT, "this is the sandbox's proxy; send CONNECT or an http:// URL");
    struct span authority = h.target;
    if (!h.tunnel) {
        authority = authority_of(span_skip(h.target, strlen("http://")));
        h.path = span_skip(h.target, strlen("http://") + authority.len);
    }
    if (host_parse(authority, &h.host, err) < 0)
        return -1;
    if (!h.host.port)
        h.host.port = h.tunnel ? 443 : 80;
    *out = h;
    return 0;
}

bool http_proxy_parse(const char *url, struct http_proxy *out) {
    struct span rest = span_of(url);
    struct error ignored;
    if (span_starts_folded(rest, "http://"))
        rest = span_skip(rest, strlen("http://"));
    else if (!url || strstr(url, "://"))
        return false;
    rest = authority_of(rest);
    const char *at = memrchr(rest.ptr, '@', rest.len);
    *out = (struct http_proxy){ 0 };
    auto_buf struct buf login = { 0 };
    if (at)
        percent_decode(&login, span_between(rest.ptr, at));
    memcpy(out->login, buf_str(&login), span_head(buf_span(&login), sizeof out->login - 1).len);
    if (host_parse(at ? span_between(at + 1, rest.ptr + rest.len) : rest, &out->host, &ignored) < 0)
        return false;
    if (!out->host.port)
        out->host.port = 80;
    return true;
}

static const char *either(const char *lower, const char *upper) {
    const char *value = getenv(lower);
    return value ? value : getenv(upper);
}

bool http_next_proxy(const struct http_head *head, struct http_proxy *out) {
    struct span name = span_of(head->host.name), exempt;
    if (span_is(name, "localhost"))
        return false;
    for (struct span rest = span_of(either("no_proxy", "NO_PROXY"));
         span_split(&rest, ',', &exempt);) {
        exempt = span_trim(exempt);
        exempt = span_skip(exempt, span_starts(exempt, "*.") ? 2 : span_starts(exempt, "."));
        size_t before = name.len - exempt.len;
        if (span_is(exempt, "*") ||
            (exempt.len && exempt.len <= name.len && (!before || name.ptr[before - 1] == '.') &&
             strncasecmp(name.ptr + before, exempt.ptr, exempt.len) == 0))
            return false;
    }
    return http_proxy_parse(head->tunnel ? either("https_proxy", "HTTPS_PROXY")
                                         : either("http_proxy", "HTTP_PROXY"),
                            out);
}

static bool is_hop_field(struct span line) {
    for (size_t i = 0; i < COUNT_OF(hop_fields); i++)
        if (span_starts_folded(line, hop_fields[i]))
            return true;
    return false;
}

void http_forward(struct buf *out, const struct http_head *head, const struct http_proxy *next) {
    /* The next proxy is told the host as we read it, lest it read another. */
    auto_mem char *host = host_text(&head->host);
    if (head->tunnel && !next)
        return;
    if (head->tunnel)
        buf_printf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", host, host);
    else
        buf_printf(out, "%.*s %s%s%s%.*s %.*s\r\nConnection: close\r\n", SPAN_ARG(head->method),
                   next ? "http://" : "", next ? host : "", span_starts(head->path, "/") ? "" : "/",
                   SPAN_ARG(head->path), SPAN_ARG(head->version));
    if (next && next->login[0]) {
        buf_puts(out, "Proxy-Authorization: Basic ");
        base64_encode(out, span_of(next->login));
        buf_puts(out, "\r\n");
    }
    for (struct span rest = head->fields, line; !head->tunnel && span_split(&rest, '\n', &line);)
        if (span_trim(line).len && !is_hop_field(line))
            buf_printf(out, "%.*s\r\n", SPAN_ARG(span_trim(line)));
    buf_puts(out, "\r\n");
}
