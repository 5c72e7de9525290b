#include "link/link.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"

enum { READABLE, WRITABLE, EXITED };

struct link *link_adopt(int in, int out) {
    struct link *l = mem_new(sizeof *l);
    l->in.fd = in;
    l->out.fd = out;
    return l;
}

struct link *link_spawn(struct proc_spec spec, struct error *err) {
    spec.in.mode = spec.out.mode = PROC_PIPE;
    struct proc *p = proc_start(&spec, err);
    if (!p)
        return NULL;
    struct link *l = link_adopt(take_fd(&p->out), take_fd(&p->in));
    l->proc = p;
    return l;
}

static void close_output(struct link *l) {
    if (l->out.fd == l->in.fd)
        shutdown(take_fd(&l->out.fd), SHUT_WR);
    drop_fd(&l->out.fd);
    outbox_free(&l->out);
}

static void send_waiting(struct link *l) {
    if (l->out.fd >= 0 && !l->deaf && outbox_waiting(&l->out)) {
        struct error why;
        if (l->proc && !l->widened && outbox_waiting(&l->out) > 64 * KIB) {
            fd_widen_pipe(l->out.fd);
            l->widened = true;
        }
        l->deaf = outbox_send(&l->out, &why) < 0;
        l->fault = l->deaf && why.kind != ERR_CLOSED ? errno : 0;
    }
    if (l->out.fd < 0 || l->deaf)
        outbox_free(&l->out);
    if (l->out.fd >= 0 && l->finishing && !outbox_waiting(&l->out))
        close_output(l);
}

void link_watch(struct link *l, struct pollfd fds[LINK_FDS]) {
    send_waiting(l);
    bool reading = !l->in.ended && !l->paused;
    fds[READABLE] = (struct pollfd){ .fd = reading ? l->in.fd : -1, .events = POLLIN };
    /* With no events asked for, poll still tells of a reader that has left. */
    fds[WRITABLE] = (struct pollfd){ .fd = l->deaf ? -1 : l->out.fd,
                                     .events = outbox_waiting(&l->out) ? POLLOUT : 0 };
    fds[EXITED] =
        (struct pollfd){ .fd = reading && l->proc ? l->proc->exit_fd : -1, .events = POLLIN };
}

int link_serve(struct link *l, const struct pollfd fds[LINK_FDS], struct error *err) {
    if (fds[WRITABLE].revents & (POLLERR | POLLHUP | POLLNVAL))
        l->deaf = true;
    if (!fds[READABLE].revents && !fds[EXITED].revents)
        return 0;
    size_t unread = l->in.data.len - l->in.start;
    int result = lines_fill(&l->in, err);
    if (result < 0)
        lines_free(&l->in);
    if (result < 0 || (fds[EXITED].revents && l->in.data.len == unread))
        l->in.ended = true;
    return result;
}

int link_next(struct link *l, struct record *r, struct error *err) {
    for (struct span line; lines_next(&l->in, &line);) {
        /* A line with no LF was cut short by its writer's death. */
        if (l->trusted && line.ptr[line.len] != '\n')
            continue;
        if (l->trusted && (*r = record_trust(line)).type.ptr)
            return 1;
        int found = record_parse(line, &l->scratch, r, err);
        if (found < 0)
            return fail_context(err, "line %zu", l->in.number);
        if (found > 0)
            return 1;
    }
    lines_forget(&l->in);
    return 0;
}

int link_read(struct link *l, struct record *r, struct error *err) {
    int found;
    while ((found = link_next(l, r, err)) == 0 && !l->in.ended) {
        struct pollfd fds[LINK_FDS];
        link_watch(l, fds);
        if (poll(fds, LINK_FDS, -1) > 0 && link_serve(l, fds, err) < 0)
            return -1;
    }
    return found;
}

void link_finish(struct link *l) {
    l->finishing = true;
    send_waiting(l);
}

void link_free(struct link *l) {
    if (!l)
        return;
    proc_free(l->proc);
    if (l->out.fd != l->in.fd)
        drop_fd(&l->out.fd);
    drop_fd(&l->in.fd);
    lines_free(&l->in);
    outbox_free(&l->out);
    buf_free(&l->scratch);
    free(l);
}

void link_abandon(struct link *l) {
    if (l->proc)
        proc_abandon(take_mem(&l->proc));
    link_free(l);
}
