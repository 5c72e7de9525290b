/* Puts a terminal on the user's own. It is painted from the service's frames, as the page is. */
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "io/fd.h"
#include "os/process.h"
#include "text/text.h"

enum { DETACH = 0x1d }; /* Ctrl+] */

struct attachment {
    struct link *link;
    char *id;
    struct buf typed;                /* the start of a character */
    struct buf rows[TERM_MOST_ROWS]; /* what each was last painted from */
    int height;
    const char *farewell; /* set once it is over */
    int status;
};

static void add_colour(struct buf *out, int base, int code) {
    if (code >= 1 << 24)
        buf_printf(out, ";%d;2;%d;%d;%d", base + 8, code >> 16 & 255, code >> 8 & 255, code & 255);
    else if (code >= 8)
        buf_printf(out, ";%d;5;%d", base + 8, code);
    else if (code >= 0)
        buf_printf(out, ";%d", base + code);
}

static void paint_row(struct buf *out, struct span row) {
    static const char attributes[] = "13479";
    for (struct raw_walk runs = raw_walk(row); raw_next(&runs);) {
        struct span parts[4] = { 0 };
        struct raw_walk w = raw_walk(runs.value);
        for (size_t i = 0; i < COUNT_OF(parts) && raw_next(&w); i++)
            parts[i] = w.value;
        auto_mem char *text = raw_dup(parts[0]);
        buf_puts(out, "\033[0");
        add_colour(out, 30, (int)raw_int(parts[1], -1));
        add_colour(out, 40, (int)raw_int(parts[2], -1));
        for (int bit = 0; attributes[bit]; bit++)
            if (raw_int(parts[3], 0) >> bit & 1)
                buf_printf(out, ";%c", attributes[bit]);
        buf_putc(out, 'm');
        plain_add(out, span_of(text));
    }
}

static int paint(void *context, struct record frame, struct error *err) {
    struct attachment *a = context;
    auto_buf struct buf out = { 0 };
    struct raw_walk w = raw_walk(record_get(frame, "lines"));
    buf_puts(&out, "\033[?2026h\033[?25l");
    for (int row = 0; row < a->height; row++) {
        struct span line = raw_next(&w) ? w.value : span_of("[]");
        if (span_equal(line, buf_span(&a->rows[row])))
            continue;
        buf_resize(&a->rows[row], 0);
        buf_add(&a->rows[row], line);
        buf_printf(&out, "\033[%dH\033[0m\033[K", row + 1);
        paint_row(&out, line);
    }
    struct span cursor = record_get(frame, "cursor");
    buf_printf(&out, "\033[%d;%dH\033[?1%c\033[?2004%c\033[?25%c\033[?2026l",
               (int)raw_int(raw_get(cursor, "row"), 0) + 1,
               (int)raw_int(raw_get(cursor, "col"), 0) + 1,
               raw_true(record_get(frame, "cursorKeys")) ? 'h' : 'l',
               raw_true(record_get(frame, "bracketedPaste")) ? 'h' : 'l',
               raw_true(record_get(frame, "cursorHidden")) ? 'l' : 'h');
    return fd_flush(STDOUT_FILENO, &out, err);
}

static int on_end(void *context, struct record r, struct error *err) {
    (void)err;
    struct attachment *a = context;
    a->farewell = record_is(r, "exit") ? "the shell has ended" : "the terminal was killed";
    a->status = (int)raw_int(record_get(r, "exitCode"), 1);
    return 0;
}

static const struct record_handler handlers[] = {
    { "screen", paint },
    { "exit", on_end },
    { "terminal_killed", on_end },
    { 0 },
};

static struct buf *begin(struct attachment *a, const char *type) {
    emit_record(&a->link->out.data, type);
    emit_str(&a->link->out.data, "terminalId", a->id);
    return &a->link->out.data;
}

