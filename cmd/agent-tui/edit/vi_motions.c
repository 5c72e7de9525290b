#include "edit/vi_motions.h"

#include <ctype.h>

enum class { BLANK, WORD, PUNCTUATION };

/* To the capital motions, all that is not blank is one class. */
static enum class class_at(const struct editor *e, size_t at, bool big) {
    unsigned char c = (unsigned char)buf_str(&e->text)[at];
    return !c || isspace(c)                            ? BLANK
           : big || isalnum(c) || c == '_' || c > 0x7f ? WORD
                                                       : PUNCTUATION;
}

size_t vi_line_start(const struct editor *e, size_t at) {
    const char *text = buf_str(&e->text), *lf = memrchr(text, '\n', at);
    return lf ? (size_t)(lf + 1 - text) : 0;
}

size_t vi_line_end(const struct editor *e, size_t at) {
    return at + strcspn(buf_str(&e->text) + at, "\n");
}

size_t vi_line_text(const struct editor *e, size_t at) {
    at = vi_line_start(e, at);
    return at + strspn(buf_str(&e->text) + at, " \t");
}

static size_t run_end(const struct editor *e, size_t at, enum class class, bool big) {
    while (at < e->text.len && class_at(e, at, big) == class)
        at = editor_after(e, at);
    return at;
}

static size_t run_start(const struct editor *e, size_t at, enum class class, bool big) {
    while (at > 0 && class_at(e, editor_before(e, at), big) == class)
        at = editor_before(e, at);
    return at;
}

static size_t in_column(const struct editor *e, size_t at, size_t line) {
    struct span text = buf_span(&e->text);
    int column = text_width(span_skip(span_head(text, at), vi_line_start(e, at)));
    return line + text_fit(span_skip(span_head(text, vi_line_end(e, line)), line), column);
}

/* One step of a motion of one key. */
static size_t step(const struct editor *e, size_t at, char key) {
    bool big = isupper(key);
    size_t start = vi_line_start(e, at), end = vi_line_end(e, at);
    switch (tolower(key)) {
    case 'h':
        return at > start ? editor_before(e, at) : at;
    case 'w':
        return run_end(e, run_end(e, at, class_at(e, at, big), big), BLANK, big);
    case 'b':
        at = run_start(e, at, BLANK, big);
        return run_start(e, at, class_at(e, editor_before(e, at), big), big);
    case 'e':
        at = run_end(e, editor_after(e, at), BLANK, big);
        return editor_before(e, run_end(e, at, class_at(e, at, big), big));
    case 'j':
        return end < e->text.len ? in_column(e, at, end + 1) : at;
    case 'k':
        return start ? in_column(e, at, vi_line_start(e, start - 1)) : at;
    default:
        return at < end ? editor_after(e, at) : at;
    }
}

static enum vi_outcome search(const struct editor *e, char key, struct span wanted, size_t count,
                              struct vi_range *out) {
    bool forwards = islower(key);
    size_t at = e->cursor, edge = forwards ? vi_line_end(e, at) : vi_line_start(e, at);
    while (count && at != edge) {
        at = forwards ? editor_after(e, at) : editor_before(e, at);
        count -= span_equal(span_head(span_skip(buf_span(&e->text), at), wanted.len), wanted);
    }
    out->to = key == 't' ? editor_before(e, at) : key == 'T' ? editor_after(e, at) : at;
    out->kind = forwards ? VI_INCLUSIVE : VI_EXCLUSIVE;
    return count ? VI_WRONG : VI_DONE;
}

/* The line of that number, from 1; or the last. */
static size_t line_numbered(const struct editor *e, size_t number) {
    size_t at = 0;
    while (--number && vi_line_end(e, at) < e->text.len)
        at = vi_line_end(e, at) + 1;
    return vi_line_text(e, at);
}

enum vi_outcome vi_motion(const struct editor *e, struct span keys, size_t count,
                          struct vi_range *out) {
    char key = keys.ptr[0];
    size_t times = count ? count : 1;
    *out = (struct vi_range){ e->cursor, e->cursor };
    if (strchr("fFtTg", key) && keys.len == 1)
        return VI_PARTIAL;
    if (strchr("fFtT", key))
        return search(e, key, span_skip(keys, 1), times, out);
    if (key == 'G' || span_is(keys, "gg")) {
        *out =
            (struct vi_range){ e->cursor, line_numbered(e, key == 'G' ? count : times), VI_LINES };
    } else if (strchr("0^$", key)) {
        out->to = (key == '0'   ? vi_line_start
                   : key == '^' ? vi_line_text
                                : vi_line_end)(e, e->cursor);
    } else if (strchr("hl wWbBeEjk", key)) {
        for (size_t before = SIZE_MAX; times-- && before != out->to;)
            out->to = step(e, before = out->to, key);
        out->kind = strchr("jk", key) ? VI_LINES : strchr("eE", key) ? VI_INCLUSIVE : VI_EXCLUSIVE;
        return out->kind == VI_LINES && out->to == e->cursor ? VI_WRONG : VI_DONE;
    } else {
        return VI_WRONG;
    }
    return VI_DONE;
}

/* Around a word are the blanks after it or, if it has none, those before. */
static struct vi_range word_object(const struct editor *e, bool big, bool around) {
    enum class class = class_at(e, e->cursor, big);
    struct vi_range r = { run_start(e, e->cursor, class, big), run_end(e, e->cursor, class, big) };
    const char *text = buf_str(&e->text);
    size_t after = around ? strspn(text + r.to, " \t") : 0;
    while (around && !after && r.from > 0 && strchr(" \t", text[r.from - 1]))
        r.from--;
    r.to += after;
    return r;
}

/* Quotes pair off from the start of the line. */
static bool find_quotes(const struct editor *e, char quote, struct vi_range *out) {
    const char *text = buf_str(&e->text);
    size_t open = SIZE_MAX;
    for (size_t at = vi_line_start(e, e->cursor), end = vi_line_end(e, at); at < end; at++) {
        if (text[at] != quote)
            continue;
        *out = (struct vi_range){ open, at };
        if (open != SIZE_MAX && at >= e->cursor)
            return true;
        open = open == SIZE_MAX ? at : SIZE_MAX;
    }
    return false;
}

static bool find_brackets(const struct editor *e, const char pair[2], struct vi_range *out) {
    const char *text = buf_str(&e->text);
    size_t at = e->cursor + (text[e->cursor] != pair[1]);
    int depth = 1;
    while (depth && at-- > 0)
        depth += (text[at] == pair[1]) - (text[at] == pair[0]);
    if (depth)
        return false;
    for (out->from = at, depth = 1; depth && ++at < e->text.len;)
        depth += (text[at] == pair[0]) - (text[at] == pair[1]);
    out->to = at;
    return depth == 0;
}

enum vi_outcome vi_object(const struct editor *e, struct span keys, struct vi_range *out) {
    static const char pairs[] = "()[]{}<>";
    if (keys.len == 1)
        return VI_PARTIAL;
    bool around = keys.ptr[0] == 'a';
    char key = keys.ptr[1];
    const char *bracket = strchr(pairs, key == 'b' ? '(' : key == 'B' ? '{' : key);
    *out = (struct vi_range){ 0 };
    if (key == 'w' || key == 'W') {
        *out = word_object(e, key == 'W', around);
        return VI_DONE;
    }
    if (bracket ? !find_brackets(e, pairs + (bracket - pairs) / 2 * 2, out)
                : !strchr("\"'`", key) || !find_quotes(e, key, out))
        return VI_WRONG;
    out->from += !around;
    out->to += around;
    return VI_DONE;
}
