#include "output/excerpt.h"

#include <inttypes.h>

#include "output/clean.h"
#include "text/text.h"

/* How much more than the lines asked for is drawn at either end of a long range, so that what
 * redraws several lines has collapsed before they are counted. */
enum { CONTEXT_BYTES = 32 * 1024, CONTEXT_LINES = 1000 };

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static void render(struct buf *out, const struct recording *h, const struct query *q, int64_t from,
                   int64_t to) {
    if (q->clean && from < to)
        clean_render(out, h, recording_offset(h, from), recording_offset(h, to));
    for (int64_t at = from; !q->clean && at < to; at++) {
        struct span line = recording_slice(h, recording_offset(h, at), recording_offset(h, at + 1));
        if (span_ends(line, "\n"))
            line.len -= span_ends(line, "\r\n") ? 2 : 1;
        else
            line = utf8_complete(line);
        buf_add(out, line);
        buf_putc(out, '\n');
    }
}

static void take_full(struct excerpt *e, const struct recording *h, const struct query *q,
                      int64_t from, int64_t to) {
    e->omitted = most(to - from - q->max_lines, 0);
    e->has_more |= e->omitted > 0;
    if (q->since < 0)
        from += e->omitted;
    else if (e->omitted)
        e->next = to -= e->omitted;
    render(&e->text, h, q, from, to);
    e->shown = (int64_t)span_count_lines(buf_span(&e->text));
}

static void add_gap(struct excerpt *e, const char *blank) {
    e->truncated = e->omitted > 0;
    if (e->truncated)
        buf_printf(&e->text, "%s... [%" PRId64 " lines omitted] ...\n%s", blank, e->omitted, blank);
}

/* With a cursor, a head is a page: the next read starts at the first line left out. */
static void take_page(struct excerpt *e, const struct recording *h, const struct query *q,
                      int64_t from, int64_t to) {
    struct query page = *q;
    page.max_lines = least(q->head_lines, q->max_lines);
    take_full(e, h, &page, from, to);
    add_gap(e, "");
}

static void take_ends(struct excerpt *e, const struct recording *h, const struct query *q,
                      int64_t from, int64_t to) {
    int64_t heads = q->mode == READ_TAIL ? 0 : q->head_lines;
    int64_t tails = q->mode == READ_HEAD ? 0 : q->tail_lines;
    bool capped = heads + tails > q->max_lines;
    if (capped) {
        heads = least(heads, most(q->max_lines / 2, q->max_lines - tails));
        tails = q->max_lines - heads;
    }
    int64_t head_end = from + heads, tail_start = to - tails;
    if (q->clean && heads)
        head_end = least(head_end + CONTEXT_LINES,
                         recording_line_at(h, recording_offset(h, head_end) + CONTEXT_BYTES) + 1);
    if (q->clean && tails)
        tail_start = most(tail_start - CONTEXT_LINES,
                          recording_line_at(h, recording_offset(h, tail_start) - CONTEXT_BYTES));
    if (head_end >= tail_start)
        head_end = tail_start = to;
    auto_buf struct buf lines = { 0 };
    render(&lines, h, q, from, head_end);
    render(&lines, h, q, tail_start, to);

    int64_t count = (int64_t)span_count_lines(buf_span(&lines));
    struct span rest = span_skip_lines(buf_span(&lines), heads);
    e->shown = least(count, heads + tails);
    e->omitted = count - e->shown + tail_start - head_end;
    e->has_more |= capped && e->omitted > 0;
    buf_add(&e->text, span_head(buf_span(&lines), lines.len - rest.len));
    add_gap(e, q->mode == READ_HEAD_TAIL ? "\n" : "");
    buf_add(&e->text, span_skip_lines(rest, count - e->shown));
}

void excerpt_take(struct excerpt *e, const struct recording *h, const struct query *q) {
    int64_t to = recording_end(h), from = least(most(q->since, recording_first(h)), to);
    e->next = most(q->since, h->lines);
    e->has_more = most(q->since, 0) < recording_first(h);
    bool pages = q->mode == READ_HEAD && q->since >= 0;
    (q->mode == READ_FULL ? take_full : pages ? take_page : take_ends)(e, h, q, from, to);
}
