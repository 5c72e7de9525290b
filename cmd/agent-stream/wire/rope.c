#include "wire/rope.h"

#include "base/mem.h"
#include "json/emit.h"

#define SHORTEST_LOAN 256

void rope_add(struct rope *r, struct span bytes) {
    /* The last byte is always copied, since it tells emit.h whether a comma is due. */
    size_t lent = bytes.len > SHORTEST_LOAN ? bytes.len - 1 : 0;
    if (lent) {
        r->loans = mem_grow(r->loans, r->loan_count, sizeof *r->loans);
        r->loans[r->loan_count++] = (struct loan){ r->own.len, span_head(bytes, lent) };
    }
    buf_add(&r->own, span_skip(bytes, lent));
}

void rope_raw(struct rope *r, const char *key, struct span raw) {
    if (raw.len == 0)
        return;
    emit_key(&r->own, key);
    rope_add(r, raw);
}

size_t rope_parts(const struct rope *r, size_t from, size_t to, struct span *parts) {
    size_t count = 0;
    for (size_t i = 0; i < r->loan_count && r->loans[i].at < to; i++) {
        const struct loan *loan = &r->loans[i];
        if (loan->at < from)
            continue;
        parts[count++] = (struct span){ r->own.data + from, loan->at - from };
        parts[count++] = loan->text;
        from = loan->at;
    }
    parts[count++] = (struct span){ r->own.data + from, to - from };
    return count;
}

void rope_free(struct rope *r) {
    buf_free(&r->own);
    free(r->loans);
    *r = (struct rope){ 0 };
}
