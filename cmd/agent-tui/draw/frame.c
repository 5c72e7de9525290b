#include "draw/frame.h"

#define FG(n) "38;5;" #n
#define ON(n, back) "38;5;" #n ";48;5;" #back

const struct theme themes[] = {
    { "terminal",
      "the terminal's own sixteen colours",
      { NULL, "2", "2", "36", "32", "31", "33", "36", "35", "32", "33", "94", "32", "31" } },
    { "dark",
      "soft colours for a dark background",
      { NULL, FG(246), FG(240), FG(110), FG(108), FG(174), FG(179), FG(152), FG(140), FG(144),
        FG(180), FG(110), FG(114), FG(210) } },
    { "light",
      "deep colours for a light background",
      { NULL, FG(242), FG(249), FG(25), FG(28), FG(124), FG(130), FG(24), FG(90), FG(22), FG(130),
        FG(25), ON(22, 194), ON(88, 224) } },
    { "ember",
      "warm colours for a dark background",
      { NULL, FG(245), FG(239), FG(215), FG(142), FG(167), FG(214), FG(223), FG(173), FG(142),
        FG(175), FG(109), FG(142), FG(167) } },
    { "mono", "no colour, only weight", { NULL, "2", "2", [5] = "1", [13] = "2" } },
    { 0 },
};

const struct theme *theme_named(const char *name) {
    for (const struct theme *t = themes; name && t->name; t++)
        if (strcmp(t->name, name) == 0)
            return t;
    return themes;
}

static void select_style(struct buf *out, const struct theme *theme, bool upright,
                         const char *mark) {
    static const char *const attributes[] = { ";1", ";3", ";4", ";9" };
    unsigned role = (unsigned)mark[1] - '@', bits = (unsigned)mark[2];
    if (upright && bits & ATTR_ITALIC)
        bits = (bits & ~(unsigned)ATTR_ITALIC) | (mark[1] == ASIDE[1] ? 0U : ATTR_UNDERLINE);
    buf_puts(out, "\x1b[0");
    for (unsigned bit = 0; bit < 4; bit++)
        if (bits & 1U << bit)
            buf_puts(out, attributes[bit]);
    if (role < ROLE_COUNT && theme->colours[role]) {
        buf_putc(out, ';');
        buf_puts(out, theme->colours[role]);
    }
    buf_putc(out, 'm');
}

void theme_paint(struct buf *out, const struct theme *theme, bool upright, struct span styled) {
    const char *wanted = NORMAL, *set = NORMAL;
    while (styled.len) {
        size_t size = style_mark(styled);
        if (size == STYLE_SIZE)
            wanted = styled.ptr;
        if (size == 0) {
            for (size = 1; size < styled.len && (unsigned char)styled.ptr[size] > CURSOR_MARK;)
                size++;
            if (theme && memcmp(wanted, set, STYLE_SIZE) != 0)
                select_style(out, theme, upright, set = wanted);
            buf_add(out, span_head(styled, size));
        }
        styled = span_skip(styled, size);
    }
    if (memcmp(set, NORMAL, STYLE_SIZE) != 0)
        buf_puts(out, "\x1b[0m");
}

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
