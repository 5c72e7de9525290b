#include "input/sieve.h"

#include <stdlib.h>

#include "text/text.h"

#define NO_KEY "z" /* ends a sequence that the library then ignores */

/* A code that has overflowed, or is left out, is negative, and the library takes it for an index.
 */
enum { MOST_DIGITS = 7 };

static bool has_shape_of_key(const struct sieve *s, char final) {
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
static bool pass_in_sequence(struct sieve *s, char byte, struct buf *out) {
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
    *s = (struct sieve){ 0 };
    return final;
}

static void end_character(struct sieve *s, struct buf *out) {
    uint32_t code;
    bool valid = utf8_decode((struct span){ s->held, s->count }, &code) > 0;
    buf_printf(out, "\x1b[%uu", valid ? code : 0xfffd);
    *s = (struct sieve){ 0 };
}

void sieve_pass(struct sieve *s, char byte, struct buf *out) {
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
