#include "io/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"

static bool worth_retrying(int fd, short events) {
    if (errno == EAGAIN)
        return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

int fd_write(int fd, struct span bytes, struct error *err) {
    while (bytes.len) {
        ssize_t written = write(fd, bytes.ptr, bytes.len);
        if (written >= 0)
            bytes = span_skip(bytes, (size_t)written);
        else if (!worth_retrying(fd, POLLOUT))
            return fail(err, errno == EPIPE || errno == ECONNRESET ? ERR_CLOSED : ERR_IO,
                        "cannot write: %m");
    }
    return 0;
}

int fd_flush(int fd, struct buf *pending, struct error *err) {
    int result = fd_write(fd, buf_span(pending), err);
    buf_resize(pending, 0);
    return result;
}

static int too_big(size_t limit, struct error *err) {
    size_t unit = limit % MIB ? 1 : MIB;
    return fail(err, ERR_TOO_BIG, "it is past the limit of %zu %s", limit / unit,
                unit == MIB ? "MiB" : "bytes");
}

int fd_read_all(int fd, size_t limit, struct buf *out, struct error *err) {
    struct stat st;
    size_t start = out->len;
    size_t expected = fstat(fd, &st) == 0 && S_ISREG(st.st_mode) ? (size_t)st.st_size : 0;
    if (expected > limit)
        return too_big(limit, err);
    buf_room(out, expected ? expected + 1 : 4 * KIB);
    for (;;) {
        char *room = buf_room(out, 1);
        ssize_t got = read(fd, room, out->cap - out->len - 1);
        if (got == 0)
            return 0;
        if (got < 0 && worth_retrying(fd, POLLIN))
            continue;
        if (got < 0 || out->len - start + (size_t)got > limit) {
            buf_resize(out, start);
            return got < 0 ? fail(err, ERR_IO, "%m") : too_big(limit, err);
        }
        buf_resize(out, out->len + (size_t)got);
    }
}

bool fd_sync(int fd) {
    return fsync(fd) == 0 || errno == EINVAL || errno == ENOTSUP;
}

void fd_nonblocking(int fd) {
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void fd_widen_pipe(int fd) {
    fcntl(fd, F_SETPIPE_SZ, (int)(256 * KIB));
}

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

void fd_close_others(int kept[], size_t count) {
    qsort(kept, count, sizeof *kept, compare_ints);
    int from = STDERR_FILENO + 1;
    for (size_t i = 0; i < count; i++) {
        if (kept[i] > from)
            close_range((unsigned)from, (unsigned)kept[i] - 1, 0);
        if (kept[i] >= from)
            from = kept[i] + 1;
    }
    closefrom(from);
}
