#include "io/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/limits.h"
#include "io/waits.h"

static bool worth_retrying(int fd, short events) {
    if (errno == EAGAIN)
        return waits_one(fd, events, -1);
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

int outbox_send(struct outbox *o, struct error *err) {
    if (outbox_waiting(o) == 0)
        return 0;
    ssize_t written = write(o->fd, o->data.data + o->sent, outbox_waiting(o));
    if (written < 0 && errno != EAGAIN && errno != EINTR)
        return fail(err, errno == EPIPE || errno == ECONNRESET ? ERR_CLOSED : ERR_IO,
                    "cannot write: %m");
    outbox_skip(o, written > 0 ? (size_t)written : 0);
    return 0;
}

void outbox_skip(struct outbox *o, size_t count) {
    o->sent += count;
    if (o->sent >= outbox_waiting(o)) { /* so that moving bytes costs no more than sending them */
        buf_drop(&o->data, o->sent);
        o->sent = 0;
    }
    if (o->data.len == 0)
        buf_clear(&o->data);
}

void outbox_free(struct outbox *o) {
    buf_free(&o->data);
    o->sent = 0;
}

struct flow {
    int from, to;
    bool ended, ready;
    struct span waiting;
    char room[64 * KIB];
};

static void watch(struct flow *f, struct waits *w) {
    if (f->waiting.len)
        waits_add(w, f->to, POLLOUT, &f->ready);
    else
        waits_add(w, f->ended ? -1 : f->from, POLLIN, &f->ready);
}

static void advance(struct flow *f) {
    ssize_t moved;
    if (!f->waiting.len) {
        moved = read(f->from, f->room, sizeof f->room);
        f->waiting = (struct span){ f->room, moved > 0 ? (size_t)moved : 0 };
    } else {
        moved = send(f->to, f->waiting.ptr, f->waiting.len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved < 0 && errno == ENOTSOCK)
            moved = write(f->to, f->waiting.ptr, f->waiting.len);
        f->waiting = span_skip(f->waiting, moved > 0 ? (size_t)moved : 0);
    }
    if (moved == 0 || (moved < 0 && errno != EAGAIN)) {
        f->ended = true;
        f->waiting.len = 0;
        shutdown(f->to, SHUT_WR);
    }
}

void relay_run(int in, int out, int socket) {
    struct flow flows[] = { { in, socket }, { socket, out } };
    auto_waits struct waits w = { 0 };
    while (!flows[1].ended) {
        watch(&flows[0], &w);
        watch(&flows[1], &w);
        waits_wait(&w);
        for (int i = 0; i < 2; i++)
            if (flows[i].ready)
                advance(&flows[i]);
    }
}

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(PARCEL_FDS * sizeof(int))];
};

int parcel_send(int channel, const void *bytes, size_t size, const int fds[], size_t count) {
    union control control = { .room = { 0 } };
    struct iovec part = { (void *)bytes, size };
    struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
    if (count) {
        control.header.cmsg_len = (socklen_t)CMSG_LEN(count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = (socklen_t)CMSG_SPACE(count * sizeof(int));
    }
    return sendmsg(channel, &message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

ssize_t parcel_receive(int channel, void *bytes, size_t room, int fds[PARCEL_FDS]) {
    union control control;
    struct iovec part = { bytes, room };
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control
    };
    memset(fds, -1, PARCEL_FDS * sizeof(int));
    ssize_t got = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    if (got >= 0 && CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return got;
}
