/* http_get: one page, from a host on the plugin's list, by way of curl. */
#include <netdb.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/service.h"
#include "net/hosts.h"
#include "net/url.h"
#include "plugins/host/calls.h"
#include "text/text.h"
#include "unconfined/unconfined.h"

enum { FETCH_MS = 10000 };

struct fetch {
    const struct setup *setup;
    struct url url;
    enum url_listing listing;
};

/* Whoever owns a name decides where it leads, so only an address, or localhost, may lead here. */
static int check_address(const struct fetch *f, const struct addrinfo *found, const char *number,
                         struct error *err) {
    union address address;
    enum reach reach = address_read(found->ai_addr, found->ai_addrlen, &address)
                           ? address_reach(&address)
                           : REACH_SPECIAL;
    bool literal = strcmp(f->url.host, number) == 0 ||
                   (reach == REACH_LOOPBACK && strcmp(f->url.host, "localhost") == 0);
    if (reach != REACH_PUBLIC && (f->listing != URL_NAMED || (reach != REACH_PRIVATE && !literal)))
        return fail(err, ERR_POLICY,
                    "'%s' leads to %s, which is not a public address; to allow that, put the "
                    "address itself in url_allowlist",
                    f->url.host, number);
    if (reach != REACH_PUBLIC && service_marked(f->url.port))
        return fail(err, ERR_POLICY, "port %d is one of the agent's own", f->url.port);
    return 0;
}

/* Appends the value of curl's --resolve, which holds it to the addresses that were checked. */
static int resolve(const struct fetch *f, struct buf *pinned, struct error *err) {
    struct addrinfo *found;
    int code =
        getaddrinfo(f->url.host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (code != 0)
        return fail(err, ERR_NETWORK, "cannot resolve '%s': %s", f->url.host, gai_strerror(code));
    int result = 0;
    /* An IPv6 address needs no pinning, and curl takes none as a name. */
    buf_printf(pinned, "%s:%d:", strchr(f->url.host, ':') ? "unused.invalid" : f->url.host,
               f->url.port);
    for (const struct addrinfo *a = found; a && result == 0; a = a->ai_next) {
        char number[NI_MAXHOST] = "";
        getnameinfo(a->ai_addr, a->ai_addrlen, number, sizeof number, NULL, 0, NI_NUMERICHOST);
        buf_printf(pinned, a->ai_family == AF_INET6 ? "%s[%s]" : "%s%s", a == found ? "" : ",",
                   number);
        result = check_address(f, a, number, err);
    }
    freeaddrinfo(found);
    return result;
}

/* In a child, since resolving a name cannot be polled. Our own listeners ask a client that sends
 * Sec-Fetch-Site for a token, which a plugin does not have. */
static int fetch(void *context) {
    const struct fetch *f = context;
    auto_buf struct buf pinned = { 0 }, url = { 0 };
    struct error err = { 0 };
    url_format(&f->url, &url);
    if (resolve(f, &pinned, &err) == 0) {
        environ = unconfined_own_environment(f->setup);
        execlp("curl", "curl", "--disable", "--silent", "--show-error", "--globoff", "--header",
               "Sec-Fetch-Site: cross-site", "--write-out", "%{stderr}%{http_code}", "--resolve",
               buf_str(&pinned), "--url", buf_str(&url), NULL);
        error_set(&err, ERR_NOT_FOUND, "cannot run curl: %m");
    }
    dprintf(STDERR_FILENO, "%s\n", err.message);
    return 1;
}

int host_http_get(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    auto_jv jv allowlist = json_get(p->grants, "url_allowlist");
    struct fetch f = { &p->context->setup };
    if (url_parse(json_str(call, "url"), &f.url, err) < 0)
        return -1;
    if ((f.listing = url_listed(&f.url, allowlist)) == URL_UNLISTED)
        return fail(err, ERR_POLICY, "'%s' is not granted; add it to this plugin's url_allowlist",
                    f.url.host);
    capture_free(&p->fetch);
    p->fetch = (struct capture){ .timeout_ms = FETCH_MS, .limit = MIB };
    struct proc_spec spec = { .body = fetch, .context = &f, .in.mode = PROC_NULL };
    return capture_start(spec, &p->fetch, err) < 0 ? -1 : HOST_LATER;
}

int host_http_step(struct plugin *p, struct buf *value, struct error *err) {
    int ended = capture_step(&p->fetch, err);
    if (ended <= 0)
        return ended < 0 ? fail_context(err, "the fetch failed") : HOST_LATER;
    struct span rest = buf_span(&p->fetch.errors), said = span_of(""),
                body = buf_span(&p->fetch.out);
    span_split(&rest, '\n', &said);
    if (p->fetch.status != 0)
        return fail(err, ERR_NETWORK, "%.*s", SPAN_ARG(said));
    if (!span_starts(said, "2"))
        return fail(err, ERR_NETWORK, "the server answered with status %.*s%s", SPAN_ARG(said),
                    span_starts(said, "3") ? "; redirects are not followed" : "");
    if (utf8_valid_length(body) != body.len)
        return fail(err, ERR_INPUT, "the page is not UTF-8 text");
    buf_add(value, body);
    return HOST_DONE;
}
