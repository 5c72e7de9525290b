#include "cards/diff.h"

#include <ctype.h>
#include <stdio.h>

#include "markdown/highlight.h"
#include "text/patch.h"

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

void diff_mark_words(struct buf *out, struct span styled, struct span line, struct span partner,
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

struct diff_size diff_measure(struct span diff) {
    struct diff_size size = { 0 };
    for (struct patch_reader r = { diff }; patch_next(&r);) {
        size.added += r.line.kind == PATCH_ADDED;
        size.removed += r.line.kind == PATCH_REMOVED;
        if (patch_at_heading(&r))
            size.creates = size.files++ == 0 && !patch_read_heading(&r).old.ptr;
    }
    return size;
}

void diff_add_size(struct buf *out, struct diff_size size) {
    buf_printf(out, GOOD "+%zu " BAD "-%zu", size.added, size.removed);
}

bool diff_next_file(struct span *diff, struct span *name, struct span *part) {
    const char *start = NULL, *end = diff->ptr + diff->len;
    for (struct patch_reader r = { *diff }; patch_next(&r);) {
        if (!patch_at_heading(&r))
            continue;
        if (start) {
            end = r.line.whole.ptr;
            break;
        }
        start = r.line.whole.ptr;
        *name = patch_read_heading(&r).name;
    }
    if (!start)
        return false;
    *part = span_between(start, end);
    *diff = span_skip(*diff, (size_t)(end - diff->ptr));
    return true;
}

/* In the old file if the line was removed, else in the new. */
static long long number_of(struct patch_line line) {
    return line.kind == PATCH_REMOVED ? line.old_number : line.new_number;
}

struct painter {
    int width, digits;
    bool plain;                    /* a new file's lines, which need no sign */
    struct highlight sides[2];     /* of the old text and the new */
    struct patch_reader others[2]; /* before the next partner of a removed line; of an added one */
    struct rows *out;
};

/* A run of removed lines and the added ones that follow it are partners, in their order. */
static void find_partners(struct painter *p, struct patch_reader before) {
    p->others[0] = p->others[1] = before;
    for (struct patch_reader r = before;
         patch_next(&r) && (r.line.kind == PATCH_REMOVED || r.line.kind == PATCH_REMARK);)
        p->others[0] = r;
}

/* Missing if the line has none. */
static struct span next_partner(struct painter *p, bool added) {
    struct patch_reader r = p->others[added];
    if (!patch_next(&r) || r.line.kind != (added ? PATCH_REMOVED : PATCH_ADDED))
        return span_of(NULL);
    p->others[added] = r;
    return r.line.text;
}

static void paint_line(struct painter *p, struct patch_line line) {
    bool added = line.kind == PATCH_ADDED, changed = line.kind != PATCH_SAME && !p->plain;
    auto_buf struct buf code = { 0 }, marked = { 0 }, number = { 0 }, first = { 0 }, rest = { 0 };
    highlight_line(&p->sides[line.kind != PATCH_REMOVED], line.text, &code);
    if (line.kind == PATCH_SAME)
        p->sides[0] = p->sides[1];
    if (changed)
        diff_mark_words(&marked, buf_span(&code), line.text, next_partner(p, added), added);
    enum tint tint = !changed ? TINT_NONE : added ? TINT_ADDED : TINT_REMOVED;
    buf_printf(&number, MUTED "%*lld %s " NORMAL, p->digits, number_of(line),
               !changed ? " "
               : added  ? ADDED "+"
                        : REMOVED "-");
    buf_puts(&first, "  ");
    text_tint(&first, buf_span(&number), tint);
    buf_puts(&rest, "  ");
    text_tint(&rest, span_of(""), tint);
    text_repeat(&rest, " ", p->digits + 3);
    rows_fold(p->out, buf_span(changed ? &marked : &code),
              (struct fold){ p->width, first.data, rest.data, true });
}

static void paint_heading(struct painter *p, struct patch_heading h, bool first) {
    auto_buf struct buf line = { 0 };
    buf_printf(&line, BOLD "%.*s" MUTED, SPAN_ARG(h.name));
    if (!h.old.ptr || !h.new.ptr)
        buf_puts(&line, !h.old.ptr ? " · new" : " · deleted");
    else if (!span_equal(h.old, h.new))
        buf_printf(&line, " · was %.*s", SPAN_ARG(h.old));
    if (!first)
        rows_end(p->out);
    rows_fold(p->out, buf_span(&line), (struct fold){ p->width, "  ", .anywhere = true });
}

/* Whether a line of git's says only what the heading below it will. */
static bool is_preamble(struct patch_reader r) {
    if (!span_starts(r.line.whole, "diff --git ") && !span_starts(r.line.whole, "index ") &&
        !span_is(r.line.whole, "new file mode 100644") &&
        !span_is(r.line.whole, "deleted file mode 100644"))
        return false;
    for (int lines = 0; lines < 3 && patch_next(&r) && !span_starts(r.line.whole, "diff "); lines++)
        if (patch_at_heading(&r))
            return true;
    return false;
}

size_t diff_render(struct span diff, int width, bool names, size_t most, struct rows *out) {
    long long highest = 0;
    for (struct patch_reader r = { diff }; patch_next(&r);)
        highest = number_of(r.line) > highest ? number_of(r.line) : highest;
    struct painter p = { width, snprintf(NULL, 0, "%lld", highest),
                         .plain = !names && diff_measure(diff).creates, .out = out };
    size_t count = 0, start = out->count;
    bool in_change = false;
    for (struct patch_reader r = { diff }, before = r; patch_next(&r); before = r) {
        if (patch_at_heading(&r)) {
            struct patch_heading h = patch_read_heading(&r);
            p.sides[0] = p.sides[1] = highlight_file(h.name);
            if (names && count++ < most)
                paint_heading(&p, h, out->count == start);
            continue;
        }
        bool numbered = r.line.kind >= PATCH_SAME, hunk = r.line.kind == PATCH_HUNK;
        bool changes = r.line.kind > PATCH_SAME || (in_change && r.line.kind == PATCH_REMARK);
        if (changes && !in_change && count < most)
            find_partners(&p, before);
        in_change = changes;
        bool shown =
            numbered || (hunk ? before.line.kind != PATCH_OTHER : names && !is_preamble(r));
        if (!shown || count++ >= most)
            continue;
        if (numbered) {
            paint_line(&p, r.line);
        } else if (hunk) {
            p.sides[0].closer = p.sides[1].closer = NULL;
            rows_printf(out, width, MUTED "  %*s⋮", p.digits - 1, "");
        } else {
            rows_fold(out, r.line.whole, (struct fold){ width, MUTED "  ", .anywhere = true });
        }
    }
    return count > most ? count - most : 0;
}
