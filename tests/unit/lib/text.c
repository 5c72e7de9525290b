/* Properties of lib/text, and of the splitting of input into lines. */
#include <fcntl.h>

#include "base/mem.h"
#include "check.h"
#include "io/lines.h"
#include "text/nearest.h"
#include "text/text.h"

enum { ROUNDS = 3000 };

static bool is_valid(struct span text) {
    return utf8_valid_length(text) == text.len;
}

static void every_character_decodes_to_itself_and_no_other_spelling_does(void) {
    static const char *const bad[] = { "\xc0\x80",         "\xe0\x80\x80",     "\xed\xa0\x80",
                                       "\xf0\x80\x80\x80", "\xf4\x90\x80\x80", "\x80",
                                       "\xe2\x82" };
    auto_buf struct buf bytes = { 0 };
    uint32_t decoded = 0;
    for (uint32_t code = 0; code <= 0x10ffff; code = code == 0xd7ff ? 0xe000 : code + 1) {
        buf_resize(&bytes, 0);
        utf8_encode(&bytes, code);
        CHECK(utf8_decode(buf_span(&bytes), &decoded) == bytes.len && decoded == code, "%x", code);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(utf8_decode(span_of(bad[i]), &decoded) == 0, "spelling %zu", i);
}

static void a_cut_never_splits_a_character_nor_drops_a_whole_one(void) {
    for (int round = 0; round < ROUNDS; round++) {
        auto_buf struct buf text = { 0 };
        random_text(&text, 12, false);
        size_t max = random_below(text.len + 1);
        struct span cuts[] = { utf8_head(buf_span(&text), max), utf8_tail(buf_span(&text), max),
                               utf8_complete(span_head(buf_span(&text), max)) };
        for (size_t i = 0; i < COUNT_OF(cuts); i++)
            CHECK(is_valid(cuts[i]) && cuts[i].len <= max && cuts[i].len + 3 >= max, "cut %zu", i);
    }
}

static void plain_text_has_no_controls_however_it_is_chunked(void) {
    static const char *const escapes[] = { "\x1b]0;title\a", "\x1b[?1049h", "\x1bP", "\xc2\x9b",
                                           "\x1b\\",         "\x1b",        "\b" };
    for (int round = 0; round < ROUNDS; round++) {
        auto_buf struct buf text = { 0 };
        auto_buf struct buf whole = { 0 };
        auto_buf struct buf pieces = { 0 };
        bool binary = round % 2;
        for (int i = 0; i < 3; i++) {
            random_text(&text, 6, binary);
            buf_puts(&text, RANDOM_OF(escapes));
        }
        buf_puts(&text, "\nend");
        plain_add(&whole, buf_span(&text));
        CHECK(is_valid(buf_span(&whole)) && span_ends(buf_span(&whole), "\nend"));
        uint32_t code = 0;
        for (struct span rest = buf_span(&whole); rest.len;) {
            rest = span_skip(rest, utf8_decode(rest, &code));
            CHECK(code == '\n' || code == '\t' || code >= 0xa0 || (code >= ' ' && code < 0x7f));
        }
        struct plain state = { 0 };
        for (struct span rest = buf_span(&text), chunk; rest.len && !binary;
             rest = span_skip(rest, chunk.len))
            plain_feed(&state, &pieces, chunk = utf8_head(rest, random_below(8)));
        CHECK(binary || span_equal(buf_span(&pieces), buf_span(&whole)));
    }
}

static void text_reads_the_same_however_an_editor_saved_it(void) {
    static const char *const marks[] = { "", UTF8_BOM, "\xff\xfe", "\xfe\xff" };
    static const char *const ends[] = { "\n", "\r\n", "\r" };
    static const char *const lines[] = { "", "a: b", "é漢😀", "\t x " };
    for (int round = 0; round < ROUNDS / 10; round++) {
        auto_buf struct buf clean = { 0 };
        auto_buf struct buf typed = { 0 };
        auto_buf struct buf saved = { 0 };
        auto_buf struct buf read = { 0 };
        auto_buf struct buf kept = { 0 };
        const char *end = RANDOM_OF(ends);
        for (size_t count = random_below(6); count > 0; count--) {
            const char *line = RANDOM_OF(lines);
            buf_printf(&clean, "%s\n", line);
            buf_printf(&typed, "%s%s", line, end);
        }
        struct error err = { 0 };
        CHECK(saved_encode_like(span_of(RANDOM_OF(marks)), buf_span(&typed), &saved, &err) == 0 &&
                  saved_decode(buf_span(&saved), &read, &err) == 0 &&
                  saved_to_utf8(buf_span(&saved), &kept, &err) == 0,
              "%s", err.message);
        CHECK(span_equal(buf_span(&read), buf_span(&clean)));
        CHECK(span_equal(buf_span(&kept), buf_span(&typed)));
    }
}

static void a_name_with_one_slip_is_nearest_to_itself(void) {
    static const char *const names[] = { "base_url", "context_window", "sandbox", "max_turns" };
    for (int round = 0; round < ROUNDS; round++) {
        const char *meant = RANDOM_OF(names);
        int at = (int)random_below(strlen(meant));
        auto_mem char *typed = mem_format("%.*s%s%s", at, meant, random_below(2) ? "q" : "",
                                          meant + at + random_below(2));
        struct nearest nearest = { .typed = typed };
        for (size_t i = 0; i < COUNT_OF(names); i++)
            nearest_offer(&nearest, names[i]);
        CHECK(nearest.best == meant && nearest.distance <= 1, "%s", typed);
    }
}

static void lines_are_the_same_however_the_input_arrives(void) {
    for (int round = 0; round < ROUNDS / 10; round++) {
        auto_buf struct buf text = { 0 };
        auto_buf struct buf joined = { 0 };
        random_text(&text, 60, true);
        int pair[2];
        CHECK(pipe2(pair, O_CLOEXEC | O_NONBLOCK) == 0);
        auto_fd int from = pair[0];
        auto_fd int to = pair[1];
        auto_lines struct lines lines = { .fd = from };
        for (struct span rest = buf_span(&text), line; !lines.ended;) {
            struct span chunk = span_head(rest, random_below(20));
            if (!rest.len)
                drop_fd(&to);
            else
                CHECK(write(to, chunk.ptr, chunk.len) == (ssize_t)chunk.len);
            rest = span_skip(rest, chunk.len);
            CHECK(lines_fill(&lines, &(struct error){ 0 }) == 0);
            while (lines_next(&lines, &line)) {
                CHECK(!memchr(line.ptr, '\n', line.len));
                buf_add(&joined, line);
                buf_putc(&joined, '\n');
            }
        }
        if (text.len && !span_ends(buf_span(&text), "\n"))
            buf_putc(&text, '\n');
        CHECK(span_equal(buf_span(&joined), buf_span(&text)));
    }
}

int main(void) {
    RUN(every_character_decodes_to_itself_and_no_other_spelling_does);
    RUN(a_cut_never_splits_a_character_nor_drops_a_whole_one);
    RUN(plain_text_has_no_controls_however_it_is_chunked);
    RUN(text_reads_the_same_however_an_editor_saved_it);
    RUN(a_name_with_one_slip_is_nearest_to_itself);
    RUN(lines_are_the_same_however_the_input_arrives);
    return check_status();
}
