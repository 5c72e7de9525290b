#include "system/tty.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/waits.h"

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
