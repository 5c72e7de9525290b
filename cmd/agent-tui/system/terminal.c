#include "system/terminal.h"

#include <stdlib.h>

#include "base/buf.h"
#include "base/mem.h"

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
    can.light = span_ends(colours, ";15") || span_ends(colours, ";7");
    can.utf8 = speaks_utf8();
    can.signs = can.signs && can.utf8;
    return can;
}
