#include "wire/wire.h"

#include <ctype.h>

#include "base/mem.h"

#define ADDRESS(name) &wire_##name,

const struct wire *const wires[] = { APIS(ADDRESS) NULL };

const struct wire *wire_named(const char *name) {
    const struct wire *const *w = wires;
    while (*w && !span_is(span_of(name), (*w)->name))
        w++;
    return *w;
}

struct part part_of(struct span block) {
    struct span found[5];
    raw_pick(block, KEYS("type", "text", "id", "name", "input"), found);
    return (struct part){ found[0], found[1], found[2], found[3], found[4], block };
}

bool wire_is_name(struct span text, size_t longest) {
    for (size_t i = 0; i < text.len; i++)
        if (!isalnum((unsigned char)text.ptr[i]) && text.ptr[i] != '_' && text.ptr[i] != '-')
            return false;
    return text.len > 0 && text.len <= longest;
}

bool wire_claim_id(jv *used, struct span id) {
    auto_mem char *key = span_dup(id);
    bool is_new = !json_true(*used, key);
    json_set(used, key, jv_true());
    return is_new;
}

void wire_bearer(struct buf *out, const struct target *t, const char *key, bool bearer) {
    static const char *const accounts[][2] = { { "OPENAI_ORG_ID", "OpenAI-Organization" },
                                               { "OPENAI_PROJECT_ID", "OpenAI-Project" } };
    (void)bearer;
    if (key)
        buf_printf(out, "Authorization: Bearer %s\n", key);
    for (size_t i = 0; t->key_owner == vendor_named("openai") && i < COUNT_OF(accounts); i++) {
        struct span id = span_trim(span_of(getenv(accounts[i][0])));
        if (wire_is_name(id, 200))
            buf_printf(out, "%s: %.*s\n", accounts[i][1], SPAN_ARG(id));
    }
}

char *wire_read_models(struct span page, struct buf *entries) {
    struct span list = raw_kind(page) == RAW_ARRAY ? page : raw_get(page, "data");
    for (struct raw_walk w = raw_walk(list); raw_next(&w);)
        buf_printf(entries, "%.*s\n", SPAN_ARG(w.value));
    struct span last = raw_inside(raw_get(page, "last_id"));
    if (!raw_true(raw_get(page, "has_more")) || last.len == 0)
        return NULL;
    return mem_format("models?limit=1000&after_id=%.*s", SPAN_ARG(last));
}

const char *wire_cache_control(const struct target *t) {
    return t->long_cache ? ",\"cache_control\":{\"type\":\"ephemeral\",\"ttl\":\"1h\"}"
                         : ",\"cache_control\":{\"type\":\"ephemeral\"}";
}

void wire_text_part(struct pieces *body, const char *type, struct span text) {
    struct buf *out = &body->own;
    if (raw_blank(text))
        return;
    emit_object(out, NULL);
    emit_str(out, "type", type);
    pieces_raw(body, "text", text);
    emit_object_end(out);
}

void wire_image_url(struct pieces *body, const char *key, struct span image) {
    struct buf *out = &body->own;
    emit_key(out, key);
    buf_printf(out, "\"data:%.*s;base64,", SPAN_ARG(raw_inside(raw_get(image, "media_type"))));
    pieces_add(body, raw_inside(raw_get(image, "data")));
    buf_putc(out, '"');
}

void wire_result_text(struct pieces *body, const char *key, const struct turn_item *result) {
    struct buf *out = &body->own;
    emit_key(out, key);
    buf_puts(out, result->is_error ? "\"Error: " : "\"");
    pieces_add(body, span_skip(result->text, 1));
}

void wire_tool(struct buf *out, const struct tool_spec *tool, const char *schema_key) {
    emit_raw(out, "name", tool->name);
    if (raw_kind(tool->description) == RAW_STRING)
        emit_raw(out, "description", tool->description);
    /* Vendors refuse a schema that is anything but a plain object at the top. */
    emit_object(out, schema_key);
    emit_str(out, "type", "object");
    emit_members(out, tool->parameters, KEYS("type", "oneOf", "anyOf", "allOf"));
    if (!raw_get(tool->parameters, "properties").ptr)
        emit_raw(out, "properties", span_of("{}"));
    emit_object_end(out);
}

void wire_cache_key(struct buf *out, const struct preamble *p, bool part_of_protocol) {
    const struct target *t = p->target;
    bool gateway_to_gpt =
        !t->vendor->base_url && span_starts(span_of(facts_bare_name(t->model)), "gpt-");
    if (target_avoids(t, CAUSE_CACHE_HINTS) ||
        !(part_of_protocol || gateway_to_gpt || (t->vendor->quirks & QUIRK_CACHE_KEY)))
        return;
    emit_str(out, "prompt_cache_key", p->session_id);
    if (t->long_cache && (t->vendor->quirks & QUIRK_STORES))
        emit_str(out, "prompt_cache_retention", "24h");
}

void wire_usage(struct reply *r, struct span usage, const char *const keys[]) {
    if (raw_kind(usage) != RAW_OBJECT)
        return;
    struct span details = raw_get(usage, keys[1]);
    struct usage *u = &r->usage;
    int64_t hits = raw_int(raw_get(usage, "prompt_cache_hit_tokens"), 0);
    hits = raw_int(raw_get(usage, "cached_tokens"),
                   raw_int(raw_get(usage, "num_cached_tokens"), hits));
    u->cache_read = raw_int(raw_get(details, "cached_tokens"), hits);
    u->cache_write = raw_int(raw_get(details, "cache_write_tokens"), 0);
    double uncached =
        raw_number(raw_get(usage, keys[0]), 0) - (double)u->cache_read - (double)u->cache_write;
    u->input = uncached > 0 && uncached < 0x1p62 ? (int64_t)uncached : 0;
    u->output = raw_int(raw_get(usage, keys[2]), 0);
    r->reasoning_tokens = raw_int(raw_get(raw_get(usage, keys[3]), "reasoning_tokens"), 0);

    /* Gemini's thinking shows only in the total. */
    double rest = raw_number(raw_get(usage, "total_tokens"), 0) -
                  raw_number(raw_get(usage, keys[0]), 0) - (double)u->output;
    r->has_total = raw_get(usage, "total_tokens").ptr;
    r->output_lacks_reasoning = rest > 0 && rest == (double)r->reasoning_tokens;
    if (r->reasoning_tokens == 0 && u->input > 0 && rest > 0 && rest < 1e9 &&
        u->output < INT32_MAX && rest != (double)u->cache_read + (double)u->cache_write) {
        r->reasoning_tokens = (int64_t)rest;
        u->output += r->reasoning_tokens;
    }

    /* OpenRouter's charge leaves out what a vendor bills to the user's own key. */
    r->cost = raw_number(raw_get(usage, "cost"), -1);
    r->has_cost = r->cost >= 0;
    if (raw_true(raw_get(usage, "is_byok")))
        r->cost +=
            raw_number(raw_get(raw_get(usage, "cost_details"), "upstream_inference_cost"), 0);
}
