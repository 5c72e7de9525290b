#include "provider/facts.h"

#include <stdio.h>
#include <strings.h>

#include "base/embed.h"
#include "base/mem.h"
#include "json/emit.h"
#include "json/raw.h"

EMBED(catalog, "cmd/agent-stream/provider/catalog.json");

static void learn(int64_t *count, struct span raw) {
    if (*count <= 0)
        *count = raw_int(raw, 0) > 0 ? raw_int(raw, 0) : 0;
}

/* OpenRouter writes its numbers as strings. */
static double rate(struct span raw, double scale, double fallback) {
    double value = raw_number(raw_kind(raw) == RAW_STRING ? raw_inside(raw) : raw, -1);
    return value < 0 ? fallback : value * scale;
}

static void learn_price(struct facts *f, struct span price, const char *const keys[],
                        double scale) {
    struct span rates[4];
    raw_pick(price, keys, rates);
    if (f->priced || rate(rates[0], scale, -1) < 0 || rate(rates[1], scale, -1) < 0)
        return;
    f->priced = true;
    f->input = rate(rates[0], scale, 0);
    f->output = rate(rates[1], scale, 0);
    f->cache_read = rate(rates[2], scale, f->input);
    f->cache_write = rate(rates[3], scale, f->input);
}

void facts_from_entry(struct facts *f, struct span entry) {
    static const char *const keys[] = { "input", "output", "cache_read", "cache_write", NULL };
    learn(&f->window, raw_get(entry, "context_window"));
    learn(&f->max_output, raw_get(entry, "max_output_tokens"));
    learn_price(f, raw_get(entry, "price"), keys, 1);
}

/* Whether model is name, or a snapshot of it such as name-20250929 or name-2025-08-07. */
static bool is_version_of(const char *model, struct span name) {
    if (strncasecmp(model, name.ptr, name.len) != 0)
        return false;
    const char *rest = model + name.len;
    return !*rest || strcmp(rest, "-latest") == 0 ||
           (strncmp(rest, "-20", 3) == 0 && !rest[strspn(rest, "-0123456789")]);
}

void facts_from_catalog(struct facts *f, const char *model) {
    const char *slash = strrchr(model, '/');
    /* Listed or not, these refuse a request that so much as mentions reasoning. */
    if (span_starts(span_of(model), "gpt-4") || span_starts(span_of(model), "gpt-3"))
        f->thinks = THINKS_NEVER;
    for (struct raw_walk w = raw_walk(raw_get(span_of(catalog), "models")); raw_next(&w);) {
        if (!is_version_of(slash ? slash + 1 : model, raw_inside(w.key)))
            continue;
        struct span surcharge = f->priced ? (struct span){ 0 } : raw_get(w.value, "surcharge");
        f->surcharge.above = raw_int(raw_get(surcharge, "above"), 0);
        f->surcharge.input = raw_number(raw_get(surcharge, "input"), 1);
        f->surcharge.output = raw_number(raw_get(surcharge, "output"), 1);
        facts_from_entry(f, w.value);
        struct span thinks = raw_get(w.value, "thinking");
        f->thinks = raw_is(thinks, "never")    ? THINKS_NEVER
                    : raw_is(thinks, "budget") ? THINKS_BUDGET
                    : raw_is(thinks, "effort") ? THINKS_EFFORT
                                               : THINKS_UNKNOWN;
        snprintf(f->efforts, sizeof f->efforts, "%.*s",
                 SPAN_ARG(raw_inside(raw_get(w.value, "efforts"))));
        return;
    }
}

void facts_from_listing(struct facts *f, struct span listed) {
    static const char *const windows[] = {
        "max_input_tokens",   "context_length", "context_window",
        "max_context_length", "max_model_len",
    };
    static const char *const rates[] = {
        "prompt", "completion", "input_cache_read", "input_cache_write", NULL,
    };
    for (size_t i = 0; i < COUNT_OF(windows); i++)
        learn(&f->window, raw_get(listed, windows[i]));
    learn(&f->window, raw_get(raw_get(listed, "meta"), "n_ctx"));
    learn(&f->max_output, raw_get(listed, "max_tokens"));
    learn_price(f, raw_get(listed, "pricing"), rates, 1e6);
}

double facts_cost(const struct facts *f, struct usage usage) {
    double input = f->input * (double)usage.input + f->cache_read * (double)usage.cache_read +
                   f->cache_write * (double)usage.cache_write;
    double output = f->output * (double)usage.output;
    if (f->surcharge.above && usage_sum(usage) - usage.output > f->surcharge.above)
        return (input * f->surcharge.input + output * f->surcharge.output) / 1e6;
    return (input + output) / 1e6;
}

void facts_emit(struct buf *out, const struct facts *f) {
    if (f->window)
        emit_int(out, "context_window", f->window);
    if (!f->priced)
        return;
    emit_object(out, "price");
    emit_number(out, "input", f->input);
    emit_number(out, "output", f->output);
    emit_number(out, "cache_read", f->cache_read);
    emit_number(out, "cache_write", f->cache_write);
    emit_object_end(out);
}
