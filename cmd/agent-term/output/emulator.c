#include "output/emulator.h"

#include <stdio.h>
#include <utf8proc.h>
#include <vterm.h>

#include "base/mem.h"
#include "term/client.h"
#include "text/text.h"

enum { PIECE = 2048 }; /* libvterm decodes a whole write on its stack */

/* libvterm moves the cursor over one of these, and the real character is put in its place. */
static const char *const stand_ins[] = { [1] = "\u00a1", [2] = "\u4e00" };

struct emulator {
    VTerm *vt;
    struct grid grid;
    struct grid covered; /* the usual one, while a full-screen program has its own */
    struct place covered_cursor, saved_cursor;
    struct cell pen; /* with the last character that was drawn */
    bool standing_in;
    bool mid_row;      /* so a character in the first column has wrapped */
    struct place last; /* where that character is */
    bool flowing;      /* and the cursor has not been moved since */
};

static void set_flag(struct cell *cell, int flag, bool on) {
    cell->flags = (uint8_t)(on ? cell->flags | flag : cell->flags & ~flag);
}

/* What libvterm asks of us. */

static int on_glyph(VTermGlyphInfo *glyph, VTermPos at, void *context) {
    struct emulator *e = context;
    if (!e->standing_in) {
        set_flag(&e->pen, CELL_WIDE, false);
        e->pen.len =
            (uint8_t)utf8proc_encode_char((int32_t)glyph->chars[0], (uint8_t *)e->pen.text);
    }
    if (e->mid_row && at.col == 0 && at.row > 0 && at.row < e->grid.size.rows)
        e->grid.rows[at.row - 1].wrapped = true;
    e->mid_row = e->flowing = true;
    e->last = (struct place){ at.row, at.col };
    grid_put(&e->grid, e->last, &e->pen);
    return 1;
}

/* Without side margins, a scroll moves whole rows or the end of one. */
static int on_scroll(VTermRect area, int up, int left, void *context) {
    struct emulator *e = context;
    if (up)
        grid_scroll_up(&e->grid, area.start_row, area.end_row, up, e->pen.background);
    else
        grid_shift_left(&e->grid, (struct place){ area.start_row, area.start_col }, left,
                        e->pen.background);
    return 1;
}

static int on_erase(VTermRect area, int selective, void *context) {
    (void)selective;
    struct emulator *e = context;
    for (int row = area.start_row; row < area.end_row; row++)
        grid_erase(&e->grid, row, area.start_col, area.end_col, e->pen.background);
    return 1;
}

static int32_t colour(const VTermColor *c) {
    if (c->type & VTERM_COLOR_DEFAULT_MASK)
        return 0;
    if (VTERM_COLOR_IS_INDEXED(c))
        return 1 + c->indexed.idx;
    return 1 + (1 << 24 | c->rgb.red << 16 | c->rgb.green << 8 | c->rgb.blue);
}

static int on_pen(VTermAttr attribute, VTermValue *value, void *context) {
    static const uint8_t flags[VTERM_N_ATTRS] = {
        [VTERM_ATTR_BOLD] = CELL_BOLD,           [VTERM_ATTR_ITALIC] = CELL_ITALIC,
        [VTERM_ATTR_UNDERLINE] = CELL_UNDERLINE, [VTERM_ATTR_REVERSE] = CELL_REVERSE,
        [VTERM_ATTR_STRIKE] = CELL_STRIKE,
    };
    struct cell *pen = &((struct emulator *)context)->pen;
    if (attribute == VTERM_ATTR_FOREGROUND)
        pen->foreground = colour(&value->color);
    else if (attribute == VTERM_ATTR_BACKGROUND)
        pen->background = colour(&value->color);
    else if (attribute < VTERM_N_ATTRS && flags[attribute])
        set_flag(pen, flags[attribute], value->number);
    return 1;
}

static void discard(const char *bytes, size_t len, void *context) {
    (void)bytes, (void)len, (void)context;
}

/* What we pass to libvterm. */

static void pass(struct emulator *e, struct span bytes) {
    vterm_input_write(e->vt, bytes.ptr, bytes.len);
}

static void pass_characters(struct emulator *e, struct span text) {
    e->mid_row = e->flowing || emulator_cursor(e).col > 0;
    pass(e, text);
}

static void move_to(struct emulator *e, struct place at) {
    char text[48]; /* by way of the corner, since only a move ends a pending wrap */
    snprintf(text, sizeof text, "\033[H\033[%d;%dH", at.row + 1, at.col + 1);
    pass(e, span_of(text));
    e->flowing = false;
}

static void save_cursor(struct emulator *e) {
    e->saved_cursor = emulator_cursor(e);
    pass(e, span_of("\0337"));
}

/* libvterm would restore a place that a resize has left outside. */
static void restore_cursor(struct emulator *e) {
    pass(e, span_of("\0338"));
    move_to(e, e->saved_cursor);
}

static void set_full_screen(struct emulator *e, bool on) {
    if (on && !e->covered.rows) {
        e->covered = e->grid;
        e->covered_cursor = emulator_cursor(e);
        e->grid = grid_open(e->grid.size, (struct sink){ 0 });
    } else if (!on && e->covered.rows) {
        grid_close(&e->grid);
        e->grid = e->covered;
        e->covered = (struct grid){ 0 };
        pass(e, span_of("\033[m"));
        move_to(e, e->covered_cursor);
    }
}

static void reset(struct emulator *e) {
    set_full_screen(e, false);
    vterm_state_reset(vterm_obtain_state(e->vt), 1);
    save_cursor(e); /* or a restore with nothing saved would give black on black */
}

