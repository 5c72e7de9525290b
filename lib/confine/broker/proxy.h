/* proxy.h: the HTTP proxy through which tools reach granted hosts by name. It runs even with none
 * granted, since it is what learns the name of a host that was refused. */
#pragma once

#include "confine/broker/broker.h"
#include "net/hosts.h"

/* Sets b->proxy and b->proxy_port, unless there is no loopback to listen on. */
void proxy_open(struct broker *b);
bool proxy_is_at(const struct broker *b, const union address *to);
/* The proxy serves only connections that the broker made, such as this one. */
void proxy_expect(const struct request *r, int socket);
/* Call when b->proxy is readable. */
void proxy_accept(struct broker *b);
/* Whether that is a port of this machine which one of our programs has marked. */
bool proxy_is_service(const union address *to);
