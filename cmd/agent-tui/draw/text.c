#include "draw/text.h"

#include <stdio.h>
#include <utf8proc.h>

#include "text/text.h"
#include "json/raw.h"

enum { EMOJI_STYLE = 0xfe0f, FIRST_FLAG_LETTER = 0x1f1e6, LAST_FLAG_LETTER = 0x1f1ff };

enum { LONGEST_LOOK_BACK = 1024 };

static bool is_ascii(char c) {
    return (signed char)c >= 0;
}

size_t text_next(struct span text, int *cells) {
    size_t size = style_mark(text);
    *cells = size == 0 && text.len;
    if (size || text.len == 0)
        return size;
    if (is_ascii(text.ptr[0]) && (text.len == 1 || is_ascii(text.ptr[1])))
        return 1;
    uint32_t code, next;
    if ((size = utf8_decode(text, &code)) == 0)
        return 1;
    *cells = code < 0x80 ? 1 : utf8proc_charwidth((int32_t)code);
    int32_t state = 0;
    for (size_t more; (more = utf8_decode(span_skip(text, size), &next)); code = next) {
        if (utf8proc_grapheme_break_stateful((int32_t)code, (int32_t)next, &state))
            break;
        size += more;
        if (next == EMOJI_STYLE || (next >= FIRST_FLAG_LETTER && next <= LAST_FLAG_LETTER))
            *cells = 2;
        else if (*cells == 0)
            *cells = utf8proc_charwidth((int32_t)next);
    }
    return size;
}

/* The same, with the usual case in line. */
static inline size_t advance(struct span text, int *cells) {
    if (text.len < 2 || (signed char)text.ptr[0] < ' ' || !is_ascii(text.ptr[1]))
        return text_next(text, cells);
    return (size_t)(*cells = 1);
}

size_t text_last(struct span text) {
    /* Graphemes can only be read forwards, and one always starts between two ASCII characters. */
    text = utf8_tail(text, LONGEST_LOOK_BACK);
    size_t at = text.len ? text.len - 1 : 0, size = 0;
    while (at > 0 && !(is_ascii(text.ptr[at]) && is_ascii(text.ptr[at - 1])))
        at--;
    for (int cells; at < text.len; at += size)
        size = text_next(span_skip(text, at), &cells);
    return size;
}

int text_width(struct span styled) {
    int total = 0;
    size_t at = 0;
    for (int cells; at < styled.len; total += cells)
        at += advance((struct span){ styled.ptr + at, styled.len - at }, &cells);
    return total;
}

size_t text_fit(struct span styled, int cells) {
    size_t at = 0;
    for (int width; at < styled.len;) {
        size_t size = advance((struct span){ styled.ptr + at, styled.len - at }, &width);
        if ((cells -= width) < 0)
            break;
        at += size;
    }
    return at;
}

size_t text_fit_words(struct span styled, int cells) {
    size_t fit = text_fit(styled, cells);
    if (fit == styled.len)
        return fit;
    int width;
    size_t size = text_next(span_skip(styled, fit), &width);
    if (styled.ptr[fit] == ' ' || fit == 0)
        return fit + size;
    /* Scripts with wide characters break anywhere. */
    const char *space = width == 2 ? NULL : memrchr(styled.ptr, ' ', fit);
    if (!space || span_trim(span_between(styled.ptr, space)).len == 0)
        return fit;
    size_t at = (size_t)(space - styled.ptr);
    return at + text_next(span_skip(styled, at), &width);
}

void text_tint(struct buf *out, struct span styled, enum tint tint) {
    size_t at = out->len;
    buf_puts(out, NORMAL);
    buf_add(out, styled);
    for (; at + STYLE_SIZE <= out->len; at++)
        if (out->data[at] == STYLE_MARK)
            out->data[at + STYLE_SIZE - 1] = (char)('@' + tint);
}

