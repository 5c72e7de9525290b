#include "tools/flood.h"

#include <fcntl.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "os/files.h"

/* The most that the kernel gives by default. */
#define CAPACITY MIB

static size_t move(int from, int to, size_t count) {
    ssize_t moved = os_move_bytes(from, to, count);
    return moved < 0 ? 0 : (size_t)moved;
}

size_t flood_fill(struct flood *s, int source) {
    int ends[2];
    if (s->in < 0 && pipe2(ends, O_CLOEXEC) == 0) {
        *s = (struct flood){ ends[0], ends[1], open("/dev/null", O_WRONLY | O_CLOEXEC) };
        os_widen_pipe(source, CAPACITY);
        os_widen_pipe(s->in, CAPACITY);
    }
    return move(source, s->in, CAPACITY);
}

size_t flood_drop(struct flood *s, size_t count) {
    return move(s->out, s->null, count);
}

void flood_free(struct flood *s) {
    drop_fd(&s->out);
    drop_fd(&s->in);
    drop_fd(&s->null);
}
