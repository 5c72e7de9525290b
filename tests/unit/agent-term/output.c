#include <inttypes.h>

#include "base/mem.h"
#include "check.h"
#include "output/clean.h"
#include "output/excerpt.h"
#include "output/screen.h"
#include "output/sequence.h"
#include "text/text.h"
#include "json/emit.h"
#include "json/raw.h"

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
        struct query q = { READ_FULL, *cursor, 1 + (int64_t)random_below(9), .clean = clean };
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
        recording_reshape(&h, (struct shape){ .size = usual });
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

/* A terminal's output side, as the service keeps it. */
struct display {
    struct recording recording;
    struct screen screen;
};

static void display_open(struct display *d, struct size size) {
    *d = (struct display){ { .limit = 10000 } };
    recording_reshape(&d->recording, (struct shape){ .size = size });
    screen_open(&d->screen, size, 10000);
}

static void display_close(struct display *d) {
    recording_free(&d->recording);
    screen_close(&d->screen);
}

#define auto_display __attribute__((cleanup(display_close)))

static void print(struct display *d, struct span bytes) {
    recording_add(&d->recording, bytes);
    for (struct sequence s; sequence_next(&bytes, &s);)
        screen_draw(&d->screen, &s);
}

static void resize(struct display *d, struct size size, bool editing) {
    recording_reshape(&d->recording, (struct shape){ d->recording.bytes, size, editing });
    emulator_resize(screen_emulator(&d->screen), size, editing);
}

static struct size any_size(void) {
    return (struct size){ 2 + (int)random_below(12), 2 + (int)random_below(8) };
}

static void add_rows(struct buf *out, struct span rows) {
    for (struct raw_walk row = raw_walk(rows); raw_next(&row);) {
        bool wraps = false;
        for (struct raw_walk run = raw_walk(row.value); raw_next(&run);)
            for (struct raw_walk part = raw_walk(run.value); raw_next(&part);) {
                raw_text(out, part.value);
                wraps = raw_int(part.value, 0) & CELL_WRAPS;
            }
        buf_puts(out, wraps ? "" : "\n");
    }
}

/* What a viewer that starts now is sent, as lines, without blank ones at the end. */
static void view(struct display *d, struct buf *out) {
    struct bookmark seen = BOOKMARK_NONE;
    for (bool more = true; more;) {
        auto_buf struct buf frame = { 0 };
        emit_object(&frame, NULL);
        more = screen_emit(&d->screen, &seen, &frame);
        emit_object_end(&frame);
        add_rows(out, raw_get(buf_span(&frame), "scrolled"));
        if (!more)
            add_rows(out, raw_get(buf_span(&frame), "lines"));
    }
    while (span_ends(buf_span(out), "\n\n"))
        buf_resize(out, out->len - 1);
}

static void check_shows(struct display *d, const char *expected) {
    auto_buf struct buf read = { 0 }, viewed = { 0 };
    clean_render(&read, &d->recording, 0, d->recording.bytes);
    view(d, &viewed);
    CHECK(!strcmp(buf_str(&read), expected), "read:\n%s\nand not:\n%s", buf_str(&read), expected);
    CHECK(!strcmp(buf_str(&viewed), expected), "viewed:\n%s\nand not:\n%s", viewed.data, expected);
}

static void any_output_at_any_size_is_drawn_as_plain_text(void) {
    for (int round = 0; round < 1500; round++) {
        auto_buf struct buf text = { 0 };
        auto_display struct display d;
        display_open(&d, any_size());
        for (int part = 0; part < 5; part++) {
            auto_buf struct buf stream = { 0 };
            random_drawing(&stream, 30);
            print(&d, buf_span(&stream));
            resize(&d, any_size(), random_below(2));
        }
        clean_render(&text, &d.recording, 0, d.recording.bytes);
        screen_text(&d.screen, &text);
        view(&d, &text);
        CHECK(is_plain(buf_span(&text)), "round %d", round);
    }
}

/* libvterm misplaces what follows a wide character that fills a whole row. */
static struct size usable_size(void) {
    struct size size = any_size();
    return (struct size){ size.cols + 1, size.rows };
}

static void lines_stay_as_printed_through_resizes_and_full_screen_programs(void) {
    static const char *const pieces[] = { "a",    "word.",  "e\u0301",  "漢",
                                          "🟢", "⚠️", "two words" };
    for (int round = 0; round < 500; round++) {
        auto_buf struct buf expected = { 0 };
        auto_display struct display d;
        display_open(&d, usable_size());
        for (size_t lines = random_below(20); lines > 0; lines--) {
            size_t count = random_below(3) * random_below(6);
            for (; count > 0; count--) {
                const char *piece = RANDOM_OF(pieces);
                if (random_below(8) == 0)
                    resize(&d, usable_size(), false);
                print(&d, span_of(piece));
                buf_puts(&expected, piece);
            }
            print(&d, span_of("\r\n"));
            buf_putc(&expected, '\n');
            if (random_below(5))
                continue;
            print(&d, span_of("\033[?1049h\033[7mpager\r\n\n\n\n\n\n\n\n\n\n:"));
            resize(&d, usable_size(), false);
            print(&d, span_of("\033[?1049l"));
        }
        print(&d, span_of("end"));
        buf_puts(&expected, "end\n");
        check_shows(&d, expected.data);
    }
}

