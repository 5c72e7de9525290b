#include "output/sequence.h"

enum { ESC = 0x1b, LONGEST_CSI = 128, LONGEST_STRING = 8192 };

/* Each of these returns the sequence's length, or 0 if more must come. */

static size_t parse_csi(struct span in, struct sequence *s) {
    bool sound = true;
    s->count = 1;
    for (size_t i = 2; i < in.len; i++) {
        char c = in.ptr[i];
        int *arg = &s->args[s->count - 1];
        if (c < ' ' || c > '~' || i >= LONGEST_CSI)
            return i;
        if (c >= '@') {
            s->final = c;
            s->kind = sound ? SEQUENCE_CSI : SEQUENCE_JUNK;
            return i + 1;
        }
        if (c >= '0' && c <= '9' && !s->intermediate && *arg <= SEQUENCE_ARG_MAX / 10)
            *arg = *arg * 10 + c - '0';
        else if ((c == ';' || c == ':') && !s->intermediate && s->count < SEQUENCE_ARGS)
            s->count++;
        else if (c >= '<' && i == 2)
            s->leader = c;
        else if (c < '0' && !s->intermediate)
            s->intermediate = c;
        else
            sound = false;
    }
    return 0;
}

static size_t parse_string(struct span in, struct sequence *s) {
    for (size_t i = 2; i < in.len; i++) {
        char c = in.ptr[i];
        if (c == ESC && i + 1 == in.len)
            return 0;
        if (c == '\a' || (c == ESC && in.ptr[i + 1] == '\\')) {
            s->kind = SEQUENCE_STRING;
            s->leader = in.ptr[1];
            s->body = span_between(in.ptr + 2, in.ptr + i);
            return i + (c == ESC ? 2 : 1);
        }
        if (c == ESC || c == '\n' || i >= LONGEST_STRING)
            return i;
    }
    return 0;
}

static size_t parse_escape(struct span in, struct sequence *s) {
    for (size_t i = 1; i < in.len; i++) {
        char c = in.ptr[i];
        if (c < ' ' || c > '~' || i > 3)
            return i;
        if (c >= '0') {
            s->final = c;
            s->kind = i <= 2 ? SEQUENCE_ESCAPE : SEQUENCE_JUNK;
            return i + 1;
        }
        s->intermediate = c;
    }
    return 0;
}

bool sequence_next(struct span *rest, struct sequence *s) {
    if (rest->len == 0)
        return false;
    const char *escape = memchr(rest->ptr, ESC, rest->len);
    size_t len = escape ? (size_t)(escape - rest->ptr) : rest->len;
    *s = (struct sequence){ len ? SEQUENCE_TEXT : SEQUENCE_JUNK };
    if (len == 0 && rest->len > 1)
        len = rest->ptr[1] == '['                             ? parse_csi(*rest, s)
              : rest->ptr[1] && strchr("]PX^_", rest->ptr[1]) ? parse_string(*rest, s)
                                                              : parse_escape(*rest, s);
    s->bytes = span_head(*rest, len);
    *rest = span_skip(*rest, len);
    return len > 0;
}

bool sequence_is(const struct sequence *s, char final) {
    return s->kind == SEQUENCE_CSI && s->final == final && !s->leader && !s->intermediate;
}

void modes_follow(struct modes *m, const struct sequence *s) {
    if (s->kind == SEQUENCE_ESCAPE && span_is(s->bytes, "\033c"))
        *m = (struct modes){ 0 };
    if (s->kind != SEQUENCE_CSI || s->leader != '?' || (s->final != 'h' && s->final != 'l'))
        return;
    bool on = s->final == 'h';
    for (const int *mode = s->args; mode < s->args + s->count; mode++) {
        if (*mode == 1)
            m->cursor_keys = on;
        else if (*mode == 25)
            m->cursor_hidden = !on;
        else if (*mode == 47 || *mode == 1047 || *mode == 1049)
            m->full_screen = on;
        else if (*mode == 2004)
            m->bracketed_paste = on;
    }
}
