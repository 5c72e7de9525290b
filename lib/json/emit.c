#include "json/emit.h"

#include <inttypes.h>
#include <math.h>

#include "text/text.h"
#include "json/json.h"
#include "json/raw.h"
#include "json/scan.h"

static void separate(struct buf *out) {
    char last = out->len ? out->data[out->len - 1] : '\n'; /* NOLINT(*-narrowing-conversions) */
    if (last != '{' && last != '[' && last != ':' && last != ',' && last != '\n')
        buf_putc(out, ',');
}

/* Writes the character that scan_ordinary() stopped at, and returns its size. */
static size_t escape_one(struct buf *out, struct span text) {
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'
    };
    uint32_t code = (unsigned char)text.ptr[0];
    if (code < sizeof letters && letters[code]) {
        buf_add(out, (struct span){ (char[]){ '\\', letters[code] }, 2 });
        return 1;
    }
    size_t size = utf8_decode(text, &code);
    if (size && (code < ' ' || scan_is_separator(code)))
        buf_printf(out, "\\u%04x", code);
    else
        buf_add(out, size ? span_head(text, size) : span_of(UTF8_REPLACEMENT));
    return size ? size : 1;
}

void emit_escaped(struct buf *out, struct span text) {
    if (text.len == 0)
        return;
    buf_room(out, text.len + text.len / 8);
    for (const char *p = text.ptr, *end = p + text.len; p < end;) {
        const char *stop = scan_ordinary(p, end);
        buf_add(out, span_between(p, stop));
        p = stop < end ? stop + escape_one(out, span_between(stop, end)) : end;
    }
}

static void quote(struct buf *out, struct span text) {
    buf_putc(out, '"');
    emit_escaped(out, text);
    buf_putc(out, '"');
}

void emit_key(struct buf *out, const char *key) {
    separate(out);
    if (key) {
        quote(out, span_of(key));
        buf_putc(out, ':');
    }
}

void emit_record(struct buf *out, const char *type) {
    buf_puts(out, "{\"type\":");
    quote(out, span_of(type));
}

void emit_end(struct buf *out) {
    buf_puts(out, "}\n");
}

void emit_object(struct buf *out, const char *key) {
    emit_raw(out, key, span_of("{"));
}

void emit_object_end(struct buf *out) {
    buf_putc(out, '}');
}

void emit_array(struct buf *out, const char *key) {
    emit_raw(out, key, span_of("["));
}

void emit_array_end(struct buf *out) {
    buf_putc(out, ']');
}

void emit_str(struct buf *out, const char *key, const char *text) {
    emit_text(out, key, span_of(text));
}

void emit_text(struct buf *out, const char *key, struct span text) {
    if (!text.ptr)
        return;
    emit_key(out, key);
    quote(out, text);
}

void emit_int(struct buf *out, const char *key, int64_t value) {
    emit_key(out, key);
    buf_printf(out, "%" PRId64, value);
}

void emit_number(struct buf *out, const char *key, double value) {
    emit_key(out, key);
    if (isfinite(value))
        buf_printf(out, "%.15g", value);
    else
        buf_puts(out, "null");
}

void emit_bool(struct buf *out, const char *key, bool value) {
    emit_raw(out, key, span_of(value ? "true" : "false"));
}

void emit_raw(struct buf *out, const char *key, struct span raw) {
    if (raw.len == 0)
        return;
    emit_key(out, key);
    buf_add(out, raw);
}

void emit_quoted(struct buf *out, const char *key, struct span escaped) {
    emit_key(out, key);
    buf_putc(out, '"');
    buf_add(out, escaped);
    buf_putc(out, '"');
}

void emit_jv(struct buf *out, const char *key, jv value) {
    if (!jv_is_valid(value))
        return;
    auto_jv jv text = jv_dump_string(jv_copy(value), 0);
    emit_key(out, key);
    check_mend(out, json_span(text));
}

void emit_elements(struct buf *out, const char *key, const struct buf *elements) {
    if (elements->len == 0)
        return;
    emit_array(out, key);
    buf_add(out, buf_span(elements));
    emit_array_end(out);
}

void emit_members(struct buf *out, struct span object, const char *const except[]) {
    for (struct raw_walk w = raw_walk(object); w.keyed && raw_next(&w);) {
        const char *const *skipped = except;
        while (skipped && *skipped && !raw_is(w.key, *skipped))
            skipped++;
        if (!skipped || !*skipped)
            emit_raw(out, NULL, span_between(w.key.ptr, w.value.ptr + w.value.len));
    }
}
