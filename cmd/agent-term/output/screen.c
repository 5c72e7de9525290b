#include "output/screen.h"

#include "base/limits.h"
#include "text/text.h"
#include "json/emit.h"

#define SCROLLBACK_BYTES (8 * MIB)
#define BACKLOG_BYTES (4 * MIB)

/* Of scrollback in one record: few enough for a browser to paint without a pause. */
enum { FRAME_ROWS = 2000, FRAME_BYTES = 256 * 1024 };
enum { WRAPS = '+', ENDS = '.' };

static bool continues(const struct cell *cell, const struct cell *first) {
    if (first->flags & CELL_WIDE)
        return cell->flags & CELL_TAIL;
    return cell->flags == first->flags && cell->foreground == first->foreground &&
           cell->background == first->background;
}

/* A wide character is a run of its own, so that a page can give it its two columns. */
static void emit_row(struct buf *out, const struct row *row) {
    static struct buf text;
    const struct cell *cells = row->cells;
    int count = row->used;
    while (count && !cells[count - 1].len && !cells[count - 1].background)
        count--;
    buf_putc(out, '[');
    for (int from = 0, to; from < count; from = to) {
        for (to = from + 1; to < count && continues(&cells[to], &cells[from]);)
            to++;
        buf_resize(&text, 0);
        cells_text(&text, cells + from, to - from);
        emit_array(out, NULL);
        emit_text(out, NULL, buf_span(&text));
        emit_int(out, NULL, cells[from].foreground - 1);
        emit_int(out, NULL, cells[from].background - 1);
        emit_int(out, NULL, cells[from].flags | (row->wrapped && to == count ? CELL_WRAPS : 0));
        emit_array_end(out);
    }
    buf_putc(out, ']');
}

/* Moves *at past a row of the scrollback, and returns that without its LF. */
static struct span next_row(const struct screen *s, struct bookmark *at) {
    struct span all = buf_span(&s->scrollback), row = { 0 };
    struct span rest = span_skip(all, all.len - (size_t)(s->end.offset - at->offset));
    span_split(&rest, '\n', &row);
    *at = (struct bookmark){ at->row + 1, at->offset + (int64_t)row.len + 1 };
    return row;
}

static void keep_row(void *context, const struct row *row) {
    struct screen *s = context;
    size_t before = s->scrollback.len;
    buf_putc(&s->scrollback, row->wrapped ? WRAPS : ENDS);
    emit_row(&s->scrollback, row);
    buf_putc(&s->scrollback, '\n');
    s->end.row++;
    s->end.offset += (int64_t)(s->scrollback.len - before);
    s->lines += !row->wrapped;
    s->line_open = row->wrapped;
    while (s->lines > s->most_lines || s->end.offset - s->oldest.offset > (int64_t)SCROLLBACK_BYTES)
        s->lines -= !span_starts(next_row(s, &s->oldest), (char[]){ WRAPS, 0 });
    /* Moving what is left only once as much is dead keeps the cost of a byte constant. */
    size_t live = (size_t)(s->end.offset - s->oldest.offset);
    if (s->scrollback.len > 2 * live)
        buf_drop(&s->scrollback, s->scrollback.len - live);
}

static void forget_scrollback(struct screen *s) {
    buf_free(&s->scrollback);
    s->lines = 0;
    s->line_open = false;
    s->end.row++; /* so that every bookmark is too old */
    s->oldest = s->end;
}

void screen_open(struct screen *s, struct size size, int64_t most_lines) {
    *s = (struct screen){ emulator_open(size, (struct sink){ keep_row, s }),
                          .most_lines = most_lines };
}

void screen_close(struct screen *s) {
    emulator_close(s->emulator);
    buf_free(&s->backlog);
    buf_free(&s->scrollback);
}

static void draw_backlog(struct screen *s, struct span text) {
    emulator_draw(s->emulator, &(struct sequence){ SEQUENCE_TEXT, text });
    buf_drop(&s->backlog, text.len);
    if (!s->backlog.len)
        buf_clear(&s->backlog);
    s->backlog_lines = 0;
}

