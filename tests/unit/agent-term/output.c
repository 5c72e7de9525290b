#include <inttypes.h>

#include "base/mem.h"
#include "check.h"
#include "output/emulator.h"
#include "output/recording.h"
#include "output/screen.h"
#include "output/sequence.h"
#include "text/text.h"

#define auto_recording __attribute__((cleanup(recording_free)))

static const struct size usual = { 80, 24 };

static void add_chunk(struct recording *h, struct span *rest, size_t most) {
    struct span chunk = span_head(*rest, 1 + random_below(most));
    recording_add(h, chunk);
    recording_trim(h);
    *rest = span_skip(*rest, chunk.len);
}

/* Reads on from *cursor as a client would: an unfinished line is left for the next read. */
static void read_on(const struct recording *h, bool clean, int64_t *cursor, struct buf *seen) {
    for (bool more = true; more;) {
        struct query q = { READ_FULL, *cursor, 1 + (int64_t)random_below(9), .clean = clean,
                           .size = usual };
        struct excerpt e = { 0 };
        excerpt_take(&e, h, &q);
        struct span rest = buf_span(&e.text), line;
        for (; *cursor < e.next && span_split(&rest, '\n', &line); ++*cursor)
            buf_printf(seen, "%.*s\n", SPAN_ARG(line));
        *cursor = e.next;
        more = e.has_more;
        buf_free(&e.text);
    }
}

static void reading_with_since_neither_loses_nor_repeats_a_line(void) {
    static const char *const shown[] = { "a", "word.", "é", "漢", "😀", "a rather longer piece" };
    static const char *const unseen[] = { "\033[1;31m", "\033[0m", "\033]0;title\a", "\033(B" };
    for (int round = 0; round < 60; round++) {
        auto_buf struct buf stream = { 0 }, raw = { 0 }, clean = { 0 };
        for (size_t lines = random_below(60); lines > 0; lines--) {
            for (size_t pieces = random_below(3) * random_below(15); pieces > 0; pieces--) {
                bool shows = random_below(4);
                const char *piece = shows ? RANDOM_OF(shown) : RANDOM_OF(unseen);
                buf_puts(&stream, piece);
                buf_puts(&raw, piece);
                buf_puts(&clean, shows ? piece : "");
            }
            buf_puts(&stream, "\r\n");
            buf_putc(&raw, '\n');
            buf_putc(&clean, '\n');
        }
        auto_recording struct recording h = { .limit = 10000 };
        auto_buf struct buf raw_seen = { 0 }, clean_seen = { 0 };
        int64_t raw_cursor = 0, clean_cursor = 0;
        size_t most = round % 2 ? 7 : 900;
        for (struct span rest = buf_span(&stream); rest.len;) {
            add_chunk(&h, &rest, most);
            if (!rest.len || random_below(2))
                read_on(&h, false, &raw_cursor, &raw_seen);
            if (!rest.len || random_below(8) == 0)
                read_on(&h, true, &clean_cursor, &clean_seen);
        }
        CHECK(span_equal(buf_span(&raw_seen), buf_span(&raw)), "%s", buf_str(&raw_seen));
        CHECK(span_equal(buf_span(&clean_seen), buf_span(&clean)), "%s", buf_str(&clean_seen));
    }
}

static void a_flood_keeps_its_numbers_and_stays_within_the_limits(void) {
    auto_recording struct recording h = { .limit = 2500 };
    auto_buf struct buf stream = { 0 };
    for (int i = 0; i < 30000; i++)
        buf_printf(&stream, "%d\r\n", i);
    for (struct span rest = buf_span(&stream); rest.len;) {
        add_chunk(&h, &rest, 9000);
        int64_t first = recording_first(&h);
        struct span held = recording_slice(&h, recording_offset(&h, first), h.bytes);
        CHECK(h.lines < 2 || strtol(held.ptr, NULL, 10) == first, "at %" PRId64, first);
    }
    CHECK(recording_first(&h) == 27500 && h.data.len < 50000);

    buf_resize(&stream, 0);
    while (stream.len < 3 * RECORDING_BYTES)
        buf_puts(&stream, "one endless line of 漢字");
    for (struct span rest = buf_span(&stream); rest.len;)
        add_chunk(&h, &rest, 100000);
    CHECK(h.data.len <= 2 * RECORDING_BYTES && recording_first(&h) > 30000);
    for (int64_t at = recording_first(&h); at < recording_end(&h); at++) {
        struct span line =
            recording_slice(&h, recording_offset(&h, at), recording_offset(&h, at + 1));
        CHECK(line.len <= RECORDING_LINE_BYTES && utf8_valid_length(line) == line.len);
    }
}

