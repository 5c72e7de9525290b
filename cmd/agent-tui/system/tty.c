#include "system/tty.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "io/fd.h"

/* Bracketed paste; then keys with their modifiers, asked for in xterm's way and in kitty's. None of
 * it is a query, so no answer can come late and land in the shell. */
#define MODES_ON "\x1b[?2004h\x1b[>4;2m\x1b[>1u"
#define MODES_OFF "\x1b[<u\x1b[>4m\x1b[?2004l\x1b[?25h"

enum { NARROWEST = 10, QUIET_MS = 100, MOST_DRAINS = 10 };

int tty_take(struct tty *t, bool alternate, struct buf *out, struct error *err) {
    if (!t->taken && tcgetattr(STDIN_FILENO, &t->saved) < 0)
        return fail(err, ERR_IO, "cannot use the terminal: %m; --plain works without one");
    struct termios raw = t->saved;
    cfmakeraw(&raw);
    if (tcsetattr(STDIN_FILENO, TCSANOW, &raw) < 0)
        return fail(err, ERR_IO, "cannot set up the terminal: %m");
    if (!t->taken)
        buf_puts(out, alternate ? "\x1b[?1049h" MODES_ON : MODES_ON);
    t->taken = true;
    t->alternate = alternate;
    return 0;
}

void tty_mouse(struct tty *t, bool on, struct buf *out) {
    if (t->taken && on != t->mouse)
        buf_puts(out, on ? "\x1b[?1000h\x1b[?1006h" : "\x1b[?1006l\x1b[?1000l");
    t->mouse = t->taken && on;
}

/* Over a network, keys go on arriving in our encoding until the far end has heard from us. */
static void drain(void) {
    struct pollfd in = { .fd = STDIN_FILENO, .events = POLLIN };
    for (int i = 0; i < MOST_DRAINS && poll(&in, 1, QUIET_MS) > 0; i++)
        tcflush(STDIN_FILENO, TCIFLUSH);
}

void tty_give_back(struct tty *t, struct buf *out) {
    tty_mouse(t, false, out);
    if (t->taken)
        buf_puts(out, t->alternate ? MODES_OFF "\x1b[?1049l" : MODES_OFF);
    struct error ignored;
    fd_flush(STDOUT_FILENO, out, &ignored);
    if (t->taken && getenv("SSH_CONNECTION"))
        drain();
    if (t->taken)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &t->saved);
    t->taken = false;
}

void tty_size(int *width, int *height) {
    struct winsize size = { 0 };
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const char *columns = getenv("COLUMNS");
    long wide = size.ws_col ? size.ws_col : columns ? strtol(columns, NULL, 10) : 0;
    *width = wide <= 0 || wide > 10000 ? 80 : wide < NARROWEST ? NARROWEST : (int)wide;
    *height = size.ws_row ? size.ws_row : 24;
}

bool tty_reflows(void) {
    struct span term = span_of(getenv("TERM"));
    return !span_is(term, "linux") && !(span_starts(term, "xterm") && getenv("XTERM_VERSION"));
}
