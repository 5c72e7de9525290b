#include "json/raw.h"

#include <stdlib.h>

#include "text/utf8.h"
#include "json/scan.h"

enum raw_kind raw_kind(struct span raw) {
    switch (raw.len ? raw.ptr[0] : '\0') {
    case '\0':
        return RAW_MISSING;
    case 'n':
        return RAW_NULL;
    case 't':
    case 'f':
        return RAW_BOOL;
    case '"':
        return RAW_STRING;
    case '[':
        return RAW_ARRAY;
    case '{':
        return RAW_OBJECT;
    default:
        return RAW_NUMBER;
    }
}

/* Each skip_* starts on a value's first byte and returns its end, or NULL if it has none. */

static const char *skip_string(const char *p, const char *end) {
    p = scan_ordinary(p + 1, end);
    if (p < end && *p == '"')
        return p + 1;
    for (const char *quote; (quote = memchr(p, '"', (size_t)(end - p)));) {
        const char *slashes = quote;
        while (slashes > p && slashes[-1] == '\\')
            slashes--;
        if ((quote - slashes) % 2 == 0)
            return quote + 1;
        /* memchr() is the faster, until quotes come thick. */
        p = quote - p < 32 ? scan_escaped(quote + 1, end) : quote + 1;
    }
    return NULL;
}

static const char *skip_container(const char *p, const char *end) {
    for (size_t depth = 0; p && p < end;) {
        char c = *p;
        p = c == '"' ? skip_string(p, end) : p + 1;
        if (c == '{' || c == '[')
            depth++;
        else if ((c == '}' || c == ']') && --depth == 0)
            return p;
    }
    return NULL;
}

static const char *skip_value(const char *p, const char *end) {
    if (p == end)
        return NULL;
    if (*p == '"')
        return skip_string(p, end);
    if (*p == '{' || *p == '[')
        return skip_container(p, end);
    const char *begin = p;
    while (p < end && *p != ',' && *p != '}' && *p != ']' && (unsigned char)*p > ' ')
        p++;
    return p > begin ? p : NULL;
}

struct raw_walk raw_walk(struct span container) {
    if (!container.ptr)
        return (struct raw_walk){ 0 };
    const char *end = container.ptr + container.len, *p = scan_space(container.ptr, end);
    if (p == end || (*p != '{' && *p != '['))
        return (struct raw_walk){ 0 };
    return (struct raw_walk){ .at = p + 1, .end = end, .keyed = *p == '{' };
}

/* Takes one value, and the separator after it if that is there. */
static inline bool take_value(struct raw_walk *w, struct span *value, char separator) {
    const char *begin = scan_space(w->at, w->end);
    w->at = skip_value(begin, w->end);
    if (!w->at)
        return false;
    *value = span_between(begin, w->at);
    w->at = scan_space(w->at, w->end);
    w->at += w->at < w->end && *w->at == separator;
    return true;
}

bool raw_next(struct raw_walk *w) {
    return w->at && (!w->keyed || take_value(w, &w->key, ':')) && take_value(w, &w->value, ',');
}

struct span raw_inside(struct span raw) {
    if (raw.len < 2 || raw.ptr[0] != '"')
        return (struct span){ 0 };
    return (struct span){ raw.ptr + 1, raw.len - 2 };
}

bool raw_is(struct span raw, const char *text) {
    struct span inside = raw_inside(raw);
    if (!inside.ptr)
        return false;
    for (size_t i = 0; i < inside.len; i++) {
        if (inside.ptr[i] == '\\') {
            auto_buf struct buf decoded = { 0 };
            raw_text(&decoded, raw);
            return span_is(buf_span(&decoded), text);
        }
        if (!text[i] || inside.ptr[i] != text[i])
            return false;
    }
    return text[inside.len] == '\0';
}

struct span raw_get(struct span object, const char *key) {
    for (struct raw_walk w = raw_walk(object); w.keyed && raw_next(&w);)
        if (raw_is(w.key, key))
            return w.value;
    return (struct span){ 0 };
}

void raw_pick(struct span object, const char *const keys[], struct span values[]) {
    size_t wanted = 0;
    while (keys[wanted])
        values[wanted++] = (struct span){ 0 };
    for (struct raw_walk w = raw_walk(object); wanted && w.keyed && raw_next(&w);) {
        for (size_t i = 0; keys[i]; i++) {
            if (!values[i].ptr && raw_is(w.key, keys[i])) {
                values[i] = w.value;
                wanted--;
                break;
            }
        }
    }
}

bool raw_true(struct span raw) {
    return span_is(raw, "true");
}

double raw_number(struct span raw, double fallback) {
    char digits[64];
    if (raw_kind(raw) != RAW_NUMBER || raw.len >= sizeof digits)
        return fallback;
    memcpy(digits, raw.ptr, raw.len);
    digits[raw.len] = '\0';
    char *end;
    double value = strtod(digits, &end);
    return *end ? fallback : value;
}

int64_t raw_int(struct span raw, int64_t fallback) {
    if (raw.len == 1 && raw.ptr[0] >= '0' && raw.ptr[0] <= '9')
        return raw.ptr[0] - '0'; /* the index in every streamed event */
    double value = raw_number(raw, 0x1p63);
    return value > -0x1p63 && value < 0x1p63 ? (int64_t)value : fallback;
}

void raw_text(struct buf *out, struct span raw) {
    struct span inside = raw_inside(raw);
    if (!inside.ptr)
        return;
    buf_room(out, inside.len);
    const char *p = inside.ptr, *end = p + inside.len;
    for (const char *slash; (slash = memchr(p, '\\', (size_t)(end - p)));) {
        buf_add(out, span_between(p, slash));
        uint32_t code = 0;
        size_t size = scan_escape(slash, end, &code);
        utf8_encode(out, size == 0 || scan_is_surrogate(code) ? 0xfffd : code);
        p = slash + (size ? size : 1);
    }
    buf_add(out, span_between(p, end));
}

char *raw_dup(struct span raw) {
    if (raw_kind(raw) != RAW_STRING)
        return NULL;
    struct buf text = { 0 };
    raw_text(&text, raw);
    return buf_take(&text);
}

bool raw_blank(struct span raw) {
    for (struct span rest = raw_inside(raw); rest.len;) {
        uint32_t code = 0;
        size_t size = rest.ptr[0] == '\\' ? scan_escape(rest.ptr, rest.ptr + rest.len, &code)
                                          : utf8_decode(rest, &code);
        /* Unicode's White_Space, and the separators that Python counts too. */
        bool space = (code >= '\t' && code <= '\r') || (code >= 0x1c && code <= ' ') ||
                     code == 0x85 || code == 0xa0 || code == 0x1680 ||
                     (code >= 0x2000 && code <= 0x200a) || scan_is_separator(code) ||
                     code == 0x202f || code == 0x205f || code == 0x3000;
        if (size == 0 || !space)
            return false;
        rest = span_skip(rest, size);
    }
    return true;
}
