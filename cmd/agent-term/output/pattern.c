#include "output/pattern.h"

#include <ctype.h>
#include <stdlib.h>

#include "config/rules.h"
#include "text/text.h"

enum {
    MOST_COST = 20000, /* the pattern's length, times its counted repeats */
    PIECE = 2048,      /* of a long line: matching may take time in the square of this */
    OVERLAP = 256,
};

int pattern_compile(const char *text, regex_t *out, struct error *err) {
    double cost = (double)strlen(text);
    for (const char *c = text; *c; c++) {
        if (c[0] == '\\' && isdigit((unsigned char)c[1]))
            return fail(err, ERR_INPUT, "a pattern cannot refer back to a group");
        if (c[0] == '\\' && c[1]) {
            c++;
        } else if (c[0] == '{') {
            char *end;
            double least = (double)strtoul(c + 1, &end, 10);
            double most = *end == ',' ? (double)strtoul(end + 1, NULL, 10) : 0;
            cost *= 1 + (most > least ? most : least);
        }
    }
    if (cost > MOST_COST)
        return fail(err, ERR_INPUT, "the pattern is too big; use + or * for counted repeats");
    if (matcher_compile(text, out, err) == 0)
        return 0;
    err->kind = ERR_INPUT;
    return -1;
}

bool pattern_find(const regex_t *pattern, struct span *rest, struct buf *found) {
    auto_buf struct buf text = { 0 };
    while (rest->len) {
        size_t len = 0;
        while (len < rest->len && len < PIECE && rest->ptr[len] != '\n' && rest->ptr[len] != '\r')
            len++;
        buf_resize(&text, 0);
        plain_add(&text, utf8_complete(span_head(*rest, len)));
        if (text.len && regexec(pattern, text.data, 0, NULL, 0) == 0) {
            buf_add(found, buf_span(&text));
            return true;
        }
        if (len == rest->len)
            break;
        *rest = span_skip(*rest, len == PIECE ? PIECE - OVERLAP : len + 1);
    }
    return false;
}
