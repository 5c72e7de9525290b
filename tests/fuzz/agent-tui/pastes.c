/* Whatever is pasted is sent the same, folded or not, and is drawn within the screen. Any keys of
 * vi that follow leave the cursor in the text. */
#include "fuzz.h"

#include "drawn.h"
#include "edit/vi.h"

static void fuzz(struct span input) {
    __attribute__((cleanup(editor_free))) struct editor folded = { 0 }, whole = { 0 };
    __attribute__((cleanup(vi_free))) struct vi vi = { .commanding = true };
    auto_buf struct buf sent = { 0 }, images = { 0 }, keys = { 0 };
    auto_rows struct rows rows = { 0 };
    struct span pasted = next_part(&input);
    CHECK(pastes_take_images(pasted, &images) == (images.len > 0));
    editor_paste_folded(&folded, pasted);
    editor_set(&whole, pasted);
    editor_contents(&folded, &sent);
    CHECK(span_equal(buf_span(&sent), buf_span(&whole.text)), "%s", buf_str(&sent));

    plain_add(&keys, span_head(input, 64));
    struct span rest = buf_span(&keys), key;
    for (int cells; rest.len && folded.text.len < 4096; rest = span_skip(rest, key.len)) {
        key = span_head(rest, text_next(rest, &cells));
        vi_type(&vi, &folded, key);
        if (!vi.commanding)
            vi_escape(&vi, &folded);
        CHECK(folded.cursor <= folded.text.len);
    }
    editor_render(&folded, "> ", 20, 5, &rows);
    the_rows_can_be_drawn(&rows, 20);
}
