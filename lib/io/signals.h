/* signals.h: signals as input to a poll loop. Only agent-tui has a handler, for a crash. */
#pragma once

#include "base/error.h"

/* Blocks the signals in numbers, which ends with 0, and returns a descriptor that is readable
 * while one is pending. The caller owns it. Children from proc.h start with none blocked. */
int signals_open(const int numbers[], struct error *err);
/* The next pending signal, or 0. */
int signals_next(int fd);
