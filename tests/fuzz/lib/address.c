/* URLs, hosts and the head that the proxy reads: whoever reads ours next finds the same host.
 * Nothing here is looked up or reached. */
#include "fuzz.h"

#include <curl/curl.h>

#include "confine/broker/http.h"
#include "net/url.h"

static bool same_host(struct host a, struct host b) {
    return a.port == b.port && strcmp(a.name, b.name) == 0;
}

/* It refuses more than we do, and writes out a number such as 127.1. */
static void libcurl_finds_the_same_host(const char *text, const struct url *url) {
    CURLU *parsed = curl_url();
    auto_mem char *host = NULL, *port = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, text, 0) == CURLUE_OK) {
        curl_url_get(parsed, CURLUPART_HOST, &host, 0);
        curl_url_get(parsed, CURLUPART_PORT, &port, 0);
    }
    curl_url_cleanup(parsed);
    if (!host || !port)
        return;
    CHECK(strtol(port, NULL, 10) == url->port, "%s", port);
    CHECK(strcmp(host, url->host) == 0 || (*host == '[' && strchr(url->host, ':')) ||
              !url->host[strspn(url->host, "0123456789abcdefx.")],
          "%s", host);
}

static void a_url_reads_back(const char *text) {
    struct url url, again;
    struct error err;
    auto_buf struct buf written = { 0 };
    if (url_parse(text, &url, &err) < 0)
        return;
    url_format(&url, &written);
    CHECK(url_parse(written.data, &again, &err) == 0, "%s", written.data);
    CHECK(!strcmp(url.host, again.host) && url.port == again.port && url.secure == again.secure);
    libcurl_finds_the_same_host(written.data, &url);
}

static void a_host_reads_back(struct span text) {
    struct host host, again;
    struct error err;
    if (host_parse(text, &host, &err) < 0)
        return;
    auto_mem char *written = host_text(&host);
    CHECK(host_parse(span_of(written), &again, &err) == 0 && same_host(host, again), "%s", written);
}

static void the_next_proxy_is_asked_for_the_same_host(struct span text, const char *proxy_url) {
    struct http_head head, again;
    struct http_proxy next;
    struct error err;
    auto_buf struct buf sent = { 0 };
    if (http_parse(text, &head, &err) < 0 || !http_proxy_parse(proxy_url, &next))
        return;
    http_forward(&sent, &head, &next);
    CHECK(http_parse(buf_span(&sent), &again, &err) == 0 && same_host(head.host, again.host), "%s",
          sent.data);
    CHECK(strstr(sent.data, "\r\n\r\n") == sent.data + sent.len - 4, "%s", sent.data);
    for (const char *cr = sent.data; (cr = strchr(cr, '\r')); cr++)
        CHECK(cr[1] == '\n', "a bare CR ends a line for some servers: %s", sent.data);
}

/* A URL, and a head. */
static void fuzz(struct span input) {
    auto_mem char *url = span_dup(next_part(&input));
    a_url_reads_back(url);
    a_host_reads_back(span_of(url));
    the_next_proxy_is_asked_for_the_same_host(input, url);
}
