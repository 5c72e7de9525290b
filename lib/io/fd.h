/* fd.h: moving bytes through descriptors, which may be blocking or not. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Waits until all is written. A reader that has left is ERR_CLOSED. */
int fd_write(int fd, struct span bytes, struct error *err);
/* The same, and empties pending. */
int fd_flush(int fd, struct buf *pending, struct error *err);
/* Appends all up to the end of input. More than limit bytes is ERR_TOO_BIG. */
int fd_read_all(int fd, size_t limit, struct buf *out, struct error *err);
/* Waits until the disk has the file, on a file system that can tell. If false, errno says why. */
bool fd_sync(int fd);
/* Only for descriptors that we made: stdin and stdout share their flags with other processes. */
void fd_nonblocking(int fd);

/* Output for a non-blocking descriptor, so that a slow reader never stalls a poll loop.
 * Append to data, call outbox_send(), and poll for POLLOUT while outbox_waiting() is not 0. */

/* Starts as { .fd = fd }, which it borrows. */
struct outbox {
    int fd;
    struct buf data;
    size_t sent;
};

static inline size_t outbox_waiting(const struct outbox *o) {
    return o->data.len - o->sent;
}

/* Writes what the descriptor takes now. A reader that has left is ERR_CLOSED. */
int outbox_send(struct outbox *o, struct error *err);
/* Counts bytes as sent that left by another way. */
void outbox_skip(struct outbox *o, size_t count);
void outbox_free(struct outbox *o);

/* Joins two byte streams. */

/* Copies in to the socket, and the socket to out, until the socket's peer has finished. The end of
 * in is passed on. Borrows all three; in and out may be one socket. */
void relay_run(int in, int out, int socket);

/* One message on a Unix packet socket, with descriptors. Both calls are bare system
 * calls, fit for a child that shares our memory, and fail with errno. */

enum { PARCEL_FDS = 4 };

/* Borrows the descriptors. */
int parcel_send(int channel, const void *bytes, size_t size, const int fds[], size_t count);
/* The message's size; 0 once the peer has left. The caller owns fds, of which the unused are -1. */
ssize_t parcel_receive(int channel, void *bytes, size_t room, int fds[PARCEL_FDS]);
