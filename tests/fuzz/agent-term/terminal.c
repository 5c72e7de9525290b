/* What a program writes to its terminal is read as plain text, and named keys are encoded. */
#include "fuzz.h"

#include "output/emulator.h"
#include "output/screen.h"
#include "output/sequence.h"
#include "json/emit.h"

static void the_pieces_add_up(struct span bytes) {
    struct span rest = bytes;
    const char *at = bytes.ptr;
    for (struct sequence s; sequence_next(&rest, &s); at += s.bytes.len)
        CHECK(s.bytes.ptr == at && s.bytes.len > 0 && s.count <= SEQUENCE_ARGS);
    CHECK(at + rest.len == bytes.ptr + bytes.len);
}

static void fuzz(struct span input) {
    struct size size = { 2 + (int)random_below(12), 2 + (int)random_below(8) };
    auto_buf struct buf text = { 0 }, frame = { 0 }, keys = { 0 };
    struct recording h = { .limit = 100 };
    struct screen screen = { .watched = true };
    the_pieces_add_up(input);
    recording_add(&h, input);
    clean_render(&text, input, size, false);
    screen_update(&screen, &h, h.bytes, size, &(struct modes){ 0 });
    screen_text(&screen, &text);
    emit_record(&frame, "screen");
    screen_emit(&screen, &(int64_t){ -1 }, &frame);
    emit_end(&frame);
    screen_forget(&screen);
    recording_free(&h);
    CHECK(is_plain(buf_span(&text)), "%s", text.data);
    CHECK(are_records(buf_span(&frame)), "%s", frame.data);
    if (keys_encode(&keys, input, &(struct modes){ 0 }, &(struct error){ 0 }) == 0)
        CHECK(keys.len > 0 || span_trim(input).len == 0);
}
