#include "wire/wire.h"

#include <ctype.h>

#include "base/mem.h"

#define ADDRESS(name) &wire_##name,

const struct wire *wire_named(const char *name) {
    static const struct wire *const wires[] = { APIS(ADDRESS) };
    for (size_t i = 0; name && i < COUNT_OF(wires); i++)
        if (strcmp(wires[i]->name, name) == 0)
            return wires[i];
    return NULL;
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

void wire_text_part(struct rope *rope, const char *type, struct span text) {
    struct buf *out = &rope->own;
    if (raw_blank(text))
        return;
    emit_object(out, NULL);
    emit_str(out, "type", type);
    rope_raw(rope, "text", text);
    emit_object_end(out);
}

void wire_image_url(struct rope *rope, const char *key, struct span image) {
    struct buf *out = &rope->own;
    struct span found[2];
    raw_pick(image, KEYS("media_type", "data"), found);
    emit_key(out, key);
    buf_printf(out, "\"data:%.*s;base64,", SPAN_ARG(raw_inside(found[0])));
    rope_add(rope, raw_inside(found[1]));
    buf_putc(out, '"');
}

void wire_result_text(struct rope *rope, const char *key, const struct said *result) {
    struct buf *out = &rope->own;
    emit_key(out, key);
    buf_puts(out, result->is_error ? "\"Error: " : "\"");
    rope_add(rope, span_skip(result->text, 1));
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

void wire_cache_key(struct buf *out, const struct preamble *p) {
    if (!(p->target->vendor->quirks & QUIRK_CACHE_KEY))
        return;
    emit_str(out, "prompt_cache_key", p->session_id);
    if (p->target->long_cache)
        emit_str(out, "prompt_cache_retention", "24h");
}

void wire_usage(struct reply *r, struct span usage, const char *const keys[]) {
    if (raw_kind(usage) != RAW_OBJECT)
        return;
    struct span found[4];
    raw_pick(usage, keys, found);
    struct usage *u = &r->usage;
    int64_t hits = raw_int(raw_get(usage, "prompt_cache_hit_tokens"), 0);
    u->cache_read = raw_int(raw_get(found[1], "cached_tokens"), hits);
    u->cache_write = raw_int(raw_get(found[1], "cache_write_tokens"), 0);
    double uncached = raw_number(found[0], 0) - (double)u->cache_read - (double)u->cache_write;
    u->input = uncached > 0 && uncached < 0x1p62 ? (int64_t)uncached : 0;
    u->output = raw_int(found[2], 0);
    r->reasoning_tokens = raw_int(raw_get(found[3], "reasoning_tokens"), 0);
}
