/* bearings.h: what a model would otherwise spend its first calls to learn. It changes from day to
 * day, so it goes with a user's message and not in the prompt. */
#pragma once

#include "confine/confine.h"

/* Appends lines of "Label: facts". c is what tools run under. */
void bearings_describe(const struct setup *setup, struct confine *c, struct buf *out);
