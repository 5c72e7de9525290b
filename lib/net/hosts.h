/* hosts.h: whether allow_host covers a destination. Nothing here touches the network. */
#pragma once

#include <netinet/in.h>

#include "json/json.h"

enum { HOST_MAX = 256 };

struct host {
    char name[HOST_MAX]; /* in lower case, without brackets or a final dot; may start "*." */
    int port;            /* 0: any */
};

/* An IPv4 address is never kept in its IPv6 form. */
union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

enum reach { REACH_PUBLIC, REACH_PRIVATE, REACH_LOOPBACK, REACH_SPECIAL };

/* Reads HOST, HOST:PORT, an IPv6 address, or [ADDRESS]:PORT. */
int host_parse(struct span text, struct host *out, struct error *err);
/* As host_parse() reads it. The caller owns the result. */
char *host_text(const struct host *h);
/* Whether a name, as struct host holds it, means this machine without being looked up. */
bool host_is_loopback(const char *name);
/* A key's check: a host, or the absolute path of a Unix socket. */
int host_check(jv value, struct error *err);

/* False unless it is an IPv4 or IPv6 address. The unspecified one is taken to mean loopback. */
bool address_read(const void *bytes, size_t size, union address *out);
socklen_t address_size(const union address *a);
int address_port(const union address *a);
enum reach address_reach(const union address *a);
/* Any loopback address is "localhost". */
struct host address_host(const union address *a);

/* Whether a grant covers that name and port, so that it may be looked up. */
bool hosts_allow_name(jv grants, const struct host *wanted);
/* Whether a grant covers the address, which wanted resolved to unless that is NULL. A name never
 * leads to this machine or to a link-local address, nor a wildcard to a private one. */
bool hosts_allow_address(jv grants, const struct host *wanted, const union address *a);
