#include "call/field.h"

#include <strings.h>

#include "base/mem.h"
#include "text/text.h"
#include "json/emit.h"
#include "json/raw.h"

enum { LONGEST_NAMES = 100 }; /* of parameters, in a message */

static bool store_text(struct span raw, void *slot) {
    if (raw_kind(raw) != RAW_STRING)
        return false;
    struct buf text = { 0 };
    raw_text(&text, raw);
    size_t len = text.len;
    *(struct span *)slot = (struct span){ buf_take(&text), len };
    return true;
}

static bool store_string(struct span raw, void *slot) {
    struct span text;
    if (!store_text(raw, &text))
        return false;
    *(const char **)slot = text.ptr;
    return strlen(text.ptr) == text.len;
}

static char *unquoted(struct span raw) {
    return raw_kind(raw) == RAW_STRING ? raw_dup(raw) : span_dup(raw);
}

static bool store_count(struct span raw, void *slot) {
    auto_mem char *text = unquoted(raw);
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0 && value < 1e15) || value != (double)(int64_t)value)
        return false;
    *(int64_t *)slot = (int64_t)value;
    return true;
}

static bool store_bool(struct span raw, void *slot) {
    auto_mem char *text = unquoted(raw);
    *(bool *)slot = strcasecmp(text, "true") == 0;
    return *(bool *)slot || strcasecmp(text, "false") == 0;
}

static bool store_strings(struct span raw, void *slot) {
    for (struct raw_walk w = raw_walk(raw); raw_next(&w);)
        if (raw_kind(w.value) != RAW_STRING)
            return false;
    *(struct span *)slot = raw;
    return raw_kind(raw) == RAW_ARRAY || raw_kind(raw) == RAW_STRING;
}

static bool store_list(struct span raw, void *slot) {
    *(struct span *)slot = raw;
    return raw_kind(raw) == RAW_ARRAY;
}

static const struct {
    const char *schema, *wanted;
    bool (*store)(struct span raw, void *slot);
} types[] = {
    [FIELD_STRING] = { "string", "a string with no NUL in it", store_string },
    [FIELD_TEXT] = { "string", "a string", store_text },
    [FIELD_COUNT] = { "integer", "a whole number from 0", store_count },
    [FIELD_BOOL] = { "boolean", "true or false", store_bool },
    [FIELD_STRINGS] = { "array", "a list of strings", store_strings },
    [FIELD_LIST] = { "array", "a list", store_list },
};

void field_schema(struct buf *out, const char *key, const struct field *fields) {
    emit_object(out, key);
    emit_str(out, "type", "object");
    emit_object(out, "properties");
    for (const struct field *f = fields; f->name; f++) {
        if (f->need >= UNLISTED)
            continue;
        emit_object(out, f->name);
        emit_str(out, "type", types[f->type].schema);
        if (f->type == FIELD_STRINGS)
            emit_raw(out, "items", span_of("{\"type\":\"string\"}"));
        emit_str(out, "description", f->help);
        emit_object_end(out);
    }
    emit_object_end(out);
    auto_buf struct buf required = { 0 };
    emit_array(&required, NULL);
    for (const struct field *f = fields; f->name; f++)
        if (f->need == REQUIRED)
            emit_str(&required, NULL, f->name);
    emit_array_end(&required);
    if (!span_is(buf_span(&required), "[]"))
        emit_raw(out, "required", buf_span(&required));
    emit_object_end(out);
}

static int misfit(const struct field *fields, const char *problem, struct span name,
                  struct error *err) {
    auto_buf struct buf names = { 0 };
    for (const struct field *f = fields; f->name; f++)
        if (f->need < UNLISTED)
            buf_printf(&names, "%s%s", names.len ? ", " : "", f->name);
    return fail(err, ERR_USAGE, "%s '%.*s'; the parameters are %s", problem,
                SPAN_ARG(utf8_head(name, LONGEST_NAMES)), buf_str(&names));
}

/* Other agents have the model explain and rate each call. They also ask for a terminal, or to leave
 * their sandboxes, where ours names the grant if one is needed. Any other stray parameter could
 * change what the call means, so it is not passed over in silence. */
static bool is_commentary(struct span key) {
    auto_mem char *name = raw_dup(key);
    return word_among(
        name,
        "description justification explanation instruction reason thought "
        "summary title security_risk tty max_output_tokens login -n requires_approval prefix_rule "
        "sandbox_permissions with_escalated_permissions dangerouslyDisableSandbox");
}

int field_parse(const struct field *fields, struct span input, void *args, struct buf *strays,
                struct error *err) {
    if (raw_kind(input) != RAW_OBJECT)
        return fail(err, ERR_USAGE, "the input must be a JSON object");
    auto_buf struct buf unknown = { 0 };
    uint64_t given = 0;
    for (struct raw_walk w = raw_walk(input); raw_next(&w);) {
        const struct field *f = fields;
        while (f->name && !raw_is(w.key, f->name))
            f++;
        if (raw_kind(w.value) == RAW_NULL || (!f->name && is_commentary(w.key)))
            continue;
        if (!f->name) {
            buf_printf(&unknown, "%s%.*s", unknown.len ? ", " : "", SPAN_ARG(raw_inside(w.key)));
            continue;
        }
        if (!types[f->type].store(w.value, (char *)args + f->offset))
            return fail(err, ERR_USAGE, "'%s' must be %s", f->name, types[f->type].wanted);
        given |= f->need == INSTEAD ? UINT64_MAX : UINT64_C(1) << (f - fields);
    }
    if (strays)
        buf_add(strays, utf8_head(buf_span(&unknown), LONGEST_NAMES));
    else if (unknown.len)
        return misfit(fields, "unknown parameter", buf_span(&unknown), err);
    for (const struct field *f = fields; f->name; f++)
        if (f->need == REQUIRED && !(given >> (f - fields) & 1))
            return misfit(fields, "missing parameter", span_of(f->name), err);
    return 0;
}

void field_free(const struct field *fields, void *args) {
    for (const struct field *f = fields; f->name; f++)
        if (f->type == FIELD_STRING || f->type == FIELD_TEXT) /* a span starts with its pointer */
            drop_mem((char *)args + f->offset);
}
