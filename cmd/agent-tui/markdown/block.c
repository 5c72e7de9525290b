#include "markdown/block.h"

#include <ctype.h>
#include <md4c.h>

#include "base/mem.h"
#include "markdown/highlight.h"
#include "markdown/table.h"
#include "text/text.h"

/* Reference links may be shown before their definitions have come. They
 * are drawn as footnotes: the link keeps its [label], and the definition stays where it is. */

enum { MOST_LABELS = 64 };

/* What stands between the brackets that text starts with; missing if there are none. */
static struct span bracketed(struct span text) {
    for (size_t i = 1; i < text.len && text.ptr[0] == '[' && !strchr("[\n\\", text.ptr[i]); i++)
        if (text.ptr[i] == ']')
            return (struct span){ text.ptr + 1, i - 1 };
    return span_of(NULL);
}

/* matrix[i][j] and [0][1] are no links. */
static void define_labels(struct buf *out, struct span source) {
    for (size_t i = 0, count = 0; i < source.len && count < MOST_LABELS; i++) {
        if (source.ptr[i] != '[' || (i && !strchr(" \n(*_!|\"", source.ptr[i - 1])))
            continue;
        struct span text = bracketed(span_skip(source, i));
        struct span label = bracketed(span_skip(source, i + text.len + 2));
        if (text.len < 2 || isdigit(text.ptr[0] & 0x7f) || !label.ptr)
            continue;
        label = label.len ? label : text;
        if (!span_trim(label).len || memchr(label.ptr, '<', label.len) ||
            memchr(label.ptr, '>', label.len))
            continue;
        buf_printf(out, "[%.*s]: <[%.*s]>\n\n", SPAN_ARG(label), SPAN_ARG(label));
        count++;
    }
}

/* Appends source, changed so that md4c takes its definitions for text, and each [text][label] for
 * a link to the address "[label]". */
static void references_mark(struct buf *out, struct span source) {
    define_labels(out, source);
    for (const char *end; (end = memmem(source.ptr, source.len, "]:", 2));) {
        struct span before = span_between(source.ptr, end + 1);
        source = span_skip(source, before.len);
        buf_add(out, before);
        if (source.len < 2 || !isdigit(source.ptr[1] & 0x7f)) /* as in http://[::1]:80 */
            buf_putc(out, REFERENCES_WEDGE);
    }
    buf_add(out, source);
}

enum { DEEPEST = 12 };

/* A quotation, a list or a list's item. */
struct container {
    MD_BLOCKTYPE type;
    bool tight;
    unsigned number;
    char bullet[24]; /* until the item's first row has it */
    int indent;
};

struct renderer {
    struct block_look look;
    struct rows *out;
    size_t first_row;
    struct container levels[DEEPEST];
    size_t depth; /* which may exceed DEEPEST: the excess is not indented */
    bool gap;     /* an empty row is due */
    struct buf text;
    int bold, italic, struck, code, linked, heading;
    size_t link_start;
    struct highlight highlight;
    struct table table;
};

static struct container *level_at(struct renderer *r, size_t depth) {
    return &r->levels[depth < DEEPEST ? depth : DEEPEST - 1];
}

static void restyle(struct renderer *r) {
    const char *style = r->look.style             ? r->look.style
                        : r->code                 ? CODE
                        : r->linked || r->heading ? ACCENT
                                                  : NORMAL;
    style_add(&r->text, style,
              (r->bold ? ATTR_BOLD : 0U) | (r->italic ? ATTR_ITALIC : 0U) |
                  (r->struck ? ATTR_STRIKE : 0U) | (r->linked ? ATTR_UNDERLINE : 0U));
}

static void prefix(struct renderer *r, bool with_bullets, struct buf *out) {
    text_repeat(out, " ", r->look.margin);
    for (size_t i = 0; i < r->depth && i < DEEPEST; i++) {
        struct container *l = &r->levels[i];
        if (l->type == MD_BLOCK_QUOTE) {
            buf_puts(out, FAINT "│ ");
        } else if (l->bullet[0] && with_bullets) {
            buf_printf(out, MUTED "%s", l->bullet);
            l->bullet[0] = '\0';
        } else {
            text_repeat(out, " ", l->indent);
        }
    }
    buf_puts(out, r->look.style ? r->look.style : NORMAL);
}

static void put(struct renderer *r, struct span styled, bool anywhere) {
    auto_buf struct buf first = { 0 }, rest = { 0 };
    prefix(r, false, &rest);
    if (r->gap && r->out->count > r->first_row)
        rows_printf(r->out, r->look.width, "%s", strstr(rest.data, "│") ? rest.data : "");
    r->gap = false;
    prefix(r, true, &first);
    rows_fold(r->out, styled, (struct fold){ r->look.width, first.data, rest.data, anywhere });
}

static int room(struct renderer *r) {
    auto_buf struct buf before = { 0 };
    prefix(r, false, &before);
    int cells = r->look.width - text_width(buf_span(&before));
    return cells < 2 ? 2 : cells;
}

static void flush(struct renderer *r) {
    if (r->text.len)
        put(r, buf_span(&r->text), false);
    buf_resize(&r->text, 0);
}

