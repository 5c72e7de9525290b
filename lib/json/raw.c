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

/* After a failure, at is where the text went wrong. */
struct checker {
    const char *at, *end;
    bool needs_mending, too_deep;
};

static bool accept(struct checker *c, char byte) {
    bool found = c->at < c->end && *c->at == byte;
    c->at += found;
    return found;
}

static void skip_space(struct checker *c) {
    for (const char *stop = scan_space(c->at, c->end); c->at < stop; c->at++)
        c->needs_mending |= *c->at != ' ';
}

static bool check_string(struct checker *c) {
    if (!accept(c, '"'))
        return false;
    while ((c->at = scan_ordinary(c->at, c->end)) < c->end && (unsigned char)*c->at >= ' ') {
        if (accept(c, '"'))
            return true;
        uint32_t code = 0;
        size_t size;
        if (*c->at == '\\' && c->end - c->at > 1 && (c->at[1] == 'n' || c->at[1] == '"')) {
            c->at = scan_escaped(c->at + 2, c->end); /* where there is one, more will come */
            continue;
        }
        if (*c->at == '\\') {
            if (!(size = scan_escape(c->at, c->end, &code)))
                return false;
            c->needs_mending |= scan_is_surrogate(code);
        } else {
            size = utf8_decode(span_between(c->at, c->end), &code);
            c->needs_mending |= size == 0 || scan_is_separator(code);
        }
        c->at += size ? size : 1;
    }
    return false;
}

static bool check_digits(struct checker *c) {
    const char *begin = c->at;
    while (c->at < c->end && *c->at >= '0' && *c->at <= '9')
        c->at++;
    return c->at > begin;
}

static bool check_number(struct checker *c) {
    accept(c, '-');
    if ((!accept(c, '0') && !check_digits(c)) || (accept(c, '.') && !check_digits(c)))
        return false;
    if (!accept(c, 'e') && !accept(c, 'E'))
        return true;
    if (!accept(c, '+'))
        accept(c, '-');
    return check_digits(c);
}

static bool check_word(struct checker *c, const char *word) {
    while (*word && accept(c, *word))
        word++;
    return !*word;
}

static bool check_value(struct checker *c, int depth);

static bool check_members(struct checker *c, char closer, int depth) {
    if ((c->too_deep = depth > LIMIT_NESTING))
        return false;
    c->at++;
    skip_space(c);
    if (accept(c, closer))
        return true;
    do {
        skip_space(c);
        if (closer == '}' && !(check_string(c) && (skip_space(c), accept(c, ':'))))
            return false;
        if (!check_value(c, depth))
            return false;
        skip_space(c);
    } while (accept(c, ','));
    return accept(c, closer);
}

static bool check_value(struct checker *c, int depth) {
    skip_space(c);
    switch (c->at < c->end ? *c->at : '\0') {
    case '"':
        return check_string(c);
    case '{':
        return check_members(c, '}', depth + 1);
    case '[':
        return check_members(c, ']', depth + 1);
    case 't':
        return check_word(c, "true");
    case 'f':
        return check_word(c, "false");
    case 'n':
        return check_word(c, "null");
    default:
        return check_number(c);
    }
}

struct span check_clean_string(struct span text) {
    if (text.len == 0)
        return (struct span){ 0 };
    struct checker c = { .at = text.ptr, .end = text.ptr + text.len };
    return check_string(&c) && !c.needs_mending ? span_between(text.ptr, c.at) : (struct span){ 0 };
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

int check_json(struct span *text, struct buf *scratch, struct error *err) {
    return check_json_within(0, text, scratch, err);
}

int check_json_within(int levels, struct span *text, struct buf *scratch, struct error *err) {
    struct span trimmed = span_trim(*text);
    if (trimmed.len == 0)
        return fail(err, ERR_INPUT, "not JSON: it is empty");
    struct checker c = { .at = trimmed.ptr, .end = trimmed.ptr + trimmed.len };
    bool valid = check_value(&c, levels) && c.at == c.end;
    if (c.too_deep)
        return fail(err, ERR_TOO_BIG, "JSON is nested past the limit of %d levels", LIMIT_NESTING);
    if (!valid && c.at == c.end)
        return fail(err, ERR_INPUT, "not JSON: it ends too soon");
    if (!valid)
        return fail_at(*text, c.at, err);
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
