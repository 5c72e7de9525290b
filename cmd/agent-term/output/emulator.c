#include "output/emulator.h"

#include "base/mem.h"
#include "text/text.h"

enum { PIECE = 2048 }; /* libvterm decodes a whole write on its stack */

static void discard(const char *bytes, size_t len, void *context) {
    (void)bytes, (void)len, (void)context;
}

struct emulator emulator_open(struct size size, const VTermScreenCallbacks *callbacks,
                              void *context) {
    struct emulator e = { vterm_new(size.rows, size.cols), .size = size };
    vterm_set_utf8(e.vt, 1);
    vterm_output_set_callback(e.vt, discard, NULL);
    e.screen = vterm_obtain_screen(e.vt);
    vterm_screen_set_callbacks(e.screen, callbacks, context);
    vterm_screen_reset(e.screen, 1);
    return e;
}

void emulator_close(struct emulator *e) {
    if (e->vt)
        vterm_free(e->vt);
    e->vt = NULL;
}

static void pass(struct emulator *e, struct span bytes) {
    vterm_input_write(e->vt, bytes.ptr, bytes.len);
}

static void draw_text(struct emulator *e, struct span text) {
    while (text.len) {
        size_t good = 0, len = 1;
        uint32_t code = 0;
        for (; good < text.len && good < PIECE; good += len) {
            code = (unsigned char)text.ptr[good];
            len = code < 0x80 ? 1 : utf8_decode(span_skip(text, good), &code);
            if (len == 0 || (code >= 0x7f && code < 0xa0))
                break;
            e->repeatable = (char)(code >= ' ' && code < 0x7f ? code : 0);
        }
        pass(e, span_head(text, good));
        text = span_skip(text, good);
        if (text.len && good < PIECE) {
            if (len == 0)
                pass(e, span_of(UTF8_REPLACEMENT));
            text = span_skip(text, len ? len : 1);
        }
    }
}

static void switch_modes(struct emulator *e, const struct sequence *s) {
    bool on = s->final == 'h';
    for (const int *mode = s->args; mode < s->args + s->count; mode++) {
        if (*mode == 7)
            pass(e, span_of(on ? "\033[?7h" : "\033[?7l"));
        if (*mode != 47 && *mode != 1047 && *mode != 1049)
            continue;
        vterm_screen_enable_altscreen(e->screen, 1); /* half the memory, so only when it is used */
        pass(e, span_of(on ? "\033[?1049h" : "\033[?1049l"));
    }
}

static void draw_csi(struct emulator *e, const struct sequence *s) {
    if (s->leader == '?' && (s->final == 'h' || s->final == 'l'))
        switch_modes(e, s);
    else if (sequence_is(s, 's') || sequence_is(s, 'u'))
        pass(e, span_of(s->final == 's' ? "\0337" : "\0338"));
    else if (sequence_is(s, 'b'))
        for (int i = 0; e->repeatable && i < s->args[0] && i < e->size.cols; i++)
            pass(e, (struct span){ &e->repeatable, 1 });
    else if (sequence_is(s, 'r') && s->args[0] >= e->size.rows)
        return;
    else if (!s->leader && !s->intermediate && strchr("@ABCDEFGHJKLMPSTXZ`adefghlmr", s->final))
        pass(e, s->bytes);
}

static void emulator_draw(struct emulator *e, const struct sequence *s) {
    if (s->kind == SEQUENCE_TEXT)
        draw_text(e, s->bytes);
    else if (s->kind == SEQUENCE_CSI)
        draw_csi(e, s);
    else if (s->kind == SEQUENCE_ESCAPE && (!s->intermediate || strchr("()", s->intermediate)) &&
             strchr(s->intermediate ? "0B" : "78DEHMc", s->final))
        pass(e, s->bytes);
}

void emulator_write(struct emulator *e, struct span bytes) {
    for (struct sequence s; sequence_next(&bytes, &s);)
        emulator_draw(e, &s);
}

VTermPos emulator_cursor(const struct emulator *e) {
    VTermPos at;
    vterm_state_get_cursorpos(vterm_obtain_state(e->vt), &at);
    return at;
}

void emulator_row(const struct emulator *e, int row, VTermScreenCell cells[]) {
    for (int col = 0; col < e->size.cols; col++)
        vterm_screen_get_cell(e->screen, (VTermPos){ row, col }, &cells[col]);
}

void cells_text(struct buf *out, const VTermScreenCell cells[], int count) {
    for (const VTermScreenCell *cell = cells; cell < cells + count; cell++) {
        if (cell->chars[0] < 0x80 && (!cell->chars[0] || !cell->chars[1]))
            buf_putc(out, (char)(cell->chars[0] ? cell->chars[0] : ' '));
        else if (cell->chars[0] != UINT32_MAX)
            for (int i = 0; i < VTERM_MAX_CHARS_PER_CELL && cell->chars[i]; i++)
                utf8_encode(out, cell->chars[i]);
    }
}

