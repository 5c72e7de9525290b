/* waits.h: what the one poll() waits for. Each part adds its own, and looks for itself afterwards.
 */
#pragma once

#include "proc/capture.h"

/* Starts as { .deadline = CLOCK_NEVER }. */
struct waits {
    struct pollfd *fds;
    size_t count;
    int64_t deadline;
};

void waits_add(struct waits *w, int fd, short events);
void waits_until(struct waits *w, int64_t deadline);
/* Adds nothing unless its child is running. */
void waits_add_capture(struct waits *w, const struct capture *c);
void waits_free(struct waits *w);
