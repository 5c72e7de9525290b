#include "draw/frame.h"

/* Wrapping is off meanwhile, so that a terminal that measures some character differently spoils
 * one row and not our count of them. */
#define BEGIN "\x1b[?2026h\x1b[?25l\x1b[?7l"
#define END "\x1b[?7h\x1b[?2026l"
#define SHOW_CURSOR "\x1b[?25h"
#define ERASE_RIGHT "\x1b[K"

/* Down is by line feeds, which scroll at the bottom. */
static void go_to(struct frame *f, size_t row, struct buf *out) {
    buf_putc(out, '\r');
    if (row < f->row)
        buf_printf(out, "\x1b[%zuA", f->row - row);
    for (; f->row < row; f->row++)
        buf_putc(out, '\n');
    f->row = row;
}

static void place_cursor(struct frame *f, const struct rows *rows, size_t leaving,
                         struct buf *out) {
    f->column = 0;
    for (size_t i = rows->count; i-- > leaving;) {
        struct span row = rows_at(rows, i);
        const char *mark = memchr(row.ptr, CURSOR_MARK, row.len);
        if (!mark)
            continue;
        go_to(f, i, out);
        if ((f->column = text_width(span_between(row.ptr, mark))))
            buf_printf(out, "\x1b[%dC", f->column);
        buf_puts(out, SHOW_CURSOR);
        return;
    }
    go_to(f, rows->count > leaving ? rows->count - 1 : leaving, out);
    buf_puts(out, rows->count > leaving ? "" : SHOW_CURSOR);
}

void frame_update(struct frame *f, const struct rows *rows, size_t leaving, struct buf *out) {
    size_t start = out->len, count = rows->count > f->shown.count ? rows->count : f->shown.count;
    bool changed = leaving > 0 || rows->count != f->shown.count;
    buf_puts(out, BEGIN);
    for (size_t i = 0; i < count; i++) {
        struct span row = rows_at(rows, i);
        if (!f->stale && i < f->shown.count && span_equal(row, rows_at(&f->shown, i)))
            continue;
        changed = true;
        go_to(f, i, out);
        /* Erasing a whole line first also tells the terminal that it continues on no other. */
        buf_puts(out, ERASE_RIGHT);
        theme_paint(out, f->theme, f->upright, row);
    }
    f->stale = false;
    if (!changed) {
        buf_resize(out, start);
        return;
    }
    place_cursor(f, rows, leaving, out);
    buf_puts(out, END);
    f->row -= leaving;
    rows_cut(&f->shown, 0);
    rows_copy(&f->shown, "", rows, leaving, rows->count);
}

void frame_resize(struct frame *f, int width, bool reflows, struct buf *out) {
    size_t above = f->row;
    for (size_t i = 0; reflows && i < f->row; i++) {
        int cells = text_width(rows_at(&f->shown, i));
        above += cells > width ? (size_t)((cells - 1) / width) : 0;
    }
    f->row = above + (reflows ? (size_t)(f->column / width) : 0);
    go_to(f, 0, out);
    /* The rest are deleted, not erased: GNU screen would remember that they were folded, and tmux
     * takes an erasure from the top left corner for a clear, which it saves in its scrollback. */
    buf_puts(out, ERASE_RIGHT "\n\x1b[999M\x1b[J\x1b[A");
    frame_forget(f);
    f->width = width;
}

void frame_forget(struct frame *f) {
    rows_free(&f->shown);
    f->row = 0;
    f->column = 0;
}
