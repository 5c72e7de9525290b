/* waits.h: the one way to wait on descriptors. Each time round a loop, every part adds what it
 * waits for, with a flag of its own; after waits_wait(), each looks at its flags. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as { 0 }. */
struct waits {
    struct pollfd *fds;
    bool **flags;
    size_t count, room;
    bool timed;
    int64_t deadline;
};

/* events is POLLIN, POLLOUT, or 0 to hear only that the other side has left. An fd of -1 is never
 * ready. *ready, which may be NULL, is cleared now and must last until the wait. */
void waits_add(struct waits *w, int fd, short events, bool *ready);
/* The wait ends by the earliest deadline given: a clock_ms() value, or CLOCK_NEVER. */
void waits_until(struct waits *w, int64_t deadline);
/* Sleeps, sets the flags, and empties w for the next round. False if only the deadline came. */
bool waits_wait(struct waits *w);
/* Empties w without waiting. */
void waits_clear(struct waits *w);
void waits_free(struct waits *w);

#define auto_waits __attribute__((cleanup(waits_free)))

/* Whether one descriptor is ready within timeout_ms: 0 only looks, and -1 is no limit. */
bool waits_one(int fd, short events, int timeout_ms);
/* For a caller that keeps its own list, since it must tell POLLIN from POLLHUP: sleeps, and sets
 * each revents. False if only the deadline came. */
bool waits_among(struct pollfd *fds, size_t count, int64_t deadline);
