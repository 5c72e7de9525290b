/* filter.h: jq programs that the user wrote. Compiling one takes libjq 1.6 about 18 ms, so do it
 * once, when the filter is first needed. */
#pragma once

#include "json/json.h"

struct filter;

/* The caller owns the result. A syntax error is ERR_CONFIG. */
struct filter *filter_compile(const char *program, struct error *err);
/* Borrows input. *outputs is an array of all that the filter produced, which the caller owns. */
int filter_run(struct filter *f, jv input, jv *outputs, struct error *err);
/* 1 if any output is neither false nor null, 0 if none is, -1 if the filter failed. */
int filter_test(struct filter *f, jv input, struct error *err);
/* Accepts NULL. */
void filter_free(struct filter *f);
