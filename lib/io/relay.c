#include "io/relay.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/limits.h"

struct flow {
    int from, to;
    bool ended;
    struct span waiting;
    char room[64 * KIB];
};

static struct pollfd wanted(const struct flow *f) {
    if (f->waiting.len)
        return (struct pollfd){ .fd = f->to, .events = POLLOUT };
    return (struct pollfd){ .fd = f->ended ? -1 : f->from, .events = POLLIN };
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
    while (!flows[1].ended) {
        struct pollfd fds[] = { wanted(&flows[0]), wanted(&flows[1]) };
        poll(fds, 2, -1);
        for (int i = 0; i < 2; i++)
            if (fds[i].revents)
                advance(&flows[i]);
    }
}
