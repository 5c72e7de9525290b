/* What a terminal sends gives the same presses however it is split, and types no control. */
#include "fuzz.h"

#include "terminal/keys.h"

static void note(void *context, const struct press *press) {
    buf_printf(context, "[%d %s %d %d %d ", press->kind, press->name, press->step, press->row,
               press->column);
    buf_add(context, press->text);
    if (press->kind == PRESS_KEY)
        CHECK(is_plain(press->text) && is_plain(span_of(press->name)), "%s", press->name);
}

/* A form feed stands for a pause. After one in a paste, the size of a read is meant to matter. */
static void press(struct span input, size_t most, struct buf *out) {
    struct keys k = { note, out };
    while (input.len && !k.pasting) {
        for (struct span rest = next_part(&input), piece; rest.len;) {
            auto_mem char *copy = next_cut(&rest, most, &piece);
            keys_feed(&k, piece);
        }
        keys_settle(&k);
    }
    keys_free(&k);
}

static void a_spelling_is_its_own_spelling(struct span written) {
    auto_buf struct buf once = { 0 }, twice = { 0 };
    if (keys_spell(&once, written))
        CHECK(keys_spell(&twice, buf_span(&once)) && span_equal(buf_span(&once), buf_span(&twice)),
              "%s", once.data);
}

static void fuzz(struct span input) {
    input = span_head(input, 600); /* twice what the library holds; more is only slower */
    auto_buf struct buf whole = { 0 }, split = { 0 };
    press(input, 10000, &whole);
    press(input, 4, &split);
    CHECK(span_equal(buf_span(&whole), buf_span(&split)), "%s\n%s", whole.data, split.data);
    a_spelling_is_its_own_spelling(input);
}
