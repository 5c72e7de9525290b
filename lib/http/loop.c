/* The event loop: descriptors and timers, the program's and those of this folder alike. */
#include <sys/resource.h>

#include "base/clock.h"
#include "base/mem.h"
#include "http/private.h"

enum { WANTED_FILES = 8192, FAREWELL_MS = 1000 };

void http_watch(struct http *h, struct http_watch *w, int events) {
    if (events && !w->events) {
        if (h->watch_count == h->watch_room) {
            h->watch_room = 2 * h->watch_room + 16;
            h->watches = mem_resize(h->watches, h->watch_room, sizeof(void *));
        }
        w->slot = h->watch_count++;
        w->due = false;
        h->watches[w->slot] = w;
    } else if (!events && w->events) {
        h->watches[w->slot] = NULL;
    }
    w->events = events;
}

void http_timer(struct http *h, struct http_timer *t, int64_t deadline) {
    if (t->next) {
        t->previous->next = t->next;
        t->next->previous = t->previous;
        t->previous = t->next = NULL;
    }
    t->deadline = deadline;
    if (deadline == CLOCK_NEVER)
        return;
    struct http_timer *before = h->timers.previous;
    while (before != &h->timers && before->deadline > deadline)
        before = before->previous;
    t->previous = before;
    t->next = before->next;
    before->next = t->next->previous = t;
}

/* No more than are due now, so that a timer which keeps setting itself starves nothing. */
static void fire_timers(struct http *h) {
    int64_t now = clock_ms();
    size_t due = 0;
    for (const struct http_timer *t = h->timers.next; t->deadline <= now; t = t->next)
        due++;
    for (; due > 0 && h->timers.next->deadline <= now; due--) {
        struct http_timer *t = h->timers.next;
        http_timer(h, t, CLOCK_NEVER);
        t->fire(t->context);
    }
}

void loop_turn(struct http *h, int64_t deadline) {
    size_t count = 0;
    for (size_t i = 0; i < h->watch_count; i++) {
        struct http_watch *w = h->watches[i];
        if (!w)
            continue;
        w->slot = count++;
        h->watches[w->slot] = w;
        waits_add(&h->waits, w->fd, (short)w->events, &w->due);
    }
    h->watch_count = count;
    waits_until(&h->waits, deadline);
    waits_until(&h->waits, h->timers.next->deadline);
    waits_wait(&h->waits);
    for (size_t i = 0; i < count; i++)
        if (h->watches[i] && h->watches[i]->due)
            h->watches[i]->ready(h->watches[i]->context);
    fire_timers(h);
}

/* A shell usually allows 1024. Children inherit the limit, and some programs take time in
 * proportion to it, so we do not ask for the most. */
static void allow_more_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < WANTED_FILES) {
        files.rlim_cur = files.rlim_max < WANTED_FILES ? files.rlim_max : WANTED_FILES;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

struct http *http_new(void) {
    allow_more_files();
    struct http *h = mem_new(sizeof *h);
    h->timers = (struct http_timer){ .deadline = CLOCK_NEVER, &h->timers, &h->timers };
    return h;
}

static bool has_replies_leaving(const struct http *h) {
    const struct http_call *c = h->calls;
    while (c && c->state != CALL_ENDED && !(c->frames && http_queued(c)))
        c = c->next;
    return c;
}

void http_run(struct http *h) {
    while (!h->stopped)
        loop_turn(h, CLOCK_NEVER);
    for (const struct listener *l = h->listeners; l; l = l->next)
        http_unlisten(h, l->site.port);
    for (int64_t end = clock_ms() + FAREWELL_MS; has_replies_leaving(h) && clock_ms() < end;)
        loop_turn(h, end);
}

void http_stop(struct http *h) {
    h->stopped = true;
}

void http_free(struct http *h) {
    if (!h)
        return;
    for (struct http_call *c = h->calls; c; c = c->next)
        call_drop(c);
    listeners_free(h);
    while (h->calls)
        h->calls->timer.fire(h->calls); /* those with no listener free themselves so */
    waits_free(&h->waits);
    free(h->watches);
    free(h);
}
