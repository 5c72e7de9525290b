#include "config/splice.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"
#include "config/libyaml.h"
#include "text/text.h"
#include "json/emit.h"

static bool needs_quotes(struct span text) {
    static const char *const others[] = { "", "~", "null", "true", "false" };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcasecmp(text.ptr, others[i]) == 0)
            return true;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool inner = i > 0 && i + 1 < text.len;
        if (!isalpha((unsigned char)c) && !(c && strchr("_/~", c)) &&
            !(i > 0 && c && strchr("0123456789.-+@=", c)) && !(c == ':' && inner))
            return true;
    }
    return false;
}

/* text is followed by a NUL. */
static void render_string(struct buf *out, struct span text) {
    if (!needs_quotes(text)) {
        buf_add(out, text);
        return;
    }
    buf_putc(out, '"');
    uint32_t code;
    for (size_t size; (size = utf8_decode(text, &code)); text = span_skip(text, size)) {
        if ((code >= 0x7f && code < 0xa0) || code == 0xfeff || code == 0xfffe || code == 0xffff)
            buf_printf(out, "\\u%04x", code); /* JSON allows these bare, and YAML does not */
        else
            emit_escaped(out, span_head(text, size));
    }
    buf_putc(out, '"');
}

void render_yaml(struct buf *out, jv value) {
    if (json_is(value, JV_KIND_STRING)) {
        render_string(out, json_span(value));
    } else if (json_is(value, JV_KIND_ARRAY)) {
        buf_putc(out, '[');
        for (size_t i = 0; i < json_length(value); i++) {
            auto_jv jv element = json_at(value, i);
            buf_puts(out, i ? ", " : "");
            render_yaml(out, element);
        }
        buf_putc(out, ']');
    } else if (json_is(value, JV_KIND_OBJECT)) {
        const char *comma = "";
        buf_putc(out, '{');
        for (struct json_walk w = json_walk(value); json_next(&w); comma = ", ") {
            buf_puts(out, comma);
            render_string(out, span_of(w.key));
            buf_puts(out, ": ");
            render_yaml(out, w.value);
        }
        buf_putc(out, '}');
    } else {
        auto_buf struct buf json = { 0 };
        emit_jv(&json, NULL, value);
        buf_add(out, buf_span(&json));
    }
}

/* A parser's event, with its marks as byte offsets. */
struct located_event {
    yaml_event_type_t type;
    size_t start, end, line, column;
    bool flow;
    char *scalar;
};

struct marked {
    struct span text;
    struct located_event *marks;
    size_t count;
    const char *newline;
};

/* Where a path leads: to a pair, or to the mapping that lacks its next key. */
struct path_end {
    size_t mapping, key; /* marks; 0 for none */
    size_t previous;     /* the value before key, or the mapping's last */
    size_t depth;        /* of that key in the path */
    size_t line;
};

static void marked_free(struct marked *m) {
    for (size_t i = 0; i < m->count; i++)
        free(m->marks[i].scalar);
    free(m->marks);
}

/* libyaml counts characters. Marks come almost in order, so each is found from the last. */
struct char_offset {
    size_t characters, bytes;
};

static size_t offset_of(struct span text, struct char_offset *c, size_t characters) {
    for (; c->characters < characters && c->bytes < text.len; c->characters++)
        while (++c->bytes < text.len && (text.ptr[c->bytes] & 0xc0) == 0x80)
            ;
    for (; c->characters > characters; c->characters--)
        while ((text.ptr[--c->bytes] & 0xc0) == 0x80)
            ;
    return c->bytes;
}

static int mark_text(struct marked *m, struct error *err) {
    __attribute__((cleanup(drop_parser))) yaml_parser_t parser;
    start_parser(&parser, m->text);
    for (struct char_offset cursor = { 0 };;) {
        __attribute__((cleanup(drop_event))) yaml_event_t e;
        if (!yaml_parser_parse(&parser, &e))
            return fail(err, ERR_CONFIG, "not valid YAML: %s", parser.problem);
        m->marks = mem_grow(m->marks, m->count, sizeof *m->marks);
        struct located_event *made = &m->marks[m->count++];
        *made = (struct located_event){ e.type, .line = e.start_mark.line,
                                        .column = e.start_mark.column };
        made->start = offset_of(m->text, &cursor, e.start_mark.index);
        made->end = offset_of(m->text, &cursor, e.end_mark.index);
        if (e.type == YAML_SCALAR_EVENT)
            made->scalar = mem_strdup((const char *)e.data.scalar.value);
        else if (e.type == YAML_MAPPING_START_EVENT)
            made->flow = e.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        else if (e.type == YAML_SEQUENCE_START_EVENT)
            made->flow = e.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        else if (e.type == YAML_STREAM_END_EVENT)
            return 0;
    }
}

