#include "json/raw.h"

#include <stdlib.h>

#include "base/limits.h"
#include "text/text.h"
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

/* Each check_* starts on a value's first byte and returns its end, or else stop()'s NULL. */
struct json_checker {
    const char *end;
    const char *fault; /* where the text went wrong */
    char *found;       /* the struct that fields describe */
    bool needs_mending, too_deep;
};

static const char *stop(struct json_checker *c, const char *p) {
    c->fault = p;
    return NULL;
}

static inline bool is_at(const struct json_checker *c, const char *p, char byte) {
    return p < c->end && *p == byte;
}

static inline const char *skip_space(struct json_checker *c, const char *p) {
    for (; p < c->end && *p <= ' ' && (*p == ' ' || *p == '\n' || *p == '\r' || *p == '\t'); p++)
        c->needs_mending |= *p != ' ';
    return p;
}

/* The rest of a string, from a byte that is not ordinary. */
static const char *check_escapes(struct json_checker *c, const char *p) {
    for (; p < c->end && (unsigned char)*p >= ' '; p = scan_ordinary(p, c->end)) {
        uint32_t code = 0;
        if (*p == '"')
            return p + 1;
        if (*p != '\\') {
            size_t size = utf8_decode(span_between(p, c->end), &code);
            c->needs_mending |= size == 0 || scan_is_separator(code);
            p += size ? size : 1;
        } else if (is_at(c, p + 1, 'n') || is_at(c, p + 1, '"')) {
            p = scan_escaped(p + 2, c->end); /* one such escape is usually followed by more */
        } else {
            size_t size = scan_escape(p, c->end, &code);
            if (size == 0)
                break;
            c->needs_mending |= scan_is_surrogate(code);
            p += size;
        }
    }
    return stop(c, p);
}

static inline const char *check_string(struct json_checker *c, const char *p) {
    p = scan_ordinary(p + 1, c->end);
    return is_at(c, p, '"') ? p + 1 : check_escapes(c, p);
}

static const char *check_digits(struct json_checker *c, const char *p) {
    const char *begin = p;
    while (p < c->end && *p >= '0' && *p <= '9')
        p++;
    return p > begin ? p : stop(c, p);
}

static const char *check_number(struct json_checker *c, const char *p) {
    p += is_at(c, p, '-');
    p = is_at(c, p, '0') ? p + 1 : check_digits(c, p);
    if (p && is_at(c, p, '.'))
        p = check_digits(c, p + 1);
    if (p && (is_at(c, p, 'e') || is_at(c, p, 'E')))
        p = check_digits(c, p + 1 + (is_at(c, p + 1, '+') || is_at(c, p + 1, '-')));
    return p;
}

static const char *check_word(struct json_checker *c, const char *p, const char *word) {
    for (; *word; word++, p++)
        if (!is_at(c, p, *word))
            return stop(c, p);
    return p;
}

static const char *check_members(struct json_checker *c, const char *p, int depth,
                                 const struct check_field *fields);

static inline const char *check_value(struct json_checker *c, const char *p, int depth,
                                      const struct check_field *fields) {
    switch (p < c->end ? *p : '\0') {
    case '"':
        return check_string(c, p);
    case '{':
    case '[':
        return check_members(c, p, depth + 1, fields);
    case 't':
        return check_word(c, p, "true");
    case 'f':
        return check_word(c, p, "false");
    case 'n':
        return check_word(c, p, "null");
    default:
        return check_number(c, p);
    }
}

static const struct check_field *field_named(const struct check_field *fields, struct span raw,
                                             bool escaped) {
    for (const struct check_field *f = fields; f->key; f++)
        if (escaped ? raw_is(raw, f->key)
                    : f->length + 2 == raw.len && memcmp(f->key, raw.ptr + 1, f->length) == 0)
            return f;
    return NULL;
}

static const char *check_member(struct json_checker *c, const char *key, int depth,
                                const struct check_field *fields) {
    if (!is_at(c, key, '"'))
        return stop(c, key);
    const char *p = scan_ordinary(key + 1, c->end);
    bool escaped = !is_at(c, p, '"');
    if (!(p = escaped ? check_escapes(c, p) : p + 1))
        return NULL;
    const struct check_field *f =
        fields ? field_named(fields, span_between(key, p), escaped) : NULL;
    if (!is_at(c, p = skip_space(c, p), ':'))
        return stop(c, p);
    const char *value = skip_space(c, p + 1);
    struct span *slot = f ? (void *)(c->found + f->offset) : NULL;
    bool wanted = slot && !slot->ptr;
    if ((p = check_value(c, value, depth, wanted ? f->inside : NULL)) && wanted)
        *slot = span_between(value, p);
    return p;
}

