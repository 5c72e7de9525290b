#include "markdown/markdown.h"

#include <ctype.h>

#include "text/text.h"

/* A longer piece is cut by force. A table that is cut has its head repeated. */
enum { LONGEST_PIECE = 4096, LONGEST_TABLE = 16384 };

struct cutter {
    struct markdown *m;
    struct span text;
    struct block_look look;
    struct rows *out;
};

static bool has_bullet(struct span line) {
    size_t digits = span_leading(line, "0123456789");
    struct span rest = span_skip(line, digits);
    return digits < 10 && rest.len > 1 && strchr(digits ? ".)" : "-*+", rest.ptr[0]) &&
           rest.ptr[1] == ' ';
}

static bool is_heading(struct span line) {
    size_t level = span_leading(line, "#");
    return level && level <= 6 && span_starts(span_skip(line, level), " ");
}

static bool is_table_rule(struct span line) {
    return span_leading(line, "|:- \t") == line.len && memchr(line.ptr, '|', line.len) &&
           memchr(line.ptr, '-', line.len);
}

/* The length of the fence that line, which has been trimmed, starts with; or 0. */
static size_t fence_size(struct span line) {
    size_t size = span_leading(line, span_starts(line, "~") ? "~" : "`");
    return size >= 3 && !memchr(line.ptr + size, '`', line.len - size) ? size : 0;
}

static void begin_rows(struct cutter *c) {
    if (c->m->gap && c->m->any)
        rows_end(c->out);
    c->m->gap = false;
    c->m->any = true;
}

/* A table's first two lines. One dash makes a column's rule, but md4c wants three. */
static void add_head(struct buf *out, struct span head) {
    bool in_rule = false;
    for (size_t i = 0; i < head.len; i++) {
        buf_puts(out, in_rule && head.ptr[i] == '-' && head.ptr[i - 1] != '-' ? "--" : "");
        buf_putc(out, head.ptr[i]);
        in_rule = in_rule || head.ptr[i] == '\n';
    }
}

/* Renders the open piece, and opens the next at that offset. */
static void close_piece(struct cutter *c, size_t next) {
    struct markdown *m = c->m;
    if (m->end > m->start) {
        struct span piece = span_skip(span_head(c->text, m->end), m->start);
        struct block_look look = c->look;
        auto_buf struct buf source = { 0 };
        bool in_table = m->head_size && m->head <= m->start;
        if (in_table)
            add_head(&source, span_head(span_skip(c->text, m->head), m->head_size));
        buf_add(&source, span_skip(piece, in_table && m->head == m->start ? m->head_size : 0));
        look.in_list = m->in_list && !m->in_item;
        look.margin += look.in_list ? (int)span_leading(piece, " ") : 0;
        begin_rows(c);
        block_render(buf_span(&source), look, c->out);
        m->gap = m->end < next;
    }
    m->start = m->end = next;
    m->in_item = false;
}

static bool closes_fence(const struct markdown *m, struct span line, bool whole) {
    struct span trimmed = span_trim(line);
    bool only_fence = trimmed.len && span_leading(trimmed, (char[]){ m->fence, 0 }) == trimmed.len;
    return only_fence && (trimmed.len >= m->fence_size || !whole) &&
           span_leading(line, " ") < m->fence_indent + 4;
}

static struct span without_indent(const struct markdown *m, struct span line) {
    size_t indent = span_leading(line, " ");
    return span_skip(line, indent < m->fence_indent ? indent : m->fence_indent);
}

static void take_code(struct cutter *c, struct span line, bool whole) {
    struct markdown *m = c->m;
    if (closes_fence(m, line, whole)) {
        m->fence = 0;
        m->gap = true;
        return;
    }
    auto_buf struct buf styled = { 0 };
    line = without_indent(m, line);
    if (c->look.style)
        buf_add(&styled, line);
    else
        highlight_line(&m->highlight, line, &styled);
    struct block_look look = c->look;
    look.margin += (int)m->fence_indent;
    begin_rows(c);
    block_code(buf_span(&styled), look, c->out);
}

