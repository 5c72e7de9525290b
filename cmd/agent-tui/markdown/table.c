#include "markdown/table.h"

enum { GAP = 2, NARROWEST = 8 };

/* Narrows the widest columns first. False if they cannot be made to fit. */
static bool measure(const struct table *t, int width, int widths[]) {
    for (size_t i = 0; i < t->cells.count; i++) {
        int cells = text_width(rows_at(&t->cells, i)), *column = &widths[i % t->columns];
        cells = cells > width ? width : cells < 2 ? 2 : cells;
        *column = cells > *column ? cells : *column;
    }
    for (;;) {
        int total = -GAP, *widest = widths;
        for (size_t c = 0; c < t->columns; c++) {
            total += widths[c] + GAP;
            widest = widths[c] > *widest ? &widths[c] : widest;
        }
        if (total <= width || *widest <= NARROWEST)
            return total <= width;
        --*widest;
    }
}

static void render_as_lists(const struct table *t, int width, struct rows *out) {
    bool only_head = t->cells.count == t->columns;
    for (size_t i = only_head ? 0 : t->columns; i < t->cells.count; i++) {
        auto_buf struct buf line = { 0 };
        if (i > t->columns && i % t->columns == 0)
            rows_end(out);
        if (!only_head)
            buf_printf(&line, "%.*s: " NORMAL, SPAN_ARG(rows_at(&t->cells, i % t->columns)));
        buf_add(&line, rows_at(&t->cells, i));
        rows_fold(out, buf_span(&line), (struct fold){ width, "", "  " });
    }
}

static void render_row(const struct table *t, size_t first, const int widths[], struct rows *out) {
    struct rows folded[TABLE_MOST_COLUMNS];
    size_t height = 0;
    for (size_t c = 0; c < t->columns; c++) {
        folded[c] = (struct rows){ 0 };
        rows_fold(&folded[c], rows_at(&t->cells, first + c), (struct fold){ widths[c] });
        height = folded[c].count > height ? folded[c].count : height;
    }
    for (size_t y = 0; y < height; y++) {
        int owed = 0;
        for (size_t c = 0; c < t->columns; c++) {
            struct span cell = rows_at(&folded[c], y);
            int spare = widths[c] - text_width(cell), before = spare * (int)t->aligns[c] / 2;
            buf_puts(&out->text, NORMAL);
            text_repeat(&out->text, " ", owed + before);
            buf_add(&out->text, cell);
            owed = spare - before + GAP;
        }
        rows_end(out);
    }
    for (size_t c = 0; c < t->columns; c++)
        rows_free(&folded[c]);
}

void table_render(const struct table *t, int width, struct rows *out) {
    int widths[TABLE_MOST_COLUMNS] = { 0 };
    if (t->columns == 0)
        return;
    if (!measure(t, width, widths)) {
        render_as_lists(t, width, out);
        return;
    }
    render_row(t, 0, widths, out);
    buf_puts(&out->text, FAINT);
    for (size_t c = 0; c < t->columns; c++) {
        text_repeat(&out->text, " ", c ? GAP : 0);
        text_repeat(&out->text, "─", widths[c]);
    }
    rows_end(out);
    for (size_t i = t->columns; i < t->cells.count; i += t->columns)
        render_row(t, i, widths, out);
}
