/* The program's own descriptors and timers. */
#include <sys/timerfd.h>

#include "base/clock.h"
#include "http/server.h"

void http_watch(struct http *h, struct http_watch *w, int events) {
    if (events == w->events)
        return;
    struct epoll_event event = { (uint32_t)events, { .ptr = w } };
    int operation = !events ? EPOLL_CTL_DEL : w->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    epoll_ctl(h->epoll, operation, w->fd, &event);
    w->events = events;
    for (int i = 0; i < h->batched && !events; i++)
        if (h->batch[i].data.ptr == w)
            h->batch[i].data.ptr = NULL;
}

void loop_dispatch(struct http *h, int timeout_ms) {
    h->batched = epoll_wait(h->epoll, h->batch, HTTP_BATCH, timeout_ms);
    for (int i = 0; i < h->batched; i++) {
        struct http_watch *w = h->batch[i].data.ptr;
        int revents = w ? (int)h->batch[i].events & (w->events | POLLHUP | POLLERR) : 0;
        if (revents)
            w->ready(w->context, revents);
    }
    h->batched = 0;
}

static void set_alarm(struct http *h) {
    int64_t deadline = h->timers.next->deadline;
    if (deadline == h->alarm_at)
        return;
    h->alarm_at = deadline;
    struct itimerspec when = { 0 };
    if (deadline != CLOCK_NEVER) {
        int ms = clock_timeout(deadline);
        when.it_value = (struct timespec){ ms / 1000, ms % 1000 * 1000000L + 1 };
    }
    timerfd_settime(h->alarm.fd, 0, &when, NULL);
}

static void unlink_timer(struct http_timer *t) {
    if (!t->next)
        return;
    t->previous->next = t->next;
    t->next->previous = t->previous;
    t->previous = t->next = NULL;
}

void http_timer(struct http *h, struct http_timer *t, int64_t deadline) {
    unlink_timer(t);
    t->deadline = deadline;
    if (deadline != CLOCK_NEVER) {
        struct http_timer *before = h->timers.previous;
        while (before != &h->timers && before->deadline > deadline)
            before = before->previous;
        t->previous = before;
        t->next = before->next;
        before->next = t->next->previous = t;
    }
    set_alarm(h);
}

/* One timer a round, so that one which keeps setting itself starves nothing. */
static void ring(void *context, int revents) {
    (void)revents;
    struct http *h = context;
    struct http_timer *t = h->timers.next;
    h->alarm_at = -1; /* setting it again is what silences it */
    if (t->deadline > clock_ms()) {
        set_alarm(h);
        return;
    }
    http_timer(h, t, CLOCK_NEVER);
    t->fire(t->context);
}

int loop_open(struct http *h, struct error *err) {
    h->timers = (struct http_timer){ .deadline = CLOCK_NEVER, &h->timers, &h->timers };
    h->alarm_at = CLOCK_NEVER;
    h->epoll = epoll_create1(EPOLL_CLOEXEC);
    h->alarm = (struct http_watch){ timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), ring, h };
    if (h->epoll < 0 || h->alarm.fd < 0)
        return fail(err, ERR_IO, "cannot make an event loop: %m");
    http_watch(h, &h->alarm, POLLIN);
    return 0;
}
