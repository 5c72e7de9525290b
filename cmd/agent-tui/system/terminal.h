/* terminal.h: what the terminal can do, going by the environment. terminfo tells none of this. */
#pragma once

#include <stdbool.h>

struct terminal {
    bool reflows;      /* it folds its rows anew when it is made narrower */
    bool italics;      /* the others take that for reverse video, or for a colour */
    bool marks_pastes; /* as xterm's bracketed paste */
    bool strings;      /* it has a title to set, and a background to ask for */
    bool signs;        /* its font has our rules, arrows and spinner */
    bool utf8;
    bool light; /* of its background; its own answer may correct this */
};

struct terminal terminal_guess(void);
