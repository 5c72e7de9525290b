#include "output/screen.h"

#include "base/mem.h"
#include "text/text.h"
#include "json/emit.h"

enum { REPLAY_BYTES = 256 * 1024 };

/* -1 for the default, 0 to 255 from the palette, or 1 << 24 with red, green and blue. */
static int colour(const VTermColor *c) {
    if (c->type & VTERM_COLOR_DEFAULT_MASK)
        return -1;
    return VTERM_COLOR_IS_INDEXED(c) ? c->indexed.idx
                                     : 1 << 24 | c->rgb.red << 16 | c->rgb.green << 8 | c->rgb.blue;
}

struct style {
    int fg, bg, flags;
};

static struct style style_of(const VTermScreenCell *c) {
    return (struct style){ colour(&c->fg), colour(&c->bg),
                           c->attrs.bold | c->attrs.italic << 1 | !!c->attrs.underline << 2 |
                               c->attrs.reverse << 3 | c->attrs.strike << 4 };
}

static bool continues(const VTermScreenCell *cell, struct style run) {
    struct style own = style_of(cell);
    return cell->width != 2 && memcmp(&own, &run, sizeof own) == 0;
}

/* A wide character is a run of its own, so that a page can give it its two columns. */
static void emit_row(struct buf *out, const VTermScreenCell cells[], int count) {
    auto_buf struct buf text = { 0 };
    while (count && !cells[count - 1].chars[0] && colour(&cells[count - 1].bg) < 0 &&
           !cells[count - 1].attrs.reverse)
        count--;
    emit_array(out, NULL);
    for (int from = 0, to; from < count; from = to) {
        struct style style = style_of(&cells[from]);
        bool wide = cells[from].width == 2;
        for (to = from + 1; to < count && (wide ? to < from + 2 : continues(&cells[to], style));)
            to++;
        buf_resize(&text, 0);
        cells_text(&text, cells + from, to - from);
        emit_array(out, NULL);
        emit_text(out, NULL, buf_span(&text));
        emit_int(out, NULL, style.fg);
        emit_int(out, NULL, style.bg);
        emit_int(out, NULL, style.flags | wide << 5);
        emit_array_end(out);
    }
    emit_array_end(out);
}

static int keep_row(int cols, const VTermScreenCell cells[], void *context) {
    struct screen *s = context;
    struct buf row = { 0 };
    emit_row(&row, cells, cols);
    char **place = &s->scrollback[s->scrolled++ % SCREEN_SCROLLBACK];
    free(*place);
    *place = buf_take(&row);
    if (s->scrolled - s->oldest > SCREEN_SCROLLBACK)
        s->oldest++;
    return 1;
}

void screen_forget(struct screen *s) {
    emulator_close(&s->emulator);
    for (int i = 0; s->scrollback && i < SCREEN_SCROLLBACK; i++)
        free(s->scrollback[i]);
    free(take_mem(&s->scrollback));
    s->oldest = ++s->scrolled;
}

void screen_update(struct screen *s, const struct recording *h, int64_t to, struct size size,
                   const struct modes *modes) {
    static const VTermScreenCallbacks keeping = { .sb_pushline = keep_row }, none = { 0 };
    int64_t from = recording_offset(h, h->lines - SCREEN_SCROLLBACK - size.rows);
    if (to - from > REPLAY_BYTES)
        from = recording_offset(h, recording_line_at(h, to - REPLAY_BYTES));
    /* A full-screen program draws only what changes, so none of its output can be skipped. */
    if (s->drawn < (modes->full_screen ? recording_offset(h, 0) : from) ||
        (s->watched && !s->scrollback && !modes->full_screen))
        screen_forget(s);
    if (!s->emulator.vt) {
        s->scrollback = s->watched ? mem_new(SCREEN_SCROLLBACK * sizeof *s->scrollback) : NULL;
        s->emulator = emulator_open(size, s->watched ? &keeping : &none, s);
        s->drawn = from;
        if (modes->full_screen && !memmem(recording_slice(h, from, to).ptr,
                                          recording_slice(h, from, to).len, "\033[?1049h", 8))
            emulator_write(&s->emulator, span_of("\033[?1049h"));
    }
    struct span bytes = utf8_complete(recording_slice(h, s->drawn, to));
    emulator_write(&s->emulator, bytes);
    s->drawn += (int64_t)bytes.len;
}

void screen_text(const struct screen *s, struct buf *out) {
    struct size size = s->emulator.size;
    auto_mem VTermScreenCell *cells = mem_new((size_t)size.cols * sizeof *cells);
    size_t shown = out->len;
    for (int row = 0; row < size.rows; row++) {
        size_t start = out->len;
        emulator_row(&s->emulator, row, cells);
        cells_text(out, cells, size.cols);
        cells_trim(out);
        buf_putc(out, '\n');
        shown = out->len > start + 1 ? out->len : shown;
    }
    buf_resize(out, shown);
}

void screen_emit(const struct screen *s, int64_t *seen, struct buf *out) {
    struct size size = s->emulator.size;
    auto_mem VTermScreenCell *cells = mem_new((size_t)size.cols * sizeof *cells);
    VTermPos cursor = emulator_cursor(&s->emulator);
    emit_int(out, "cols", size.cols);
    emit_int(out, "rows", size.rows);
    emit_object(out, "cursor");
    emit_int(out, "row", cursor.row);
    emit_int(out, "col", cursor.col);
    emit_object_end(out);
    emit_bool(out, "fresh", *seen < s->oldest);
    emit_array(out, "scrolled");
    for (*seen = *seen < s->oldest ? s->oldest : *seen; *seen < s->scrolled; ++*seen)
        emit_raw(out, NULL, span_of(s->scrollback[*seen % SCREEN_SCROLLBACK]));
    emit_array_end(out);
    emit_array(out, "lines");
    for (int row = 0; row < size.rows; row++) {
        emulator_row(&s->emulator, row, cells);
        emit_row(out, cells, size.cols);
    }
    emit_array_end(out);
}