static void a_line_editor_draws_over_its_own_rows_at_any_width(void) {
    for (int cols = 4; cols < 30; cols++) {
        auto_display struct display d;
        display_open(&d, (struct size){ 10, 5 });
        print(&d, span_of("before\r\n$ echo 0123456789\033[A\r\033[7CX\r\n\033[7C"));
        check_shows(&d, "before\n$ echo X123456789\n");
        resize(&d, (struct size){ cols, 5 }, true);
        print(&d, span_of("\r\033[K\033[A\r\033[K$ echo X123456789"));
        check_shows(&d, "before\n$ echo X123456789\n");
    }
}

static void clearing_loses_nothing_and_what_follows_starts_a_line(void) {
    static const struct {
        const char *over, *viewed;
    } cases[] = {
        { "\033[H\033[2Jnew", "kept and more\nnew\n" },
        { "\033[H\033[Jnew", "kept and more\nnew\n" },
        { "\033cnew", "kept and more\nnew\n" },
        { "\033[Hnew\033[J", "kept and\nnew\n" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_display struct display d;
        auto_buf struct buf viewed = { 0 };
        display_open(&d, (struct size){ 4, 2 });
        print(&d, span_of("kept and more"));
        print(&d, span_of(cases[i].over));
        view(&d, &viewed);
        CHECK(!strcmp(buf_str(&viewed), cases[i].viewed), "%s", buf_str(&viewed));
    }
}

static void the_cursor_is_where_programs_expect_it(void) {
    static const struct {
        const char *output;
        struct place cursor;
    } cases[] = {
        { "🟢🧪", { 0, 4 } },      { "⚠️e\u0301", { 0, 2 } },
        { "\n ab\0338", { 0, 0 } },    { "a\033[sb\n\033[u", { 0, 1 } },
        { "─\033[4b", { 0, 5 } },      { "\033[79G🟢🟢", { 1, 2 } },
        { "ab\033[?1049l", { 0, 2 } }, { "ab\033[?1049h\n\0337\033[?1049l", { 0, 2 } },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_display struct display d;
        display_open(&d, usual);
        for (const char *byte = cases[i].output; !strchr(cases[i].output, '\033') && *byte; byte++)
            print(&d, (struct span){ byte, 1 });
        if (strchr(cases[i].output, '\033'))
            print(&d, span_of(cases[i].output));
        struct place at = emulator_cursor(screen_emulator(&d.screen));
        CHECK(at.row == cases[i].cursor.row && at.col == cases[i].cursor.col, "case %zu", i);
    }
}

static void the_scrollback_has_as_many_lines_as_are_kept(void) {
    auto_display struct display d;
    auto_buf struct buf expected = { 0 }, viewed = { 0 };
    display_open(&d, (struct size){ 8, 2 });
    for (int i = 0; i < 25000; i++) {
        auto_mem char *line = mem_format("\033[32mwrapped %d\033[m\r\n", i);
        print(&d, span_of(line));
        if (i >= 14999)
            buf_printf(&expected, "wrapped %d\n", i);
    }
    view(&d, &viewed);
    CHECK(span_equal(buf_span(&viewed), buf_span(&expected)), "%.40s", viewed.data);
    print(&d, span_of("\033[H\033[2J\033[3Jnew"));
    buf_resize(&viewed, 0);
    view(&d, &viewed);
    CHECK(!strcmp(buf_str(&viewed), "new\n"), "%.40s", viewed.data);
}

static void a_flood_that_nobody_watches_leaves_the_same_screen(void) {
    static const char *const starts[] = { "", "\033[31mred", "\033[2;3r", "\033[?1049h",
                                          "\033[9Habc" };
    for (int round = 0; round < 100; round++) {
        auto_display struct display watched, unwatched;
        auto_buf struct buf stream = { 0 }, expected = { 0 }, got = { 0 };
        struct size size = usable_size();
        display_open(&watched, size);
        display_open(&unwatched, size);
        watched.screen.most_lines = unwatched.screen.most_lines = 1 + (int64_t)random_below(9);
        print(&watched, span_of(starts[round % 5]));
        print(&unwatched, span_of(starts[round % 5]));
        for (size_t lines = random_below(300); lines > 0; lines--)
            buf_printf(&stream, "%.*s%zu漢\r\n", (int)random_below(9), "working\r", lines);
        for (struct span rest = buf_span(&stream), chunk; rest.len;) {
            chunk = span_head(rest, 1 + random_below(40));
            rest = span_skip(rest, chunk.len);
            print(&unwatched, chunk);
            print(&watched, chunk);
            screen_emulator(&watched.screen);
        }
        view(&watched, &expected);
        view(&unwatched, &got);
        CHECK(span_equal(buf_span(&got), buf_span(&expected)), "round %d", round);
    }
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
    RUN(lines_stay_as_printed_through_resizes_and_full_screen_programs);
    RUN(a_line_editor_draws_over_its_own_rows_at_any_width);
    RUN(clearing_loses_nothing_and_what_follows_starts_a_line);
    RUN(the_cursor_is_where_programs_expect_it);
    RUN(the_scrollback_has_as_many_lines_as_are_kept);
    RUN(a_flood_that_nobody_watches_leaves_the_same_screen);
    RUN(keys_are_what_a_terminal_sends);
    return check_status();
}
