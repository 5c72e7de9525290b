/* files.h: what we need of files and descriptors beyond POSIX. Failures are -1 with errno, and the
 * caller owns each new descriptor, which is close-on-exec. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Holds a file without opening it, so that it can be judged first. flags may be O_DIRECTORY. */
int os_hold(int folder, const char *path, int flags);
/* A path that leads to whatever fd has open. The caller owns it. */
char *os_path_of(int fd);
/* The same file, with flags that no other process shares. */
int os_reopen(int fd, int flags);
/* A file with no name, in memory. */
int os_memory_file(const char *label);
/* Makes to's extended attributes and ACL those of from. */
bool os_copy_attributes(int from, int to);
/* The program's side of a pseudo-terminal. */
int os_terminal_peer(int master);
/* Whether the other end of a Unix socket belongs to our user. */
bool os_peer_is_us(int socket);

/* A pipe of this size drains three times as fast as the default. */
enum { OS_WIDE_PIPE = 256 << 10 };

/* Enlarges a pipe to size, else to OS_WIDE_PIPE, if the kernel allows. */
void os_widen_pipe(int fd, size_t size);
/* From one pipe to another, without copying or waiting. */
ssize_t os_move_bytes(int from, int to, size_t count);
/* For a forked child: closes all but the standard streams and kept, which it sorts. */
void os_close_others(int kept[], size_t count);
