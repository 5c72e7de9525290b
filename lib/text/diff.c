#include "text/diff.h"

#include <stdint.h>

#include "base/mem.h"

enum {
    CONTEXT = 3,
    MOST_EDITS = 1024,             /* searched for at once; a longer script is found in pieces */
    MOST_STEPS = 20 * 1000 * 1000, /* in all; past them the rest counts as replaced */
};

struct diff_side {
    struct span *lines; /* with their ends */
    bool *changed;
    size_t count;
    size_t *shared; /* the numbers of the lines that the other side may have too */
    long shared_count;
};

static void side_free(struct diff_side *s) {
    free(s->lines);
    free(s->changed);
    free(s->shared);
}

static struct diff_side side_of(struct span text) {
    struct diff_side s = { .count = span_count_lines(text) };
    s.lines = mem_resize(NULL, s.count + 1, sizeof *s.lines);
    s.changed = mem_new(s.count + 1);
    for (size_t i = 0; i < s.count; i++) {
        const char *lf = memchr(text.ptr, '\n', text.len);
        s.lines[i] = lf ? span_between(text.ptr, lf + 1) : text;
        text = span_skip(text, s.lines[i].len);
    }
    return s;
}

static uint64_t hash(struct span line) {
    uint64_t sum = line.len;
    for (size_t at = 0; at < line.len; at += sizeof sum) {
        uint64_t word = 0;
        if (line.len - at >= sizeof word)
            memcpy(&word, line.ptr + at, sizeof word);
        else
            memcpy(&word, line.ptr + at, line.len - at);
        sum = (sum ^ sum >> 32 ^ word) * 0x9e3779b97f4a7c15U;
    }
    return sum ^ sum >> 32;
}

/* A line that other lacks is changed whatever the search finds, and a rewrite is mostly such lines.
 * Each of other's sets three bits in a word, so a few get through that need not. */
static void sift(struct diff_side *s, const struct diff_side *other) {
    size_t words = other->count / 2 + 1;
    auto_mem uint64_t *filter = mem_new(words * sizeof *filter);
    s->shared = mem_resize(NULL, s->count, sizeof *s->shared);
    for (size_t i = 0; i < other->count + s->count; i++) {
        size_t at = i - other->count;
        uint64_t h = hash(i < other->count ? other->lines[i] : s->lines[at]);
        uint64_t bits = 0;
        for (int n = 0; n < 3; n++, h /= 64)
            bits |= UINT64_C(1) << h % 64;
        uint64_t *word = &filter[h % words];
        if (i < other->count)
            *word |= bits;
        else if (!(s->changed[at] = (*word & bits) != bits))
            s->shared[s->shared_count++] = at;
    }
}

static struct span shared_line(const struct diff_side *s, long at) {
    return s->lines[s->shared[at]];
}

static void mark(struct diff_side *s, long at, long count) {
    while (count-- > 0)
        s->changed[s->shared[at++]] = true;
}

/* Myers's search among the shared lines. Row d holds, for each diagonal k = x - y from -d to d, the
 * furthest x that d edits reach, or -1. */
struct path_search {
    struct diff_side *a, *b;
    long x0, y0, width, height;
    long *rows;
    long steps;
};

static long *cell(const struct path_search *s, long d, long k) {
    return &s->rows[d * (d + 1) / 2 + (k + d) / 2];
}

/* Where the last edit lands on diagonal k, or -1; and whether it is an added line. */
static long arrive(const struct path_search *s, long d, long k, bool *added) {
    long down = k < d ? *cell(s, d - 1, k + 1) : -1, right = k > -d ? *cell(s, d - 1, k - 1) : -1;
    down = down - k <= s->height ? down : -1;
    right = right >= 0 && right < s->width ? right + 1 : -1;
    *added = down >= right;
    return *added ? down : right;
}

/* Marks the edits on the way to the end or, if that is too far, to the furthest point reached. */
static void advance(struct path_search *s) {
    long best_d = 0, best_k = 0, best = -1;
    bool added;
    for (long d = 0; d <= MOST_EDITS && best < s->width + s->height; d++)
        for (long k = -d; k <= d; k += 2) {
            long x = d ? arrive(s, d, k, &added) : 0;
            for (s->steps++;
                 x >= 0 && x < s->width && x - k < s->height &&
                 span_equal(shared_line(s->a, s->x0 + x), shared_line(s->b, s->y0 + x - k));
                 s->steps++)
                x++;
            *cell(s, d, k) = x;
            if (x >= 0 && 2 * x - k > best) {
                best = 2 * x - k;
                best_d = d;
                best_k = k;
            }
        }
    for (long d = best_d, k = best_k; d > 0; d--, k += added ? 1 : -1) {
        long x = arrive(s, d, k, &added);
        mark(added ? s->b : s->a, added ? s->y0 + x - k - 1 : s->x0 + x - 1, 1);
    }
    long x = (best + best_k) / 2, y = x - best_k;
    s->x0 += x;
    s->y0 += y;
    s->width -= x;
    s->height -= y;
}

