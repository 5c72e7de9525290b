/* columns.h: tables and lines for a terminal, from text that may hold anything. */
#pragma once

#include "json/json.h"

/* text as one line without control sequences, cut to at most that many characters. */
jv columns_cell(const char *text, size_t most);
/* The cost_usd of an object, and its change of { files, added, removed }. */
jv columns_cost(jv object);
jv columns_change(jv object);
/* Appends rows, an array of arrays of cells. Lines are cut at width, unless that is 0. */
void columns_add(struct buf *out, jv rows, size_t width);
