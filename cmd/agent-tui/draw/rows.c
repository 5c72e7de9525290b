#include "draw/rows.h"

#include "base/mem.h"

enum { TAB_CELLS = 4 };

void rows_end(struct rows *r) {
    if (r->count == r->room)
        r->ends = mem_resize(r->ends, r->room = r->room * 2 + 8, sizeof *r->ends);
    r->ends[r->count++] = r->text.len;
}

void rows_add(struct rows *r, struct span styled) {
    buf_add(&r->text, styled);
    rows_end(r);
}

struct span rows_at(const struct rows *r, size_t index) {
    if (index >= r->count)
        return span_of("");
    size_t start = index ? r->ends[index - 1] : 0;
    return (struct span){ buf_str(&r->text) + start, r->ends[index] - start };
}

void rows_copy(struct rows *r, const char *prefix, const struct rows *from, size_t first,
               size_t count) {
    for (size_t i = first; i < from->count && i - first < count; i++) {
        buf_puts(&r->text, prefix);
        rows_add(r, rows_at(from, i));
    }
}

void rows_copy_last(struct rows *r, const struct rows *from, size_t count) {
    size_t first = from->count > count ? from->count - count : 0;
    const char *mark = first ? memrchr(from->text.data, CURSOR_MARK, from->ends[first - 1]) : NULL;
    while (mark && rows_at(from, first).ptr > mark)
        first--;
    rows_copy(r, "", from, first, count);
}

void rows_cut(struct rows *r, size_t count) {
    if (count < r->count)
        r->count = count;
    buf_resize(&r->text, r->count ? r->ends[r->count - 1] : 0);
}

void rows_free(struct rows *r) {
    buf_free(&r->text);
    free(r->ends);
    *r = (struct rows){ 0 };
}

void rows_printf(struct rows *r, int width, const char *format, ...) {
    auto_buf struct buf line = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    text_clip(&r->text, buf_span(&line), width);
    rows_end(r);
}

void rows_spread(struct rows *r, int width, struct span left, struct span right) {
    int right_cells = text_width(right), room = width - right_cells - 2;
    if (right_cells == 0 || (room < width / 2 && text_fit(left, room) < left.len) || room < 0) {
        text_clip(&r->text, left, width);
    } else {
        int used = text_clip(&r->text, left, room);
        buf_puts(&r->text, NORMAL);
        text_repeat(&r->text, " ", width - right_cells - used);
        buf_add(&r->text, right);
    }
    rows_end(r);
}

static struct span expand_tabs(struct buf *out, struct span line) {
    if (!memchr(line.ptr, '\t', line.len))
        return line;
    buf_resize(out, 0);
    for (const char *tab; (tab = memchr(line.ptr, '\t', line.len));) {
        struct span before = span_between(line.ptr, tab);
        buf_add(out, before);
        text_repeat(out, " ", TAB_CELLS - text_width(before) % TAB_CELLS);
        line = span_skip(line, before.len + 1);
    }
    buf_add(out, line);
    return buf_span(out);
}

struct folding {
    struct fold fold;
    struct span prefix;
    char style[STYLE_SIZE + 1]; /* the last mark so far, which the next row must repeat */
};

static void note_style(struct folding *f, struct span passed) {
    const char *mark = memrchr(passed.ptr, STYLE_MARK, passed.len);
    if (mark && style_mark(span_between(mark, passed.ptr + passed.len)))
        memcpy(f->style, mark, STYLE_SIZE);
}

/* Takes one row's worth from *line. */
static void fold_row(struct rows *r, struct span *line, struct folding *f) {
    struct span prefix = span_head(f->prefix, text_fit(f->prefix, f->fold.width - 2));
    int room = f->fold.width - text_width(prefix), cells;
    buf_add(&r->text, prefix);
    buf_puts(&r->text, f->style);
    size_t size = f->fold.clip       ? line->len
                  : f->fold.anywhere ? text_fit(*line, room)
                                     : text_fit_words(*line, room);
    struct span piece = span_head(*line, size ? size : text_next(*line, &cells));
    *line = span_skip(*line, piece.len);
    note_style(f, piece);
    if (!f->fold.anywhere && span_ends(piece, " "))
        piece.len--;
    if (f->fold.clip)
        text_clip(&r->text, piece, room);
    else
        buf_add(&r->text, span_head(piece, text_fit(piece, room)));
    if (f->fold.joins && line->len > style_mark(*line))
        buf_puts(&r->text, JOINED);
    rows_end(r);
    if (f->fold.rest)
        f->prefix = span_of(f->fold.rest);
}

void rows_fold(struct rows *r, struct span styled, struct fold fold) {
    struct folding f = { fold, span_of(fold.first ? fold.first : ""), "" };
    auto_buf struct buf expanded = { 0 };
    struct span line = span_of("");
    span_split(&styled, '\n', &line);
    do {
        line = expand_tabs(&expanded, line);
        do
            fold_row(r, &line, &f);
        while (line.len > style_mark(line));
        note_style(&f, line);
    } while (span_split(&styled, '\n', &line));
}
