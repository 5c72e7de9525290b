#include "service/guard.h"

#include <termios.h>

#include "output/keys.h"

#define SIGNAL_KEYS "\003\004\032\034" /* Ctrl with C, D, Z and backslash */
#define CLEAR_LINE "\005\025"          /* Ctrl with E and U */

/* Each line is entered as it stands, and signal keys come only between lines. */
static bool is_whole_lines(struct span bytes) {
    bool open = false;
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len; at++) {
        if (!keys_is_control(*at))
            open = *at != '\r' && *at != '\n';
        else if (open || !*at || !strchr(SIGNAL_KEYS, *at))
            return false;
    }
    return !open;
}

/* Otherwise input waits, a line at a time, for whoever reads next, which may be the shell. */
static bool program_takes_keys(const struct terminal *t) {
    struct termios tty;
    return t->in_command && tcgetattr(t->pty.fd, &tty) == 0 && !(tty.c_lflag & ICANON);
}

int guard_type(struct terminal *t, const struct typing *typing, struct error *err) {
    if (typing->characters > (typing->text.len ? 0 : 1))
        return fail(err, ERR_INPUT, "nothing was typed: text goes in command, and not in keys");
    if (typing->text.len > 1 && keys_hold_control(typing->text))
        return fail(err, ERR_INPUT,
                    "nothing was typed: command holds a control character; name it in keys");
    if (terminal_ready(t, err) < 0)
        return -1;
    bool whole = is_whole_lines(typing->bytes), keyed = program_takes_keys(t);
    if (!whole && !keyed)
        return fail(err, ERR_INPUT,
                    "nothing was typed: no program is reading single keys; give a whole command, "
                    "or the keys Enter, C-c, C-d or C-z");
    /* What a program left unread must not become the start of this line. */
    if (!keyed && t->loose_keys && terminal_type(t, span_of(CLEAR_LINE), err) < 0)
        return -1;
    t->loose_keys = keyed && (t->loose_keys || !whole);
    return terminal_type(t, typing->bytes, err);
}
