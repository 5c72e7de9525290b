#include "markdown/html.h"

#include <md4c-html.h>
#include <strings.h>

#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"

void html_text(struct buf *out, struct span text) {
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
    };
    auto_buf struct buf plain = { 0 };
    plain_add(&plain, text);
    for (const char *p = buf_str(&plain); *p;) {
        size_t ordinary = strcspn(p, "&<>\"'");
        buf_add(out, (struct span){ p, ordinary });
        p += ordinary;
        if (*p)
            buf_puts(out, entities[(unsigned char)*p++]);
    }
}

/* Tables and link references can make the output grow as the square of the input. */
struct rendering {
    struct buf html;
    size_t limit;
};

static void collect(const MD_CHAR *bytes, MD_SIZE size, void *context) {
    struct rendering *r = context;
    if (r->html.len <= r->limit)
        plain_add(&r->html, (struct span){ bytes, size }); /* an entity may be a control code */
}

static struct span attribute(struct span tag, const char *opening) {
    const char *found = memmem(tag.ptr, tag.len, opening, strlen(opening));
    struct span value = { "", 0 };
    if (found) {
        struct span rest = span_between(found + strlen(opening), tag.ptr + tag.len);
        span_split(&rest, '"', &value);
    }
    return value;
}

static void open_link(struct buf *out, struct span url) {
    static const char *const schemes[] = { "https://", "http://", "mailto:" };
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (url.len >= strlen(schemes[i]) &&
            !strncasecmp(url.ptr, schemes[i], strlen(schemes[i]))) {
            buf_printf(out, "<a href=\"%.*s\" rel=\"noopener noreferrer\">", SPAN_ARG(url));
            return;
        }
    }
    buf_printf(out, "<a title=\"%.*s\">", SPAN_ARG(url));
}

/* With raw HTML off, md4c escapes every angle bracket and quote but those of its own tags. */
static void disarm(struct buf *out, struct span html) {
    for (struct span text, tag; span_split(&html, '<', &text);) {
        buf_add(out, text);
        if (!span_split(&html, '>', &tag))
            return;
        if (span_starts(tag, "a ")) {
            open_link(out, attribute(tag, " href=\""));
        } else if (span_starts(tag, "img ")) {
            struct span url = attribute(tag, " src=\""), alt = attribute(tag, " alt=\"");
            open_link(out, url);
            buf_add(out, alt.len ? alt : url);
            buf_puts(out, "</a>");
        } else {
            buf_putc(out, '<');
            buf_add(out, tag);
            buf_putc(out, '>');
        }
    }
}

/* One dash makes a column's rule, but md4c wants three. */
static void widen_table_rules(struct buf *out, struct span text) {
    bool fenced = false, after_cells = false, in_table = false;
    for (struct span line; span_split(&text, '\n', &line); buf_putc(out, '\n')) {
        struct span rest = span_skip(line, strspn(line.ptr, "> "));
        bool has_bar = memchr(line.ptr, '|', line.len);
        fenced ^= span_starts(rest, "```") || span_starts(rest, "~~~");
        bool is_rule = !fenced && after_cells && has_bar && !span_starts(line, "    ") &&
                       strspn(rest.ptr, "|:- \t") >= rest.len;
        after_cells = has_bar && !in_table;
        in_table = has_bar && !fenced;
        for (size_t i = 0; is_rule && i < line.len; i++)
            buf_puts(out, line.ptr[i] == '-' ? "---" : (char[]){ line.ptr[i], 0 });
        if (!is_rule)
            buf_add(out, line);
    }
}

void html_markdown(struct buf *out, struct span markdown) {
    auto_buf struct buf given = { 0 }, plain = { 0 };
    plain_add(&given, markdown);
    widen_table_rules(&plain, buf_span(&given));
    struct rendering r = { .limit = 64 * KIB + 32 * plain.len };
    if (plain.len <= LIMIT_RECORD &&
        md_html(buf_str(&plain), (MD_SIZE)plain.len, collect, &r,
                MD_DIALECT_GITHUB | MD_FLAG_NOHTML, 0) == 0 &&
        r.html.len <= r.limit) {
        disarm(out, buf_span(&r.html));
    } else {
        buf_puts(out, "<pre>");
        html_text(out, markdown);
        buf_puts(out, "</pre>\n");
    }
    buf_free(&r.html);
}
