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

/* In a full row, this would erase the last character. */
static void finish_row(const struct frame *f, struct span row, struct buf *out) {
    if (text_last_tint(row) && text_width(row) < f->width)
        theme_erase(out, &f->palette, row);
}

static void write_row(const struct frame *f, struct span row, struct buf *out) {
    theme_paint(out, &f->palette, true, row);
    finish_row(f, row, out);
}

/* Lets the terminal itself fold a line that is leaving, so that it knows it for one line. Returns
 * the line's last row. */
static size_t write_joined(struct frame *f, const struct rows *rows, size_t leaving,
                           struct buf *out) {
    buf_puts(out, "\x1b[?7h");
    struct span row;
    for (;; f->row++) {
        theme_paint(out, &f->palette, true, row = rows_at(rows, f->row));
        if (!span_ends(row, JOINED) || f->row + 1 == leaving)
            break;
    }
    finish_row(f, row, out);
    buf_puts(out, "\x1b[?7l");
    return f->row;
}

void frame_update(struct frame *f, const struct rows *rows, size_t leaving, struct buf *out) {
    size_t start = out->len, count = rows->count > f->shown.count ? rows->count : f->shown.count;
    bool changed = leaving > 0 || rows->count != f->shown.count;
    buf_puts(out, BEGIN);
    for (size_t i = 0; i < count; i++) {
        struct span row = rows_at(rows, i);
        bool joined = i < leaving && span_ends(row, JOINED);
        if (!f->stale && !joined && i < f->shown.count && span_equal(row, rows_at(&f->shown, i)))
            continue;
        changed = true;
        go_to(f, i, out);
        /* Erasing a whole line first also tells the terminal that it continues on no other. */
        theme_erase(out, &f->palette, row);
        if (joined)
            i = write_joined(f, rows, leaving, out);
        else
            write_row(f, row, out);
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
    f->width = width;
    frame_erase(f, 0, out);
}

void frame_erase(struct frame *f, size_t above, struct buf *out) {
    f->row += above;
    go_to(f, 0, out);
    /* The rest are deleted, not erased: GNU screen would remember that they were folded, and tmux
     * takes an erasure from the top left corner for a clear, which it saves in its scrollback. */
    buf_puts(out, ERASE_RIGHT "\n\x1b[999M\x1b[J\x1b[A");
    frame_forget(f);
}

void frame_forget(struct frame *f) {
    rows_free(&f->shown);
    f->row = 0;
    f->column = 0;
}
