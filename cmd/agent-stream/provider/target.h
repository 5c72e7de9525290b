/* target.h: whom to ask and how, worked out from the settings and the environment. */
#pragma once

#include "config/settings.h"
#include "provider/facts.h"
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
    char *base_url; /* with no slash at its end */
    char *model;    /* or NULL */
    /* Whose usual variables and key file may go to base_url; or NULL. */
    const struct vendor *key_owner;
    bool needs_key;
    bool guessed; /* no setting names the provider or its address */
    /* The guess may not be what the user's general key was meant for, so only key_owner's will do.
     */
    bool owners_key_only;
    enum level level;
    int64_t max_output; /* what the user asked for, or 0 */
    struct facts facts;
    const char *cache_mark; /* a comma and a member; NULL if the vendor caches unasked */
    bool long_cache;
    const char *likely_api; /* what the address suggests, if the setting is at odds with it */
};

/* Replaces *t, or leaves it alone if it fails. No model is no failure here. */
int target_resolve(struct target *t, jv settings, struct error *err);
/* Fills in what the config and the catalog know of any model at this target. */
void target_facts(const struct target *t, jv settings, const char *model, struct facts *f);
/* The address of an endpoint such as "models", which the caller owns. */
char *target_url(const struct target *t, const char *endpoint);
/* In US dollars. */
double target_cost(const struct target *t, struct usage usage);

/* Whether thinking has been asked for, of a model that may be able to. */
bool target_thinks(const struct target *t);
/* The level as an effort, which is missing if there is none to send; and as a budget in tokens. */
struct span target_effort(const struct target *t);
int64_t target_budget(const struct target *t);

void target_free(struct target *t);

#define auto_target __attribute__((cleanup(target_free)))
