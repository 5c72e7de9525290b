#include "provider/facts.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/embed.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "json/emit.h"
#include "json/raw.h"

EMBED(catalog, "cmd/agent-stream/provider/catalog.json");

static const char *const price_keys[] = { "input", "output", "cache_read", "cache_write", NULL };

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
    learn(&f->window, raw_get(entry, "context_window"));
    learn(&f->max_output, raw_get(entry, "max_output_tokens"));
    learn_price(f, raw_get(entry, "price"), price_keys, 1);
}

const char *facts_bare_name(const char *model) {
    const char *slash = model ? strrchr(model, '/') : NULL, *bare = slash ? slash + 1 : model;
    while (bare && bare[strspn(bare, "abcdefghijklmnopqrstuvwxyz")] == '.')
        bare = strchr(bare, '.') + 1;
    return bare ? bare : "";
}

/* Whether model is name or a snapshot of it, such as name-2025-08-07, name@20250929 or Bedrock's
 * name-20250929-v1:0. Gateways write some dashes as dots. */
static bool is_version_of(const char *model, struct span name) {
    for (size_t i = 0; i < name.len; i++)
        if (tolower((unsigned char)model[i]) != tolower((unsigned char)name.ptr[i]) &&
            !(model[i] == '.' && name.ptr[i] == '-'))
            return false;
    const char *rest = model + name.len;
    if (strncmp(rest, "-20", 3) == 0 || *rest == '@')
        rest += 1 + strspn(rest + 1, "-0123456789");
    rest += *rest == '-';
    return !*rest || strcmp(rest, "latest") == 0 || strcmp(rest, "v1") == 0 ||
           strncmp(rest, "v1:", 3) == 0;
}

static struct span row_of(struct span table, const char *model, bool by_prefix) {
    for (struct raw_walk w = raw_walk(table); raw_next(&w);)
        if (by_prefix ? strncasecmp(model, w.key.ptr + 1, w.key.len - 2) == 0
                      : is_version_of(model, raw_inside(w.key)))
            return w.value;
    return (struct span){ 0 };
}

static void learn_word(char *word, size_t size, struct span raw) {
    if (!*word)
        snprintf(word, size, "%.*s", SPAN_ARG(raw_inside(raw)));
}

static void learn_thinking(struct facts *f, struct span row) {
    struct span thinks = raw_get(row, "thinking");
    if (f->thinks != THINKS_UNKNOWN)
        return;
    f->thinks = raw_is(thinks, "never")    ? THINKS_NEVER
                : raw_is(thinks, "budget") ? THINKS_BUDGET
                : raw_is(thinks, "effort") ? THINKS_EFFORT
                                           : THINKS_UNKNOWN;
    learn_word(f->efforts, sizeof f->efforts, raw_get(row, "efforts"));
    learn_word(f->off, sizeof f->off, raw_get(row, "off"));
}

/* The rows that --refresh-catalog has stored, lent from text; missing if there are none. */
static struct span read_refreshed(struct buf *text) {
    auto_mem char *path = paths_in(PLACE_STATE, FACTS_REFRESHED);
    struct error ignored;
    if (file_read_text(path, text, &ignored) < 0 ||
        raw_int(raw_get(buf_span(text), "version"), 0) != 1)
        return (struct span){ 0 };
    struct span json = buf_span(text);
    return check_json(&json, text, &ignored) < 0 ? (struct span){ 0 } : raw_get(json, "models");
}

void facts_from_catalog(struct facts *f, const char *model) {
    model = facts_bare_name(model);
    struct span row = row_of(raw_get(span_of(catalog), "models"), model, false);
    struct span family = row_of(raw_get(span_of(catalog), "families"), model, true);
    struct span surcharge = f->priced ? (struct span){ 0 } : raw_get(row, "surcharge");
    f->surcharge.above = raw_int(raw_get(surcharge, "above"), 0);
    f->surcharge.input = raw_number(raw_get(surcharge, "input"), 1);
    f->surcharge.output = raw_number(raw_get(surcharge, "output"), 1);
    /* Prices change, so the newer table's count. The built-in windows stop at the surcharges. */
    auto_buf struct buf refreshed = { 0 };
    struct span fresh = row_of(read_refreshed(&refreshed), model, false);
    if (raw_int(raw_get(buf_span(&refreshed), "time"), 0) >
        raw_int(raw_get(span_of(catalog), "time"), 0))
        learn_price(f, raw_get(fresh, "price"), price_keys, 1);
    facts_from_entry(f, row);
    facts_from_entry(f, fresh);
    learn_thinking(f, row);
    learn_thinking(f, family);
    learn_word(f->api, sizeof f->api, raw_get(family, "api"));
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

bool facts_lower(int64_t *limit, int64_t value) {
    bool lower = value > 0 && (*limit == 0 || value < *limit);
    *limit = lower ? value : *limit;
    return lower;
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
