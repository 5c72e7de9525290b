/* One page that needs nothing else. It has no script, and its policy forbids any. */
#include "markdown/html.h"

#include "base/embed.h"
#include "base/mem.h"
#include "export/export.h"
#include "text/patch.h"
#include "text/text.h"
#include "json/raw.h"

enum { PROMPT_LINES = 24, PROMPT_BYTES = 4000, REPLY_LINES = 150, REPLY_BYTES = 16000 };

EMBED(page_head, "cmd/agent-session/export/head.html");
EMBED(page_style, "cmd/agent-session/export/page.css");

static void wrap(struct buf *out, const char *before, struct span text, const char *after) {
    if (text.len == 0)
        return;
    buf_puts(out, before);
    html_text(out, text);
    buf_puts(out, after);
}

static void begin(struct buf *out, const struct cover *cover) {
    buf_puts(out, page_head);
    wrap(out, "<title>", cover->title, "</title>\n");
    buf_printf(out, "<style>\n%s</style>\n</head>\n<body>\n<header>\n", page_style);
    wrap(out, "<h1>", cover->title, "</h1>\n<dl>\n");
    for (const struct fact *f = cover->facts; f->label; f++) {
        buf_printf(out, "<div><dt>%s</dt>", f->label);
        wrap(out, "<dd>", f->value, "</dd></div>\n");
    }
    buf_puts(out, "</dl>\n</header>\n<main>\n");
}

/* Embeds raster images only: an SVG is a document, and can hold a script. */
static void add_images(struct buf *out, struct span images) {
    static const char *const kinds[] = { "image/png", "image/jpeg", "image/gif", "image/webp" };
    for (struct raw_walk w = raw_walk(images); raw_next(&w);) {
        size_t kind = 0;
        while (kind < COUNT_OF(kinds) && !raw_is(raw_get(w.value, "media_type"), kinds[kind]))
            kind++;
        if (kind == COUNT_OF(kinds)) {
            buf_puts(out, "<p class=\"remark\">An image of a kind that is not shown.</p>\n");
            continue;
        }
        auto_mem char *data = raw_dup(raw_get(w.value, "data"));
        buf_printf(out, "<img alt=\"An image\" src=\"data:%s;base64,", kinds[kind]);
        html_text(out, span_of(data));
        buf_puts(out, "\">\n");
    }
}

/* A long prompt shows its start, and the rest when it is opened. */
static void user(struct buf *out, const struct prompt *p) {
    struct span rest = p->text, line;
    for (size_t lines = 0; lines < PROMPT_LINES && span_split(&rest, '\n', &line);)
        lines++;
    struct span start = utf8_head(span_head(p->text, p->text.len - rest.len), PROMPT_BYTES);
    rest = span_skip(p->text, start.len);
    if (span_count_lines(rest) < PROMPT_LINES / 4 && rest.len < PROMPT_BYTES / 4)
        start = p->text;
    buf_printf(out, "<section class=\"user\" id=\"turn-%zu\">\n", p->turn);
    buf_printf(out, "<div class=\"who\"><a href=\"#turn-%zu\">", p->turn);
    html_text(out, p->who);
    buf_puts(out, "</a>");
    wrap(out, "<span>", p->when, "</span>");
    buf_puts(out, "</div>\n");
    wrap(out, "<div class=\"typed\" dir=\"auto\">", start, "</div>\n");
    if (start.len < p->text.len) {
        size_t more = span_count_lines(rest);
        buf_printf(out, "<details class=\"rest\"><summary>%zu more line%s</summary>\n", more,
                   more == 1 ? "" : "s");
        wrap(out, "<div class=\"typed\" dir=\"auto\">", rest, "</div></details>\n");
    }
    add_images(out, p->images);
    buf_puts(out, "</section>\n");
}

static void speaker(struct buf *out, struct span model) {
    wrap(out, "<div class=\"who\">", model, "</div>\n");
}

static void prose(struct buf *out, struct span markdown) {
    buf_puts(out, "<div class=\"prose\" dir=\"auto\">\n");
    html_markdown(out, markdown);
    buf_puts(out, "</div>\n");
}

/* Markdown cannot be cut just anywhere, so a long reply is whole, and page.css clips it. */
static void reply(struct buf *out, struct span markdown) {
    prose(out, markdown);
    if (span_count_lines(markdown) > REPLY_LINES || markdown.len > REPLY_BYTES)
        buf_puts(out, "<details class=\"rest\"><summary>The whole reply</summary></details>\n");
}

static void aside(struct buf *out, const char *label, struct span markdown) {
    buf_printf(out, "<details class=\"aside\"><summary>%s</summary>\n", label);
    prose(out, markdown);
    buf_puts(out, "</details>\n");
}

static void add_diff(struct buf *out, struct span diff) {
    buf_puts(out, "<pre class=\"diff\"><code>");
    for (struct patch_reader r = { diff }; patch_next(&r);) {
        buf_puts(out, r.line.kind == PATCH_ADDED     ? "<span class=\"added\">"
                      : r.line.kind == PATCH_REMOVED ? "<span class=\"removed\">"
                      : r.line.kind == PATCH_SAME    ? "<span>"
                                                     : "<span class=\"place\">");
        html_text(out, r.line.whole);
        buf_puts(out, "\n</span>");
    }
    buf_puts(out, "</code></pre>\n");
}

static void step(struct buf *out, const struct step *s) {
    buf_printf(out, "<details class=\"step\"%s><summary>", s->diff.len ? " open" : "");
    wrap(out, "<b>", s->name, "</b>");
    wrap(out, " <code>", s->subject, "</code>");
    wrap(out, " <em>", s->verdict, "</em>");
    buf_puts(out, "</summary>\n");
    wrap(out, "<pre class=\"input\"><code>", s->input, "</code></pre>\n");
    if (s->diff.len)
        add_diff(out, s->diff);
    wrap(out, "<pre><code>", s->output, "</code></pre>\n");
    add_images(out, s->images);
    buf_puts(out, "</details>\n");
}

static void remark(struct buf *out, struct span text) {
    wrap(out, "<p class=\"remark\">", text, "</p>\n");
}

const struct layout layout_html = {
    begin, user, speaker, reply, aside, step, remark, .end = "</main>\n</body>\n</html>\n",
};
