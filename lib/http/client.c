/* The client's end of a WebSocket. libcurl makes the connection, TLS included. */
#include <curl/curl.h>
#include <errno.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "http/private.h"
#include "net/url.h"
#include "text/encode.h"
#include "transfer/transfer.h"

enum { LONGEST_LOOK_MS = 50 };

struct client {
    struct http_call call; /* first, so that call_free() frees it all */
    struct error *why;
    CURLM *multi;
    CURL *easy;
    int look_ms;
    struct buf proof;
    char fault[CURL_ERROR_SIZE];
    char sending[16 * KIB]; /* OpenSSL wants a write retried from the same address */
};

static ssize_t as_system_call(CURLcode code, size_t count) {
    errno = code == CURLE_AGAIN ? EAGAIN : ECONNRESET;
    return code == CURLE_OK ? (ssize_t)count : -1;
}

static ssize_t read_curl(struct http_call *c, char *bytes, size_t size) {
    size_t got = 0;
    CURLcode code = curl_easy_recv(((struct client *)c)->easy, bytes, size, &got);
    return as_system_call(code, got);
}

static ssize_t write_curl(struct http_call *c, struct span bytes) {
    struct client *k = (struct client *)c;
    size_t sent = 0;
    bytes = span_head(bytes, sizeof k->sending);
    memcpy(k->sending, bytes.ptr, bytes.len);
    CURLcode code = curl_easy_send(k->easy, k->sending, bytes.len, &sent);
    return as_system_call(code, sent);
}

static void client_free(void *context) {
    struct client *k = context;
    curl_multi_remove_handle(k->multi, k->easy);
    curl_easy_cleanup(k->easy);
    curl_multi_cleanup(k->multi);
    buf_free(&k->proof);
    call_free(&k->call);
}

static void release_curl(struct http_call *c) {
    c->timer.fire = client_free;
    http_timer(c->http, &c->timer, 0);
}

static int check_answer(const struct client *k, const char *head) {
    long status = strtol(strchrnul(head, ' '), NULL, 10);
    if (status == 401 || status == 403)
        return fail(k->why, ERR_AUTH, "it refused us with status %ld", status);
    if (status != MHD_HTTP_SWITCHING_PROTOCOLS || !strstr(head, buf_str(&k->proof)))
        return fail(k->why, ERR_NETWORK, "it answered with status %ld, and no WebSocket", status);
    return 0;
}

static void shake_hands(void *context) {
    struct http_call *c = context;
    ssize_t got = websocket_flush(c) ? read_curl(c, buf_room(&c->body, 16 * KIB), 16 * KIB) : 0;
    if (got == 0 || (got < 0 && errno != EAGAIN) || c->body.len > MIB) {
        call_drop(c);
        return;
    }
    buf_resize(&c->body, c->body.len + (size_t)(got > 0 ? got : 0));
    http_watch(c->http, &c->watch, http_queued(c) || got > 0 ? POLLIN | POLLOUT : POLLIN);
    char *end = strstr(c->body.data, "\r\n\r\n");
    if (!end)
        return;
    auto_buf struct buf answer = c->body;
    c->body = (struct buf){ 0 };
    *end = '\0';
    if (check_answer(context, answer.data) < 0)
        call_drop(c);
    else
        websocket_open(c, span_between(end + 4, answer.data + answer.len));
}

/* libcurl may use several descriptors while it connects, so a timer drives it until then. */
static void advance_connection(void *context) {
    struct client *k = context;
    struct http_call *c = &k->call;
    int count;
    curl_multi_perform(k->multi, &count);
    const CURLMsg *done = curl_multi_info_read(k->multi, &count);
    if (!done) {
        k->look_ms += k->look_ms < LONGEST_LOOK_MS;
        http_timer(c->http, &c->timer, clock_ms() + k->look_ms);
    } else if (done->data.result == CURLE_OK) {
        curl_easy_getinfo(k->easy, CURLINFO_ACTIVESOCKET, &c->watch.fd);
        c->timer.fire = client_free;
        http_watch(c->http, &c->watch, POLLOUT);
    } else {
        bool absent = done->data.result == CURLE_COULDNT_CONNECT;
        error_set(k->why, ERR_NETWORK, "%s",
                  absent ? "nothing answers there; is it running?" : k->fault);
        call_drop(c);
    }
}

static void queue_handshake(struct client *k, const struct url *url, const char *token) {
    struct buf *out = &k->call.out.data;
    auto_buf struct buf key = { 0 };
    uint64_t nonce[2] = { id_random(), id_random() };
    base64_encode(&key, (struct span){ (const char *)nonce, sizeof nonce });
    websocket_proof(&k->proof, key.data);
    buf_printf(out, "GET %.*s HTTP/1.1\r\n", SPAN_ARG(url->rest));
    buf_printf(out, strchr(url->host, ':') ? "Host: [%s]" : "Host: %s", url->host);
    if (url->port != (url->secure ? 443 : 80))
        buf_printf(out, ":%d", url->port);
    if (token)
        buf_printf(out, "\r\nAuthorization: Bearer %.*s", (int)strcspn(token, "\r\n"), token);
    buf_printf(out,
               "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
               "Sec-WebSocket-Key: %s\r\n\r\n",
               key.data);
}

struct http_call *http_connect(struct http *h, const char *address, const char *token,
                               struct error *why) {
    static const struct transport transport = { read_curl, write_curl, release_curl };
    bool as_websocket = span_starts_folded(span_of(address), "ws");
    auto_mem char *text = as_websocket ? mem_format("http%s", address + 2) : mem_strdup(address);
    struct url url;
    if (url_parse(text, &url, why) < 0)
        return fail_null(why, ERR_USAGE,
                         "that is not a server's address; write it as http://HOST:PORT");
    struct client *k = mem_new(sizeof *k);
    struct http_call *c = &k->call;
    call_init(c, h);
    c->state = CALL_HANDLED;
    c->transport = &transport;
    c->watch = (struct http_watch){ -1, shake_hands, k };
    c->timer = (struct http_timer){ advance_connection, k };
    k->why = why;
    k->multi = curl_multi_init();
    k->easy = curl_easy_init();
    curl_easy_setopt(k->easy, CURLOPT_URL, text);
    curl_easy_setopt(k->easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(k->easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(k->easy, CURLOPT_PROXY, "");
    curl_easy_setopt(k->easy, CURLOPT_ERRORBUFFER, k->fault);
    transfer_set_trust(k->easy);
    curl_multi_add_handle(k->multi, k->easy);
    queue_handshake(k, &url, token);
    error_set(why, ERR_NETWORK, "the connection was closed");
    http_timer(h, &c->timer, 0);
    return c;
}

void http_hang_up(struct http_call *c) {
    c->events = NULL;
    call_drop(c);
}
