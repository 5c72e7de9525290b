#include "terminal/tty.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/mem.h"
#include "os/files.h"
#include "os/process.h"

/* The first row that fits counts. */
static const struct {
    const char *term;     /* how $TERM starts */
    const char *variable; /* one that must be set too, or NULL */
    struct terminal can;
} kinds[] = {
    { "linux", NULL, { 0 } },
    { "vt1", NULL, { 0 } },
    { "vt2", NULL, { 0 } },
    { "screen", "STY", { .reflows = true, .signs = true } },
    { "screen", NULL, { .reflows = true, .marks_pastes = true, .strings = true, .signs = true } },
    { "xterm", "XTERM_VERSION", { false, true, true, true, true } },
    { "st-", NULL, { false, true, true, true, true } },
    { "", NULL, { true, true, true, true, true } },
};

/* No locale at all, as in a container, says nothing against UTF-8. */
static bool speaks_utf8(void) {
    static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG", "XTERM_LOCALE" };
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale)
            return strchr(locale, '.') ? strcasestr(locale, "utf") != NULL
                                       : strcmp(locale, "C") != 0 && strcmp(locale, "POSIX") != 0;
    }
    return true;
}

struct terminal terminal_guess(void) {
    size_t i = 0;
    while (!span_starts(span_of(getenv("TERM")), kinds[i].term) ||
           (kinds[i].variable && !getenv(kinds[i].variable)))
        i++;
    struct terminal can = kinds[i].can;
    struct span colours = span_of(getenv("COLORFGBG"));
    can.background = span_ends(colours, ";15") || span_ends(colours, ";7") ? 0xffffff
                     : span_ends(colours, ";0")                            ? 0x1c1c1c
                                                                           : -1;
    struct span depth = span_of(getenv("COLORTERM"));
    can.colours = !can.signs ? 16
                  : can.strings && (span_is(depth, "truecolor") || span_is(depth, "24bit"))
                      ? 1 << 24
                      : 256;
    can.utf8 = speaks_utf8();
    can.signs = can.signs && can.utf8;
    return can;
}

/* Bracketed paste; then keys with their modifiers, asked for in xterm's way and in kitty's. */
#define MODES_ON "\x1b[?2004h\x1b[>4;2m\x1b[>5u"
#define MODES_OFF "\x1b[<u\x1b[>4m\x1b[?2004l\x1b[?25h"
#define MOUSE_OFF "\x1b[?1006l\x1b[?1000l"
/* Some terminals have only one screen, which is better left empty. */
#define MAIN_SCREEN "\x1b[H\x1b[J\x1b[?1049l"
#define MID_FRAME "\x1b[0m\x1b[?7h\x1b[?2026l"

enum { NARROWEST = 10, QUIET_MS = 100, ANSWER_MS = 300, MOST_DRAINS = 10 };

/* The signals that end us without a turn of the main loop. */
static const int fatal[] = { SIGSEGV, SIGBUS,  SIGABRT, SIGFPE, SIGILL,
                             SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
static struct sigaction former[COUNT_OF(fatal)];
static const struct tty *rescued;

static void stop_rescuing(void) {
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        sigaction(fatal[i], &former[i], NULL);
}

/* TCSAFLUSH would wait for output that may never be taken. */
static void restore(const struct tty *t) {
    tcflush(STDIN_FILENO, TCIFLUSH);
    tcsetattr(STDIN_FILENO, TCSANOW, &t->saved);
}

const char *tty_abandon(const struct tty *t) {
    if (!t->taken)
        return "";
    tcflush(STDOUT_FILENO, TCOFLUSH);
    return t->alternate ? MID_FRAME MOUSE_OFF MODES_OFF MAIN_SCREEN
                        : MID_FRAME MODES_OFF "\r\n\x1b[J";
}

static void rescue(int number) {
    restore(rescued);
    const char *off = tty_abandon(rescued);
    (void)!write(STDOUT_FILENO, off, strlen(off));
    stop_rescuing();
    raise(number);
}

static void start_rescuing(const struct tty *t) {
    rescued = t;
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &former[i]) == 0 && former[i].sa_handler != SIG_IGN)
            sigaction(fatal[i], &(struct sigaction){ .sa_handler = rescue }, NULL);
}

int tty_take(struct tty *t, bool alternate, struct buf *out, struct error *err) {
    if (!t->taken && tcgetattr(STDIN_FILENO, &t->saved) < 0)
        return fail(err, ERR_IO, "cannot use the terminal: %m; --plain works without one");
    struct termios raw = t->saved;
    cfmakeraw(&raw);
    if (tcsetattr(STDIN_FILENO, TCSANOW, &raw) < 0)
        return fail(err, ERR_IO, "cannot set up the terminal: %m");
    if (!t->taken) {
        buf_puts(out, alternate ? "\x1b[?1049h" MODES_ON : MODES_ON);
        start_rescuing(t);
    }
    t->taken = true;
    t->alternate = alternate;
    return 0;
}

void tty_mouse(struct tty *t, bool on, struct buf *out) {
    if (t->taken && on != t->mouse)
        buf_puts(out, on ? "\x1b[?1000h\x1b[?1006h" : MOUSE_OFF);
    t->mouse = t->taken && on;
}

void tty_ask_background(struct tty *t, struct buf *out) {
    buf_puts(out, t->taken ? "\x1b]11;?\a" : "");
    t->answer_due = clock_ms() + ANSWER_MS;
}

/* Over a network, keys go on arriving in our encoding until the far end has heard from us. */
static void drain(void) {
    for (int i = 0; i < MOST_DRAINS && waits_one(STDIN_FILENO, POLLIN, QUIET_MS); i++)
        tcflush(STDIN_FILENO, TCIFLUSH);
}

void tty_undo_modes(struct tty *t, struct buf *out) {
    tty_mouse(t, false, out);
    if (t->taken)
        buf_puts(out, t->alternate ? MODES_OFF MAIN_SCREEN : MODES_OFF);
}

void tty_give_back(struct tty *t) {
    if (t->taken && (getenv("SSH_CONNECTION") || clock_ms() < t->answer_due))
        drain();
    if (t->taken) {
        restore(t);
        stop_rescuing();
    }
    t->taken = false;
}

/* The kernel counts only whole lines, unless it is told for a moment that there are none. */
size_t tty_unread(void) {
    struct termios cooked;
    if (tcgetattr(STDIN_FILENO, &cooked) < 0)
        return 0;
    struct termios raw = cooked;
    raw.c_lflag &= ~(tcflag_t)ICANON;
    int count = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    ioctl(STDIN_FILENO, FIONREAD, &count);
    tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
    return (size_t)count;
}

void tty_size(int *width, int *height) {
    struct winsize size = { 0 };
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const char *columns = getenv("COLUMNS");
    long wide = size.ws_col ? size.ws_col : columns ? strtol(columns, NULL, 10) : 0;
    *width = wide <= 0 || wide > 10000 ? 80 : wide < NARROWEST ? NARROWEST : (int)wide;
    *height = size.ws_row ? size.ws_row : 24;
}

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
