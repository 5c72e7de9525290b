/* sink.h: output that leaves in pieces, so that its size is no burden and its reader starts early.
 */
#pragma once

#include "base/limits.h"
#include "io/fd.h"

/* Starts as { .fd = fd }, which it borrows. Append to data. */
struct sink {
    int fd;
    struct buf data;
};

static inline int sink_flush(struct sink *s, struct error *err) {
    return fd_flush(s->fd, &s->data, err);
}

/* Flushes if enough has gathered. */
static inline int sink_spill(struct sink *s, struct error *err) {
    return s->data.len < 48 * KIB ? 0 : sink_flush(s, err);
}

static inline void sink_free(struct sink *s) {
    buf_free(&s->data);
}

#define auto_sink __attribute__((cleanup(sink_free)))
