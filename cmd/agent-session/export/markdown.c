/* Markdown in which no piece can run on into the next, and which is safe to write to a terminal. */
#include "export/export.h"
#include "text/text.h"
#include "json/raw.h"

static void repeat(struct buf *out, char c, size_t count) {
    while (count-- > 0)
        buf_putc(out, c);
}

static void add_literal(struct buf *out, struct span text) {
    auto_buf struct buf plain = { 0 };
    plain_add(&plain, text);
    for (const char *p = buf_str(&plain); *p; p++) {
        if (strchr("\\`*_[]<>&#~", *p))
            buf_putc(out, '\\');
        buf_add(out, (struct span){ *p == '\n' ? " " : p, 1 });
    }
}

/* Between more backticks than it holds in a row: as a block, given a language, or else inline. */
static void add_code(struct buf *out, struct span text, const char *language) {
    auto_buf struct buf plain = { 0 };
    plain_add(&plain, text);
    if (plain.len == 0)
        return;
    size_t ticks = language ? 3 : 1;
    for (size_t i = 0, run = 0; i < plain.len; i++) {
        run = plain.data[i] == '`' ? run + 1 : 0;
        ticks = run >= ticks ? run + 1 : ticks;
    }
    const char *pad = ticks > 1 ? " " : "";
    repeat(out, '`', ticks);
    buf_puts(out, language ? language : pad);
    buf_puts(out, language ? "\n" : "");
    buf_add(out, buf_span(&plain));
    buf_puts(out, !language ? pad : span_ends(buf_span(&plain), "\n") ? "" : "\n");
    repeat(out, '`', ticks);
    buf_puts(out, language ? "\n\n" : "");
}

static void add_quote(struct buf *out, struct span text) {
    auto_buf struct buf plain = { 0 };
    plain_add(&plain, text);
    for (struct span rest = buf_span(&plain), line; span_split(&rest, '\n', &line);)
        buf_printf(out, ">%s%.*s\n", line.len ? " " : "", SPAN_ARG(line));
    buf_putc(out, '\n');
}

static void add_images(struct buf *out, struct span images) {
    for (struct raw_walk w = raw_walk(images); raw_next(&w);)
        buf_puts(out, "*An image is left out.*\n\n");
}

static void begin(struct buf *out, const struct cover *cover) {
    buf_puts(out, "# ");
    add_literal(out, cover->title);
    buf_puts(out, "\n\n");
    for (const struct fact *f = cover->facts; f->label; f++) {
        buf_printf(out, "- %s: ", f->label);
        add_literal(out, f->value);
        buf_putc(out, '\n');
    }
    buf_putc(out, '\n');
}

static void user(struct buf *out, const struct prompt *p) {
    buf_printf(out, "## %zu. ", p->turn);
    add_literal(out, p->who);
    buf_puts(out, "\n\n");
    add_quote(out, p->text);
    add_images(out, p->images);
}

static void speaker(struct buf *out, struct span model) {
    buf_puts(out, "### ");
    add_literal(out, model);
    buf_puts(out, "\n\n");
}

/* A reply that was cut short may end inside a fence, which is closed for it. */
static void reply(struct buf *out, struct span markdown) {
    size_t start = out->len, open = 0;
    char mark = '`';
    plain_add(out, markdown);
    struct span written = span_skip(buf_span(out), start);
    for (struct span rest = written, line; span_split(&rest, '\n', &line);) {
        struct span fence =
            span_skip(line, open && span_leading(line, " ") < 4 ? span_leading(line, " ") : 0);
        if (!open)
            mark = span_starts(line, "~") ? '~' : '`';
        size_t run = span_leading(fence, (char[]){ mark, 0 });
        struct span after = span_trim(span_skip(fence, run));
        if (open && run >= open && after.len == 0)
            open = 0;
        else if (!open && run >= 3 && (mark == '~' || !memchr(after.ptr, '`', after.len)))
            open = run;
    }
    buf_puts(out, span_ends(written, "\n") ? "" : "\n");
    repeat(out, mark, open);
    buf_puts(out, open ? "\n\n" : "\n");
}

static void aside(struct buf *out, const char *label, struct span markdown) {
    buf_printf(out, "> **%s**\n>\n", label);
    add_quote(out, markdown);
}

static void step(struct buf *out, const struct step *s) {
    buf_puts(out, "**");
    add_literal(out, s->name.len ? s->name : span_of("tool"));
    buf_puts(out, s->subject.len ? "** " : "**");
    add_code(out, s->subject, NULL);
    if (s->verdict.len)
        buf_printf(out, " (%.*s)", SPAN_ARG(s->verdict));
    buf_puts(out, "\n\n");
    add_code(out, s->input, "");
    add_code(out, s->diff, "diff");
    add_code(out, s->output, "");
    add_images(out, s->images);
}

static void remark(struct buf *out, struct span text) {
    buf_putc(out, '*');
    add_literal(out, text);
    buf_puts(out, "*\n\n");
}

const struct layout layout_markdown = {
    begin, user, speaker, reply, aside, step, remark, .end = ""
};
