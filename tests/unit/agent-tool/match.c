#include "files/match.h"

#include "check.h"

static void random_lines(struct buf *out, size_t most) {
    static const char *const pieces[] = { "a", "b", "cd", " ", "\t", "\n", "\n", "\"", "-", "é" };
    for (size_t count = random_below(most + 1); count > 0; count--)
        buf_puts(out, RANDOM_OF(pieces));
}

static void add_crlf(struct buf *out, struct span text) {
    for (size_t i = 0; i < text.len; i++)
        buf_add(out, text.ptr[i] == '\n' ? span_of("\r\n") : (struct span){ text.ptr + i, 1 });
}

/* The same text as a word processor might leave it. */
static void add_fancy(struct buf *out, struct span text) {
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        const char *other = c == '"' ? "”" : c == '-' ? "–" : c == '\n' ? " \t\r\n" : NULL;
        buf_add(out, other && random_below(2) ? span_of(other) : (struct span){ text.ptr + i, 1 });
    }
}

static void an_edit_is_a_splice_and_gives_the_same_lines_in_a_crlf_file(void) {
    for (int round = 0; round < 20000; round++) {
        auto_buf struct buf text = { 0 }, fresh = { 0 }, out = { 0 }, wanted = { 0 };
        auto_buf struct buf dos = { 0 }, dos_out = { 0 }, dos_wanted = { 0 };
        random_lines(&text, 20);
        buf_putc(&text, '\n');
        random_lines(&fresh, 4);
        size_t at = random_below(text.len), matches = 0;
        struct span old = span_head(span_skip(buf_span(&text), at), 1 + random_below(8));
        if (span_equal(old, buf_span(&fresh)))
            continue;
        for (size_t i = 0; i < text.len; i++)
            matches += span_equal(span_head(span_skip(buf_span(&text), i), old.len), old);
        struct match_edit edit = { old, buf_span(&fresh) };
        struct match_report report;
        struct error err = { 0 };
        int result = match_apply(buf_span(&text), edit, &out, &report, &err);
        CHECK((result == 0) == (matches == 1), "%s", err.message);
        CHECK(result == 0 || out.len == 0);
        if (result < 0)
            continue;
        buf_printf(&wanted, "%.*s%s%s", (int)at, text.data, buf_str(&fresh), old.ptr + old.len);
        CHECK(span_equal(buf_span(&out), buf_span(&wanted)), "%s", text.data);
        add_crlf(&dos, buf_span(&text));
        add_crlf(&dos_wanted, buf_span(&wanted));
        CHECK(match_apply(buf_span(&dos), edit, &dos_out, &report, &err) == 0);
        CHECK(span_equal(buf_span(&dos_out), buf_span(&dos_wanted)), "%s", text.data);
    }
}

static void a_loose_match_leaves_every_byte_around_it(void) {
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf old = { 0 }, text = { 0 }, tail = { 0 }, out = { 0 }, wanted = { 0 };
        buf_putc(&old, '<');
        random_lines(&old, 12);
        buf_putc(&old, '>');
        random_text(&text, 10, true);
        random_text(&tail, 10, true);
        buf_add(&wanted, buf_span(&text));
        add_fancy(&text, buf_span(&old));
        buf_add(&text, buf_span(&tail));
        buf_puts(&wanted, "new");
        buf_add(&wanted, buf_span(&tail));
        struct match_edit edit = { buf_span(&old), span_of("new"), true };
        struct match_report report;
        struct error err = { 0 };
        CHECK(match_apply(buf_span(&text), edit, &out, &report, &err) == 0, "%s", err.message);
        CHECK(report.count > 1 || span_equal(buf_span(&out), buf_span(&wanted)), "%s", old.data);
    }
}

static void any_edit_of_any_bytes_is_made_or_gets_a_hint_that_fits_an_error(void) {
    for (int round = 0; round < 10000; round++) {
        auto_buf struct buf text = { 0 }, old = { 0 }, fresh = { 0 }, out = { 0 };
        random_text(&text, 30, true);
        random_text(&old, 3, false);
        random_text(&fresh, 3, false);
        struct match_edit edit = { buf_span(&old), buf_span(&fresh), random_below(2) };
        struct match_report report;
        struct error err = { 0 };
        if (match_apply(buf_span(&text), edit, &out, &report, &err) == 0) {
            CHECK(report.count >= 1 && report.line >= 1);
            continue;
        }
        match_nearest(buf_span(&text), buf_span(&old), &out);
        CHECK(out.len > 0 && out.len < sizeof err.message);
    }
}

/* A file of numbered lines, and a change of some of them, quoted with another indentation. */
struct sample {
    struct buf file, changed, old_text, new_text, chunk;
};

static void sample_free(struct sample *s) {
    struct buf *all[] = { &s->file, &s->changed, &s->old_text, &s->new_text, &s->chunk };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        buf_free(all[i]);
}

static void add_line(struct buf *out, const char *unit, size_t depth, size_t number,
                     const char *end) {
    for (; depth > 0; depth--)
        buf_puts(out, unit);
    buf_printf(out, "line %zu;%s", number, end);
}

static void make_sample(struct sample *s) {
    bool tabs = random_below(2);
    const char *unit = tabs ? "\t" : "    ", *end = random_below(2) ? "\r\n" : "\n";
    size_t first = random_below(4), last = first + 2 + random_below(4);
    for (size_t n = 0; n < 12; n++) {
        /* The first line stays and the last goes, so there is always a change to find. */
        char sign = *(n <= first || n > last ? " " : n == last ? "-" : &" -+"[random_below(3)]);
        size_t depth = 1 + random_below(3);
        if (sign != '+')
            add_line(&s->file, unit, depth, n, end);
        if (sign != '-')
            add_line(&s->changed, unit, depth, n, end);
        if (n < first || n > last)
            continue;
        size_t quoted = tabs ? depth : depth - 1;
        buf_putc(&s->chunk, sign);
        add_line(&s->chunk, "    ", quoted, n, "\n");
        if (sign != '+')
            add_line(&s->old_text, "    ", quoted, n, "\n");
        if (sign != '-')
            add_line(&s->new_text, "    ", quoted, n, "\n");
    }
}

static void an_edit_or_a_chunk_with_other_indentation_gets_the_files(void) {
    for (int round = 0; round < 3000; round++) {
        __attribute__((cleanup(sample_free))) struct sample s = { 0 };
        auto_buf struct buf edited = { 0 }, patched = { 0 };
        make_sample(&s);
        struct match_edit edit = { buf_span(&s.old_text), buf_span(&s.new_text) };
        struct apply_patch chunk = { .lines = buf_span(&s.chunk) };
        struct match_report report;
        struct error err = { 0 };
        CHECK(match_apply(buf_span(&s.file), edit, &edited, &report, &err) == 0, "%s", err.message);
        CHECK(span_equal(buf_span(&edited), buf_span(&s.changed)), "%s", edited.data);
        CHECK(match_chunk(buf_span(&s.file), &chunk, &(size_t){ 0 }, &patched, &report, &err) == 0);
        CHECK(span_equal(buf_span(&patched), buf_span(&s.changed)), "%s", patched.data);
    }
}

int main(void) {
    RUN(an_edit_or_a_chunk_with_other_indentation_gets_the_files);
    RUN(an_edit_is_a_splice_and_gives_the_same_lines_in_a_crlf_file);
    RUN(a_loose_match_leaves_every_byte_around_it);
    RUN(any_edit_of_any_bytes_is_made_or_gets_a_hint_that_fits_an_error);
    return check_status();
}
