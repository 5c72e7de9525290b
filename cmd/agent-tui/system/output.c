#include "system/output.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "io/signals.h"

enum { PATIENCE_MS = 1000 };

/* Opened anew, since the flags of stdout are the shell's too. A file would lose its offset. */
void output_open(struct output *o) {
    struct stat st;
    bool may_stall =
        fstat(STDOUT_FILENO, &st) == 0 && (S_ISCHR(st.st_mode) || S_ISFIFO(st.st_mode));
    int fd = may_stall ? open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
    *o = (struct output){ .box.fd = fd < 0 ? STDOUT_FILENO : fd };
}

int output_send(struct output *o, struct buf *bytes, struct error *err) {
    buf_add(&o->box.data, buf_span(bytes));
    buf_resize(bytes, 0);
    if (outbox_send(&o->box, err) == 0)
        return 0;
    outbox_free(&o->box);
    return -1;
}

struct pollfd output_watch(const struct output *o) {
    return (struct pollfd){ .fd = output_is_behind(o) ? o->box.fd : -1, .events = POLLOUT };
}

bool output_finish(struct output *o, struct buf *bytes, bool hurried) {
    struct error ignored;
    while (output_send(o, bytes, &ignored) == 0) {
        if (!output_is_behind(o))
            return true;
        /* It is not read, so the signal is still there for the main loop. */
        auto_fd int signals =
            hurried ? -1
                    : signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0 }, &ignored);
        struct pollfd fds[] = { output_watch(o), { .fd = signals, .events = POLLIN } };
        if ((o->stalled = o->stalled || poll(fds, COUNT_OF(fds), hurried ? PATIENCE_MS : -1) == 0))
            break;
        hurried = hurried || fds[1].revents;
    }
    outbox_free(&o->box);
    return false;
}

void output_free(struct output *o) {
    if (o->box.fd > STDERR_FILENO)
        close(o->box.fd);
    outbox_free(&o->box);
}