/* Draws the character that the pen holds. */
static void draw_pen(struct emulator *e) {
    e->standing_in = true;
    pass_characters(e, span_of(stand_ins[e->pen.flags & CELL_WIDE ? 2 : 1]));
    e->standing_in = false;
}

/* Draws the first character of text, which is not ASCII, and returns its size. */
static size_t draw_character(struct emulator *e, struct span text) {
    uint32_t code = 0;
    size_t len = utf8_decode(text, &code);
    struct span bytes = len ? span_head(text, len) : span_of(UTF8_REPLACEMENT);
    int width = len ? utf8proc_charwidth((int32_t)code) : 1;
    if (width) {
        memcpy(e->pen.text, bytes.ptr, bytes.len);
        e->pen.len = (uint8_t)bytes.len;
        set_flag(&e->pen, CELL_WIDE, width == 2);
        draw_pen(e);
    } else if (code >= 0xa0 && e->flowing) {
        grid_mark(&e->grid, e->last, bytes);
    }
    return len ? len : 1;
}

static void draw_text(struct emulator *e, struct span text) {
    for (size_t len; text.len; text = span_skip(text, len)) {
        const unsigned char *bytes = (const unsigned char *)text.ptr;
        for (len = 0; len < text.len && len < PIECE && bytes[len] >= ' ' && bytes[len] < 0x7f;)
            len++;
        if (len) {
            pass_characters(e, span_head(text, len));
        } else if (bytes[0] > 0x7f) {
            len = draw_character(e, text);
        } else {
            len = 1;
            e->flowing &= bytes[0] < '\b' || bytes[0] > '\r';
            pass(e, span_head(text, 1));
        }
    }
}

static void switch_modes(struct emulator *e, const struct sequence *s) {
    bool on = s->final == 'h';
    for (const int *mode = s->args; mode < s->args + s->count; mode++)
        if (*mode == 7)
            pass(e, span_of(on ? "\033[?7h" : "\033[?7l"));
        else if (mode_is_full_screen(*mode))
            set_full_screen(e, on);
}

static void draw_csi(struct emulator *e, const struct sequence *s) {
    if (s->leader == '?' && (s->final == 'h' || s->final == 'l')) {
        switch_modes(e, s);
    } else if (sequence_is(s, 's')) {
        save_cursor(e);
    } else if (sequence_is(s, 'u')) {
        restore_cursor(e);
    } else if (sequence_is(s, 'b')) {
        for (int i = 0; e->pen.len && i < s->args[0] && i < e->grid.size.cols; i++)
            draw_pen(e);
    } else if (!s->leader && !s->intermediate && strchr("@ABCDEFGHJKLMPSTXZ`adefghlmr", s->final) &&
               (s->final != 'r' || s->args[0] < e->grid.size.rows)) {
        e->flowing &= s->final == 'm' || s->final == 'K';
        pass(e, s->bytes);
    }
}

static void draw_escape(struct emulator *e, const struct sequence *s) {
    e->flowing &= s->intermediate || s->final == '7';
    if (span_is(s->bytes, "\0337"))
        save_cursor(e);
    else if (span_is(s->bytes, "\0338"))
        restore_cursor(e);
    else if (span_is(s->bytes, "\033c"))
        reset(e);
    else if (s->intermediate ? strchr("()", s->intermediate) && strchr("0B", s->final)
                             : strchr("DEHM", s->final) != NULL)
        pass(e, s->bytes);
}

void emulator_draw(struct emulator *e, const struct sequence *s) {
    if (s->kind == SEQUENCE_TEXT)
        draw_text(e, s->bytes);
    else if (s->kind == SEQUENCE_CSI)
        draw_csi(e, s);
    else if (s->kind == SEQUENCE_ESCAPE)
        draw_escape(e, s);
}

void emulator_resize(struct emulator *e, struct size size, bool editing) {
    struct place cursor = emulator_cursor(e);
    /* After a character in the last column, the cursor stands on it and not behind it. */
    if (e->flowing)
        cursor.col = e->last.col + (e->pen.flags & CELL_WIDE ? 2 : 1);
    if (e->covered.rows)
        grid_resize(&e->covered, size, CROP_NONE, &e->covered_cursor);
    grid_resize(&e->grid, size,
                e->covered.rows ? CROP_ALL
                : editing       ? CROP_CURSOR_LINE
                                : CROP_NONE,
                &cursor);
    pass(e, span_of("\033[r\033[H"));
    vterm_set_size(e->vt, size.rows, size.cols);
    move_to(e, cursor);
}

struct emulator *emulator_open(struct size size, struct sink sink) {
    static const VTermStateCallbacks callbacks = {
        .putglyph = on_glyph, .scrollrect = on_scroll, .erase = on_erase, .setpenattr = on_pen
    };
    struct emulator *e = mem_new(sizeof *e);
    /* As tall as it can ever be at first: libvterm 0.3 never enlarges its table of rows. */
    *e = (struct emulator){ vterm_new(TERM_MOST_ROWS, size.cols), grid_open(size, sink) };
    vterm_set_utf8(e->vt, 1);
    vterm_output_set_callback(e->vt, discard, NULL);
    vterm_state_set_callbacks(vterm_obtain_state(e->vt), &callbacks, e);
    vterm_set_size(e->vt, size.rows, size.cols);
    reset(e);
    return e;
}

void emulator_close(struct emulator *e) {
    if (!e)
        return;
    vterm_free(e->vt);
    grid_close(&e->grid);
    grid_close(&e->covered);
    free(e);
}

const struct grid *emulator_grid(const struct emulator *e) {
    return &e->grid;
}

struct place emulator_cursor(const struct emulator *e) {
    VTermPos at;
    vterm_state_get_cursorpos(vterm_obtain_state(e->vt), &at);
    return (struct place){ at.row, at.col };
}
