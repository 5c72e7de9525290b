#include "terminal/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <termkey.h>

#include "base/mem.h"
#include "text/text.h"

#define NO_KEY "z" /* ends a sequence that the library then ignores */

/* A code that has overflowed, or is left out, is negative, and the library takes it for an index.
 */
enum { MOST_DIGITS = 7 };

static bool has_shape_of_key(const struct key_filter *s, char final) {
    const char *numbers = s->held + (s->held[0] == '<' && (final == 'M' || final == 'm'));
    size_t parameters = *numbers != '\0';
    for (const char *c = numbers; *c; c++) {
        parameters += *c == ';';
        if (strcspn(c, ";") > MOST_DIGITS)
            return false;
    }
    if (*numbers == ';' && final == 'u')
        return false;
    size_t needed = final == '~' && strtol(numbers, NULL, 10) == 27 ? 3 : final == 'u';
    return s->count < sizeof s->held - 1 && !numbers[strspn(numbers, "0123456789;")] &&
           !span_ends(span_of(numbers), ";") && parameters >= needed && parameters <= 3;
}

/* kitty may give a key as CODE:SHIFTED:BASE, of which one can stay. The last, its place on an
 * American keyboard, is what makes Ctrl+C work in a Russian layout. */
static void choose_code(char *held) {
    size_t field = strcspn(held, ";");
    char *first = memchr(held, ':', field), *last = memrchr(held, ':', field);
    if (first != last && strtol(held, NULL, 10) > 0x7f)
        memmove(held, last + 1, strlen(last + 1) + 1);
    else if (first)
        memmove(first, held + field, strlen(held + field) + 1);
}

/* False if the byte is no part of the sequence, but breaks it off. */
static bool pass_in_sequence(struct key_filter *s, char byte, struct buf *out) {
    if ((byte >= ' ' && byte < '@') || (byte == '[' && s->count == 0)) {
        if (s->count < sizeof s->held - 1)
            s->held[s->count++] = byte;
        return true;
    }
    bool final = byte >= '@' && byte <= '~';
    if (byte == 'u')
        choose_code(s->held);
    struct span held = span_of(s->held);
    if (byte == '^' && s->count == 1 && has_shape_of_key(s, '~')) /* Ctrl, in rxvt */
        buf_printf(out, "%s;5~", s->held);
    else if (span_is(held, "[") && byte >= 'A' && byte <= 'E') /* the Linux console's F1 to F5 */
        buf_printf(out, "%d~", 11 + byte - 'A');
    else if (byte == '~' && s->count == 6 && span_starts(held, "27;") && span_ends(held, ";8"))
        buf_printf(out, "127;%du", s->held[3] & 0xf); /* xterm's Backspace, which is no Ctrl+H */
    else if (final && has_shape_of_key(s, byte))
        buf_printf(out, "%s%c", s->held, byte);
    else
        buf_puts(out, NO_KEY);
    *s = (struct key_filter){ 0 };
    return final;
}

static void end_character(struct key_filter *s, struct buf *out) {
    uint32_t code;
    bool valid = utf8_decode((struct span){ s->held, s->count }, &code) > 0;
    buf_printf(out, "\x1b[%uu", valid ? code : 0xfffd);
    *s = (struct key_filter){ 0 };
}

/* Appends what the library may have, now that this byte has come. */
static void filter_byte(struct key_filter *s, char byte, struct buf *out) {
    if (s->in_sequence && pass_in_sequence(s, byte, out))
        return;
    if (s->count && (byte & 0xc0) != 0x80)
        end_character(s, out);
    if (byte & 0x80) {
        s->held[s->count++] = byte;
        s->after_escape = s->after_ss3 = false;
        if (utf8_complete((struct span){ s->held, s->count }).len)
            end_character(s, out);
        return;
    }
    /* rxvt's Ctrl and an arrow. "E" ends what has been begun as a key that we ignore. */
    if (s->after_ss3 && byte >= 'a' && byte <= 'd')
        buf_printf(out, "E\x1b[1;5%c", byte - 'a' + 'A');
    else if (s->in_string && byte == '\a') /* the library knows only the other ending */
        buf_puts(out, "\x1b\\");
    else
        buf_putc(out, byte);
    s->in_string = (s->in_string && byte >= ' ') || (s->after_escape && byte == ']');
    s->after_ss3 = s->after_escape && byte == 'O';
    s->in_sequence = s->after_escape && byte == '[';
    s->after_escape = byte == '\x1b';
}

