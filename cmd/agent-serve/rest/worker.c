#include "rest/rest.h"

#include <errno.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "os/files.h"
#include "proc/proc.h"

enum { MOST_AT_ONCE = 16 };

struct worker {
    struct server *server;
    struct http_call *call;
    struct worker_kind kind;
    int64_t began;
    struct proc *child;
    struct http_watch output;
    struct buf answer;
    struct worker *next;
};

/* Its exit status says whether it wrote JSON or an error record. */
static int child_main(void *context) {
    struct worker *e = context;
    os_close_others(NULL, 0);
    struct error err;
    int status = e->kind.work(e->server, e->call, &e->answer, &err);
    if (status < 0) {
        buf_resize(&e->answer, 0);
        record_error(&e->answer, &err);
    }
    return fd_write(STDOUT_FILENO, buf_span(&e->answer), &err) < 0 ? 2 : status < 0;
}

static void worker_free(void *context) {
    struct worker *e = context;
    struct worker **at = &e->server->workers;
    while (*at != e)
        at = &(*at)->next;
    *at = e->next;
    http_timer(e->server->http, &e->server->worker_turn, clock_ms());
    http_watch(e->server->http, &e->output, 0);
    proc_free(e->child);
    buf_free(&e->answer);
    free(e);
}

static void collect(void *context) {
    struct worker *e = context;
    ssize_t got = read(e->output.fd, buf_room(&e->answer, 64 * KIB), 64 * KIB);
    if (got > 0)
        buf_resize(&e->answer, e->answer.len + (size_t)got);
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return;
    struct error err = { ERR_IO, "the process that worked on the request has died" };
    int status = proc_wait(e->child);
    if (status == 1)
        record_to_error(record_trust(buf_span(&e->answer)), &err);
    if (status == 0 && e->kind.reply)
        e->kind.reply(e->call, buf_span(&e->answer), e->began);
    else if (status == 0)
        http_json(e->call, 200, buf_span(&e->answer));
    else
        server_fail(e->call, &err);
    worker_free(e);
}

static void run(struct worker *e) {
    struct error err;
    e->began = clock_wall_ms();
    e->child = proc_start(
        &(struct proc_spec){
            .in.mode = PROC_NULL, .out.mode = PROC_PIPE, .body = child_main, .context = e },
        &err);
    if (!e->child) {
        server_fail(e->call, &err);
        worker_free(e);
        return;
    }
    e->output = (struct http_watch){ e->child->out, collect, e };
    http_watch(e->server->http, &e->output, POLLIN);
}

static void advance(void *context) {
    const struct server *s = context;
    struct worker *e = s->workers;
    for (int place = 0; e && place < MOST_AT_ONCE; place++) {
        struct worker *next = e->next;
        if (!e->child)
            run(e);
        e = next;
    }
}

void worker_start(struct http_call *c, struct worker_kind kind) {
    static const struct http_events events = { .closed = worker_free };
    struct server *s = http_context(c);
    struct worker **end = &s->workers;
    while (*end)
        end = &(*end)->next;
    *end = mem_new(sizeof **end);
    **end = (struct worker){ s, c, kind };
    http_keep(c, &events, *end);
    s->worker_turn.fire = advance;
    s->worker_turn.context = s;
    advance(s);
}
