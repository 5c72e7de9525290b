#include "proc/capture.h"

#include <errno.h>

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

int capture_start(struct proc_spec spec, struct capture *c, struct error *err) {
    struct proc_stream *streams[] = { &spec.in, &spec.out, &spec.errors };
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i]->mode == PROC_INHERIT)
            streams[i]->mode = PROC_PIPE;
    if (!(c->child = proc_start(&spec, err)))
        return -1;
    c->unsent = c->input;
    c->deadline = c->timeout_ms ? clock_ms() + c->timeout_ms : CLOCK_NEVER;
    feed(&c->child->in, &c->unsent);
    return 0;
}

void capture_watch(const struct capture *c, struct waits *w) {
    if (!c->child)
        return;
    waits_add(w, c->child->exit_fd, POLLIN, NULL);
    waits_add(w, c->child->in, POLLOUT, NULL);
    waits_add(w, c->child->out, POLLIN, NULL);
    waits_add(w, c->child->errors, POLLIN, NULL);
    waits_until(w, c->deadline);
}

static int exchange(struct capture *c, struct error *err) {
    struct proc *p = c->child;
    size_t limit = c->limit ? c->limit : LIMIT_RECORD;
    bool ended = proc_ends_within(p, 0);
    feed(&p->in, &c->unsent);
    if (!drain(&p->out, &c->out, limit) || !drain(&p->errors, &c->errors, limit))
        return fail(err, ERR_TOO_BIG, "it printed more than the limit of %zu bytes", limit);
    if (ended)
        c->status = proc_wait(p);
    else if (clock_timeout(c->deadline) == 0)
        return fail(err, ERR_TIMEOUT, "it did not finish in %g s", (double)c->timeout_ms / 1000);
    return ended;
}

int capture_step(struct capture *c, struct error *err) {
    int ended = exchange(c, err);
    if (ended)
        proc_free(take_mem(&c->child));
    return ended;
}

int capture_wait(struct capture *c, int cancel_fd, struct error *err) {
    int ended = 0;
    auto_waits struct waits w = { 0 };
    for (bool cancelled; ended == 0;) {
        waits_add(&w, cancel_fd, POLLIN, &cancelled);
        capture_watch(c, &w);
        waits_wait(&w);
        if (cancelled)
            return fail(err, ERR_CANCELLED, "cancelled");
        ended = capture_step(c, err);
    }
    return ended < 0 ? -1 : 0;
}

int capture_run(struct proc_spec spec, struct capture *c, struct error *err) {
    return capture_start(spec, c, err) < 0 ? -1 : capture_wait(c, -1, err);
}

void capture_free(struct capture *c) {
    proc_free(take_mem(&c->child));
    buf_free(&c->out);
    buf_free(&c->errors);
}