static void enter_item(struct renderer *r, const MD_BLOCK_LI_DETAIL *item) {
    struct container *list = level_at(r, r->depth - 1), made = { .type = MD_BLOCK_LI };
    auto_buf struct buf bullet = { 0 };
    if (list->type == MD_BLOCK_OL)
        buf_printf(&bullet, "%u. ", list->number++);
    if (item->is_task)
        buf_puts(&bullet, item->task_mark == ' ' ? "☐ " : "☑ ");
    else if (list->type != MD_BLOCK_OL)
        buf_puts(&bullet, r->depth > 1 ? "◦ " : "• ");
    memcpy(made.bullet, buf_str(&bullet), bullet.len + 1);
    made.indent = text_width(buf_span(&bullet));
    made.tight = list->tight;
    *level_at(r, r->depth++) = made;
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *context) {
    struct renderer *r = context;
    flush(r);
    if (type == MD_BLOCK_QUOTE) {
        if (r->gap && r->depth == 0 && r->out->count > r->first_row)
            rows_end(r->out);
        r->gap = r->gap && r->depth > 0;
        *level_at(r, r->depth++) = (struct container){ type };
    } else if (type == MD_BLOCK_UL) {
        *level_at(r, r->depth++) =
            (struct container){ type, ((MD_BLOCK_UL_DETAIL *)detail)->is_tight };
    } else if (type == MD_BLOCK_OL) {
        const MD_BLOCK_OL_DETAIL *list = detail;
        *level_at(r, r->depth++) = (struct container){ type, list->is_tight, list->start };
    } else if (type == MD_BLOCK_LI) {
        enter_item(r, detail);
    } else if (type == MD_BLOCK_H) {
        r->heading = ((MD_BLOCK_H_DETAIL *)detail)->level <= 2;
    } else if (type == MD_BLOCK_CODE) {
        const MD_ATTRIBUTE *name = &((MD_BLOCK_CODE_DETAIL *)detail)->lang;
        r->highlight = highlight_begin((struct span){ name->text, name->size });
    } else if (type == MD_BLOCK_TH && r->table.columns < TABLE_MOST_COLUMNS) {
        MD_ALIGN align = ((MD_BLOCK_TD_DETAIL *)detail)->align;
        r->table.aligns[r->table.columns++] = align == MD_ALIGN_RIGHT    ? ALIGN_RIGHT
                                              : align == MD_ALIGN_CENTER ? ALIGN_CENTRE
                                                                         : ALIGN_LEFT;
    }
    if (type == MD_BLOCK_H || type == MD_BLOCK_TH) {
        r->bold++;
        restyle(r);
    }
    return 0;
}

static void leave_code(struct renderer *r) {
    for (struct span rest = buf_span(&r->text), line; span_split(&rest, '\n', &line);) {
        auto_buf struct buf styled = { 0 };
        if (r->look.style)
            buf_add(&styled, line);
        else
            highlight_line(&r->highlight, line, &styled);
        if (r->depth) { /* it belongs to a quotation or an item, whose margin it keeps */
            put(r, buf_span(&styled), true);
            continue;
        }
        if (r->gap && r->out->count > r->first_row)
            rows_end(r->out);
        r->gap = false;
        block_code(buf_span(&styled), r->look, r->out);
    }
    buf_resize(&r->text, 0);
}

static void leave_table(struct renderer *r) {
    auto_rows struct rows rows = { 0 };
    table_render(&r->table, room(r), &rows);
    for (size_t i = 0; i < rows.count; i++)
        put(r, rows_at(&rows, i), true);
    rows_free(&r->table.cells);
    r->table.columns = 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *context) {
    struct renderer *r = context;
    (void)detail;
    if (type == MD_BLOCK_H || type == MD_BLOCK_TH)
        r->bold = r->heading = 0;
    if (type == MD_BLOCK_TH || type == MD_BLOCK_TD) {
        rows_add(&r->table.cells, buf_span(&r->text));
        buf_resize(&r->text, 0);
    } else if (type == MD_BLOCK_CODE) {
        leave_code(r);
    } else if (type == MD_BLOCK_TABLE) {
        leave_table(r);
    } else if (type == MD_BLOCK_HR) {
        buf_puts(&r->text, FAINT);
        text_repeat(&r->text, "─", room(r) < 40 ? room(r) : 40);
    } else if (type == MD_BLOCK_LI && level_at(r, r->depth - 1)->bullet[0]) {
        restyle(r); /* an empty item still has its bullet */
    }
    flush(r);
    if (type == MD_BLOCK_QUOTE || type == MD_BLOCK_UL || type == MD_BLOCK_OL || type == MD_BLOCK_LI)
        r->depth--;
    if (type != MD_BLOCK_TH && type != MD_BLOCK_TD && type != MD_BLOCK_TR &&
        type != MD_BLOCK_THEAD && type != MD_BLOCK_TBODY)
        r->gap = r->depth == 0 || !level_at(r, r->depth - 1)->tight;
    return 0;
}

