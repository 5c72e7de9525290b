#include "cards/diff.h"

#include <stdio.h>

#include "text/patch.h"

/* In the old file if the line was removed, else in the new. */
static long long number_of(struct patch_line line) {
    return line.kind == PATCH_REMOVED ? line.old_number : line.new_number;
}

struct diff_size diff_measure(struct span diff) {
    struct diff_size size = { 0 };
    for (struct patch_reader r = { diff }; patch_next(&r);) {
        size.added += r.line.kind == PATCH_ADDED;
        size.removed += r.line.kind == PATCH_REMOVED;
    }
    return size;
}

static void render_line(struct patch_line line, int digits, int width, struct rows *out) {
    bool added = line.kind == PATCH_ADDED, removed = line.kind == PATCH_REMOVED;
    const char *style = added ? ADDED : removed ? REMOVED : MUTED;
    char first[64], rest[64];
    snprintf(first, sizeof first, MUTED "  %*lld %s%s ", digits, number_of(line), style,
             added     ? "+"
             : removed ? "-"
                       : " ");
    snprintf(rest, sizeof rest, "  %*s %s  ", digits, "", style);
    rows_fold(out, line.text, (struct fold){ width, first, rest, true });
}

size_t diff_render(struct span diff, int width, bool names, size_t most, struct rows *out) {
    long long highest = 0;
    for (struct patch_reader r = { diff }; patch_next(&r);)
        highest = number_of(r.line) > highest ? number_of(r.line) : highest;
    int digits = snprintf(NULL, 0, "%lld", highest);
    size_t count = 0;
    bool after_hunk = false;
    for (struct patch_reader r = { diff }; patch_next(&r);) {
        bool numbered = r.line.kind >= PATCH_SAME;
        bool shown = numbered || (r.line.kind == PATCH_HUNK ? after_hunk : names);
        after_hunk = r.line.kind != PATCH_OTHER;
        if (!shown || count++ >= most)
            continue;
        const char *style = span_starts(r.line.whole, "+++ ") ? BOLD "  " : MUTED "  ";
        if (numbered)
            render_line(r.line, digits, width, out);
        else if (r.line.kind == PATCH_HUNK)
            rows_printf(out, width, MUTED "  %*s⋮", digits - 1, "");
        else
            rows_fold(out, r.line.whole, (struct fold){ width, style, .anywhere = true });
    }
    return count > most ? count - most : 0;
}
