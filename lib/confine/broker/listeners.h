/* listeners.h: asks the kernel which socket would get a connection. Each returns that socket's
 * cookie, as SO_COOKIE gives it, or 0 if nobody listens there. */
#pragma once

#include "net/hosts.h"

uint64_t listeners_tcp(const union address *loopback);
/* name starts with its NUL. */
uint64_t listeners_abstract(struct span name, int type);
/* file is a socket's, opened with O_PATH. */
uint64_t listeners_file(int file);
