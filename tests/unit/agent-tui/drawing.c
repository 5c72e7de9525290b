#include "cards/diff.h"
#include "check.h"
#include "draw/frame.h"
#include "markdown/block.h"
#include "markdown/markdown.h"
#include "text/text.h"

static void add_visible(struct buf *out, struct span styled) {
    auto_buf struct buf text = { 0 };
    theme_strip(&text, styled);
    for (size_t i = 0; i < text.len; i++)
        if (!strchr(" \t\n", text.data[i]))
            buf_putc(out, text.data[i]);
}

static void folding_keeps_every_character_and_the_width(void) {
    static const char *const pieces[] = { "a",  "word ", " ",    "\n",
                                          "\t", "漢",    "é",    "👨‍👩‍👧",
                                          "🇫🇷", BAD,     NORMAL, "unbreakably-long-word" };
    for (int round = 0; round < 2000; round++) {
        auto_buf struct buf text = { 0 }, given = { 0 }, shown = { 0 };
        auto_rows struct rows rows = { 0 };
        for (size_t count = random_below(30); count > 0; count--)
            buf_puts(&text, RANDOM_OF(pieces));
        struct fold fold = { 4 + (int)random_below(30), MUTED "  ", .anywhere = random_below(2) };
        rows_fold(&rows, buf_span(&text), fold);
        for (size_t i = 0; i < rows.count; i++)
            CHECK(text_width(rows_at(&rows, i)) <= fold.width, "%s", buf_str(&text));
        add_visible(&given, buf_span(&text));
        add_visible(&shown, buf_span(&rows.text));
        CHECK(span_equal(buf_span(&given), buf_span(&shown)), "%s", buf_str(&text));
    }
}

static void markdown_looks_the_same_however_it_arrives(void) {
    static const char *const pieces[] = {
        "word ", "**b**", "`c`",    "\n",       "\n",       "\n\n",     "- ",      "1. ",  "  ",
        "> ",    "# ",    "```c\n", "```\n",    "|a|漢|\n", "|-|-:|\n", "[x](y)",  "&#1;", "\t",
        "/* ",   "\"",    "- [ ] ", "[x]: y\n", "---\n",    "~~~",      "[it][x]", "[",    "]",
    };
    for (int round = 0; round < 1500; round++) {
        auto_buf struct buf text = { 0 };
        for (size_t count = random_below(round % 100 ? 40 : 4000); count > 0; count--)
            buf_puts(&text, round % 200 ? RANDOM_OF(pieces) : pieces[random_below(3)]);
        struct block_look look = { 10 + (int)random_below(60), 2 };
        auto_rows struct rows whole = { 0 }, streamed = { 0 }, open = { 0 };
        markdown_render(buf_span(&text), look, &whole);
        struct markdown m = { 0 };
        for (size_t size = 0; size < text.len; size += 1 + random_below(text.len / 8 + 2)) {
            markdown_settle(&m, utf8_head(buf_span(&text), size), look, &streamed);
            markdown_rest(&m, utf8_head(buf_span(&text), size), look, &open);
            CHECK(size - m.start < 24000, "the open piece has no bound");
        }
        markdown_settle(&m, buf_span(&text), look, &streamed);
        markdown_rest(&m, buf_span(&text), look, &streamed);
        CHECK(whole.count == streamed.count, "%s", buf_str(&text));
        for (size_t i = 0; i < whole.count; i++) {
            CHECK(span_equal(rows_at(&whole, i), rows_at(&streamed, i)), "%s", buf_str(&text));
            CHECK(text_width(rows_at(&whole, i)) <= look.width, "%s", buf_str(&text));
        }
        CHECK(!strchr(buf_str(&whole.text), REFERENCES_WEDGE), "%s", buf_str(&text));
    }
}

static void markdown_has_its_shapes(void) {
    auto_rows struct rows rows = { 0 };
    auto_buf struct buf text = { 0 };
    markdown_render(span_of("# Title\nSee [it](http://x) &amp; <b>.\n\n1. one two three four five\n"
                            "   - inner\n2. two\n   ```sh\n   ls\n   ```\n   after\n\n> said\n\n"
                            "Sizes:\n| a | b |\n|---|--:|\n| x | 100 |\n\n"
                            "[The spec][1], [1], [faq][], m[ab][c], `[ab][c]`\n\n[1]: "
                            "http://s\n[faq]: http://f\n\n- [Note]: kept"),
                    (struct block_look){ 24 }, &rows);
    for (size_t i = 0; i < rows.count; i++) {
        theme_strip(&text, rows_at(&rows, i));
        buf_putc(&text, '\n');
    }
    CHECK(span_is(buf_span(&text),
                  "Title\n\nSee it (http://x) & <b>.\n\n1. one two three four\n   five\n"
                  "   ◦ inner\n2. two\n\nls\n\n   after\n\n│ said\n\nSizes:\n\n"
                  "a     b\n──  ───\nx   100\n\nThe spec[1], [1], [faq],\nm[ab][c], "
                  "[ab][c]\n\n[1]: http://s\n[faq]: http://f\n\n• [Note]: kept\n"),
          "%s", buf_str(&text));
}