static bool opens(const struct located_event *e) {
    return e->type == YAML_MAPPING_START_EVENT || e->type == YAML_SEQUENCE_START_EVENT;
}

static bool closes(const struct located_event *e) {
    return e->type == YAML_MAPPING_END_EVENT || e->type == YAML_SEQUENCE_END_EVENT;
}

/* The mark that follows the node at. */
static size_t skip(const struct marked *m, size_t at) {
    for (int depth = 0;;) {
        depth += opens(&m->marks[at]) - closes(&m->marks[at]);
        at++;
        if (depth == 0)
            return at;
    }
}

/* Just past the node's last character. A block's own end lies beyond the comments that follow. */
static size_t node_end(const struct marked *m, size_t at) {
    size_t last = skip(m, at) - 1;
    while (closes(&m->marks[last]) && m->marks[last].start == m->marks[last].end)
        last--;
    size_t end = m->marks[last].end;
    while (end > m->marks[last].start && isspace((unsigned char)m->text.ptr[end - 1]))
        end--;
    return end;
}

static bool is_break(char c) {
    return c == '\n' || c == '\r';
}

static size_t line_start(const struct marked *m, size_t at) {
    while (at > 0 && !is_break(m->text.ptr[at - 1]))
        at--;
    return at;
}

static size_t line_end(const struct marked *m, size_t at) {
    while (at < m->text.len && !is_break(m->text.ptr[at]))
        at++;
    return at;
}

static struct span slice(const struct marked *m, size_t from, size_t to) {
    return span_between(m->text.ptr + from, m->text.ptr + to);
}

static struct path_end locate(const struct marked *m, jv path) {
    enum { ROOT = 2 }; /* after the starts of the stream and the document */
    struct path_end s = { 0 };
    if (m->count <= ROOT || m->marks[ROOT].type != YAML_MAPPING_START_EVENT)
        return s;
    for (s.mapping = ROOT;;
         s = (struct path_end){ s.key + 1, .depth = s.depth + 1, .line = s.line }) {
        for (size_t at = s.mapping + 1; !s.key && !closes(&m->marks[at]);) {
            if (span_is(span_of(m->marks[at].scalar), json_str_at(path, s.depth))) {
                s.key = at;
                s.line = m->marks[at].line + 1;
            } else {
                s.previous = skip(m, at);
                at = skip(m, s.previous);
            }
        }
        if (!s.key || s.depth + 1 == json_length(path) ||
            m->marks[s.key + 1].type != YAML_MAPPING_START_EVENT)
            return s;
    }
}

/* What is to be written, from the key at depth on. */
struct new_value {
    jv path, value;
    size_t depth;
};

static void add_flow_value(struct buf *out, struct new_value c) {
    for (size_t i = c.depth; i < json_length(c.path); i++) {
        buf_putc(out, '{');
        render_string(out, span_of(json_str_at(c.path, i)));
        buf_puts(out, ": ");
    }
    render_yaml(out, c.value);
    for (size_t i = c.depth; i < json_length(c.path); i++)
        buf_putc(out, '}');
}

/* The lines have no break before the first or after the last. */
static void add_block_pair(const struct marked *m, struct buf *out, struct new_value c,
                           size_t indent) {
    for (size_t i = c.depth; i < json_length(c.path); i++, indent += 2) {
        buf_printf(out, "%s%*s", i > c.depth ? m->newline : "", (int)indent, "");
        render_string(out, span_of(json_str_at(c.path, i)));
        buf_putc(out, ':');
    }
    buf_putc(out, ' ');
    render_yaml(out, c.value);
}

/* Appends the comments that stand between the marks from first up to last, and then up to the
 * offset stop. Each gets a line of its own, which follows a break. */
static void add_comments(const struct marked *m, struct buf *out, size_t first, size_t last,
                         size_t stop, size_t indent) {
    for (size_t i = first; i < last; i++) {
        const struct located_event *e = &m->marks[i];
        size_t at = e->end, to = i + 1 < last ? m->marks[i + 1].start : stop;
        if (e->scalar && e->end > e->start && strchr("|>", m->text.ptr[e->start]))
            at = e->start;
        for (; at < to && at < stop; at++) {
            if (at < e->end && is_break(m->text.ptr[at])) {
                at = e->end - 1; /* past a block scalar's header, a # is text */
            } else if (m->text.ptr[at] == '#') {
                size_t end = line_end(m, at);
                buf_printf(out, "%s%*s%.*s", m->newline, (int)indent, "",
                           SPAN_ARG(slice(m, at, end)));
                at = end - 1;
            }
        }
    }
}

