#include "text/shell.h"

void shell_add_word(struct buf *line, const char *word) {
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@%+,";
    buf_puts(line, line->len ? " " : "");
    if (*word && !word[strspn(word, safe)]) {
        buf_puts(line, word);
        return;
    }
    buf_putc(line, '\'');
    for (; *word; word++)
        buf_add(line, *word == '\'' ? span_of("'\\''") : (struct span){ word, 1 });
    buf_putc(line, '\'');
}