void cells_trim(struct buf *out) {
    size_t len = out->len;
    while (len && out->data[len - 1] == ' ')
        len--;
    buf_resize(out, len);
}

struct cleaner {
    struct emulator emulator;
    struct buf *out;
    VTermScreenCell *cells;
    bool *fed; /* for each row, in a ring that starts at top: a line feed ended it */
    int top;
};

static bool *fed_flag(const struct cleaner *c, int row) {
    return &c->fed[(c->top + row) % c->emulator.size.rows];
}

static int filled(const VTermScreenCell cells[], int count) {
    while (count && !cells[count - 1].chars[0])
        count--;
    return count;
}

static int take_row(int cols, const VTermScreenCell cells[], void *context) {
    struct cleaner *c = context;
    int count = filled(cells, cols);
    cells_text(c->out, cells, count);
    /* A wide character wraps with one column to spare. */
    if (*fed_flag(c, 0) || count < cols - 1) {
        cells_trim(c->out);
        buf_putc(c->out, '\n');
    }
    *fed_flag(c, 0) = false;
    c->top = (c->top + 1) % c->emulator.size.rows;
    return 1;
}

/* Takes the rows down to the last with text, and the blank ones that a line feed ended. */
static void take_screen(struct cleaner *c) {
    struct size size = c->emulator.size;
    int rows = size.rows, cursor = emulator_cursor(&c->emulator).row;
    for (; rows > 0 && !(rows <= cursor && *fed_flag(c, rows - 1)); rows--) {
        emulator_row(&c->emulator, rows - 1, c->cells);
        if (filled(c->cells, size.cols))
            break;
    }
    if (rows)
        *fed_flag(c, rows - 1) = true;
    for (int row = 0; row < rows; row++) {
        emulator_row(&c->emulator, row, c->cells);
        take_row(size.cols, c->cells, c);
    }
    memset(c->fed, 0, (size_t)size.rows);
}

static void draw_lines(struct cleaner *c, struct span text) {
    for (const char *feed; (feed = memchr(text.ptr, '\n', text.len));) {
        emulator_write(&c->emulator, span_between(text.ptr, feed));
        *fed_flag(c, emulator_cursor(&c->emulator).row) = true;
        emulator_write(&c->emulator, span_of("\n"));
        text = span_between(feed + 1, text.ptr + text.len);
    }
    emulator_write(&c->emulator, text);
}

static bool clears(const struct sequence *s, const struct sequence *before) {
    return span_is(s->bytes, "\033c") ||
           (sequence_is(s, 'J') &&
            (s->args[0] == 2 || (s->args[0] == 0 && span_is(before->bytes, "\033[H"))));
}

struct survey {
    bool starts_full_screen;
    bool climbs; /* it may go back to an earlier row */
};

static struct survey survey(struct span bytes, bool ends_full_screen) {
    struct survey found = { ends_full_screen };
    struct modes from_on = { true }, from_off = { false };
    for (struct sequence s; sequence_next(&bytes, &s);) {
        found.climbs |= s.kind == SEQUENCE_ESCAPE ? !s.intermediate
                        : s.kind == SEQUENCE_CSI  ? !strchr("CDGKhlm", s.final)
                                                  : false;
        if (from_on.full_screen == from_off.full_screen)
            continue;
        modes_follow(&from_on, &s);
        modes_follow(&from_off, &s);
        /* The first switch tells what came before it. */
        if (from_on.full_screen == from_off.full_screen)
            found.starts_full_screen = !from_on.full_screen && s.kind == SEQUENCE_CSI;
    }
    return found;
}

void clean_render(struct buf *out, struct span bytes, struct size size, bool ends_full_screen) {
    static const VTermScreenCallbacks callbacks = { .sb_pushline = take_row };
    struct survey found = survey(bytes, ends_full_screen);
    if (!found.climbs)
        size.rows = 2; /* scrolling costs in proportion */
    auto_mem VTermScreenCell *cells = mem_new((size_t)size.cols * sizeof *cells);
    auto_mem bool *fed = mem_new((size_t)size.rows);
    struct cleaner c = { .out = out, .cells = cells, .fed = fed };
    c.emulator = emulator_open(size, &callbacks, &c);
    struct modes modes = { found.starts_full_screen };
    bytes = utf8_complete(bytes);
    for (struct sequence s, before = { 0 }; sequence_next(&bytes, &s); before = s) {
        bool hidden = modes.full_screen;
        modes_follow(&modes, &s);
        if (hidden || modes.full_screen)
            continue;
        if (clears(&s, &before)) {
            take_screen(&c);
            emulator_write(&c.emulator, span_of("\033[H"));
        }
        if (s.kind == SEQUENCE_TEXT)
            draw_lines(&c, s.bytes);
        else
            emulator_draw(&c.emulator, &s);
    }
    take_screen(&c);
    emulator_close(&c.emulator);
}
