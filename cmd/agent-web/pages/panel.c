#include "pages/panel.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/embed.h"
#include "markdown/html.h"
#include "pages/patch.h"
#include "text/text.h"
#include "json/emit.h"

EMBED(shell_page, "cmd/agent-web/pages/shell/index.html");
EMBED(shell_script, "cmd/agent-web/pages/shell/app.js");
EMBED(shell_pass, "cmd/agent-web/pages/shell/pass.js");
EMBED(shell_base, "cmd/agent-web/pages/shell/base.css");
EMBED(shell_theme, "cmd/agent-web/pages/shell/theme.css");

const struct shell_file shell_files[] = {
    { "index.html", shell_page }, { "app.js", shell_script },   { "pass.js", shell_pass },
    { "base.css", shell_base },   { "theme.css", shell_theme }, { 0 },
};

EMBED(common_style, "cmd/agent-web/pages/panel/common.css");
EMBED(common_script, "cmd/agent-web/pages/panel/common.js");
EMBED(links_script, "cmd/agent-web/pages/panel/links.js");
EMBED(placeholder_html, "cmd/agent-web/pages/panel/placeholder.html");
EMBED(gate_html, "cmd/agent-web/pages/panel/gate.html");
EMBED(gate_script, "cmd/agent-web/pages/panel/gate.js");
EMBED(reply_script, "cmd/agent-web/pages/panel/reply.js");
EMBED(review_style, "cmd/agent-web/pages/panel/review.css");
EMBED(review_script, "cmd/agent-web/pages/panel/review.js");
EMBED(lesson_style, "cmd/agent-web/pages/panel/lesson.css");
EMBED(graph_script, "cmd/agent-web/pages/panel/graph.js");
EMBED(lesson_script, "cmd/agent-web/pages/panel/lesson.js");

/* The browser lays out only the batches of a diff that are in sight. */
enum { BATCH_ROWS = 100 };

static void begin(struct buf *out, const char *style, const char *input_id) {
    buf_printf(out,
               "<!doctype html>\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width\">\n<title>Panel</title>\n"
               "<style>\n%s%s%s</style>\n<main data-input=\"",
               shell_base, common_style, style);
    html_text(out, span_of(input_id));
    buf_puts(out, "\">\n");
}

void panel_add_link_script(struct buf *out) {
    buf_printf(out, "<script>\n%s</script>\n", links_script);
}

static void end(struct buf *out, const char *script, const char *more) {
    buf_printf(out, "</main>\n<script>\n%s%s%s</script>\n", common_script, script, more);
    panel_add_link_script(out);
}

void panel_placeholder(struct buf *out) {
    begin(out, "", NULL);
    buf_puts(out, placeholder_html);
    end(out, "", "");
}

void panel_gate(struct buf *out) {
    begin(out, "", NULL);
    buf_puts(out, gate_html);
    end(out, gate_script, "");
}

void panel_markdown(struct buf *out, struct span markdown, const char *input_id) {
    begin(out, "", input_id);
    buf_puts(out, "<article>\n");
    html_markdown(out, markdown);
    buf_puts(out, "</article>\n");
    end(out, reply_script, "");
}

void panel_lesson(struct buf *out, jv lesson, const char *input_id) {
    auto_buf struct buf json = { 0 };
    emit_jv(&json, NULL, lesson);
    begin(out, lesson_style, input_id);
    buf_puts(out, "<script id=\"lesson\" type=\"application/json\">");
    for (const char *p = buf_str(&json); *p; p++) {
        if (*p == '<' || *p == '>' || *p == '&')
            buf_printf(out, "\\u%04x", *p);
        else
            buf_putc(out, *p);
    }
    buf_puts(out, "</script>\n");
    end(out, graph_script, lesson_script);
}

static void add_number(struct buf *out, int64_t number) {
    if (number)
        buf_printf(out, "<b>%" PRId64 "</b>", number);
    else
        buf_puts(out, "<b></b>");
}