#define PASTE_END "\x1b[201~"

enum { LONGEST_KEY = 12 };

/* The kitty protocol gives keys that type nothing the codes from the surrogates to its last. */
enum { PASTE_START = 200, KITTY_ENTER = 57414, KITTY_LAST = 57454 };

static const struct {
    TermKeySym symbol;
    const char *name;
} names[] = {
    { TERMKEY_SYM_ENTER, "enter" },   { TERMKEY_SYM_KPENTER, "enter" },
    { TERMKEY_SYM_ESCAPE, "esc" },    { TERMKEY_SYM_TAB, "tab" },
    { TERMKEY_SYM_DEL, "backspace" }, { TERMKEY_SYM_BACKSPACE, "backspace" },
    { TERMKEY_SYM_DELETE, "delete" }, { TERMKEY_SYM_INSERT, "insert" },
    { TERMKEY_SYM_UP, "up" },         { TERMKEY_SYM_DOWN, "down" },
    { TERMKEY_SYM_LEFT, "left" },     { TERMKEY_SYM_RIGHT, "right" },
    { TERMKEY_SYM_HOME, "home" },     { TERMKEY_SYM_FIND, "home" },
    { TERMKEY_SYM_END, "end" },       { TERMKEY_SYM_SELECT, "end" },
    { TERMKEY_SYM_PAGEUP, "pageup" }, { TERMKEY_SYM_PAGEDOWN, "pagedown" },
    { TERMKEY_SYM_SPACE, "space" },
};

static void add_modifiers(struct buf *out, int modifiers) {
    buf_puts(out, modifiers & TERMKEY_KEYMOD_CTRL ? "ctrl+" : "");
    buf_puts(out, modifiers & TERMKEY_KEYMOD_ALT ? "alt+" : "");
    buf_puts(out, modifiers & TERMKEY_KEYMOD_SHIFT ? "shift+" : "");
}

static void give(struct keys *k, int modifiers, const char *key, struct span text) {
    struct press press = { PRESS_KEY, .text = text };
    auto_buf struct buf name = { 0 };
    add_modifiers(&name, modifiers);
    snprintf(press.name, sizeof press.name, "%s%s", buf_str(&name), key);
    k->take(k->context, &press);
}

static void take_character(struct keys *k, const TermKeyKey *key) {
    long code = key->code.codepoint;
    int modifiers = key->modifiers;
    bool types = !(modifiers & (TERMKEY_KEYMOD_CTRL | TERMKEY_KEYMOD_ALT));
    if (code == KITTY_ENTER)
        give(k, modifiers, "enter", span_of(NULL));
    if (code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0xd800 && code <= KITTY_LAST) ||
        code > 0x10ffff)
        return;
    auto_buf struct buf text = { 0 };
    utf8_encode(&text, (uint32_t)code);
    bool letter = code < 0x80 && isalpha((int)code);
    /* Shift is part of any other character, and only some encodings mention it. */
    if (!letter)
        modifiers &= ~TERMKEY_KEYMOD_SHIFT;
    else if (isupper((int)code))
        modifiers |= TERMKEY_KEYMOD_SHIFT;
    const char lower[] = { (char)(code | 0x20), '\0' };
    give(k, modifiers,
         code == ' ' ? "space"
         : letter    ? lower
                     : text.data,
         types ? buf_span(&text) : span_of(NULL));
}

static void take_symbol(struct keys *k, const TermKeyKey *key) {
    int modifiers = key->modifiers;
    /* Two escapes in one read look like one with Alt. */
    if (key->code.sym == TERMKEY_SYM_ESCAPE && modifiers == TERMKEY_KEYMOD_ALT)
        give(k, modifiers = 0, "esc", span_of(NULL));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].symbol == key->code.sym)
            give(k, modifiers, names[i].name, span_of(NULL));
}

