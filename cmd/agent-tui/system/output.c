#include "system/output.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "os/files.h"
#include "os/process.h"

enum { PATIENCE_MS = 1000 };

/* Opened anew, since the flags of stdout are the shell's too. A file would lose its offset. */
void output_open(struct output *o) {
    struct stat st;
    bool may_stall =
        fstat(STDOUT_FILENO, &st) == 0 && (S_ISCHR(st.st_mode) || S_ISFIFO(st.st_mode));
    int fd = may_stall ? os_reopen(STDOUT_FILENO, O_WRONLY | O_NONBLOCK) : -1;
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

void output_watch(const struct output *o, struct waits *w, bool *ready) {
    waits_add(w, output_is_behind(o) ? o->box.fd : -1, POLLOUT, ready);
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
        auto_waits struct waits w = { 0 };
        bool signalled;
        output_watch(o, &w, NULL);
        waits_add(&w, signals, POLLIN, &signalled);
        waits_until(&w, hurried ? clock_ms() + PATIENCE_MS : CLOCK_NEVER);
        if ((o->stalled = o->stalled || !waits_wait(&w)))
            break;
        hurried = hurried || signalled;
    }
    outbox_free(&o->box);
    return false;
}

void output_free(struct output *o) {
    if (o->box.fd > STDERR_FILENO)
        close(o->box.fd);
    outbox_free(&o->box);
}
