/* breakdown.h: what fills the model's window, for the context query. */
#pragma once

#include "stages/model.h"

/* Appends the context record of agent-protocol(7). */
void breakdown_emit(struct buf *out, const struct model *m);
