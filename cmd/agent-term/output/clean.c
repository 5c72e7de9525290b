#include "output/clean.h"

#include "output/emulator.h"
#include "text/text.h"

struct cleaner {
    struct emulator *emulator;
    struct buf *out;
    struct modes modes;
    struct span before; /* the last sequence */
};

static void take_row(void *out, const struct row *row) {
    row_text(out, row, !row->wrapped);
}

/* Takes the rows down to the last with text, and the blank ones above the cursor. */
static void take_screen(const struct cleaner *c) {
    const struct grid *g = emulator_grid(c->emulator);
    int height = grid_height(g), cursor = emulator_cursor(c->emulator).row;
    height = height > cursor ? height : cursor;
    for (int row = 0; row < height; row++)
        row_text(c->out, &g->rows[row], !g->rows[row].wrapped || row == height - 1);
}

/* Returns how many bytes it drew, which leaves out what has yet to end. */
static size_t draw(struct cleaner *c, struct span bytes) {
    static const struct sequence home = { SEQUENCE_CSI,
                                          { SEQUENCE_HOME, sizeof SEQUENCE_HOME - 1 },
                                          .final = 'H' };
    struct span rest = utf8_complete(bytes);
    size_t drawn = 0;
    for (struct sequence s; sequence_next(&rest, &s); c->before = s.bytes) {
        bool hidden = c->modes.full_screen;
        drawn += s.bytes.len;
        modes_follow(&c->modes, &s);
        if (hidden || c->modes.full_screen)
            continue;
        if (sequence_clears(&s, span_is(c->before, SEQUENCE_HOME))) {
            take_screen(c);
            emulator_draw(c->emulator, &home);
        }
        emulator_draw(c->emulator, &s);
    }
    return drawn;
}

void clean_render(struct buf *out, const struct recording *h, int64_t from, int64_t to) {
    const struct shape *end, *next = recording_shapes(h, from, &end);
    struct cleaner c = { emulator_open(next->size, (struct sink){ take_row, out }), out };
    c.modes.full_screen = next->full_screen;
    for (next++; next < end && next->offset < to; next++) {
        from += (int64_t)draw(&c, recording_slice(h, from, next->offset));
        if (memcmp(&next->size, &next[-1].size, sizeof next->size) != 0)
            emulator_resize(c.emulator, next->size, next->editing && !next->full_screen);
    }
    draw(&c, recording_slice(h, from, to));
    take_screen(&c);
    emulator_close(c.emulator);
}
