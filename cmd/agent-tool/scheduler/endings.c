#include "scheduler/endings.h"

#include "base/mem.h"
#include "os/process.h"
#include "term/client.h"

enum { MOST_WATCHED = 64 };

/* Either a job that was started with &, or a terminal, on which a wait is under way. */
struct watched {
    char *label;
    int exit_fd;
    char *log;
    struct link *terminal;
    char *terminal_id;
};

static void forget(struct endings *e, struct watched *w) {
    free(w->label);
    drop_fd(&w->exit_fd);
    free(w->log);
    link_free(w->terminal);
    free(w->terminal_id);
    *w = e->all[--e->count];
}

static void add(struct endings *e, struct watched w) {
    if (e->count == MOST_WATCHED)
        forget(e, e->all);
    e->all = e->all ? e->all : mem_new(MOST_WATCHED * sizeof *e->all);
    e->all[e->count++] = w;
}

static void watch_terminal(struct endings *e, struct span id, struct span name) {
    struct link *l = term_connect(false, NULL, &(struct error){ 0 });
    if (!l)
        return;
    emit_record(&l->out.data, "wait");
    emit_raw(&l->out.data, "terminalId", id);
    emit_int(&l->out.data, "timeout", INT32_MAX);
    emit_int(&l->out.data, "maxLines", 1);
    emit_end(&l->out.data);
    link_send(l);
    add(e, (struct watched){ raw_blank(name) ? mem_strdup("main") : raw_dup(name), -1,
                             .terminal = l, .terminal_id = raw_dup(id) });
}

void endings_watch(struct endings *e, struct span details, struct span input) {
    for (struct raw_walk w = raw_walk(raw_get(details, "started")); raw_next(&w);) {
        char *label = raw_dup(w.value);
        if (label)
            add(e, (struct watched){ label, os_exit_fd((pid_t)strtol(label, NULL, 10)),
                                     raw_dup(raw_get(details, "log")) });
    }
    struct span id = raw_get(details, "terminal");
    for (size_t i = e->count; i-- > 0;)
        if (e->all[i].terminal && raw_is(id, e->all[i].terminal_id))
            forget(e, &e->all[i]);
    if (raw_inside(id).len && raw_true(raw_get(details, "running")))
        watch_terminal(e, id, raw_get(input, "name"));
}

static bool tell_of_job(const struct watched *w, struct buf *out) {
    if (w->exit_fd >= 0 && !waits_one(w->exit_fd, POLLIN, 0))
        return false;
    buf_printf(out, "[a job has ended: %s%s%s]\n", w->label, w->log ? "; see " : "",
               w->log ? w->log : "");
    return true;
}

/* What it printed is left to a call of terminal, which hooks can see. */
static bool tell_of_terminal(const struct watched *w, struct buf *out) {
    struct span data;
    if (!waits_one(w->terminal->in.fd, POLLIN, 0))
        return false;
    if (term_await(w->terminal, -1, &data, &(struct error){ 0 }) < 0 ||
        raw_is(raw_get(data, "reason"), "timeout"))
        return true;
    struct span status = raw_get(data, "exitCode");
    buf_printf(out, "[the command in terminal %s has ended%s%.*s]\n", w->label,
               status.ptr ? ", with exit code " : "", SPAN_ARG(status));
    return true;
}

void endings_take(struct endings *e, struct buf *out) {
    buf_add(out, buf_span(&e->untold));
    buf_free(&e->untold);
    for (size_t i = e->count; i-- > 0;)
        if ((e->all[i].terminal ? tell_of_terminal : tell_of_job)(&e->all[i], out))
            forget(e, &e->all[i]);
}

void endings_free(struct endings *e) {
    while (e->count)
        forget(e, e->all);
    free(take_mem(&e->all));
    buf_free(&e->untold);
}