static void mark_changes(struct diff_side *a, struct diff_side *b) {
    sift(a, b);
    sift(b, a);
    size_t rows = (a->count + b->count < MOST_EDITS ? a->count + b->count : MOST_EDITS) + 1;
    auto_mem long *cells = mem_resize(NULL, rows * (rows + 1) / 2, sizeof *cells);
    struct path_search s = { a, b, .width = a->shared_count, .height = b->shared_count,
                             .rows = cells };
    while (s.width && s.height && s.steps < MOST_STEPS)
        advance(&s);
    mark(a, s.x0, s.width);
    mark(b, s.y0, s.height);
}

/* Takes what the two share off their ends, but for the context. Returns the lines taken first. */
static size_t trim(struct span *a, struct span *b) {
    size_t most = a->len < b->len ? a->len : b->len, head = 0, tail = 0;
    while (head < most && a->ptr[head] == b->ptr[head])
        head++;
    for (int lines = 0; head > 0; head--)
        if (a->ptr[head - 1] == '\n' && lines++ == CONTEXT)
            break;
    while (head + tail < most && a->ptr[a->len - tail - 1] == b->ptr[b->len - tail - 1])
        tail++;
    /* Twice the context, as the search may slide a change along lines that repeat. */
    for (int lines = 0; tail > 0 && lines <= 2 * CONTEXT; tail--)
        lines += a->ptr[a->len - tail] == '\n';
    size_t skipped = span_count_lines(span_head(*a, head));
    *a = span_between(a->ptr + head, a->ptr + a->len - tail);
    *b = span_between(b->ptr + head, b->ptr + b->len - tail);
    return skipped;
}

struct line_pair {
    size_t a, b;
};

/* The end of the hunk whose first change is at p. */
static struct line_pair hunk_end(const struct diff_side *a, const struct diff_side *b,
                                 struct line_pair p) {
    size_t same = 0;
    while ((p.a < a->count || p.b < b->count) && same <= 2 * CONTEXT) {
        bool removed = a->changed[p.a], added = !removed && b->changed[p.b];
        same = removed || added ? 0 : same + 1;
        p.a += !added;
        p.b += !removed;
    }
    size_t extra = same > CONTEXT ? same - CONTEXT : 0;
    return (struct line_pair){ p.a - extra, p.b - extra };
}

static void add_hunk(const struct diff_side *a, const struct diff_side *b, struct line_pair p,
                     struct line_pair end, size_t skipped, size_t stop, struct buf *out) {
    buf_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", skipped + p.a + (end.a > p.a), end.a - p.a,
               skipped + p.b + (end.b > p.b), end.b - p.b);
    while ((p.a < end.a || p.b < end.b) && out->len < stop) {
        bool removed = a->changed[p.a], added = !removed && b->changed[p.b];
        struct span line = added ? b->lines[p.b] : a->lines[p.a];
        buf_puts(out, removed ? "-" : added ? "+" : " ");
        buf_add(out, span_head(line, stop - out->len));
        if (out->len < stop && !span_ends(line, "\n"))
            buf_puts(out, "\n\\ No newline at end of file\n");
        p.a += !added;
        p.b += !removed;
    }
}

struct diff_count diff_unified(const char *name, struct span before, struct span after,
                               size_t limit, struct buf *out) {
    struct diff_count count = { 0 };
    if (span_equal(before, after))
        return count;
    size_t stop = out->len + limit;
    bool absolute = name[0] == '/';
    buf_printf(out, "--- %s%s\n+++ %s%s\n", before.ptr && !absolute ? "a/" : "",
               before.ptr ? name : "/dev/null", absolute ? "" : "b/", name);
    before = before.ptr ? before : span_of("");
    size_t skipped = trim(&before, &after);
    __attribute__((cleanup(side_free))) struct diff_side a = side_of(before), b = side_of(after);
    mark_changes(&a, &b);
    for (size_t i = 0; i < a.count; i++)
        count.removed += a.changed[i];
    count.added = count.removed + b.count - a.count;
    for (struct line_pair p = { 0 }; (p.a < a.count || p.b < b.count) && out->len < stop;) {
        if (!a.changed[p.a] && !b.changed[p.b]) {
            p = (struct line_pair){ p.a + 1, p.b + 1 };
            continue;
        }
        size_t lead = p.a < CONTEXT ? p.a : CONTEXT;
        struct line_pair start = { p.a - lead, p.b - lead };
        p = hunk_end(&a, &b, p);
        add_hunk(&a, &b, start, p, skipped, stop, out);
    }
    if (out->len >= stop)
        buf_puts(out, "\n\\ The rest of the diff is left out\n");
    return count;
}
