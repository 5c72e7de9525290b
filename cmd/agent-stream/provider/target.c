#include "provider/target.h"

#include "base/mem.h"
#include "json/emit.h"

void target_configured_facts(const struct target *t, jv settings, const char *model,
                             struct facts *f) {
    auto_jv jv models = settings_get(settings, "models");
    auto_mem char *whole = mem_format("%s/%s", t->provider ? t->provider : "", model);
    auto_jv jv own = json_get(models, whole);
    auto_jv jv entry = jv_is_valid(own) ? take_jv(&own) : json_get(models, model);
    auto_buf struct buf text = { 0 };
    emit_jv(&text, NULL, entry);
    facts_from_entry(f, buf_span(&text));
    if (f->window == 0 && t->model && strcmp(model, t->model) == 0)
        f->window = settings_count(settings, "context_window");
}

void target_facts(const struct target *t, jv settings, const char *model, struct facts *f) {
    target_configured_facts(t, settings, model, f);
    if (!t->vendor->local)
        facts_from_catalog(f, model);
}

double target_cost(const struct target *t, struct usage usage) {
    struct facts facts = t->facts;
    if (t->long_cache && t->cache_mark)
        facts.cache_write = 2 * facts.input; /* the table has the price for five minutes */
    return facts_cost(&facts, usage);
}

bool target_is_claude(const struct target *t) {
    return span_starts_folded(span_of(facts_bare_name(t->model)), "claude") ||
           (t->model && strstr(t->model, "anthropic/"));
}

bool target_binds_thinking(const struct target *t) {
    return t->facts.off[0] && target_is_claude(t);
}

bool target_thinks(const struct target *t) {
    return t->level > LEVEL_OFF && t->facts.thinks != THINKS_NEVER;
}

struct span target_effort(const struct target *t) {
    const char *usual = t->vendor->efforts ? t->vendor->efforts : "- low low medium high high high";
    struct span rest = span_of(t->facts.efforts[0] ? t->facts.efforts : usual), effort = { 0 };
    for (enum level level = LEVEL_OFF; level <= t->level; level++)
        span_split(&rest, ' ', &effort);
    return span_is(effort, "-") || t->facts.thinks == THINKS_NEVER ? (struct span){ 0 } : effort;
}

int64_t target_budget(const struct target *t) {
    static const int64_t budgets[] = {
        [LEVEL_MINIMAL] = 1024, [LEVEL_LOW] = 2048,    [LEVEL_MEDIUM] = 8192,
        [LEVEL_HIGH] = 16384,   [LEVEL_XHIGH] = 16384, [LEVEL_MAX] = 16384,
    };
    return budgets[t->level];
}

void target_free(struct target *t) {
    free(t->base_url);
    jv_free(t->cloud);
    free(t->provider);
    free(t->name);
    free(t->model);
    *t = (struct target){ 0 };
}
