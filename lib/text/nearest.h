/* nearest.h: finds what a mistyped name was meant to be. */
#pragma once

#include <stddef.h>

/* Start as { .typed = word }, offer each valid name, then read best: NULL if none was offered. */
struct nearest {
    const char *typed;
    const char *best; /* borrowed from the offer */
    size_t distance;
};

void nearest_offer(struct nearest *n, const char *name);
