/* rule.h: what the permission rules and the mode say of a call. A deny rule outranks an ask rule,
 * which outranks an allow rule, which outranks the mode; so a project that adds the first two kinds
 * can only tighten. Plan mode refuses a change whatever they say. */
#pragma once

#include "event/event.h"

enum effect { EFFECT_DENY, EFFECT_ASK, EFFECT_ALLOW };

struct permission {
    enum effect effect;
    jv entry; /* as the settings have it */
    struct condition when;
};

/* Starts as { 0 }. Strongest first. */
struct rules {
    struct permission *all;
    size_t count;
};

struct ruling {
    enum effect effect;
    char *reason;     /* the caller owns it; NULL if the call is allowed */
    bool by_contents; /* a filter decided, so more than the tool and its file mattered */
    bool by_mode;     /* no rule fits, so the user may widen an answer beyond the call */
};

void rules_load(struct rules *r, jv settings);
/* call is a tool_execution_start event. A deny or ask rule whose filter fails denies. */
struct ruling rules_judge(struct rules *r, const struct event *call, struct context *context);
/* Whether the mode accept-edits lets it run. */
bool rules_is_workspace_edit(const struct event *call, const struct setup *setup);
void rules_free(struct rules *r);

/* Whether a rule that restricts, as the settings have it, fits a call. Its "when" is not tried. */
bool rule_fits(jv rule, const struct event *call, const struct setup *setup);
