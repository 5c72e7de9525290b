/* datagrams.h: UDP between the session's own sockets, on loopback.
 *
 * A send names its peer in memory that the caller can change, so the broker sends for it. The
 * caller's own socket cannot name a peer at all: from ABI_UDP Landlock forbids that, and below it
 * the socket is shut for writing. So a send that the broker lets through can reach nobody new.
 * Each function borrows socket, the broker's copy, and returns what a handler does. */
#pragma once

#include "confine/broker/broker.h"

int datagram_set_up(const struct broker *b, int socket);
long datagram_bind(const struct request *r, int socket);
long datagram_connect(const struct request *r, int socket);
/* For sendto(), sendmsg() and sendmmsg(). */
long datagram_send(const struct request *r, int socket);
/* 0 until it is bound. */
int datagram_port(int socket);
