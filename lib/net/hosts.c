#include "net/hosts.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/mem.h"

/* The first that matches decides. */
static const struct {
    const char *network;
    int bits;
    enum reach reach;
} ranges[] = {
    { "127.0.0.0", 8, REACH_LOOPBACK },       { "::1", 128, REACH_LOOPBACK },
    { "0.0.0.0", 8, REACH_SPECIAL },          { "169.254.0.0", 16, REACH_SPECIAL },
    { "100.100.100.200", 32, REACH_SPECIAL }, { "168.63.129.16", 32, REACH_SPECIAL },
    { "224.0.0.0", 3, REACH_SPECIAL },        { "::", 96, REACH_SPECIAL },
    { "fe80::", 10, REACH_SPECIAL },          { "fd00:ec2::", 32, REACH_SPECIAL },
    { "ff00::", 8, REACH_SPECIAL },           { "10.0.0.0", 8, REACH_PRIVATE },
    { "100.64.0.0", 10, REACH_PRIVATE },      { "172.16.0.0", 12, REACH_PRIVATE },
    { "192.168.0.0", 16, REACH_PRIVATE },     { "fc00::", 7, REACH_PRIVATE },
};

static bool read_port(struct span digits, int *port) {
    *port = 0;
    for (size_t i = 0; i < digits.len && *port <= UINT16_MAX; i++)
        *port =
            isdigit((unsigned char)digits.ptr[i]) ? *port * 10 + digits.ptr[i] - '0' : INT32_MAX;
    return *port > 0 && *port <= UINT16_MAX;
}

/* An address is given its one spelling. */
static bool read_name(struct span name, struct host *h) {
    if (span_ends(name, "."))
        name.len--;
    if (name.len == 0 || name.len >= HOST_MAX || memchr(name.ptr, '\0', name.len))
        return false;
    for (size_t i = 0; i < name.len; i++)
        h->name[i] = (char)tolower((unsigned char)name.ptr[i]);
    union address a = { .v6 = { .sin6_family = AF_INET6 } };
    if (inet_pton(AF_INET6, h->name, &a.v6.sin6_addr) != 1) {
        a.v4 = (struct sockaddr_in){ .sin_family = AF_INET };
        if (inet_pton(AF_INET, h->name, &a.v4.sin_addr) != 1) {
            const char *plain = h->name + (span_starts(name, "*.") ? 2 : 0);
            return *plain && *plain != '.' && !span_ends(name, ".") &&
                   !plain[strspn(plain, "abcdefghijklmnopqrstuvwxyz0123456789.-_")];
        }
    }
    address_read(&a, sizeof a, &a);
    memcpy(h->name, address_host(&a).name, HOST_MAX);
    return true;
}

int host_parse(struct span text, struct host *out, struct error *err) {
    struct host h = { 0 };
    struct span name = text = span_trim(text);
    const char *colon = text.len ? memrchr(text.ptr, ':', text.len) : NULL;
    bool valid = true;
    if (colon && (memchr(text.ptr, ':', text.len) == colon || colon[-1] == ']')) {
        name = span_between(text.ptr, colon);
        valid = read_port(span_skip(text, name.len + 1), &h.port);
    }
    if (span_starts(name, "[") && span_ends(name, "]"))
        name = span_head(span_skip(name, 1), name.len - 2);
    if (!valid || !read_name(name, &h))
        return fail(err, ERR_INPUT,
                    "'%.*s' is not a host; write it as example.com, *.example.com or "
                    "localhost:5432",
                    SPAN_ARG(span_head(text, HOST_MAX)));
    *out = h;
    return 0;
}

char *host_text(const struct host *h) {
    if (!h->port)
        return mem_strdup(h->name);
    return mem_format(strchr(h->name, ':') ? "[%s]:%d" : "%s:%d", h->name, h->port);
}

bool host_is_loopback(const char *name) {
    struct in_addr v4;
    return !strcmp(name, "localhost") || !strcmp(name, "::1") ||
           (inet_pton(AF_INET, name, &v4) == 1 && ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET);
}

int host_check(jv value, struct error *err) {
    struct host unused;
    return span_starts(json_span(value), "/") ? 0 : host_parse(json_span(value), &unused, err);
}

bool address_read(const void *bytes, size_t size, union address *out) {
    union address a = { .v6 = { 0 } };
    memcpy(&a, bytes, size < sizeof a ? size : sizeof a);
    if (a.any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&a.v6.sin6_addr))
        a.v4 = (struct sockaddr_in){ AF_INET, a.v6.sin6_port, { a.v6.sin6_addr.s6_addr32[3] } };
    if (a.any.sa_family == AF_INET && a.v4.sin_addr.s_addr == INADDR_ANY)
        a.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (a.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&a.v6.sin6_addr))
        a.v6.sin6_addr = in6addr_loopback;
    *out = a;
    return a.any.sa_family == AF_INET || a.any.sa_family == AF_INET6;
}

socklen_t address_size(const union address *a) {
    return a->any.sa_family == AF_INET ? sizeof a->v4 : sizeof a->v6;
}

int address_port(const union address *a) {
    return ntohs(a->any.sa_family == AF_INET ? a->v4.sin_port : a->v6.sin6_port);
}

static const uint8_t *address_bytes(const union address *a) {
    return a->any.sa_family == AF_INET ? (const uint8_t *)&a->v4.sin_addr : a->v6.sin6_addr.s6_addr;
}

enum reach address_reach(const union address *a) {
    const uint8_t *bytes = address_bytes(a);
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        uint8_t network[16];
        int whole = ranges[i].bits / 8, rest = ranges[i].bits % 8;
        if (inet_pton(a->any.sa_family, ranges[i].network, network) == 1 &&
            memcmp(bytes, network, (size_t)whole) == 0 &&
            (!rest || (bytes[whole] ^ network[whole]) >> (8 - rest) == 0))
            return ranges[i].reach;
    }
    return REACH_PUBLIC;
}

struct host address_host(const union address *a) {
    struct host h = { "localhost", address_port(a) };
    if (address_reach(a) != REACH_LOOPBACK)
        inet_ntop(a->any.sa_family, address_bytes(a), h.name, sizeof h.name);
    return h;
}

static bool covered(jv grants, const struct host *wanted, bool wildcards) {
    const char *text;
    for (size_t i = 0; (text = json_str_at(grants, i)); i++) {
        struct host grant;
        struct error ignored;
        if (host_parse(span_of(text), &grant, &ignored) < 0 ||
            (grant.port && grant.port != wanted->port))
            continue;
        if (strcmp(grant.name, wanted->name) == 0 ||
            (wildcards && grant.name[0] == '*' && span_ends(span_of(wanted->name), grant.name + 1)))
            return true;
    }
    return false;
}

bool hosts_allow_name(jv grants, const struct host *wanted) {
    return covered(grants, wanted, true);
}

bool hosts_allow_address(jv grants, const struct host *wanted, const union address *a) {
    struct host literal = address_host(a);
    enum reach reach = address_reach(a);
    return covered(grants, &literal, false) ||
           (wanted && reach <= REACH_PRIVATE && covered(grants, wanted, reach == REACH_PUBLIC));
}