static void count_span(struct renderer *r, MD_SPANTYPE type, int step) {
    r->bold += type == MD_SPAN_STRONG ? step : 0;
    r->italic += type == MD_SPAN_EM ? step : 0;
    r->struck += type == MD_SPAN_DEL ? step : 0;
    r->code += type == MD_SPAN_CODE ? step : 0;
    r->linked += type == MD_SPAN_A || type == MD_SPAN_IMG ? step : 0;
    restyle(r);
}

static int enter_span(MD_SPANTYPE type, void *detail, void *context) {
    struct renderer *r = context;
    (void)detail;
    count_span(r, type, 1);
    if (type == MD_SPAN_A || type == MD_SPAN_IMG)
        r->link_start = r->text.len;
    return 0;
}

/* A link's address is always shown, so its label cannot mislead. */
static int leave_span(MD_SPANTYPE type, void *detail, void *context) {
    struct renderer *r = context;
    if (type == MD_SPAN_A || type == MD_SPAN_IMG) {
        const MD_ATTRIBUTE *to = type == MD_SPAN_A ? &((MD_SPAN_A_DETAIL *)detail)->href
                                                   : &((MD_SPAN_IMG_DETAIL *)detail)->src;
        struct span address = { to->text, to->size };
        struct span label = span_skip(buf_span(&r->text), r->link_start);
        bool is_reference = span_starts(address, "[") && span_ends(address, "]");
        if (is_reference && span_equal(label, span_skip(span_head(address, address.len - 1), 1))) {
            buf_resize(&r->text, r->link_start);
            text_line(&r->text, address);
        } else if (address.len && !span_equal(address, label)) {
            buf_puts(&r->text, is_reference ? MUTED : MUTED " (");
            text_line(&r->text, address);
            buf_puts(&r->text, is_reference ? "" : ")");
        }
    }
    count_span(r, type, -1);
    return 0;
}

static void add_entity(struct buf *out, struct span entity) {
    static const char *const known[][2] = {
        { "&amp;", "&" },  { "&lt;", "<" },   { "&gt;", ">" },    { "&quot;", "\"" },
        { "&apos;", "'" }, { "&nbsp;", " " }, { "&mdash;", "—" }, { "&ndash;", "–" },
        { "&copy;", "©" }, { "&rarr;", "→" }, { "&times;", "×" }, { "&hellip;", "…" },
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (span_is(entity, known[i][0]))
            entity = span_of(known[i][1]);
    unsigned long code = 0;
    if (span_starts(entity, "&#")) {
        bool hex = (entity.ptr[2] | 0x20) == 'x';
        code = strtoul(entity.ptr + 2 + hex, NULL, hex ? 16 : 10);
    }
    if ((code >= ' ' && code <= '~') || (code >= 0xa0 && code < 0xd800) ||
        (code >= 0xe000 && code < 0x110000))
        utf8_encode(out, (uint32_t)code);
    else
        buf_add(out, entity);
}

static int add_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *context) {
    struct renderer *r = context;
    if (type == MD_TEXT_BR || type == MD_TEXT_SOFTBR)
        buf_putc(&r->text, '\n');
    else if (type == MD_TEXT_ENTITY)
        add_entity(&r->text, (struct span){ text, size });
    else
        for (struct span rest = { text, size }, part; span_split(&rest, REFERENCES_WEDGE, &part);)
            buf_add(&r->text, part);
    return 0;
}

void block_render(struct span source, struct block_look look, struct rows *out) {
    const MD_PARSER parser = {
        .flags = MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS | MD_FLAG_NOHTML |
                 (look.in_list ? MD_FLAG_NOINDENTEDCODEBLOCKS : 0U),
        .enter_block = enter_block,
        .leave_block = leave_block,
        .enter_span = enter_span,
        .leave_span = leave_span,
        .text = add_text,
    };
    struct renderer r = { .look = look, .out = out, .first_row = out->count };
    auto_buf struct buf marked = { 0 };
    references_mark(&marked, source);
    md_parse(buf_str(&marked), (MD_SIZE)marked.len, &parser, &r);
    /* Markup that makes nothing, such as an empty heading, is shown as it is. */
    if (out->count == r.first_row)
        put(&r, span_trim(source), false);
    buf_free(&r.text);
    rows_free(&r.table.cells);
}

void block_code(struct span styled, struct block_look look, struct rows *out) {
    auto_buf struct buf line = { 0 }, tinted = { 0 };
    if (look.style) {
        text_repeat(&line, " ", look.margin + 2);
        buf_puts(&line, look.style);
        rows_fold(out, styled, (struct fold){ look.width, line.data });
        return;
    }
    size_t mark = style_mark(styled);
    buf_add(&line, span_head(styled, mark));
    styled = span_skip(styled, mark);
    while (span_starts(styled, "\t") && text_width(buf_span(&line)) < look.width / 2 - 8) {
        buf_puts(&line, TAB);
        styled = span_skip(styled, 1);
    }
    buf_add(&line, styled);
    text_tint(&tinted, buf_span(&line), TINT_BLOCK);
    rows_fold(out, buf_span(&tinted), (struct fold){ look.width, .anywhere = true, .joins = true });
}
