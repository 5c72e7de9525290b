/* apart.h: agent -w. */
#pragma once

#include "opening.h"

/* Makes the worktree, or finds it if opening goes on with a session, and changes to it. A new
 * session takes its name. */
int apart_enter(const char *name, struct opening *opening, jv flags, struct error *err);
