/* pulse.h: finds a replaced stage whose link has hung, as one over SSH can. A call may be silent
 * for hours, so silence alone proves nothing: a stage that answers pings is pinged while a job
 * runs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct machine;

/* Starts as { 0 }. */
struct pulse {
    bool offered; /* the stage answers pings */
    enum { PULSE_RESTING, PULSE_QUIET, PULSE_PINGED } state;
    int64_t due; /* of the next step, unless it is resting */
};

/* Pings, or kills, each stage whose time has come. */
void pulse_check(struct machine *m);
int64_t pulse_deadline(const struct machine *m);
