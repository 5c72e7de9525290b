#include "input/sieve.h"

#include <stdlib.h>

#include "text/utf8.h"

#define NO_KEY "z" /* ends a sequence that the library then ignores */

static bool has_shape_of_key(const struct sieve *s, char final) {
    const char *numbers = s->held + (s->held[0] == '<' && (final == 'M' || final == 'm'));
    size_t parameters = *numbers != '\0';
    for (const char *c = numbers; *c; c++)
        parameters += *c == ';';
    size_t needed = final == '~' && strtol(numbers, NULL, 10) == 27 ? 3 : final == 'u';
    return s->count < sizeof s->held - 1 && !numbers[strspn(numbers, "0123456789;")] &&
           !span_ends(span_of(numbers), ";") && parameters >= needed && parameters <= 3;
}

/* False if the byte is no part of the sequence, but breaks it off. */
static bool pass_in_sequence(struct sieve *s, char byte, struct buf *out) {
    if (byte >= ' ' && byte < '@') {
        if (s->count < sizeof s->held - 1)
            s->held[s->count++] = byte;
        return true;
    }
    bool final = byte >= '@' && byte <= '~';
    if (final && has_shape_of_key(s, byte))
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
        s->after_escape = false;
        if (utf8_complete((struct span){ s->held, s->count }).len)
            end_character(s, out);
        return;
    }
    buf_putc(out, byte);
    s->in_sequence = s->after_escape && byte == '[';
    s->after_escape = byte == '\x1b';
}
