#include "link/link.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "os/files.h"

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

struct link *link_spawn_sibling(const char *name, struct error *err) {
    auto_mem char *program = proc_sibling(name);
    return link_spawn((struct proc_spec){ .argv = (char *[]){ program, NULL } }, err);
}

static void close_output(struct link *l) {
    if (l->out.fd == l->in.fd)
        shutdown(take_fd(&l->out.fd), SHUT_WR);
    drop_fd(&l->out.fd);
    outbox_free(&l->out);
}

void link_send(struct link *l) {
    if (l->out.fd >= 0 && !l->deaf && outbox_waiting(&l->out)) {
        struct error why;
        if (l->proc && !l->widened && outbox_waiting(&l->out) > 64 * KIB) {
            os_widen_pipe(l->out.fd, OS_WIDE_PIPE);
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

void link_watch(struct link *l, struct waits *w) {
    link_send(l);
    bool reading = !l->in.ended && !l->paused;
    waits_add(w, reading ? l->in.fd : -1, POLLIN, &l->readable);
    waits_add(w, reading && l->proc ? l->proc->exit_fd : -1, POLLIN, &l->exited);
    waits_add(w, l->deaf ? -1 : l->out.fd, 0, &l->reader_left);
    waits_add(w, outbox_waiting(&l->out) ? l->out.fd : -1, POLLOUT, NULL);
}

int link_serve(struct link *l, struct error *err) {
    l->deaf |= l->reader_left;
    if (!l->readable && !l->exited)
        return 0;
    size_t unread = l->in.data.len - l->in.start;
    int result = lines_fill(&l->in, err);
    if (result < 0)
        lines_free(&l->in);
    if (result < 0 || (l->exited && l->in.data.len == unread))
        l->in.ended = true;
    l->readable = l->exited = false;
    return result;
}

int link_wait(struct link *l, int64_t deadline, struct error *err) {
    auto_waits struct waits w = { 0 };
    link_watch(l, &w);
    waits_until(&w, deadline);
    return waits_wait(&w) ? link_serve(l, err) : fail(err, ERR_TIMEOUT, "no answer came in time");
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
    while ((found = link_next(l, r, err)) == 0 && !l->in.ended)
        if (link_wait(l, CLOCK_NEVER, err) < 0)
            return -1;
    return found;
}

void link_finish(struct link *l) {
    l->finishing = true;
    link_send(l);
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

int serving_read(struct lines *input,
                 int (*receive)(void *context, struct record r, struct error *err), void *context,
                 struct error *err) {
    if (lines_fill(input, err) < 0)
        return -1;
    auto_buf struct buf scratch = { 0 };
    for (struct span line; lines_next(input, &line);) {
        struct record r;
        int found = record_parse(line, &scratch, &r, err);
        if (found < 0)
            return fail_context(err, "line %zu", input->number);
        if (found && receive(context, r, err) < 0)
            return -1;
    }
    lines_forget(input);
    return 0;
}

int serving_fail(struct buf *out, bool supervised, const struct error *err) {
    if (err->kind == ERR_CLOSED)
        return -1;
    if (supervised)
        record_error(out, err);
    fd_flush(STDOUT_FILENO, out, &(struct error){ 0 });
    return supervised ? error_status(err->kind) : -1;
}
