#include "output/emulator.h"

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

void emulator_draw(struct emulator *e, const struct sequence *s) {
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