static const char *check_members(struct json_checker *c, const char *p, int depth,
                                 const struct check_field *fields) {
    if ((c->too_deep = depth > LIMIT_NESTING))
        return stop(c, p);
    char closer = *p == '{' ? '}' : ']';
    if (is_at(c, p = skip_space(c, p + 1), closer))
        return p + 1;
    for (;; p = skip_space(c, p + 1)) {
        p = closer == '}' ? check_member(c, p, depth, fields) : check_value(c, p, depth, fields);
        if (!p)
            return NULL;
        if (!is_at(c, p = skip_space(c, p), ','))
            return is_at(c, p, closer) ? p + 1 : stop(c, p);
        fields = closer == '}' ? fields : NULL;
    }
}

bool check_clean_string(struct span raw) {
    struct json_checker c = { raw.ptr + raw.len };
    return check_string(&c, raw.ptr) && !c.needs_mending;
}

void check_mend(struct buf *out, struct span text) {
    while (text.len) {
        uint32_t code = 0;
        bool escaped = text.ptr[0] == '\\';
        size_t size =
            escaped ? scan_escape(text.ptr, text.ptr + text.len, &code) : utf8_decode(text, &code);
        if (size == 0 || scan_is_surrogate(code))
            buf_puts(out, UTF8_REPLACEMENT);
        else if (scan_is_separator(code))
            buf_printf(out, "\\u%04x", code);
        else if (escaped || code >= ' ') /* a bare control character is space between tokens */
            buf_add(out, span_head(text, size));
        text = span_skip(text, size ? size : 1);
    }
}

/* What people and models put in JSON, where it went wrong. */
static const char *usual_fault(struct span before, struct span rest) {
    if (span_starts(rest, "```"))
        return ", a Markdown fence";
    if (span_starts(rest, "//") || span_starts(rest, "/*") || span_starts(rest, "#"))
        return ", a comment";
    bool closes = span_starts(rest, "}") || span_starts(rest, "]");
    return closes && span_ends(span_trim(before), ",") ? ", after a last comma" : "";
}

static int fail_at(struct span text, const char *at, struct error *err) {
    struct span before = span_between(text.ptr, at);
    const char *fault = usual_fault(before, span_skip(text, before.len));
    const char *lf = memrchr(before.ptr, '\n', before.len);
    if (!lf)
        return fail(err, ERR_INPUT, "not JSON from byte %zu on%s", before.len + 1, fault);
    return fail(err, ERR_INPUT, "not JSON from line %zu, byte %td on%s",
                span_count_lines(span_head(text, before.len + 1)), at - lf, fault);
}

static int check_text(int levels, struct span *text, struct buf *scratch,
                      const struct check_field *fields, void *found, struct error *err) {
    struct span trimmed = span_trim(*text);
    if (trimmed.len == 0)
        return fail(err, ERR_INPUT, "not JSON: it is empty");
    struct json_checker c = { trimmed.ptr + trimmed.len, .found = found };
    const char *end = check_value(&c, trimmed.ptr, levels, fields);
    if (c.too_deep)
        return fail(err, ERR_TOO_BIG, "JSON is nested past the limit of %d levels", LIMIT_NESTING);
    if (c.fault == c.end)
        return fail(err, ERR_INPUT, "not JSON: it ends too soon");
    if (end != c.end)
        return fail_at(*text, end ? end : c.fault, err);
    if (c.needs_mending) {
        struct buf mended = { 0 }; /* text may lie in scratch */
        check_mend(&mended, trimmed);
        buf_free(scratch);
        *scratch = mended;
        trimmed = buf_span(scratch);
    }
    *text = trimmed;
    return 0;
}

int check_json(struct span *text, struct buf *scratch, struct error *err) {
    return check_text(0, text, scratch, NULL, NULL, err);
}

int check_json_within(int levels, struct span *text, struct buf *scratch, struct error *err) {
    return check_text(levels, text, scratch, NULL, NULL, err);
}

int check_json_fields(struct span *text, struct buf *scratch, const struct check_field *fields,
                      void *found, struct error *err) {
    return check_text(0, text, scratch, fields, found, err);
}