static void add_row(struct buf *out, const struct patch_line *line) {
    static const char *const classes[] = {
        [PATCH_HUNK] = "hunk",        [PATCH_REMARK] = "hunk",          [PATCH_SAME] = "line",
        [PATCH_ADDED] = "line added", [PATCH_REMOVED] = "line removed",
    };
    buf_printf(out, "<div class=\"%s\">", classes[line->kind]);
    add_number(out, line->old_number);
    add_number(out, line->new_number);
    buf_puts(out, "<code>");
    html_text(out, line->text);
    buf_puts(out, "</code></div>\n");
}

static void add_file(struct buf *out, const struct patch_file *file) {
    buf_puts(out, "<details class=\"file\" open><summary><span class=\"path\">");
    html_text(out, span_of(file->path));
    buf_puts(out, "</span><span class=\"remark\">");
    html_text(out, buf_span(&file->remarks));
    buf_printf(out, "</span><ins>+%zu</ins><del>−%zu</del></summary>\n", file->added,
               file->removed);
    for (size_t first = 0; first < file->count; first += BATCH_ROWS) {
        size_t count = file->count - first < BATCH_ROWS ? file->count - first : BATCH_ROWS;
        buf_printf(out, "<div class=\"batch\" style=\"--rows: %zu\">\n", count);
        for (size_t i = first; i < first + count; i++)
            add_row(out, &file->lines[i]);
        buf_puts(out, "</div>\n");
    }
    buf_puts(out, "</details>\n");
}

/* The size of the colour sequence that text starts with, or 0. */
static size_t colour_size(struct span text) {
    size_t size = 2;
    while (size < text.len && (isdigit((unsigned char)text.ptr[size]) || text.ptr[size] == ';'))
        size++;
    return span_starts(text, "\x1b[") && span_starts(span_skip(text, size), "m") ? size + 1 : 0;
}

static bool is_invisible(uint32_t code) {
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return reorders || (code < 0x20 && code != '\n' && code != '\t') ||
           (code >= 0x7f && code < 0xa0);
}

/* A reviewer must see all that is in the code, so only git's colours and the CR of CRLF are
 * dropped. A diff of its own never starts a line with an escape. */
static void reveal(struct buf *out, struct span diff) {
    bool coloured = span_starts(diff, "\x1b[") || memmem(diff.ptr, diff.len, "\n\x1b[", 3);
    for (size_t size; diff.len; diff = span_skip(diff, size)) {
        if (*diff.ptr == '\x1b' && coloured && (size = colour_size(diff)))
            continue;
        uint32_t code = 0;
        size = utf8_decode(diff, &code);
        if (!size)
            buf_puts(out, UTF8_REPLACEMENT);
        else if (!is_invisible(code))
            buf_add(out, span_head(diff, size));
        else if (code != '\r' || !span_starts(diff, "\r\n"))
            buf_printf(out, "<U+%04" PRIX32 ">", code);
        size += !size;
    }
}

int panel_diff(struct buf *out, struct span diff, const char *input_id, struct error *err) {
    auto_buf struct buf text = { 0 };
    reveal(&text, diff);
    auto_patch struct patch patch = { 0 };
    patch_parse(buf_span(&text), &patch);
    if (!span_trim(buf_span(&text)).len)
        return fail(err, ERR_INPUT, "the diff is empty, so there is nothing to show");
    if (!patch.count)
        return fail(err, ERR_INPUT, "that is not a unified diff; use 'git diff' or 'diff -u'");
    begin(out, review_style, input_id);
    for (size_t i = 0; i < patch.count; i++) {
        struct span preface = span_trim(buf_span(&patch.files[i].preface));
        if (preface.len) {
            buf_puts(out, "<pre>");
            html_text(out, preface);
            buf_puts(out, "</pre>\n");
        }
        if (patch.files[i].path)
            add_file(out, &patch.files[i]);
    }
    end(out, review_script, "");
    return 0;
}
