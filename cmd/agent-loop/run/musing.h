/* musing.h: stops a child that reasons and does nothing else, as nobody is there to stop it. */
#pragma once

#include "record/record.h"

struct machine;

/* The unbroken reasoning of one request. Starts as { 0 }. */
struct musing {
    int64_t since, characters;
};

/* Takes note of a text_delta or a thinking_delta, and fails the job at a limit. */
void musing_note(struct machine *m, struct musing *so_far, struct record delta);
