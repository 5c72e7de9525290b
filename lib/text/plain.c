#include "text/plain.h"

#include "text/utf8.h"

enum { BEL = 0x07, ESC = 0x1b };

static bool is_control(uint32_t code) {
    return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0);
}

/* True if the character is text, and not part of a sequence. */
static bool step(struct plain *p, uint32_t code) {
    if (code == ESC || code == '\n') {
        p->state = code == ESC ? PLAIN_ESCAPE : PLAIN_TEXT;
        return code == '\n';
    }
    switch (p->state) {
    case PLAIN_TEXT:
        return !is_control(code);
    case PLAIN_ESCAPE:
        if (code == '[')
            p->state = PLAIN_CSI;
        else if (code == ']' || code == 'P' || code == 'X' || code == '^' || code == '_')
            p->state = PLAIN_STRING;
        else if (code >= 0x30)
            p->state = PLAIN_TEXT;
        break;
    case PLAIN_CSI:
        p->state = code >= 0x40 ? PLAIN_TEXT : PLAIN_CSI;
        break;
    case PLAIN_STRING:
        p->state = code == BEL ? PLAIN_TEXT : PLAIN_STRING;
        break;
    }
    return false;
}

void plain_feed(struct plain *p, struct buf *out, struct span text) {
    while (text.len) {
        size_t run = 0;
        while (p->state == PLAIN_TEXT && run < text.len && text.ptr[run] >= ' ' &&
               text.ptr[run] <= '~')
            run++;
        uint32_t code = 0xfffd;
        size_t size = run ? run : utf8_decode(text, &code);
        if (run || step(p, code))
            buf_add(out, size ? span_head(text, size) : span_of(UTF8_REPLACEMENT));
        text = span_skip(text, size ? size : 1);
    }
}

void plain_add(struct buf *out, struct span text) {
    plain_feed(&(struct plain){ 0 }, out, text);
}

void plain_add_document(struct buf *out, struct span text) {
    if (text.len == 0)
        return;
    const char *start = text.ptr, *end = text.ptr + text.len;
    for (const char *c = start; c < end; c++) {
        if (*c != '\f' && (*c != '\r' || c + 1 == end || c[1] != '\n'))
            continue;
        plain_add(out, span_between(start, c));
        buf_putc(out, *c);
        start = c + 1;
    }
    plain_add(out, span_between(start, end));
}
