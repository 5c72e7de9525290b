/* The readers of raw bytes: encodings, escape sequences, clipped output, base64 and pictures. */
#include "fuzz.h"

#include "output/clip.h"
#include "output/image.h"
#include "text/encode.h"
#include "text/text.h"

static void a_file_is_saved_as_it_was_read(struct span bytes) {
    auto_buf struct buf text = { 0 }, back = { 0 };
    struct error err;
    if (saved_to_utf8(bytes, &text, &err) < 0)
        return;
    CHECK(is_utf8(buf_span(&text)));
    CHECK(saved_encode_like(bytes, buf_span(&text), &back, &err) == 0, "%s", err.message);
    CHECK(span_equal(buf_span(&back), bytes));
}

static void no_sequence_survives_any_split(struct span bytes) {
    auto_buf struct buf whole = { 0 }, split = { 0 };
    struct plain p = { 0 };
    plain_add(&whole, bytes);
    while (bytes.len) {
        struct span piece = utf8_head(bytes, 4 + random_below(20));
        plain_feed(&p, &split, piece);
        bytes = span_skip(bytes, piece.len);
    }
    CHECK(is_plain(buf_span(&whole)), "%s", whole.data);
    CHECK(span_equal(buf_span(&whole), buf_span(&split)), "%s\n%s", whole.data, split.data);
}

static void clipped_output_is_text_within_its_limits(struct span bytes) {
    auto_clip struct clip c = { 0 };
    auto_buf struct buf out = { 0 };
    for (size_t copies = random_below(50) ? 1 : 100; copies > 0; copies--)
        clip_add(&c, bytes);
    clip_render(&c, &out);
    CHECK(is_utf8(buf_span(&out)) && out.len <= 50 * KIB);
    CHECK(span_count_lines(buf_span(&out)) <= 2000);
}

static void a_picture_arrives_whole(struct span bytes) {
    auto_buf struct buf image = { 0 }, back = { 0 };
    base64_decode(&back, bytes);
    CHECK(back.len <= bytes.len);
    buf_resize(&back, 0);
    if (!image_type(bytes) || image_emit(&image, bytes, &(struct error){ 0 }) < 0)
        return;
    CHECK(is_clean(buf_span(&image)));
    CHECK(base64_decode(&back, raw_inside(raw_get(buf_span(&image), "data"))));
    CHECK(span_equal(buf_span(&back), bytes));
}

static void fuzz(struct span input) {
    a_file_is_saved_as_it_was_read(input);
    no_sequence_survives_any_split(input);
    clipped_output_is_text_within_its_limits(input);
    a_picture_arrives_whole(input);
}
