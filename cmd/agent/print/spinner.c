#include "print/spinner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

enum { SILENCE_MS = 1000, FRAME_MS = 250 };

struct spinner spinner_start(bool wanted) {
    const char *term = getenv("TERM");
    bool able = wanted && term && *term && strcmp(term, "dumb") != 0 && isatty(STDERR_FILENO);
    return (struct spinner){ clock_ms(), able ? clock_ms() + SILENCE_MS : CLOCK_NEVER };
}

void spinner_turn(struct spinner *s, bool line_free) {
    int64_t now = clock_ms();
    s->due = now + FRAME_MS;
    /* From the background it would write over the shell's prompt. */
    s->shown = line_free && tcgetpgrp(STDERR_FILENO) == getpgrp();
    if (s->shown)
        dprintf(STDERR_FILENO, "\r  %c %lld s\033[K", "|/-\\"[s->turns++ % 4],
                (long long)(now - s->began) / 1000);
}

void spinner_hide(struct spinner *s) {
    if (s->shown)
        dprintf(STDERR_FILENO, "\r\033[K");
    s->shown = false;
    s->due = s->due == CLOCK_NEVER ? CLOCK_NEVER : clock_ms() + SILENCE_MS;
}
