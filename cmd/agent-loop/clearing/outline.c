#include "clearing/outline.h"

#include <ctype.h>

enum { LONGEST_NAME = 64, MOST_MODIFIERS = 6 };

static struct span first_word(struct span text) {
    size_t len = 0;
    while (len < text.len && (isalnum((unsigned char)text.ptr[len]) || text.ptr[len] == '_'))
        len++;
    return span_head(text, len <= LONGEST_NAME ? len : 0);
}

static struct span past_gap(struct span text) {
    while (text.len && (text.ptr[0] == ' ' || text.ptr[0] == '*' || text.ptr[0] == '&'))
        text = span_skip(text, 1);
    return text;
}

/* As Python, make and the shell declare one: in capitals, with no keyword. */
static bool is_constant(struct span word, struct span rest) {
    return isupper((unsigned char)word.ptr[word.ptr[0] == '_' && word.len > 1]) &&
           span_leading(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == word.len &&
           (span_starts(rest, "=") || (span_starts(rest, ":") && memchr(rest.ptr, '=', rest.len)));
}

static struct span declared_in(struct span line) {
    if (span_starts(line, "#define "))
        return first_word(past_gap(span_skip(line, strlen("#define "))));
    struct span rest = span_trim(line);
    bool at_margin = rest.ptr == line.ptr, opens = span_ends(rest, "{");
    bool announced = false, is_variable = false; /* by the word before */
    bool is_typed_constant = false;
    for (int words = 0; words <= MOST_MODIFIERS; words++) {
        struct span word = first_word(rest);
        if (word.len == 0 || span_among(word, "if for while switch catch return else new await"))
            break;
        rest = span_skip(rest, word.len);
        struct span next = past_gap(rest);
        bool in_prose = next.ptr > rest.ptr && first_word(next).len && !opens;
        bool is_given_value = span_starts(next, "=") || span_starts(next, ":");
        if ((announced && !in_prose) || (is_variable && is_given_value) ||
            (opens && span_starts(rest, "(")) ||
            (at_margin && (words == 0 || is_typed_constant) && is_constant(word, next)))
            return word;
        announced = span_among(word, "function class def fn func type interface enum trait") ||
                    (opens && span_is(word, "struct"));
        is_variable = at_margin && span_among(word, "const let var");
        is_typed_constant |= span_among(word, "const static");
        if (next.ptr == rest.ptr)
            break;
        rest = next;
    }
    return (struct span){ 0 };
}

static bool ends_in_any(struct span text, const char *characters) {
    text = span_trim(text);
    return text.len && strchr(characters, text.ptr[text.len - 1]);
}

/* A part of a file may begin inside a docstring, so quotes that look like an end open nothing. */
static bool opens_string(const struct outline *o, struct span line, const char *quotes) {
    const char *at = memmem(line.ptr, line.len, quotes, 3);
    if (!at)
        return false;
    struct span before = span_between(line.ptr, at), after = span_skip(line, before.len + 3);
    if (memmem(after.ptr, after.len, quotes, 3))
        return false;
    if (before.len > 1 || after.len)
        return ends_in_any(before, "=([,") || (after.len && !ends_in_any(after, "),"));
    return !o->previous.len || span_starts(o->previous, "#") || ends_in_any(o->previous, ":([,");
}

static const char *closer_for(const struct outline *o, struct span line) {
    return span_starts(line, "```")                                          ? "```"
           : span_starts(line, "/*") && !memmem(line.ptr, line.len, "*/", 2) ? "*/"
           : opens_string(o, line, "\"\"\"")                                 ? "\"\"\""
           : opens_string(o, line, "'''")                                    ? "'''"
                                                                             : NULL;
}

struct span outline_next(struct outline *o) {
    for (struct span line; span_split(&o->text, '\n', &line);) {
        struct span bare = span_trim(line), name = { 0 };
        if (bare.len == 0)
            continue;
        if (!o->closer) {
            name = declared_in(line);
            o->closer = closer_for(o, bare);
        } else if (memmem(bare.ptr, bare.len, o->closer, strlen(o->closer))) {
            o->closer = NULL;
        }
        o->previous = bare;
        if (name.len)
            return name;
    }
    return (struct span){ 0 };
}
