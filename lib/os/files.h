/* files.h: what we need of files and descriptors beyond POSIX. Failures are -1 with errno, and the
 * caller owns each new descriptor, which is close-on-exec. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/buf.h"

/* Holds a file without opening it, so that it can be judged first. flags may be O_DIRECTORY. */
int os_hold(int folder, const char *path, int flags);
/* As openat(), but path cannot lead out of folder (EXDEV), nor through a symbolic link (ELOOP)
 * unless follow is set. A new file is private. */
int os_open_beneath(int folder, const char *path, int flags, bool follow);
/* Swaps two of a folder's entries in one step. */
int os_exchange(int folder, const char *one, const char *other);
/* Its inode and time of birth, which a copy does not keep; or NULL. The caller owns it. */
char *os_identity(int fd);
/* A path that leads to whatever fd has open. The caller owns it. */
char *os_path_of(int fd);
/* The same file, with flags that no other process shares. */
int os_reopen(int fd, int flags);
/* A file with no name, in memory. */
int os_memory_file(const char *label);
/* Makes to's extended attributes and ACL those of from. */
bool os_copy_attributes(int from, int to);
/* Appends the extended attributes and ACL of what is at path, in a form that the next one takes. */
void os_get_attributes(const char *path, struct buf *out);
void os_set_attributes(int fd, struct span attributes);
/* lstat(), and when the file was made: zero if its file system does not say. */
int os_stat_birth(int folder, const char *name, struct stat *st, struct timespec *birth);
/* Copies the first size bytes into an empty file, sharing blocks if it can, and keeping holes. */
int os_copy_file(int from, int to, off_t size);
/* Takes (F_RDLCK) or drops (F_UNLCK) a lock that belongs to the descriptor, without waiting. */
bool os_lock_range(int fd, short type, off_t start, off_t length);
bool os_is_range_locked(int fd, off_t start, off_t length);
/* Whether fd, which is for reading, is not the only way in which its file is open. */
bool os_is_open_elsewhere(int fd);
/* The program's side of a pseudo-terminal. */
int os_terminal_peer(int master);
/* Whether the other end of a Unix socket belongs to our user. */
bool os_peer_is_us(int socket);
/* The process that listened there, or 0. */
pid_t os_peer_pid(int socket);

enum os_changes { OS_FILE_WRITTEN, OS_ENTRY_REPLACED /* in a folder */ };

/* A descriptor that is readable once a path that was added to it has changed. */
int os_watcher_new(void);
int os_watcher_add(int watcher, const char *path, enum os_changes changes);
/* Reads all that has changed. True unless that was only folders' entries other than name. */
bool os_watcher_take(int watcher, const char *name);

/* A pipe of this size drains three times as fast as the default. */
enum { OS_WIDE_PIPE = 256 << 10 };

/* Enlarges a pipe to size, else to OS_WIDE_PIPE, if the kernel allows. */
void os_widen_pipe(int fd, size_t size);
/* From one pipe to another, without copying or waiting. */
ssize_t os_move_bytes(int from, int to, size_t count);
/* For a forked child: closes all but the standard streams and kept, which it sorts. */
void os_close_others(int kept[], size_t count);
