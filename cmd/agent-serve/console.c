#include "console.h"

#include <signal.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "os/process.h"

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