static void open_fence(struct markdown *m, struct span line) {
    struct span trimmed = span_trim(line), name = span_of("");
    m->fence = trimmed.ptr[0];
    m->fence_size = fence_size(trimmed);
    m->fence_indent = span_leading(line, " ");
    struct span info = span_trim(span_skip(trimmed, m->fence_size));
    span_split(&info, ' ', &name);
    m->highlight = highlight_begin(name);
    m->gap = true;
}

static void take_prose(struct cutter *c, struct span line, size_t at) {
    struct markdown *m = c->m;
    bool indented = isspace((unsigned char)line.ptr[0]), after_blank = m->end < at;
    bool bullet = has_bullet(line), heading = is_heading(line);
    bool fence = fence_size(span_trim(line)) > 0;
    if (m->start == m->end || fence || heading || bullet || (after_blank && !indented)) {
        bool goes_on = m->head_size && m->start == at && !bullet && !heading && !fence;
        bool was_list = m->in_list;
        close_piece(c, at);
        m->head_size = goes_on ? m->head_size : 0;
        m->in_item = bullet;
        m->in_list = bullet || (indented && was_list);
        m->gap = m->gap || heading || (was_list && !m->in_list);
    }
    if (fence) {
        open_fence(m, line);
        m->start = m->end = m->scanned;
        return;
    }
    if (!m->head_size && !m->in_list && at > m->start && is_table_rule(line)) {
        const char *before = memrchr(c->text.ptr + m->start, '\n', at - 1 - m->start);
        m->head = before ? (size_t)(before + 1 - c->text.ptr) : m->start;
        m->head_size = m->scanned - m->head;
        /* md4c sees no table that follows a paragraph directly. */
        m->end = m->head;
        close_piece(c, m->head);
        m->gap = true;
    }
    m->end = m->scanned;
    if (heading || m->end - m->start > (m->head_size ? LONGEST_TABLE : LONGEST_PIECE)) {
        close_piece(c, m->end);
        m->gap = heading || m->head_size;
    }
}

/* Reads size bytes as a line. */
static void take_line(struct cutter *c, size_t size, bool whole) {
    struct markdown *m = c->m;
    size_t at = m->scanned;
    struct span line = span_head(span_skip(c->text, at), size);
    m->scanned += size;
    line.len -= span_ends(line, "\n");
    if (m->fence) {
        take_code(c, line, whole);
        m->start = m->end = m->scanned;
    } else if (span_trim(line).len) {
        take_prose(c, line, at);
    } else if (m->start == m->end) {
        m->gap = true;
        m->head_size = 0;
        m->start = m->end = m->scanned;
    }
}

void markdown_settle(struct markdown *m, struct span text, struct block_look look,
                     struct rows *out) {
    struct cutter c = { m, text, look, out };
    for (;;) {
        struct span rest = span_skip(text, m->scanned), most = utf8_head(rest, LONGEST_PIECE);
        const char *end = memchr(most.ptr, '\n', most.len);
        if (end) {
            take_line(&c, (size_t)(end + 1 - most.ptr), true);
        } else if (rest.len > most.len) {
            const char *space = memrchr(most.ptr + most.len / 2, ' ', most.len - most.len / 2);
            take_line(&c, space ? (size_t)(space + 1 - most.ptr) : most.len, true);
            close_piece(&c, m->scanned);
        } else {
            return;
        }
    }
}

void markdown_rest(const struct markdown *m, struct span text, struct block_look look,
                   struct rows *out) {
    struct markdown copy = *m;
    struct cutter c = { &copy, text, look, out };
    if (copy.scanned < text.len)
        take_line(&c, text.len - copy.scanned, false);
    close_piece(&c, copy.scanned);
}

bool markdown_last_code(struct span text, struct buf *out) {
    struct markdown m = { 0 };
    for (struct span line; span_split(&text, '\n', &line);) {
        if (m.fence && closes_fence(&m, line, true)) {
            m.fence = 0;
        } else if (m.fence) {
            buf_add(out, without_indent(&m, line));
            buf_putc(out, '\n');
        } else if (fence_size(span_trim(line))) {
            open_fence(&m, line);
            buf_resize(out, 0);
        }
    }
    buf_resize(out, out->len - (out->len > 0));
    return m.fence_size > 0;
}

void markdown_render(struct span text, struct block_look look, struct rows *out) {
    struct markdown m = { 0 };
    markdown_settle(&m, text, look, out);
    markdown_rest(&m, text, look, out);
}
