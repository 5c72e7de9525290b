#include "clearing/policy.h"

#include <sys/param.h>

/* Less than a file's worth is never worth the chance that the model has to look again. */
enum { LEAST_FREED = 2000 };
enum { SUMMARY_TOKENS = 2000 }; /* what one is expected to take */
enum { USUAL_WINDOW = 200000 };

/* What an edit costs is multiplied by these, for the turns that the model then spends on looking
 * again. A summary loses more than a clearing, and the user waits for it. */
#define CLEARING_MARKUP 1.5
#define SUMMARY_MARKUP 2.0
/* The share of its length so far that a session is trusted to go on for. */
#define HORIZON 0.5

struct weights {
    int64_t old, kept; /* tokens before the cut, and after it */
    int64_t unsent;    /* of those after it, the last turn's, which are yet to be cached anyway */
    int64_t carried;   /* by the last cut */
    int64_t overdue;   /* old tokens, each times the requests in which it could have been absent */
    int64_t turns;     /* before the cut */
};

/* The position of the first reply that must stay; 0 if there is none before it. */
static size_t find_cut(const struct context *c) {
    size_t cut = c->count;
    for (int turns = 0; cut > 0 && turns < POLICY_KEPT_TURNS;)
        turns += c->messages[--cut].type == RECORD_ASSISTANT;
    return context_turns(c, cut) > c->cut.turns ? cut : 0;
}

static struct weights weigh(struct context *c, size_t cut) {
    struct weights w = { .carried = c->cut.tokens - c->cut.settled_tokens };
    for (size_t i = cut; i < c->count; i++)
        w.kept += context_estimate(c, i);
    for (size_t i = c->count; i-- > cut;) {
        w.unsent += context_estimate(c, i);
        if (c->messages[i].type == RECORD_ASSISTANT)
            break;
    }
    for (size_t i = cut; i-- > 0;) {
        w.old += context_estimate(c, i);
        w.overdue += context_estimate(c, i) * (w.turns + 1);
        w.turns += c->messages[i].type == RECORD_ASSISTANT;
    }
    w.overdue += w.carried * w.turns;
    return w;
}

/* What the model has thought since the user last spoke, which it would have to think again. */
static int64_t running_thought(const struct context *c) {
    size_t bytes = 0;
    for (size_t i = c->count; i-- > c->cut.kept && c->messages[i].type != RECORD_USER;)
        for (struct raw_walk w = raw_walk(record_get(c->messages[i].record, "content"));
             c->messages[i].type == RECORD_ASSISTANT && raw_next(&w);)
            if (raw_is(raw_get(w.value, "type"), "thinking"))
                bytes += raw_get(w.value, "text").len;
    return tokens_in(bytes);
}

static bool clearing_pays(const struct context *c, const struct policy_facts *f, int64_t freed,
                          int64_t overdue, int64_t rewritten) {
    if (freed < LEAST_FREED)
        return false;
    if (f->cold)
        return true;
    if (f->pressed && freed >= f->window / 8) /* or it would soon be pressed again */
        return true;
    double cost = CLEARING_MARKUP * (double)rewritten * (f->write - f->read);
    double horizon = HORIZON * (double)context_turns(c, c->count);
    double gain = MIN((double)overdue, (double)freed * horizon) * f->read;
    return gain >= cost &&
           (!f->binds_thinking || gain >= cost + (double)running_thought(c) * f->output);
}

/* Whether so large a turn is about to be old that the rewriting saved by a short wait is worth more
 * than the wait costs. The turns that come meanwhile are taken to be of the average size. */
static bool waiting_pays(struct context *c, const struct policy_facts *f, size_t cut,
                         struct weights w, int64_t freed) {
    double usual = (double)(w.old + w.kept) / (double)(w.turns + POLICY_KEPT_TURNS), leaving = 0;
    for (size_t i = cut, turns = 0; i < c->count && !f->cold && !f->pressed; i++) {
        turns += c->messages[i].type == RECORD_ASSISTANT;
        leaving += (double)context_estimate(c, i);
        if ((leaving - (double)turns * usual) * (f->write - f->read) >
            (double)turns * (double)freed * f->read)
            return true;
    }
    return false;
}

/* added is what a clearing would add to the stand-ins. */
static bool summary_pays(struct context *c, const struct policy_facts *f, struct weights w,
                         int64_t added) {
    int64_t now = context_turns(c, c->count), digest = 0, overdue = 0;
    for (size_t i = 0; i < c->cut.settled; i++) {
        int64_t since = standin_digested_at(c->cut.standins[i]);
        int64_t tokens = since > 0 && since <= now ? tokens_in_message(c->cut.standins[i]) : 0;
        digest += tokens;
        overdue += tokens ? tokens * (now - since) : 0;
    }
    int64_t lasting = c->cut.settled_tokens - digest;
    int64_t request = f->prompt_tokens + c->cut.tokens + w.old + w.kept;
    double cost = SUMMARY_TOKENS * f->output + (double)(lasting + SUMMARY_TOKENS) * f->write +
                  (double)request * (f->cold ? f->write : f->read);
    /* A summary keeps only a quarter of the window of the user's words. */
    return f->may_summarize && digest >= LEAST_FREED &&
           lasting + added < (f->window ? f->window : USUAL_WINDOW) / 8 &&
           (double)overdue * f->read >= SUMMARY_MARKUP * cost;
}

void policy_decide(struct policy_verdict *v, struct context *c, const struct policy_facts *f) {
    if ((v->cut = find_cut(c)) == 0)
        return;
    struct weights w = weigh(c, v->cut);
    /* The first clearing brings the recall tool, and tools come before all else in a request. */
    int64_t rewritten =
        w.kept - w.unsent + (c->cut.recalls ? 0 : f->prompt_tokens + c->cut.settled_tokens);
    /* Most turns end here: it would not pay even if nothing stood in for what goes. */
    if (!clearing_pays(c, f, w.old + w.carried, w.overdue, rewritten))
        return;

    auto_past_calls struct past_calls calls = { 0 };
    v->room_to_carry = f->window ? MIN(w.kept, f->window / 8) : w.kept;
    past_calls_read(&calls, c, v->cut, v->room_to_carry);
    standins_for_clearing(&v->standins, c, v->cut, &calls, f->folder, f->todos);
    int64_t staying = v->standins.new_tokens, last = context_turns(c, v->cut);
    v->freed = w.old + w.carried - staying;
    for (size_t i = 0; i < calls.count; i++) {
        const struct past_call *call = &calls.all[i];
        if (call->fate != FATE_CARRIED && call->fate != FATE_PINNED)
            continue;
        w.overdue -= call->tokens * MIN(w.turns, last - call->turn + 1);
        staying -= call->tokens;
    }
    w.overdue -= staying * w.turns / 2;
    if (clearing_pays(c, f, v->freed, w.overdue, rewritten + v->standins.new_tokens) &&
        !waiting_pays(c, f, v->cut, w, v->freed))
        v->action = summary_pays(c, f, w, staying) ? POLICY_SUMMARIZE : POLICY_CLEAR;
}
