/* target.h: which model to ask, where and how. client/route.h works it out. */
#pragma once

#include "config/settings.h"
#include "provider/facts.h"
#include "provider/fault.h"
#include "provider/vendor.h"

enum level {
    LEVEL_UNSET,
    LEVEL_OFF,
    LEVEL_MINIMAL,
    LEVEL_LOW,
    LEVEL_MEDIUM,
    LEVEL_HIGH,
    LEVEL_XHIGH,
    LEVEL_MAX
};

/* Starts as { 0 }. Owns its strings. */
struct target {
    const struct vendor *vendor;
    const struct wire *wire;
    const struct wire *first_wire; /* the choice before any refusal */
    bool wire_is_fixed;            /* by the user, or by the vendor's own address */
    unsigned refused;              /* the bits of the fault_causes that requests now avoid */
    char *base_url;                /* with no slash at its end */
    char *provider;                /* its name under providers; or NULL */
    char *name;  /* the model as the user names it, with that provider in front; or NULL */
    char *model; /* as the server names it; or NULL */
    /* Whose usual variables and key file may go to base_url; or NULL. */
    const struct vendor *key_owner;
    jv cloud; /* the setting */
    bool needs_key;
    bool guessed;         /* no setting names the provider or its address */
    bool owners_key_only; /* the user's general key was meant for another address */
    enum level asked_level, level;
    int64_t max_output; /* what the user asked for, or 0 */
    struct facts facts;
    const char *cache_mark; /* a comma and a member; NULL if the vendor caches unasked */
    bool long_cache;
    bool wants_search, searches; /* web_search is set; and requests offer it */
    const char *likely_api;      /* what the address suggests, if the setting is at odds with it */
};

/* Fills in what the config and the catalog know of any model at this target. */
void target_facts(const struct target *t, jv settings, const char *model, struct facts *f);
/* The config alone. */
void target_configured_facts(const struct target *t, jv settings, const char *model,
                             struct facts *f);
/* In US dollars. */
double target_cost(const struct target *t, struct usage usage);

static inline bool target_avoids(const struct target *t, enum fault_cause cause) {
    return t->refused & CAUSE_BIT(cause);
}

/* What records call the model. */
static inline const char *target_name(const struct target *t) {
    return t->name ? t->name : t->model;
}

bool target_is_claude(const struct target *t);
/* Whether an edit of the history voids the thinking after it, as with Claude 5 and later. */
bool target_binds_thinking(const struct target *t);
/* Whether thinking has been asked for, of a model that may be able to. */
bool target_thinks(const struct target *t);
/* The level as an effort, which is missing if there is none to send; and as a budget in tokens. */
struct span target_effort(const struct target *t);
int64_t target_budget(const struct target *t);

void target_free(struct target *t);

#define auto_target __attribute__((cleanup(target_free)))
