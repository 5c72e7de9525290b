#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/mem.h"

int os_hold(int folder, const char *path, int flags) {
    return openat(folder, path, flags | O_PATH | O_CLOEXEC);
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

int os_terminal_peer(int master) {
    return ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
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