struct emulator *screen_emulator(struct screen *s) {
    draw_backlog(s, utf8_complete(buf_span(&s->backlog)));
    return s->emulator;
}

/* Drawing costs several times what reading does. Lines of plain text leave no trace once they have
 * left the scrollback, so of a flood only the latest are drawn, and the first, which may land
 * above a scrolling region. */
static void put_off(struct screen *s, struct span text) {
    int rows = emulator_grid(s->emulator)->size.rows;
    int64_t traced = s->most_lines + rows;
    buf_add(&s->backlog, text);
    s->backlog_lines += (int64_t)span_count_lines(text) - !span_ends(text, "\n");
    if (s->backlog_lines > 2 * traced) {
        struct span all = buf_span(&s->backlog), middle = span_skip_lines(all, rows);
        struct span last = span_skip_lines(middle, s->backlog_lines - rows - traced);
        draw_backlog(s, span_between(all.ptr, middle.ptr));
        if (span_ends(span_head(buf_span(&s->backlog), middle.len - last.len), "\r\n"))
            buf_drop(&s->backlog, middle.len - last.len - 2);
        s->backlog_lines = traced;
    }
    if (s->backlog.len > BACKLOG_BYTES)
        screen_emulator(s);
}

/* Clearing the screen loses nothing: it scrolls away, as far as it has text. */
static void keep_screen(struct screen *s) {
    const struct grid *g = emulator_grid(s->emulator);
    for (int row = 0, height = grid_height(g); row < height; row++)
        keep_row(s, &g->rows[row]);
}

void screen_draw(struct screen *s, const struct sequence *piece) {
    bool text = piece->kind == SEQUENCE_TEXT, clears = sequence_clears(piece, s->homed);
    if (!text)
        draw_backlog(s, buf_span(&s->backlog));
    if (emulator_grid(s->emulator)->sink.take) {
        if (clears)
            keep_screen(s);
        /* What is drawn from the top corner is no part of the line that ran through it. */
        if (s->line_open && (clears || s->homed))
            keep_row(s, &(struct row){ 0 });
    }
    s->homed = span_is(piece->bytes, SEQUENCE_HOME);
    if (text)
        put_off(s, piece->bytes);
    else if (sequence_is(piece, 'J') && piece->args[0] == 3)
        forget_scrollback(s);
    else
        emulator_draw(s->emulator, piece);
}

void screen_text(struct screen *s, struct buf *out) {
    const struct grid *g = emulator_grid(screen_emulator(s));
    size_t shown = out->len;
    for (int row = 0; row < g->size.rows; row++) {
        size_t start = out->len;
        row_text(out, &g->rows[row], true);
        shown = out->len > start + 1 ? out->len : shown;
    }
    buf_resize(out, shown);
}

static void emit_scrolled(const struct screen *s, struct bookmark *seen, struct buf *out) {
    bool fresh = seen->row < s->oldest.row;
    struct bookmark from = *seen = fresh ? s->oldest : *seen;
    emit_bool(out, "fresh", fresh);
    emit_array(out, "scrolled");
    while (seen->row < s->end.row && seen->row - from.row < FRAME_ROWS &&
           seen->offset - from.offset < FRAME_BYTES)
        emit_raw(out, NULL, span_skip(next_row(s, seen), 1));
    emit_array_end(out);
    emit_int(out, "kept", seen->row - s->oldest.row);
}

bool screen_emit(struct screen *s, struct bookmark *seen, struct buf *out) {
    const struct grid *g = emulator_grid(screen_emulator(s));
    struct place cursor = emulator_cursor(s->emulator);
    emit_int(out, "cols", g->size.cols);
    emit_int(out, "rows", g->size.rows);
    emit_object(out, "cursor");
    emit_int(out, "row", cursor.row);
    emit_int(out, "col", cursor.col);
    emit_object_end(out);
    emit_scrolled(s, seen, out);
    emit_array(out, "lines");
    for (int row = 0; row < g->size.rows; row++) {
        emit_key(out, NULL);
        emit_row(out, &g->rows[row]);
    }
    emit_array_end(out);
    return seen->row < s->end.row;
}
