/* answer.h: --schema. The model is told of the schema, and its answer is checked against it. */
#pragma once

#include "base/error.h"

struct machine;

/* Appends the part of the system prompt, if there is a schema. */
void answer_describe(struct buf *out, const struct machine *m);
/* 0 if there is no schema. 1 if *answer fits, which then holds just the JSON value, on one line. */
int answer_check(const struct machine *m, struct buf *answer, struct error *err);
