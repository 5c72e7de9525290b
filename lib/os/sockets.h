/* sockets.h: asks the kernel about other processes' sockets, as sock_diag(7) allows. */
#pragma once

#include <linux/inet_diag.h>
#include <linux/netlink.h>

#include "net/hosts.h"

/* Returns the first value other than 0 that match gives for an answer. */
uint64_t diag_ask(const void *question, size_t size, bool dump,
                  uint64_t (*match)(struct nlmsghdr *answer, const void *wanted),
                  const void *wanted);
/* Finds the TCP socket at local, on loopback, that is connected to remote. If there is none, or
 * remote is NULL, it finds the one that listens there. */
bool diag_tcp(const union address *local, const union address *remote, struct inet_diag_msg *out);
