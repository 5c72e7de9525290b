#include "cards/diff.h"

#include <stdio.h>

#include "base/mem.h"

/* The lines that a hunk still owes tell its "--- x" from a file's heading. */
struct reader {
    struct span rest, line;
    long old_line, new_line, old_left, new_left;
    long number; /* of this line, in the old file if it was removed, else in the new */
    enum { OTHER, HUNK, SAME, PLUS, MINUS } kind;
};

static const char *read_range(const char *at, long *line, long *count) {
    char *end;
    *line = labs(strtol(at, &end, 10) % 1000000000);
    *count = *end == ',' ? strtol(end + 1, &end, 10) : 1;
    return end;
}

static bool next(struct reader *r) {
    if (!span_split(&r->rest, '\n', &r->line))
        return false;
    bool in_hunk = r->old_left > 0 || r->new_left > 0;
    r->kind = OTHER;
    if (span_starts(r->line, "@@ -")) {
        auto_mem char *head = span_dup(span_head(r->line, 80));
        read_range(read_range(head + 4, &r->old_line, &r->old_left), &r->new_line, &r->new_left);
        r->kind = HUNK;
    } else if (in_hunk && !span_starts(r->line, "\\")) {
        r->kind = span_starts(r->line, "+") ? PLUS : span_starts(r->line, "-") ? MINUS : SAME;
        r->number = r->kind == MINUS ? r->old_line : r->new_line;
        r->old_line += r->kind != PLUS;
        r->old_left -= r->kind != PLUS && r->old_left > 0;
        r->new_line += r->kind != MINUS;
        r->new_left -= r->kind != MINUS && r->new_left > 0;
    }
    return true;
}

struct diff_size diff_measure(struct span diff) {
    struct diff_size size = { 0 };
    for (struct reader r = { .rest = diff }; next(&r);) {
        size.added += r.kind == PLUS;
        size.removed += r.kind == MINUS;
    }
    return size;
}

static void render_line(const struct reader *r, int digits, int width, struct rows *out) {
    const char *style = r->kind == PLUS ? ADDED : r->kind == MINUS ? REMOVED : MUTED;
    char first[64], rest[64];
    snprintf(first, sizeof first, MUTED "  %*ld %s%c ", digits, r->number, style,
             r->line.len ? r->line.ptr[0] & 0x7f : ' ');
    snprintf(rest, sizeof rest, "  %*s %s  ", digits, "", style);
    bool signed_ = r->line.len && strchr("+- ", r->line.ptr[0]);
    if (!signed_)
        first[strlen(first) - 2] = ' ';
    rows_fold(out, span_skip(r->line, signed_), (struct fold){ width, first, rest, true });
}

size_t diff_render(struct span diff, int width, bool names, size_t most, struct rows *out) {
    long highest = 0;
    for (struct reader r = { .rest = diff }; next(&r);)
        highest = r.number > highest ? r.number : highest;
    int digits = snprintf(NULL, 0, "%ld", highest);
    size_t count = 0;
    bool after_hunk = false;
    for (struct reader r = { .rest = diff }; next(&r);) {
        bool shown = r.kind > HUNK || (r.kind == HUNK ? after_hunk : names);
        after_hunk = r.kind != OTHER || span_starts(r.line, "\\");
        if (!shown || count++ >= most)
            continue;
        if (r.kind == HUNK)
            rows_printf(out, width, MUTED "  %*s⋮", digits - 1, "");
        else if (r.kind == OTHER)
            rows_fold(out, r.line,
                      (struct fold){ width, span_starts(r.line, "+++ ") ? BOLD "  " : MUTED "  ",
                                     .anywhere = true });
        else
            render_line(&r, digits, width, out);
    }
    return count > most ? count - most : 0;
}
