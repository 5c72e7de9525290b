#include "proc/capture.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"

/* Reads what is there now. False if that goes past the limit. */
static bool drain(int *fd, struct buf *into, size_t limit) {
    while (*fd >= 0 && into->len <= limit) {
        ssize_t got = read(*fd, buf_room(into, 64 * KIB), 64 * KIB);
        if (got < 0 && errno == EAGAIN)
            break;
        if (got <= 0)
            drop_fd(fd);
        else
            buf_resize(into, into->len + (size_t)got);
    }
    return into->len <= limit;
}

/* A child need not read its input. */
static void feed(int *fd, struct span *input) {
    ssize_t written = *fd >= 0 && input->len ? write(*fd, input->ptr, input->len) : 0;
    if (written > 0)
        *input = span_skip(*input, (size_t)written);
    if (input->len == 0 || (written < 0 && errno != EAGAIN))
        drop_fd(fd);
}

int capture_run(struct proc_spec spec, struct capture *c, struct error *err) {
    struct proc_stream *streams[] = { &spec.in, &spec.out, &spec.errors };
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i]->mode == PROC_INHERIT)
            streams[i]->mode = PROC_PIPE;
    auto_proc struct proc *p = proc_start(&spec, err);
    if (!p)
        return -1;

    struct span input = c->input;
    size_t limit = c->limit ? c->limit : LIMIT_RECORD;
    int64_t deadline = c->timeout_ms ? clock_ms() + c->timeout_ms : CLOCK_NEVER;
    for (bool ended = false; !ended;) {
        feed(&p->in, &input);
        struct pollfd fds[] = {
            { .fd = p->exit_fd, .events = POLLIN },
            { .fd = p->in, .events = POLLOUT },
            { .fd = p->out, .events = POLLIN },
            { .fd = p->errors, .events = POLLIN },
        };
        poll(fds, COUNT_OF(fds), clock_timeout(deadline));
        ended = fds[0].revents;
        if (!drain(&p->out, &c->out, limit) || !drain(&p->errors, &c->errors, limit))
            return fail(err, ERR_TOO_BIG, "it printed more than the limit of %zu bytes", limit);
        if (!ended && clock_timeout(deadline) == 0)
            return fail(err, ERR_TIMEOUT, "it did not finish in %g s",
                        (double)c->timeout_ms / 1000);
    }
    c->status = proc_wait(p);
    return 0;
}

void capture_free(struct capture *c) {
    buf_free(&c->out);
    buf_free(&c->errors);
}
