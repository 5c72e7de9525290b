#include "output/clip.h"

#include "check.h"
#include "text/text.h"

static void random_output(struct buf *out, bool binary) {
    static const size_t sizes[] = { 10, 3000, 20000, 60000 };
    bool one_line = random_below(4) == 0;
    random_text(out, RANDOM_OF(sizes), binary);
    for (size_t i = 0; one_line && i < out->len; i++)
        if (out->data[i] == '\n')
            out->data[i] = ' ';
}

static bool render_in_pieces(struct span text, size_t most, struct buf *out) {
    auto_clip struct clip clip = { 0 };
    for (size_t size; text.len; text = span_skip(text, size))
        clip_add(&clip, span_head(text, size = 1 + random_below(most)));
    return clip_render(&clip, out);
}

static void a_clip_is_valid_and_bounded_however_the_output_arrives(void) {
    for (int round = 0; round < 200; round++) {
        auto_buf struct buf text = { 0 }, small = { 0 }, large = { 0 };
        random_output(&text, true);
        render_in_pieces(buf_span(&text), 100, &small);
        render_in_pieces(buf_span(&text), 200000, &large);
        CHECK(span_equal(buf_span(&small), buf_span(&large)));
        CHECK(utf8_valid_length(buf_span(&small)) == small.len);
        CHECK(small.len < CLIP_BYTES + 100 && span_count_lines(buf_span(&small)) <= CLIP_LINES + 1);
    }
}

static void a_clip_is_the_whole_or_both_ends_and_a_true_count(void) {
    for (int round = 0; round < 200; round++) {
        auto_buf struct buf text = { 0 }, out = { 0 };
        random_output(&text, false);
        if (!render_in_pieces(buf_span(&text), 70000, &out)) {
            CHECK(span_equal(buf_span(&out), buf_span(&text)));
            continue;
        }
        const char *words = " bytes left out here]\n", *gap = strstr(buf_str(&out), words);
        CHECK(gap && out.data && text.data);
        const char *tail = gap + strlen(words),
                   *open = memrchr(out.data, '[', (size_t)(gap - out.data));
        CHECK(open && *tail && span_ends(buf_span(&text), tail));
        size_t head = text.len - strlen(tail) - strtoul(open + 1, NULL, 10);
        CHECK(head > 0 && (size_t)(open - out.data) - head <= 1);
        CHECK(memcmp(out.data, text.data, head) == 0);
    }
}

int main(void) {
    RUN(a_clip_is_valid_and_bounded_however_the_output_arrives);
    RUN(a_clip_is_the_whole_or_both_ends_and_a_true_count);
    return check_status();
}