static void random_drawing(struct buf *out, size_t pieces) {
    static const char *const numbers[] = {
        "",  "0", "1",  "2",  "3",  "4",    "5",    "6",
        "7", "9", "38", "48", "69", "1049", "9999", "99999999999"
    };
    static const char *const others[] = { "\0337",    "\0338",       "\033M",   "\033D", "\033c",
                                          "\033#6",   "\033",        "\033]",   "\033P", "\033(0",
                                          "\b",       "\xcc\x81",    "\r\n",    "\x0e",  "\033H",
                                          "\xc2\x9b", "\033[?1049h", "\033[?7l" };
    for (; pieces > 0; pieces--) {
        size_t kind = random_below(4);
        if (kind == 0)
            random_text(out, 3, true);
        if (kind == 1)
            buf_puts(out, RANDOM_OF(others));
        if (kind < 2)
            continue;
        buf_puts(out, random_below(8) ? "\033[" : "\033[?");
        for (size_t args = random_below(20) ? random_below(3) : 40; args > 0; args--)
            buf_printf(out, "%s%s", RANDOM_OF(numbers), args > 1 ? ";" : "");
        buf_putc(out, (char)('@' + random_below(63)));
    }
}

static bool is_plain(struct span text) {
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.ptr[i] < ' ' && text.ptr[i] != '\n')
            return false;
    return utf8_valid_length(text) == text.len;
}

static void any_output_at_any_size_is_drawn_as_plain_text(void) {
    for (int round = 0; round < 1500; round++) {
        struct size size = { 2 + (int)random_below(12), 2 + (int)random_below(8) };
        auto_buf struct buf stream = { 0 }, text = { 0 }, frame = { 0 };
        auto_recording struct recording h = { .limit = 100 };
        struct screen screen = { .watched = true };
        random_drawing(&stream, 150);
        recording_add(&h, buf_span(&stream));
        clean_render(&text, buf_span(&stream), size, false);
        screen_update(&screen, &h, h.bytes, size, &(struct modes){ 0 });
        screen_text(&screen, &text);
        screen_emit(&screen, &(int64_t){ -1 }, &frame);
        screen_forget(&screen);
        CHECK(is_plain(buf_span(&text)) && is_plain(buf_span(&frame)), "round %d", round);
    }
}

static void a_screen_drawn_late_is_the_same_as_one_that_saw_everything(void) {
    auto_recording struct recording h = { .limit = 10 };
    struct screen eager = { 0 }, lazy = { 0 };
    auto_buf struct buf expected = { 0 }, got = { 0 };
    for (int i = 0; i < 6000; i++) {
        auto_mem char *line = mem_format("working\r\033[32mline %d\033[K\r\n", i);
        recording_add(&h, span_of(line));
        recording_trim(&h);
        screen_update(&eager, &h, h.bytes, usual, &(struct modes){ 0 });
        if (i % 2999 == 1)
            screen_update(&lazy, &h, h.bytes, usual, &(struct modes){ 0 });
    }
    screen_text(&eager, &expected);
    screen_text(&lazy, &got);
    screen_forget(&eager);
    screen_forget(&lazy);
    CHECK(span_ends(buf_span(&got), "line 5999\n") && !strcmp(got.data, expected.data));
}

static void keys_are_what_a_terminal_sends(void) {
    auto_buf struct buf out = { 0 };
    struct error err;
    struct span names = span_of("C-c ^d  enter M-x Up ctrl+Left S-Tab F1 F5 é ^ -");
    CHECK(keys_encode(&out, names, &(struct modes){ .cursor_keys = true }, &err) >= 0);
    CHECK(!strcmp(out.data, "\3\4\r\033x\033OA\033[1;5D\033[Z\033OP\033[15~é^-"));
    CHECK(keys_encode(&out, span_of("hello"), &(struct modes){ 0 }, &err) < 0);
}

int main(void) {
    RUN(reading_with_since_neither_loses_nor_repeats_a_line);
    RUN(a_flood_keeps_its_numbers_and_stays_within_the_limits);
    RUN(any_output_at_any_size_is_drawn_as_plain_text);
    RUN(a_screen_drawn_late_is_the_same_as_one_that_saw_everything);
    RUN(keys_are_what_a_terminal_sends);
    return check_status();
}
