/* handover.h: going on in a child, for work that must outlast this process. The child takes over
 * our memory, since copying it and freeing the copy would take a sixth of a short command's time.
 */
#pragma once

#include "base/error.h"

/* Runs body in a child that is in our group and gets SIGTERM if we die. We pass it each SIGHUP,
 * SIGINT, SIGQUIT and SIGTERM that is not from the terminal, and exit with what it returns.
 *
 * This returns only if there can be no child, or with 128 + the signal that killed it. Memory is
 * then as the child left it, so do little more. Call it with no other thread running. */
int handover_run(int (*body)(void *context), void *context, struct error *err);
