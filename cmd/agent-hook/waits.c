#include "waits.h"

#include "base/mem.h"

void waits_add(struct waits *w, int fd, short events) {
    w->fds = mem_grow(w->fds, w->count, sizeof *w->fds);
    w->fds[w->count++] = (struct pollfd){ .fd = fd, .events = events };
}

void waits_until(struct waits *w, int64_t deadline) {
    if (deadline < w->deadline)
        w->deadline = deadline;
}

void waits_add_capture(struct waits *w, const struct capture *c) {
    if (!c->child)
        return;
    struct pollfd fds[CAPTURE_FDS];
    capture_watch(c, fds);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        waits_add(w, fds[i].fd, fds[i].events);
    waits_until(w, c->deadline);
}

void waits_free(struct waits *w) {
    free(w->fds);
}