static size_t append_pair(const struct marked *m, struct path_end s, struct new_value c,
                          struct buf *out) {
    size_t at = m->text.len;
    if (!s.mapping) {
        buf_add(out, m->text);
        buf_puts(out, line_start(m, at) == at ? "" : m->newline);
        add_block_pair(m, out, c, 0);
        buf_puts(out, m->newline);
    } else if (m->marks[s.mapping].flow) {
        at = s.previous ? node_end(m, s.previous) : m->marks[s.mapping].end;
        buf_add(out, slice(m, 0, at));
        buf_puts(out, !s.previous ? "" : m->text.ptr[at - 1] == ':' ? " , " : ", ");
        render_string(out, span_of(json_str_at(c.path, c.depth++)));
        buf_puts(out, ": ");
        add_flow_value(out, c);
    } else {
        at = line_end(m, node_end(m, s.previous));
        buf_add(out, slice(m, 0, at));
        buf_puts(out, m->newline);
        add_block_pair(m, out, c, m->marks[s.mapping + 1].column);
    }
    return at;
}

static size_t replace_value(const struct marked *m, struct path_end s, struct new_value c,
                            struct buf *out) {
    const struct located_event *key = &m->marks[s.key], *old = key + 1;
    size_t end = node_end(m, s.key + 1), after = skip(m, s.key + 1);
    bool flow = m->marks[s.mapping].flow, empty = old->start == old->end && !opens(old);
    c.depth++;
    if (empty && !flow && c.depth < json_length(c.path)) {
        end = line_end(m, end);
        buf_add(out, slice(m, 0, end));
        buf_puts(out, m->newline);
        add_block_pair(m, out, c, key->column + 2);
        return end;
    }
    bool one_line = end <= line_end(m, key->end);
    buf_add(out, slice(m, 0, one_line && !empty ? old->start : key->end));
    buf_puts(out, one_line && !empty ? "" : ": ");
    add_flow_value(out, c);
    if (one_line)
        return end;
    size_t before = out->len;
    add_comments(m, out, s.key, after, end, key->column);
    if (out->len > before && flow)
        buf_printf(out, "%s%*s", m->newline, (int)key->column, "");
    return end;
}

static size_t remove_pair(const struct marked *m, struct path_end s, struct buf *out) {
    const struct located_event *key = &m->marks[s.key];
    size_t end = node_end(m, s.key + 1), after = skip(m, s.key + 1);
    auto_buf struct buf comments = { 0 };
    if (m->marks[s.mapping].flow) {
        size_t next = m->marks[after].start;
        add_comments(m, &comments, s.key, after, next, key->column);
        if (comments.len)
            buf_printf(&comments, "%s%*s", m->newline, (int)key->column, "");
        size_t comma = s.previous ? node_end(m, s.previous) : key->start;
        bool is_last =
            closes(&m->marks[after]) && span_is(span_trim(slice(m, comma, key->start)), ",");
        buf_add(out, slice(m, 0, is_last ? comma : key->start));
        buf_add(out, buf_span(&comments));
        return next;
    }
    end = line_end(m, end);
    add_comments(m, &comments, s.key, after, end, key->column);
    buf_add(out, slice(m, 0, line_start(m, key->start)));
    buf_add(out, span_skip(buf_span(&comments), strlen(m->newline)));
    if (!comments.len && end < m->text.len)
        end += span_starts(span_skip(m->text, end), "\r\n") ? 2 : 1;
    return end;
}

int splice_yaml(struct span text, jv path, jv value, struct buf *out, struct error *err) {
    __attribute__((cleanup(marked_free))) struct marked m = { text };
    struct span first_break = span_skip(text, line_end(&m, 0));
    m.newline = span_starts(first_break, "\r\n") ? "\r\n"
                : span_starts(first_break, "\r") ? "\r"
                                                 : "\n";
    if (mark_text(&m, err) < 0)
        return -1;
    struct path_end s = locate(&m, path);
    struct new_value c = { path, value, s.depth };
    size_t rest = 0;
    if (jv_is_valid(value))
        rest = s.key ? replace_value(&m, s, c, out) : append_pair(&m, s, c, out);
    else if (s.key && s.depth + 1 == json_length(path))
        rest = remove_pair(&m, s, out);
    buf_add(out, span_skip(text, rest));
    return 0;
}

size_t splice_line(struct span text, jv path) {
    __attribute__((cleanup(marked_free))) struct marked m = { text };
    return mark_text(&m, &(struct error){ 0 }) < 0 ? 0 : locate(&m, path).line;
}
