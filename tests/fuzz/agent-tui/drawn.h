/* drawn.h: what must hold of any rows. */
#pragma once

#include "sound.h"

#include "draw/frame.h"
#include "draw/rows.h"

static void the_rows_can_be_drawn(const struct rows *rows, int width) {
    for (size_t i = 0; i < rows->count; i++) {
        auto_buf struct buf row = { 0 };
        theme_strip(&row, rows_at(rows, i));
        CHECK(text_width(rows_at(rows, i)) <= width, "%d: %s", width, row.data);
        CHECK(is_plain(buf_span(&row)) && !strpbrk(buf_str(&row), "\n\t"), "%s", row.data);
    }
}
