/* strict_patch.h: applies a unified diff, if every number and every line of context is right. */
#pragma once

#include <stdlib.h>

#include "base/buf.h"

static inline struct span take_line(struct span *rest) {
    const char *lf = memchr(rest->ptr, '\n', rest->len);
    struct span line = lf ? span_between(rest->ptr, lf + 1) : *rest;
    *rest = span_skip(*rest, line.len);
    return line;
}

static inline bool apply(struct span text, struct span diff, struct buf *out) {
    size_t taken = 0, made = 0;
    take_line(&diff);
    take_line(&diff);
    while (diff.len) {
        char *p = (char *)take_line(&diff).ptr;
        size_t from = strtoul(p + 4, &p, 10), old = strtoul(p + 1, &p, 10);
        size_t to = strtoul(p + 2, &p, 10), fresh = strtoul(p + 1, &p, 10);
        for (; taken + (old > 0) < from; taken++, made++)
            buf_add(out, take_line(&text));
        if (taken + (old > 0) != from || made + (fresh > 0) != to)
            return false;
        for (size_t end = taken + old, new_end = made + fresh; taken < end || made < new_end;) {
            struct span line = take_line(&diff), body = span_skip(line, 1);
            if (span_starts(diff, "\\") && take_line(&diff).len)
                body.len--;
            if (!line.len || (line.ptr[0] != '+' && !span_equal(take_line(&text), body)))
                return false;
            buf_add(out, line.ptr[0] == '-' ? span_of("") : body);
            taken += line.ptr[0] != '+';
            made += line.ptr[0] != '-';
        }
    }
    buf_add(out, text);
    return true;
}