static void fit(struct attachment *a) {
    struct winsize size = { 0 };
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    a->height = size.ws_row && size.ws_row < TERM_MOST_ROWS ? size.ws_row : TERM_MOST_ROWS;
    for (int row = 0; row < TERM_MOST_ROWS; row++)
        buf_free(&a->rows[row]);
    struct buf *out = begin(a, "resize");
    emit_int(out, "cols", size.ws_col < TERM_MOST_COLS ? size.ws_col : TERM_MOST_COLS);
    emit_int(out, "rows", a->height);
    emit_end(out);
    emit_end(begin(a, "watch"));
}

static void take_keys(struct attachment *a) {
    char bytes[4096];
    ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);
    const char *end = got > 0 ? memchr(bytes, DETACH, (size_t)got) : bytes;
    if (end)
        a->farewell = "detached";
    buf_add(&a->typed, span_between(bytes, end ? end : bytes + got));
    struct span whole = utf8_complete(buf_span(&a->typed));
    if (whole.len == 0)
        return;
    struct buf *out = begin(a, "input");
    emit_text(out, "input", whole);
    emit_bool(out, "appendNewline", false);
    emit_end(out);
    buf_drop(&a->typed, whole.len);
}

static int follow(struct attachment *a, int signals, struct error *err) {
    for (fit(a);;) {
        auto_waits struct waits w = { 0 };
        bool typed, signalled;
        waits_add(&w, STDIN_FILENO, POLLIN, &typed);
        waits_add(&w, signals, POLLIN, &signalled);
        link_watch(a->link, &w);
        if (a->farewell)
            return 0;
        waits_wait(&w);
        if (typed)
            take_keys(a);
        int signal = signalled ? signals_next(signals) : 0;
        if (signal == SIGWINCH)
            fit(a);
        else if (signal)
            a->farewell = "detached";
        if (link_serve(a->link, err) < 0)
            return -1;
        for (struct record r; link_next(a->link, &r, err) > 0;)
            if (record_dispatch(handlers, a, r, err) < 0)
                return -1;
        if (a->link->in.ended && !a->farewell)
            return fail(err, ERR_IO, "the terminal service has ended");
    }
}

int attach(const char *terminal, struct error *err) {
    static struct attachment a;
    struct termios saved;
    struct span data;
    if (tcgetattr(STDIN_FILENO, &saved) < 0 || !isatty(STDOUT_FILENO))
        return fail(err, ERR_USAGE, "attach needs a terminal; in a script, use send and read");
    auto_fd int signals = signals_open((int[]){ SIGWINCH, SIGTERM, SIGINT, SIGHUP, 0 }, err);
    if (signals < 0 || !(a.link = ask_begin("show", terminal, err)) || ask(a.link, &data, err) < 0)
        return -1;
    if (raw_get(data, "exitCode").ptr)
        return fail(err, ERR_INPUT, "its shell has ended; 'agent-term read' shows what it printed");
    a.id = raw_dup(raw_get(data, "id"));
    struct termios raw = saved;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    int result = fd_write(STDOUT_FILENO, span_of("\033[?1049h\033[?7l"), err);
    result = result < 0 ? -1 : follow(&a, signals, err);
    fd_write(STDOUT_FILENO, span_of("\033[0m\033[?7h\033[?1l\033[?2004l\033[?25h\033[?1049l"),
             &(struct error){ 0 });
    tcsetattr(STDIN_FILENO, TCSADRAIN, &saved);
    if (result == 0)
        cli_say("%s", a.farewell);
    return result < 0 ? -1 : a.status;
}

static int run(const struct cli_args *args, struct error *err) {
    return attach(args->words[0], err);
}

const struct cli_command command_attach = {
    .name = "attach",
    .usage = "TERMINAL",
    .help = "watch a terminal and type into it; Ctrl+] detaches",
    .run = run,
    .min_words = 1,
    .max_words = 1,
    .complete = complete_terminals,
};
