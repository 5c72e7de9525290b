#include "net/url.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"

#define DIGITS "0123456789"
#define NAME_BYTES DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"
#define IPV6_BYTES DIGITS "abcdefABCDEF:."

int url_parse(const char *text, struct url *out, struct error *err) {
    struct url url = { .secure = strncasecmp(text, "https://", strlen("https://")) == 0 };
    if (!url.secure && strncasecmp(text, "http://", strlen("http://")) != 0)
        return fail(err, ERR_INPUT, "only http:// and https:// can be fetched");
    const char *at = strstr(text, "://") + strlen("://");
    bool bracketed = *at == '[';
    struct span host = { at + bracketed,
                         strspn(at + bracketed, bracketed ? IPV6_BYTES : NAME_BYTES) };
    at = host.ptr + host.len;
    bool sound = !bracketed || (*at == ']' && memchr(host.ptr, ':', host.len));
    at += bracketed && sound;
    url.port = url.secure ? 443 : 80;
    if (*at == ':') {
        size_t digits = strspn(++at, DIGITS);
        url.port = digits > 0 && digits <= 5 ? (int)strtol(at, NULL, 10) : 0;
        at += digits;
    }
    host.len -= span_ends(host, ".");
    if (!sound || host.len == 0 || host.len >= sizeof url.host || span_ends(host, ".") ||
        url.port < 1 || url.port > 65535 || (*at && !strchr("/?#", *at)))
        return fail(err, ERR_INPUT, "a URL needs a plain host and port, with no user name");
    for (size_t i = 0; i < host.len; i++)
        url.host[i] = (char)tolower((unsigned char)host.ptr[i]);
    url.rest = (struct span){ at, strcspn(at, "#") };
    for (size_t i = 0; i < url.rest.len; i++)
        if ((unsigned char)at[i] <= ' ' || at[i] == 0x7f)
            return fail(err, ERR_INPUT,
                        "a URL cannot hold spaces or controls; percent-encode them");
    *out = url;
    return 0;
}

void url_format(const struct url *url, struct buf *out) {
    buf_printf(out, strchr(url->host, ':') ? "%s://[%s]:%d%s%.*s" : "%s://%s:%d%s%.*s",
               url->secure ? "https" : "http", url->host, url->port,
               span_starts(url->rest, "/") ? "" : "/", SPAN_ARG(url->rest));
}

static bool is_below(const char *host, const char *domain) {
    size_t have = strlen(host), want = strlen(domain);
    return have > want + 1 && host[have - want - 1] == '.' &&
           !strcasecmp(host + have - want, domain);
}

enum url_listing url_listed(const struct url *url, jv allowlist) {
    enum url_listing listing = URL_UNLISTED;
    for (size_t i = 0; json_str_at(allowlist, i); i++) {
        const char *entry = json_str_at(allowlist, i);
        if (strcasecmp(entry, url->host) == 0)
            return URL_NAMED;
        const char *domain = span_starts(span_of(entry), "*.") ? entry + strlen("*.") : entry;
        if (strcmp(entry, "*") == 0 || is_below(url->host, domain))
            listing = URL_MATCHED;
    }
    return listing;
}
