#include "output/sequence.h"

#include "base/mem.h"
#include "text/text.h"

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

bool sequence_clears(const struct sequence *s, bool homed) {
    return span_is(s->bytes, "\033c") ||
           (sequence_is(s, 'J') && (s->args[0] == 2 || (s->args[0] == 0 && homed)));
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
        else if (mode_is_full_screen(*mode))
            m->full_screen = on;
        else if (*mode == 1000 || *mode == 1002 || *mode == 1003)
            m->mouse = on ? *mode : 0;
        else if (*mode == 1006)
            m->mouse_sgr = on;
        else if (*mode == 2004)
            m->bracketed_paste = on;
    }
}

enum { SHIFT = 1, ALT = 2, CONTROL = 4 };

static const struct {
    const char *prefix;
    int modifier;
} prefixes[] = {
    { "C-", CONTROL }, { "Ctrl+", CONTROL }, { "Ctrl-", CONTROL },
    { "^", CONTROL },  { "M-", ALT },        { "Alt+", ALT },
    { "Alt-", ALT },   { "S-", SHIFT },      { "Shift+", SHIFT },
};

/* A key sends one byte, or a sequence with a final byte and perhaps a number. */
static const struct key {
    const char *name;
    char byte, final;
    int number;
} keys[] = {
    { "Enter", '\r' },       { "Return", '\r' },        { "Tab", '\t' },
    { "Space", ' ' },        { "Escape", 0x1b },        { "Esc", 0x1b },
    { "Backspace", 0x7f },   { "Up", 0, 'A' },          { "Down", 0, 'B' },
    { "Right", 0, 'C' },     { "Left", 0, 'D' },        { "End", 0, 'F' },
    { "Home", 0, 'H' },      { "Insert", 0, '~', 2 },   { "Delete", 0, '~', 3 },
    { "PageUp", 0, '~', 5 }, { "PageDown", 0, '~', 6 }, { "F1", 0, 'P' },
    { "F2", 0, 'Q' },        { "F3", 0, 'R' },          { "F4", 0, 'S' },
    { "F5", 0, '~', 15 },    { "F6", 0, '~', 17 },      { "F7", 0, '~', 18 },
    { "F8", 0, '~', 19 },    { "F9", 0, '~', 20 },      { "F10", 0, '~', 21 },
    { "F11", 0, '~', 23 },   { "F12", 0, '~', 24 },
};

static int take_modifier(struct span *word) {
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts_folded(*word, prefixes[i].prefix) &&
            word->len > strlen(prefixes[i].prefix)) {
            *word = span_skip(*word, strlen(prefixes[i].prefix));
            return prefixes[i].modifier;
        }
    return 0;
}

static void encode_sequence(struct buf *out, const struct key *key, int held, bool cursor_keys) {
    if (held)
        buf_printf(out, "\033[%d;%d%c", key->number ? key->number : 1, held + 1, key->final);
    else if (key->number)
        buf_printf(out, "\033[%d~", key->number);
    else
        buf_printf(out, "\033%c%c", cursor_keys || key->final >= 'P' ? 'O' : '[', key->final);
}

static void encode_character(struct buf *out, uint32_t code, int held) {
    if (held & ALT)
        buf_putc(out, 0x1b);
    if (held & SHIFT && code >= 'a' && code <= 'z')
        code -= 'a' - 'A';
    if (held & CONTROL && (code == ' ' || (code >= '@' && code <= 'z')))
        code &= 0x1f;
    if (held & SHIFT && code == '\t')
        buf_puts(out, "\033[Z");
    else
        utf8_encode(out, code);
}

bool keys_hold_control(struct span text) {
    for (size_t i = 0; i < text.len; i++)
        if (keys_is_control(text.ptr[i]))
            return true;
    return false;
}

int keys_encode(struct buf *out, struct span names, const struct modes *modes, struct error *err) {
    int characters = 0;
    for (struct span name; span_split(&names, ' ', &name);) {
        struct span word = name;
        int held = 0;
        for (int more; (more = take_modifier(&word));)
            held |= more;
        const struct key *key = NULL;
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (word.len == strlen(keys[i].name) && span_starts_folded(word, keys[i].name))
                key = &keys[i];
        uint32_t code = key ? (uint32_t)key->byte : 0;
        if (key && key->final)
            encode_sequence(out, key, held, modes->cursor_keys);
        else if (key || (word.len && utf8_decode(word, &code) == word.len))
            encode_character(out, code, held);
        else if (word.len)
            return fail(
                err, ERR_INPUT,
                "no key is called '%.*s'; use single characters, Enter, Tab, Space, Escape, "
                "Backspace, Delete, Up, Down, Left, Right, Home, End, PageUp, PageDown or "
                "F1 to F12, with C-, M- or S- before them if need be",
                SPAN_ARG(utf8_head(name, 40)));
        /* By what is sent, since Ctrl leaves a digit as it is. */
        characters += code >= ' ' && !keys_is_control(out->data[out->len - 1]) &&
                      (unsigned char)out->data[out->len - 1] >= ' ';
    }
    return characters;
}
