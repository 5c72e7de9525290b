/* policy.h: when old turns leave the request. It decides from the context and the prices alone.
 *
 * A token that stays is paid for again in every request, as a read from the cache. Taking it out
 * loses the cache from there on, so all that follows is written again, once. The policy pays that
 * when what could have gone has cost as much by staying, which for a context that grows steadily
 * is the cheapest interval; and only if the session is long enough to earn it back. A summary
 * replaces the digest by the same rule. */
#pragma once

#include "clearing/standins.h"

/* These many turns are never cleared. */
enum { POLICY_KEPT_TURNS = 10 };

struct policy_facts {
    double read, write, output; /* the price of a token, in any one unit */
    int64_t prompt_tokens;      /* of the system prompt and the tools */
    int64_t window;             /* or 0 */
    bool cold;                  /* the cache is lost anyway */
    bool pressed;               /* the window is nearly full */
    bool binds_thinking;        /* an edit voids the model's reasoning */
    bool may_summarize;
    const char *folder;
    struct span todos;
};

/* Starts as { 0 }. */
struct policy_verdict {
    enum { POLICY_KEEP, POLICY_CLEAR, POLICY_SUMMARIZE } action;
    size_t cut;               /* how many messages go */
    int64_t freed;            /* tokens, by a clearing */
    int64_t room_to_carry;    /* tokens */
    struct standins standins; /* for a clearing */
};

void policy_decide(struct policy_verdict *v, struct context *c, const struct policy_facts *f);

static inline void policy_verdict_free(struct policy_verdict *v) {
    standins_free(&v->standins);
}

#define auto_verdict __attribute__((cleanup(policy_verdict_free)))
