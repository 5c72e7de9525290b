#include "pump.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "os/process.h"

static void read_records(struct pump *p) {
    struct error ignored;
    struct record r;
    if (lines_fill(&p->link->in, &ignored) < 0)
        p->link->in.ended = true;
    for (int found; (found = link_next(p->link, &r, &ignored)) != 0;)
        if (found > 0)
            p->record(p->context, r);
}

void pump_drain(struct pump *p) {
    while (p->link && !p->link->in.ended && waits_one(p->link->in.fd, POLLIN, 0))
        read_records(p);
}

static void readable(void *context) {
    struct pump *p = context;
    read_records(p);
    pump_flush(p);
    p->settled(p->context);
}

static void writable(void *context) {
    pump_flush(context);
}

void pump_start(struct pump *p, struct link *link) {
    link->trusted = true;
    p->link = link;
    p->in = (struct http_watch){ link->in.fd, readable, p };
    p->out = (struct http_watch){ link->out.fd, writable, p };
    pump_flush(p);
}

int pump_start_loop(struct pump *p, struct error *err) {
    struct link *link = link_spawn_sibling("agent-loop", err);
    if (!link)
        return -1;
    pump_start(p, link);
    return 0;
}

struct buf *pump_out(struct pump *p) {
    return &p->link->out.data;
}

void pump_flush(struct pump *p) {
    struct link *l = p->link;
    if (outbox_waiting(&l->out) && outbox_send(&l->out, &(struct error){ 0 }) < 0)
        outbox_free(&l->out);
    if (l->finishing && !outbox_waiting(&l->out))
        shutdown(l->out.fd, SHUT_WR);
    http_watch(p->http, &p->out, outbox_waiting(&l->out) ? POLLOUT : 0);
    http_watch(p->http, &p->in, l->paused || l->in.ended ? 0 : POLLIN);
}

void pump_stop(struct pump *p) {
    http_watch(p->http, &p->in, 0);
    http_watch(p->http, &p->out, 0);
    link_free(take_mem(&p->link));
}

static void read_input(void *context) {
    struct console *c = context;
    struct error err;
    if (lines_fill(&c->in, &err) < 0) {
        cli_say("%s", err.message);
        lines_free(&c->in);
        c->in.ended = true;
    }
    for (struct span line; lines_next(&c->in, &line);)
        if (span_trim(line).len)
            c->line(c->context, line);
    if (c->in.ended)
        http_watch(c->http, &c->input, 0);
    c->settled(c->context);
}

static void take_signal(void *context) {
    struct console *c = context;
    for (int number; (number = signals_next(c->signals.fd));)
        c->signalled(c->context, number);
}

int console_open(struct console *c, struct error *err) {
    c->in = (struct lines){ .fd = STDIN_FILENO };
    c->input = (struct http_watch){ STDIN_FILENO, read_input, c };
    c->signals =
        (struct http_watch){ signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err),
                             take_signal, c };
    if (c->signals.fd < 0)
        return -1;
    http_watch(c->http, &c->signals, POLLIN);
    http_watch(c->http, &c->input, c->line ? POLLIN : 0);
    return 0;
}

void console_close(struct console *c) {
    http_watch(c->http, &c->input, 0);
    http_watch(c->http, &c->signals, 0);
    if (c->signals.ready)
        drop_fd(&c->signals.fd);
    lines_free(&c->in);
}
