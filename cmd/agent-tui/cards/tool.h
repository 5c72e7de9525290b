/* tool.h: the card of a tool call, a subagent or a local command. */
#pragma once

#include "cards/card.h"

void tool_render(const struct card *card, const struct look *look, struct rows *out);
/* The row that says how many lines are left out: "more" or "earlier" ones. */
void tool_more(size_t count, const char *which, const struct look *look, struct rows *out);
