#include "output/clean.h"

#include "base/mem.h"
#include "text/text.h"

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
