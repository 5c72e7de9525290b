/* subagent.h: one of Claude Code's subagents, turned into a profile. No I/O. */
#pragma once

#include "json/json.h"

/* Sets its profile in the object *profiles, and adds a text to the array *skipped for what a
 * profile cannot hold. file names it in messages. */
int subagent_read(struct span text, const char *file, jv *profiles, jv *skipped, struct error *err);