enum tint text_last_tint(struct span styled) {
    const char *mark = memrchr(styled.ptr, STYLE_MARK, styled.len);
    enum tint tint = mark ? style_tint(mark) : TINT_NONE;
    return tint == TINT_ADDED_WORD ? TINT_ADDED : tint == TINT_REMOVED_WORD ? TINT_REMOVED : tint;
}

void text_repeat(struct buf *out, const char *piece, int count) {
    for (struct span s = span_of(piece); count > 0; count--)
        buf_add(out, s);
}

int text_clip(struct buf *out, struct span styled, int cells) {
    if (cells <= 0)
        return 0;
    bool whole = text_fit(styled, cells) == styled.len;
    struct span shown = whole ? styled : span_head(styled, text_fit(styled, cells - 1));
    buf_add(out, shown);
    buf_puts(out, whole ? "" : "…");
    return text_width(shown) + !whole;
}

void text_line(struct buf *out, struct span text) {
    size_t at = out->len;
    plain_add(out, span_trim(text));
    for (; at < out->len; at++)
        if (out->data[at] == '\n' || out->data[at] == '\t')
            out->data[at] = ' ';
}

char *text_of_raw(struct span raw) {
    auto_buf struct buf text = { 0 }, line = { 0 };
    raw_text(&text, raw);
    text_line(&line, buf_span(&text));
    return buf_take(&line);
}

static bool is_hidden(uint32_t code) {
    utf8proc_category_t category = utf8proc_category((int32_t)code);
    return code != '\n' && code != '\t' &&
           (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
            category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP);
}

void text_exact(struct buf *out, struct span text) {
    while (text.len) {
        uint32_t code = 0;
        size_t size = utf8_decode(text, &code);
        if (size == 0)
            buf_puts(out, UTF8_REPLACEMENT);
        else if (code >= ' ' && code <= '~')
            buf_putc(out, (char)code);
        else if (!is_hidden(code))
            buf_add(out, span_head(text, size));
        else if (code < 0x80)
            buf_printf(out, "^%c", (char)(code ^ 0x40));
        else
            buf_printf(out, "<U+%04X>", code);
        text = span_skip(text, size ? size : 1);
    }
}

struct figure text_count(int64_t count) {
    struct figure f;
    double n = (double)count;
    if (count < 1000)
        snprintf(f.text, sizeof f.text, "%lld", (long long)count);
    else if (count < 999500)
        snprintf(f.text, sizeof f.text, "%.*fk", count < 9950, n / 1e3);
    else
        snprintf(f.text, sizeof f.text, "%.1fM", n / 1e6);
    return f;
}

struct figure text_duration(int64_t ms) {
    struct figure f;
    long long seconds = ms / 1000;
    if (seconds < 10)
        snprintf(f.text, sizeof f.text, "%.1fs", (double)ms / 1000);
    else if (seconds < 60)
        snprintf(f.text, sizeof f.text, "%llds", seconds);
    else
        snprintf(f.text, sizeof f.text, "%lldm %02llds", seconds / 60, seconds % 60);
    return f;
}

/* Each sign is followed by its stand-in. */
static const char signs[] = "─-━=│|┃|›>→>↑^↓v↘>↙<↻~▸>✓+✗x✚+●*○o◆*•*◦-☐o☑x⚙*⏱~·-….⋮:–-—-×x"
                            "⠋|⠙/⠹-⠸\\⠼|⠴/⠦-⠧\\⠇|⠏/";

void ascii_replace(struct buf *text, bool keep_others) {
    struct buf out = { 0 };
    for (struct span rest = buf_span(text), piece; rest.len; rest = span_skip(rest, piece.len)) {
        int cells = 1;
        bool is_ascii = (signed char)rest.ptr[0] >= 0;
        piece = span_head(rest, is_ascii ? 1 : text_next(rest, &cells));
        const char *sign = is_ascii ? NULL : memmem(signs, sizeof signs, piece.ptr, piece.len);
        if (sign)
            buf_putc(&out, sign[piece.len]);
        else if (is_ascii || keep_others)
            buf_add(&out, piece);
        else
            text_repeat(&out, "?", cells);
    }
    buf_free(text);
    *text = out;
}
