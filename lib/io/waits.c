#include "io/waits.h"

#include <errno.h>

#include "base/clock.h"
#include "base/mem.h"

void waits_add(struct waits *w, int fd, short events, bool *ready) {
    if (ready)
        *ready = false;
    if (fd < 0)
        return;
    if (w->count == w->room) {
        w->room = 2 * w->room + 16;
        w->fds = mem_resize(w->fds, w->room, sizeof *w->fds);
        w->flags = mem_resize(w->flags, w->room, sizeof *w->flags);
    }
    w->fds[w->count] = (struct pollfd){ .fd = fd, .events = events };
    w->flags[w->count++] = ready;
}

void waits_until(struct waits *w, int64_t deadline) {
    if (!w->timed || deadline < w->deadline)
        w->deadline = deadline;
    w->timed = true;
}

bool waits_among(struct pollfd *fds, size_t count, int64_t deadline) {
    int ready;
    while ((ready = poll(fds, count, clock_timeout(deadline))) < 0 && errno == EINTR)
        ;
    return ready > 0;
}

bool waits_wait(struct waits *w) {
    bool any = waits_among(w->fds, w->count, w->timed ? w->deadline : CLOCK_NEVER);
    for (size_t i = 0; i < w->count; i++)
        if (w->flags[i] && w->fds[i].revents)
            *w->flags[i] = true;
    waits_clear(w);
    return any;
}

void waits_clear(struct waits *w) {
    w->count = 0;
    w->timed = false;
}

void waits_free(struct waits *w) {
    free(w->fds);
    free(w->flags);
}

bool waits_one(int fd, short events, int timeout_ms) {
    return waits_among(&(struct pollfd){ .fd = fd, .events = events }, 1,
                       timeout_ms < 0 ? CLOCK_NEVER : clock_ms() + timeout_ms);
}