static void take_mouse(struct keys *k, const TermKeyKey *key) {
    TermKeyMouseEvent event;
    int button, row, column;
    termkey_interpret_mouse(k->parser, key, &event, &button, &row, &column);
    struct press press = { button == 1 ? PRESS_CLICK : PRESS_WHEEL, .step = button == 4 ? -1 : 1,
                           .row = row - 1, .column = column - 1 };
    if (event == TERMKEY_MOUSE_PRESS && (button == 1 || button == 4 || button == 5))
        k->take(k->context, &press);
}

/* As "11;rgb:ffff/ffff/dddd", with one to four digits in each part. */
static void take_answer(struct keys *k, const TermKeyKey *key) {
    const char *text = "";
    termkey_interpret_string(k->parser, key, &text);
    const char *at = span_starts(span_of(text), "11;rgb") ? strchr(text, ':') : NULL;
    struct press press = { PRESS_BACKGROUND };
    for (int part = 0; part < 3; part++, at = strchr(at + 1, '/')) {
        if (!at || !isxdigit(at[1] & 0x7f))
            return;
        const char digits[] = { at[1], at[isxdigit(at[2] & 0x7f) ? 2 : 1], '\0' };
        press.colour = press.colour << 8 | (int32_t)strtol(digits, NULL, 16);
    }
    k->take(k->context, &press);
}

static void take_key(struct keys *k, const TermKeyKey *key) {
    long args[16];
    size_t count = COUNT_OF(args);
    unsigned long command;
    char name[16];
    if (key->type == TERMKEY_TYPE_UNICODE) {
        take_character(k, key);
    } else if (key->type == TERMKEY_TYPE_KEYSYM) {
        take_symbol(k, key);
    } else if (key->type == TERMKEY_TYPE_FUNCTION) {
        snprintf(name, sizeof name, "f%d", key->code.number);
        give(k, key->modifiers, name, span_of(NULL));
    } else if (key->type == TERMKEY_TYPE_MOUSE) {
        take_mouse(k, key);
    } else if (key->type == TERMKEY_TYPE_OSC) {
        take_answer(k, key);
    } else if (key->type == TERMKEY_TYPE_UNKNOWN_CSI &&
               termkey_interpret_csi(k->parser, key, args, &count, &command) == TERMKEY_RES_KEY) {
        k->pasting = command == '~' && count == 1 && args[0] == PASTE_START;
    }
}

static void give_paste(struct keys *k, struct span text) {
    bool too_long = k->flooded || text.len > KEYS_LONGEST_TEXT;
    k->take(k->context, &(struct press){ too_long ? PRESS_FLOOD : PRESS_PASTE, .text = text });
    k->pasting = k->guessed = k->flooded = false;
    buf_free(&k->paste);
}

/* Returns what follows the paste. */
static struct span take_paste(struct keys *k, struct span bytes) {
    const size_t size = strlen(PASTE_END);
    if (k->paste.len > (k->flooded ? size : KEYS_LONGEST_TEXT + size)) {
        buf_drop(&k->paste, k->paste.len - size);
        k->flooded = true;
    }
    size_t before = k->paste.len, from = before < size ? 0 : before - size;
    buf_add(&k->paste, bytes);
    const char *end = memmem(k->paste.data + from, k->paste.len - from, PASTE_END, size);
    bool broken_off = k->stalled && bytes.len <= LONGEST_KEY;
    k->stalled = false;
    if (!end && !broken_off)
        return span_of("");
    struct span text =
        end ? span_between(k->paste.data, end) : span_head(buf_span(&k->paste), before);
    give_paste(k, text);
    return end ? span_skip(bytes, text.len + size - before) : bytes;
}

static void take_undecided(struct keys *k) {
    for (TermKeyKey key; k->parser && termkey_getkey_force(k->parser, &key) == TERMKEY_RES_KEY;)
        take_key(k, &key);
}

static void push(struct keys *k, char byte) {
    if (termkey_get_buffer_remaining(k->parser) == 0)
        take_undecided(k);
    termkey_push_bytes(k->parser, &byte, 1);
    TermKeyKey key;
    TermKeyResult result;
    while ((result = termkey_getkey(k->parser, &key)) == TERMKEY_RES_KEY)
        take_key(k, &key);
    k->undecided = result == TERMKEY_RES_AGAIN;
}

