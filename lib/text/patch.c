#include "text/patch.h"

#include <ctype.h>

static int64_t read_number(struct span *text) {
    int64_t number = 0;
    for (; text->len && isdigit((unsigned char)*text->ptr) && number < INT32_MAX;
         *text = span_skip(*text, 1))
        number = number * 10 + (*text->ptr - '0');
    return number;
}

/* Reads " -START[,COUNT]", or the same with a plus. */
static bool read_range(struct span *text, const char *sign, int64_t *start, int64_t *count) {
    if (!span_starts(*text, sign))
        return false;
    *text = span_skip(*text, 2);
    *start = read_number(text);
    *count = 1;
    if (span_starts(*text, ",")) {
        *text = span_skip(*text, 1);
        *count = read_number(text);
    }
    return true;
}

/* In a merge, the old numbers are the first parent's. */
static bool read_hunk_heading(struct patch_reader *r, struct span line) {
    struct span rest = line;
    while (span_starts(rest, "@"))
        rest = span_skip(rest, 1);
    int64_t other_at, other_left;
    if (!span_starts(line, "@@") || !read_range(&rest, " -", &r->old_at, &r->old_left))
        return false;
    for (r->signs = 1; read_range(&rest, " -", &other_at, &other_left);)
        r->signs++;
    return read_range(&rest, " +", &r->new_at, &r->new_left);
}

/* An empty line is an unchanged one whose blank an editor has trimmed. */
static bool read_hunk_line(struct patch_reader *r, struct span line) {
    struct span signs = span_head(line, r->signs);
    bool added = false, removed = false;
    for (size_t i = 0; i < signs.len; i++) {
        if (signs.ptr[i] != ' ' && signs.ptr[i] != '+' && signs.ptr[i] != '-')
            return false;
        added |= signs.ptr[i] == '+';
        removed |= signs.ptr[i] == '-';
    }
    bool in_old = removed ? span_starts(signs, "-") : !span_starts(signs, "+");
    if (r->old_left <= 0 && r->new_left <= 0 && !(removed && r->signs > 1))
        return false;
    r->line.kind = removed ? PATCH_REMOVED : added ? PATCH_ADDED : PATCH_SAME;
    r->line.old_number = in_old ? r->old_at++ : 0;
    r->line.new_number = removed ? 0 : r->new_at++;
    r->line.text = span_skip(line, r->signs);
    r->old_left -= in_old;
    r->new_left -= !removed;
    return true;
}

bool patch_next(struct patch_reader *r) {
    struct span line;
    if (!span_split(&r->rest, '\n', &line))
        return false;
    r->line = (struct patch_line){ PATCH_OTHER, .text = line, .whole = line };
    if (r->signs && span_starts(line, "\\"))
        r->line.kind = PATCH_REMARK;
    else if (r->signs && read_hunk_line(r, line))
        return true;
    else if (read_hunk_heading(r, line))
        r->line.kind = PATCH_HUNK;
    else
        r->signs = 0;
    return true;
}

bool patch_at_heading(const struct patch_reader *r) {
    return r->line.kind == PATCH_OTHER && span_starts(r->line.whole, "--- ") &&
           span_starts(r->rest, "+++ ");
}

static struct span name_in(struct span line) {
    struct span name = span_skip(line, strlen("+++ "));
    name.len -= span_ends(name, "\t"); /* git's, after a name with a space */
    if (span_is(name, "/dev/null"))
        return span_of(NULL);
    return span_skip(name, span_starts(name, "a/") || span_starts(name, "b/") ? 2 : 0);
}

struct patch_heading patch_read_heading(struct patch_reader *r) {
    struct span old = name_in(r->line.whole);
    patch_next(r);
    struct span new = name_in(r->line.whole);
    return (struct patch_heading){ old, new, new.ptr ? new : old.ptr ? old : span_of("") };
}
