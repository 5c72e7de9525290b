#include "output/keys.h"

#include "base/mem.h"
#include "text/text.h"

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
