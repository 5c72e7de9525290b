#include "cards/words.h"

#include <ctype.h>

enum { MOST_WORDS = 160, LEAST_KEPT_PERCENT = 40 };

/* A word is a run of letters or of spaces, or any other character. */
struct words {
    struct span all[MOST_WORDS];
    bool kept[MOST_WORDS];
    size_t count, ink, kept_ink; /* ink counts the bytes that are not spaces */
};

static int class_of(char c) {
    return isalnum((unsigned char)c) || c == '_' || (signed char)c < 0 ? 1
           : c == ' ' || c == '\t'                                     ? 2
                                                                       : 0;
}

static size_t ink_of(struct span word) {
    return class_of(word.ptr[0]) == 2 ? 0 : word.len;
}

/* The last word of a very long line is all the rest of it. */
static void split(struct words *w, struct span line) {
    w->count = w->ink = w->kept_ink = 0;
    while (line.ptr && line.len) {
        size_t size = w->count + 1 == MOST_WORDS ? line.len : 1;
        while (size < line.len && class_of(line.ptr[0]) &&
               class_of(line.ptr[size]) == class_of(line.ptr[0]))
            size++;
        w->kept[w->count] = false;
        w->ink += ink_of(w->all[w->count++] = span_head(line, size));
        line = span_skip(line, size);
    }
}

/* Keeps the longest sequence of words that both have. */
static void match(struct words *a, struct words *b) {
    unsigned char longest[MOST_WORDS + 1][MOST_WORDS + 1] = { 0 };
    for (size_t i = a->count; i-- > 0;) {
        for (size_t j = b->count; j-- > 0;) {
            if (span_equal(a->all[i], b->all[j]))
                longest[i][j] = (unsigned char)(longest[i + 1][j + 1] + 1);
            else
                longest[i][j] =
                    longest[i + 1][j] > longest[i][j + 1] ? longest[i + 1][j] : longest[i][j + 1];
        }
    }
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        if (span_equal(a->all[i], b->all[j])) {
            a->kept_ink = b->kept_ink += ink_of(a->all[i]);
            a->kept[i++] = b->kept[j++] = true;
        } else if (longest[i + 1][j] >= longest[i][j + 1]) {
            i++;
        } else {
            j++;
        }
    }
}

/* The space between two changed words goes with them. */
static bool is_changed(const struct words *w, size_t i) {
    return !w->kept[i] || (ink_of(w->all[i]) == 0 && i > 0 && i + 1 < w->count && !w->kept[i - 1] &&
                           !w->kept[i + 1]);
}

void words_mark(struct buf *out, struct span styled, struct span line, struct span partner,
                bool added) {
    enum tint tint = added ? TINT_ADDED : TINT_REMOVED;
    struct words sides[2];
    const struct words *own = &sides[added];
    split(&sides[added], partner.ptr ? line : partner);
    split(&sides[!added], partner);
    match(&sides[0], &sides[1]);
    if (own->kept_ink == 0 ||
        200 * own->kept_ink < LEAST_KEPT_PERCENT * (sides[0].ink + sides[1].ink)) {
        text_tint(out, styled, tint);
        return;
    }
    const char *style = NORMAL, *set = NULL;
    bool was_changed = false;
    for (size_t at = 0, word = 0; styled.len;) {
        size_t size = style_mark(styled);
        if (size) {
            style = styled.ptr;
        } else {
            word += line.ptr + at++ == own->all[word].ptr + own->all[word].len;
            bool changed = is_changed(own, word);
            if (style != set || changed != was_changed)
                style_add_tinted(out, set = style,
                                 !changed ? tint
                                 : added  ? TINT_ADDED_WORD
                                          : TINT_REMOVED_WORD);
            was_changed = changed;
            buf_putc(out, styled.ptr[0]);
        }
        styled = span_skip(styled, size ? size : 1);
    }
}
