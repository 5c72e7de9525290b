#include "output/fold.h"

enum { LEAST_REPEATS = 3, LEAST_SAVED = 120 };

void fold_repeats(struct buf *out, struct span text) {
    while (text.len) {
        const char *lf = memchr(text.ptr, '\n', text.len);
        struct span line = lf ? span_between(text.ptr, lf + 1) : text;
        size_t times = 1;
        while (lf && span_equal(span_head(span_skip(text, times * line.len), line.len), line))
            times++;
        if (times > LEAST_REPEATS && (times - 1) * line.len >= LEAST_SAVED) {
            buf_add(out, line);
            buf_printf(out, "[that line %zu times in all]\n", times);
        } else {
            buf_add(out, span_head(text, times * line.len));
        }
        text = span_skip(text, times * line.len);
    }
}