/* Nobody types on after Enter faster than we read. */
static bool is_unmarked_paste(struct span bytes) {
    bool broken = false;
    for (size_t i = 0; i < bytes.len; i++) {
        if ((unsigned char)bytes.ptr[i] < ' ' && !strchr("\r\n\t", bytes.ptr[i]))
            return false;
        broken = broken || (bytes.ptr[i] == '\r' && i + 1 < bytes.len);
    }
    return broken;
}

/* Every terminal in use sends keys that the library knows without terminfo. But one that was built
 * on ncurses, as the tarball's is, crashes if it finds no entry, so it is handed an empty one. */
static TermKey *new_parser(void) {
    auto_mem char *users = getenv("TERMINFO") ? mem_strdup(getenv("TERMINFO")) : NULL;
    setenv("TERMINFO", "hex:1a010500010000000000000064756d620000", 1); /* term(5), named dumb */
    TermKey *parser = termkey_new_abstract("dumb", TERMKEY_FLAG_UTF8);
    if (!parser || (users ? setenv("TERMINFO", users, 1) : unsetenv("TERMINFO")) < 0)
        abort(); /* out of memory */
    return parser;
}

void keys_feed(struct keys *k, struct span bytes) {
    if (!k->parser)
        k->parser = new_parser();
    if (k->guesses && !k->pasting && !k->undecided && is_unmarked_paste(bytes))
        k->pasting = k->guessed = true;
    /* A byte at a time, so that no part of a paste is read as keys. */
    while (bytes.len) {
        if (k->pasting) {
            bytes = take_paste(k, bytes);
            continue;
        }
        auto_buf struct buf passed = { 0 };
        filter_byte(&k->filter, bytes.ptr[0], &passed);
        bytes = span_skip(bytes, 1);
        for (size_t i = 0; i < passed.len; i++)
            push(k, passed.data[i]);
    }
}

void keys_settle(struct keys *k) {
    take_undecided(k);
    if (k->filter.in_sequence || k->filter.count == 0)
        k->filter = (struct key_filter){ 0 };
    k->undecided = false;
    if (k->guessed)
        give_paste(k, buf_span(&k->paste));
    k->stalled = k->pasting;
}

void keys_free(struct keys *k) {
    if (k->parser)
        termkey_destroy(k->parser);
    buf_free(&k->paste);
}

static bool spell_one(struct buf *out, struct span key) {
    static const struct {
        const char *prefix;
        int modifier;
    } prefixes[] = { { "ctrl+", TERMKEY_KEYMOD_CTRL },
                     { "alt+", TERMKEY_KEYMOD_ALT },
                     { "shift+", TERMKEY_KEYMOD_SHIFT } };
    int modifiers = 0;
    for (size_t i = 0; i < COUNT_OF(prefixes) * COUNT_OF(prefixes); i++) {
        if (span_starts(key, prefixes[i % COUNT_OF(prefixes)].prefix)) {
            modifiers |= prefixes[i % COUNT_OF(prefixes)].modifier;
            key = span_skip(key, strlen(prefixes[i % COUNT_OF(prefixes)].prefix));
        }
    }
    key = span_is(key, "escape") ? span_of("esc") : span_is(key, "return") ? span_of("enter") : key;
    uint32_t code;
    bool known = key.len && utf8_decode(key, &code) == key.len && code > ' ';
    known |= key.len > 1 && key.len < 4 && key.ptr[0] == 'f' && isdigit(key.ptr[1] & 0x7f) &&
             isdigit(key.ptr[key.len - 1] & 0x7f);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        known |= span_is(key, names[i].name);
    add_modifiers(out, modifiers);
    buf_add(out, key);
    return known;
}

bool keys_spell(struct buf *out, struct span written) {
    auto_mem char *lower = span_dup_lower(span_trim(written));
    struct span second = span_of(lower), first = span_of("");
    span_split(&second, ' ', &first);
    if (!spell_one(out, first))
        return false;
    buf_puts(out, second.len ? " " : "");
    return second.len == 0 || spell_one(out, span_trim(second));
}
