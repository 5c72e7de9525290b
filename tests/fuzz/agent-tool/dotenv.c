#include "fuzz.h"

#include "files/dotenv.h"

/* Whatever a .env file holds, its masked view turns back into it. */
static void fuzz(struct span input) {
    __attribute__((cleanup(masks_free))) struct masks masks = { 0 };
    auto_buf struct buf masked = { 0 }, restored = { 0 };
    dotenv_parse(input, &masks);
    CHECK(are_records(buf_span(&masks.records)));
    struct span text = masks_hide(&masks, input, &masked);
    if (masks_restore(&masks, input, &text, &restored, &(struct error){ 0 }) == 0)
        CHECK(span_equal(text, input));
    else
        CHECK(memmem(input.ptr, input.len, "[secret:", 8));
}
