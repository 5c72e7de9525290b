#include "json/check.h"

#include "base/limits.h"
#include "text/utf8.h"
#include "json/scan.h"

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