static void marking_words_changes_no_character_and_marks_only_what_differs(void) {
    static const char *const pieces[] = { "a", "if", " ", "\t", "(", "漢", "\"s t\"", "42", "é" };
    for (int round = 0; round < 2000; round++) {
        auto_buf struct buf line = { 0 }, other = { 0 }, code = { 0 }, marked = { 0 }, bare = { 0 };
        bool same = random_below(4) == 0;
        for (size_t count = random_below(round % 50 ? 12 : 600); count > 0; count--) {
            const char *piece = RANDOM_OF(pieces);
            buf_puts(&line, piece);
            buf_puts(&other, same || random_below(5) ? piece : RANDOM_OF(pieces));
        }
        struct highlight h = highlight_file(span_of("src/a.c"));
        highlight_line(&h, buf_span(&line), &code);
        diff_mark_words(&marked, buf_span(&code), buf_span(&line), buf_span(&other), true);
        theme_strip(&bare, buf_span(&marked));
        CHECK(span_equal(buf_span(&bare), buf_span(&line)), "%s", buf_str(&line));
        for (const char *at = buf_str(&marked); (at = strchr(at, STYLE_MARK)); at++)
            CHECK(style_tint(at) == TINT_ADDED || (!same && style_tint(at) == TINT_ADDED_WORD));
    }
}

enum { WIDTH = 12, HEIGHT = 6, LINES = 400 };

/* Enough of a terminal for what a frame writes, with its scrollback. */
struct terminal {
    char lines[LINES][WIDTH + 1];
    size_t row, top, column, writes;
};

static void play(struct terminal *t, const char *at) {
    for (; *at; at++) {
        if (*at == '\r') {
            t->column = 0;
        } else if (*at == '\n') {
            t->top += ++t->row == t->top + HEIGHT;
        } else if (*at != '\x1b') {
            t->lines[t->row][t->column++] = *at;
        } else {
            size_t count = strtoul(at + 2, NULL, 10);
            at += 2 + strspn(at + 2, "?0123456789;");
            if (*at == 'A')
                t->row = t->row - t->top < count ? t->top : t->row - count;
            t->column += *at == 'C' ? count : 0;
            t->writes += *at == 'K';
            if (*at == 'K')
                memset(t->lines[t->row] + t->column, 0, WIDTH - t->column);
        }
    }
}

static void frames_leave_the_right_screen_and_write_only_what_changed(void) {
    static const char *const texts[] = { "", "a", "bb", "twelve cells" };
    for (int round = 0; round < 200; round++) {
        struct terminal t = { 0 };
        struct frame f = { .width = WIDTH };
        auto_rows struct rows left = { 0 };
        for (int step = 0; step < 30; step++) {
            auto_rows struct rows rows = { 0 };
            auto_buf struct buf out = { 0 };
            size_t leaving = random_below(3) ? 0 : random_below(10), changed = 0;
            for (size_t count = leaving + random_below(HEIGHT + 1); count > 0; count--)
                rows_add(&rows, span_of(RANDOM_OF(texts)));
            for (size_t i = 0; i < rows.count || i < f.shown.count; i++)
                changed +=
                    i >= f.shown.count || !span_equal(rows_at(&rows, i), rows_at(&f.shown, i));
            frame_update(&f, &rows, leaving, &out);
            t.writes = 0;
            play(&t, buf_str(&out));
            CHECK(t.writes == changed);
            rows_copy(&left, "", &rows, 0, leaving);
            for (size_t i = 0; i < t.top + HEIGHT; i++)
                CHECK(span_is(i < left.count ? rows_at(&left, i)
                                             : rows_at(&rows, i - left.count + leaving),
                              t.lines[i]));
            auto_rows struct rows same = { 0 };
            rows_copy(&same, "", &rows, leaving, HEIGHT);
            buf_resize(&out, 0);
            frame_update(&f, &same, 0, &out);
            CHECK(out.len == 0);
        }
        frame_forget(&f);
    }
}

int main(void) {
    RUN(folding_keeps_every_character_and_the_width);
    RUN(markdown_looks_the_same_however_it_arrives);
    RUN(markdown_has_its_shapes);
    RUN(marking_words_changes_no_character_and_marks_only_what_differs);
    RUN(frames_leave_the_right_screen_and_write_only_what_changed);
    return check_status();
}
