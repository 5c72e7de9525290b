/* fd.h: whole reads and writes on a descriptor, which may be blocking or not. */
#pragma once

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
/* Enlarges a pipe, if the kernel allows: 256 KiB drains three times as fast as the default. */
void fd_widen_pipe(int fd);
/* For a forked child: closes all but the standard streams and kept, which it sorts. */
void fd_close_others(int kept[], size_t count);
