#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <linux/openat2.h>
#include <linux/stat.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/mem.h"

int os_hold(int folder, const char *path, int flags) {
    return openat(folder, path, flags | O_PATH | O_CLOEXEC);
}

int os_open_beneath(int folder, const char *path, int flags, bool follow) {
    struct open_how how = { (unsigned)(flags | O_CLOEXEC), flags & O_CREAT ? 0600 : 0,
                            RESOLVE_BENEATH |
                                (follow ? RESOLVE_NO_MAGICLINKS : RESOLVE_NO_SYMLINKS) };
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

int os_exchange(int folder, const char *one, const char *other) {
    return (int)syscall(SYS_renameat2, folder, one, folder, other, RENAME_EXCHANGE);
}

char *os_identity(int fd) {
    struct statx st;
    if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &st) < 0)
        return NULL;
    return mem_format("%llu-%lld.%09u", st.stx_ino, st.stx_btime.tv_sec, st.stx_btime.tv_nsec);
}

int os_watcher_new(void) {
    return inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
}

int os_watcher_add(int watcher, const char *path, enum os_changes changes) {
    static const uint32_t masks[] = {
        [OS_FILE_WRITTEN] = IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF,
        [OS_ENTRY_REPLACED] = IN_MOVED_TO | IN_CLOSE_WRITE | IN_DELETE,
    };
    return inotify_add_watch(watcher, path, masks[changes]) < 0 ? -1 : 0;
}

bool os_watcher_take(int watcher, const char *name) {
    _Alignas(struct inotify_event) char events[4096];
    bool matters = false;
    for (ssize_t size; (size = read(watcher, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            matters |= event->len == 0 || !strcmp(event->name, name);
            at += sizeof *event + event->len;
        }
    }
    return matters;
}

char *os_path_of(int fd) {
    return mem_format("/proc/self/fd/%d", fd);
}

int os_reopen(int fd, int flags) {
    auto_mem char *path = os_path_of(fd);
    return open(path, flags | O_NOCTTY | O_CLOEXEC);
}

int os_memory_file(const char *label) {
    return memfd_create(label, MFD_CLOEXEC);
}

bool os_copy_attributes(int from, int to) {
    char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX], present[XATTR_SIZE_MAX];
    /* The folder may have handed down an ACL that the old file does not have. */
    ssize_t size = flistxattr(to, names, sizeof names);
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1)
        if (fgetxattr(from, name, NULL, 0) < 0 && fremovexattr(to, name) < 0)
            return false;
    if ((size = flistxattr(from, names, sizeof names)) < 0)
        return errno == ENOTSUP;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        ssize_t len = fgetxattr(from, name, value, sizeof value);
        if (len < 0)
            return false;
        bool same = fgetxattr(to, name, present, sizeof present) == len &&
                    memcmp(value, present, (size_t)len) == 0;
        if (!same && fsetxattr(to, name, value, (size_t)len, 0) < 0)
            return false;
    }
    return true;
}

/* Each is a name with its NUL, the value's size, and the value. */
void os_get_attributes(const char *path, struct buf *out) {
    if (llistxattr(path, NULL, 0) <= 0)
        return;
    char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    ssize_t size = llistxattr(path, names, sizeof names);
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1) {
        ssize_t len = lgetxattr(path, name, value, sizeof value);
        if (len < 0)
            continue;
        buf_add(out, (struct span){ name, strlen(name) + 1 });
        buf_add(out, (struct span){ (const char *)&len, sizeof len });
        buf_add(out, (struct span){ value, (size_t)len });
    }
}

void os_set_attributes(int fd, struct span attributes) {
    size_t len;
    for (struct span name; span_split(&attributes, '\0', &name) && attributes.len >= sizeof len;) {
        memcpy(&len, attributes.ptr, sizeof len);
        struct span value = span_head(span_skip(attributes, sizeof len), len);
        fsetxattr(fd, name.ptr, value.ptr, value.len, 0);
        attributes = span_skip(attributes, sizeof len + value.len);
    }
}

static struct timespec time_of(struct statx_timestamp t) {
    return (struct timespec){ t.tv_sec, t.tv_nsec };
}

int os_stat_birth(int folder, const char *name, struct stat *st, struct timespec *birth) {
    struct statx x;
    if (syscall(SYS_statx, folder, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &x) <
        0)
        return -1;
    *st = (struct stat){ .st_dev = makedev(x.stx_dev_major, x.stx_dev_minor),
                         .st_ino = x.stx_ino,
                         .st_nlink = x.stx_nlink,
                         .st_mode = x.stx_mode,
                         .st_uid = x.stx_uid,
                         .st_gid = x.stx_gid,
                         .st_size = (off_t)x.stx_size,
                         .st_mtim = time_of(x.stx_mtime),
                         .st_ctim = time_of(x.stx_ctime) };
    *birth = x.stx_mask & STATX_BTIME ? time_of(x.stx_btime) : (struct timespec){ 0 };
    return 0;
}

int os_copy_file(int from, int to, off_t size) {
    off_t at = ioctl(to, FICLONE, from) == 0 ? size : 0;
    while (at < size && (at = lseek(from, at, SEEK_DATA)) >= 0 && at < size) {
        off_t hole = lseek(from, at, SEEK_HOLE), end = hole <= at || hole > size ? size : hole;
        ssize_t sent =
            lseek(to, at, SEEK_SET) < 0 ? -1 : sendfile(to, from, &at, (size_t)(end - at));
        if (sent < 0)
            return -1;
        if (sent == 0)
            break;
    }
    return at < 0 && errno != ENXIO ? -1 : ftruncate(to, size);
}

bool os_lock_range(int fd, short type, off_t start, off_t length) {
    struct flock lock = { .l_type = type, .l_start = start, .l_len = length };
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

bool os_is_range_locked(int fd, off_t start, off_t length) {
    struct flock lock = { .l_type = F_WRLCK, .l_start = start, .l_len = length };
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Only a file that nobody else has open can be leased. Whoever opens it in that moment has us sent
 * a signal, which is made one that is ignored. */
bool os_is_open_elsewhere(int fd) {
    if (fcntl(fd, F_SETSIG, SIGURG) < 0 || fcntl(fd, F_SETLEASE, F_WRLCK) < 0)
        return errno == EAGAIN || os_is_range_locked(fd, 0, 0);
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

int os_terminal_peer(int master) {
    return ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
}

pid_t os_peer_pid(int socket) {
    struct ucred peer = { 0 };
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    return peer.pid;
}

bool os_peer_is_us(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

void os_widen_pipe(int fd, size_t size) {
    if (fcntl(fd, F_SETPIPE_SZ, (int)size) < 0 && size > OS_WIDE_PIPE)
        fcntl(fd, F_SETPIPE_SZ, OS_WIDE_PIPE);
}

ssize_t os_move_bytes(int from, int to, size_t count) {
    return splice(from, NULL, to, NULL, count, SPLICE_F_NONBLOCK);
}

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

void os_close_others(int kept[], size_t count) {
    if (count)
        qsort(kept, count, sizeof *kept, compare_ints);
    int from = STDERR_FILENO + 1;
    for (size_t i = 0; i < count; i++) {
        if (kept[i] > from)
            syscall(SYS_close_range, from, kept[i] - 1, 0);
        if (kept[i] >= from)
            from = kept[i] + 1;
    }
    syscall(SYS_close_range, from, ~0U, 0);
}
