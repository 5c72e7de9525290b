/* budget.h: a run's limits on turns, tokens and cost. */
#pragma once

#include "core/core.h"
#include "transcript/totals.h"

/* What one run has used, its subagents included. */
struct budget {
    struct core *core;
    int64_t turns;
    struct spend spend;
    double most_tokens, most_cost; /* that one request has taken */
};

void budget_count(struct budget *b, struct spend spend, bool is_turn);
/* Whether no limit would be reached by so many more requests, each as dear as the dearest yet. */
bool budget_allows(const struct budget *b, int requests);
/* These fail the activity if they return true. The first implies the second. */
bool budget_lacks_price(const struct budget *b);
bool budget_exhausted(const struct budget *b);
