/* http.h: the little of HTTP that the proxy reads. It looks only at where a request is going. */
#pragma once

#include "net/hosts.h"

/* The spans are lent from the text that was parsed. */
struct http_head {
    struct host host;
    bool tunnel; /* CONNECT */
    struct span method, target, path, version;
    struct span fields; /* with the empty line that ends them */
};

struct http_proxy {
    struct host host;
    char login[512]; /* USER:PASSWORD, or empty */
};

/* Appends a head up to its empty line, and reads nothing beyond. */
int http_read_head(int fd, struct buf *out, struct error *err);
/* Reads the answer to a CONNECT. A 403 is ERR_POLICY. */
int http_await_tunnel(int fd, struct error *err);
int http_parse(struct span text, struct http_head *out, struct error *err);
/* Reads the value of a variable such as https_proxy. */
bool http_proxy_parse(const char *url, struct http_proxy *out);
/* Whether our own environment sends that request through a proxy. */
bool http_next_proxy(const struct http_head *head, struct http_proxy *out);
/* Appends the head for the next proxy or, if that is NULL, for the host itself. */
void http_forward(struct buf *out, const struct http_head *head, const struct http_proxy *next);
