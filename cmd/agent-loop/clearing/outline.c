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

struct span outline_name(struct span line) {
    struct span rest = span_trim(line);
    bool at_margin = rest.ptr == line.ptr, opens = span_ends(rest, "{");
    bool announced = false, is_variable = false; /* by the word before */
    for (int words = 0; words <= MOST_MODIFIERS; words++) {
        struct span word = first_word(rest);
        if (word.len == 0 || span_among(word, "if for while switch catch return else new await"))
            break;
        rest = span_skip(rest, word.len);
        struct span next = past_gap(rest);
        bool in_prose = next.ptr > rest.ptr && first_word(next).len && !opens;
        bool is_given_value = span_starts(next, "=") || span_starts(next, ":");
        if ((announced && !in_prose) || (is_variable && is_given_value) ||
            (opens && span_starts(rest, "(")))
            return word;
        announced = span_among(word, "function class def fn func type interface enum trait") ||
                    (opens && span_is(word, "struct"));
        is_variable = at_margin && span_among(word, "const let var");
        if (next.ptr == rest.ptr)
            break;
        rest = next;
    }
    return (struct span){ 0 };
}
