#include "config/matcher.h"

bool matcher_takes_all(const char *text) {
    return !text || !*text || strcmp(text, "*") == 0;
}

int matcher_compile(const char *text, regex_t *out, struct error *err) {
    /* regcomp() would take \d for the letter, and the guard would quietly never match. */
    auto_buf struct buf pattern = { 0 };
    for (struct span rest = span_of(text); rest.len;) {
        size_t size = rest.ptr[0] == '\\' ? 2 : 1;
        buf_add(&pattern, span_starts(rest, "\\d") ? span_of("[0-9]") : span_head(rest, size));
        rest = span_skip(rest, size);
    }
    int code = regcomp(out, buf_str(&pattern), REG_EXTENDED | REG_ICASE | REG_NOSUB);
    if (code == 0)
        return 0;
    char reason[128];
    regerror(code, out, reason, sizeof reason);
    return fail(err, ERR_CONFIG, "'%s' is not a regular expression (%s); write one as for grep -E",
                text, reason);
}
