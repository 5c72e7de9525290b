/* spinner.h: a sign of life on stderr while a run has nothing to show. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct spinner {
    int64_t began;
    int64_t due; /* when to call spinner_turn(); CLOCK_NEVER where it cannot be shown */
    unsigned turns;
    bool shown;
};

struct spinner spinner_start(bool wanted);
/* Draws the next frame, if line_free says that the cursor is at the start of an empty line. */
void spinner_turn(struct spinner *s, bool line_free);
/* Call before writing anything else. It comes back after a silence. */
void spinner_hide(struct spinner *s);
