/* instructions.h: the parts of the system prompt that people write. Each function appends one. */
#pragma once

#include "context/context.h"

/* --system-prompt, else a SYSTEM.md, else our own. */
int instructions_base(struct context *c, struct buf *out, struct error *err);
/* Each --append-system-prompt, else an APPEND_SYSTEM.md. */
int instructions_appended(struct context *c, struct buf *out, struct error *err);
/* AGENTS.md or CLAUDE.md from the config folder, then from each folder down to the workspace. */
void instructions_project(struct context *c, struct buf *out);
