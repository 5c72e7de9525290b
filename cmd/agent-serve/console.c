#include "console.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "os/process.h"

static void read_input(void *context, int revents) {
    (void)revents;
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

/* A file is always ready, and so cannot be watched. */
static void read_file(void *context) {
    struct console *c = context;
    read_input(c, POLLIN);
    http_timer(c->http, &c->again, c->in.ended ? CLOCK_NEVER : clock_ms());
}

static void take_signal(void *context, int revents) {
    (void)revents;
    struct console *c = context;
    for (int number; (number = signals_next(c->signals.fd));)
        c->signalled(c->context, number);
}

int console_open(struct console *c, struct error *err) {
    c->in = (struct lines){ .fd = STDIN_FILENO };
    c->input = (struct http_watch){ STDIN_FILENO, read_input, c };
    c->again = (struct http_timer){ read_file, c };
    c->signals =
        (struct http_watch){ signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err),
                             take_signal, c };
    if (c->signals.fd < 0)
        return -1;
    http_watch(c->http, &c->signals, POLLIN);
    if (!c->line)
        return 0;
    struct stat st = { 0 };
    fstat(STDIN_FILENO, &st);
    if (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode) || isatty(STDIN_FILENO))
        http_watch(c->http, &c->input, POLLIN);
    else
        http_timer(c->http, &c->again, clock_ms());
    return 0;
}

void console_close(struct console *c) {
    http_watch(c->http, &c->input, 0);
    http_watch(c->http, &c->signals, 0);
    http_timer(c->http, &c->again, CLOCK_NEVER);
    if (c->signals.ready)
        drop_fd(&c->signals.fd);
    lines_free(&c->in);
}
