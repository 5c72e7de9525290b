#include "core/budget.h"

#include <math.h>

#include "base/mem.h"

void budget_count(struct budget *b, struct spend spend, bool is_turn) {
    spend_add(&b->spend, spend);
    b->turns += is_turn;
    b->most_tokens = fmax(b->most_tokens, (double)usage_sum(spend.usage));
    b->most_cost = fmax(b->most_cost, spend.cost);
}

struct limit {
    const char *key, *flag, *subtype;
    double used;
};

/* The first limit that so many more requests would reach. Its key is NULL if none would. */
static struct limit limit_after(const struct budget *b, int requests) {
    const struct limit limits[] = {
        { "max_turns", "--max-turns", "error_max_turns", (double)b->turns + requests },
        { "max_tokens", "--max-tokens", "error_max_tokens",
          (double)usage_sum(b->spend.usage) + requests * b->most_tokens },
        { "max_cost", "--max-cost", "error_max_budget_usd",
          b->spend.cost + requests * b->most_cost },
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        double most = json_number(b->core->setup.settings, limits[i].key, 0);
        if (most > 0 && limits[i].used >= most)
            return limits[i];
    }
    return (struct limit){ 0 };
}

bool budget_allows(const struct budget *b, int requests) {
    return !limit_after(b, requests).key;
}

bool budget_lacks_price(const struct budget *b) {
    jv settings = b->core->setup.settings;
    if (!b->spend.unpriced || settings_number(settings, "max_cost") <= 0)
        return false;
    core_fail(b->core, ERR_CONFIG,
              "--max-cost cannot be kept, as the price of '%.*s' is unknown; give its price in the "
              "config, or use --max-tokens",
              SPAN_ARG(span_of(json_str(settings, "model"))));
    return true;
}

bool budget_exhausted(const struct budget *b) {
    struct limit reached = limit_after(b, 0);
    if (!reached.key)
        return budget_lacks_price(b);
    core_fail_as(b->core, reached.subtype, ERR_LIMIT,
                 "the run reached %s %.15g; raise that, or continue the session", reached.flag,
                 json_number(b->core->setup.settings, reached.key, 0));
    return true;
}
