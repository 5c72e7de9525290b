/* stage.h: a conversation in, the model's replies out; alone, or under a supervisor. */
#pragma once

#include "output.h"

/* Serves the records on stdin; or, if prompt is not missing, answers just that. Borrows all. */
int stage_run(jv flags, struct span prompt, struct output *out, struct error *err);
