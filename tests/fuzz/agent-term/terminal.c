/* What a program writes to its terminal is read as plain text, and named keys are encoded. */
#include "fuzz.h"

#include "output/clean.h"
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

static void the_recording_has_the_last_lines(struct span bytes) {
    __attribute__((cleanup(recording_free))) struct recording h = { .limit = 3 };
    recording_reshape(&h, (struct shape){ .size = { 10, 10 } });
    for (struct span rest = bytes, piece; rest.len;) {
        auto_mem char *copy = next_cut(&rest, 30, &piece);
        recording_add(&h, piece);
        recording_trim(&h);
    }
    CHECK((size_t)recording_end(&h) == span_count_lines(bytes));
    for (int64_t line = recording_first(&h); line < recording_end(&h); line++) {
        int64_t offset = recording_offset(&h, line);
        CHECK(span_equal(recording_slice(&h, offset, h.bytes), span_skip_lines(bytes, line)));
        CHECK(recording_line_at(&h, offset) == line);
    }
}

static struct size any_size(void) {
    return (struct size){ 2 + (int)random_below(12), 2 + (int)random_below(8) };
}

static void fuzz(struct span input) {
    auto_buf struct buf text = { 0 }, frame = { 0 }, keys = { 0 };
    struct recording h = { .limit = 100 };
    struct shape now = { .size = any_size() };
    struct screen screen;
    the_pieces_add_up(input);
    the_recording_has_the_last_lines(input);
    recording_reshape(&h, now);
    screen_open(&screen, now.size, 5);
    struct span rest = input;
    for (struct sequence s; sequence_next(&rest, &s);) {
        recording_add(&h, s.bytes);
        screen_draw(&screen, &s);
        if (random_below(6))
            continue;
        now = (struct shape){ h.bytes, any_size(), random_below(2) };
        recording_reshape(&h, now);
        emulator_resize(screen_emulator(&screen), now.size, now.editing);
    }
    clean_render(&text, &h, 0, h.bytes);
    screen_text(&screen, &text);
    emit_record(&frame, "screen");
    screen_emit(&screen, &BOOKMARK_NONE, &frame);
    emit_end(&frame);
    screen_close(&screen);
    recording_free(&h);
    CHECK(is_plain(buf_span(&text)), "%s", text.data);
    CHECK(are_records(buf_span(&frame)), "%s", frame.data);
    if (keys_encode(&keys, input, &(struct modes){ 0 }, &(struct error){ 0 }) == 0)
        CHECK(keys.len > 0 || span_trim(input).len == 0);
}
