/* parcel.h: one message on a Unix packet socket, with descriptors. Both calls are bare system
 * calls, fit for a child that shares our memory, and fail with errno. */
#pragma once

#include <sys/types.h>

enum { PARCEL_FDS = 4 };

/* Borrows the descriptors. */
int parcel_send(int channel, const void *bytes, size_t size, const int fds[], size_t count);
/* The message's size; 0 once the peer has left. The caller owns fds, of which the unused are -1. */
ssize_t parcel_receive(int channel, void *bytes, size_t room, int fds[PARCEL_FDS]);
