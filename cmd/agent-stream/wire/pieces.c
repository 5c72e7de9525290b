#include "wire/pieces.h"

#include "base/mem.h"
#include "json/emit.h"

#define SHORTEST_BORROWED 256

void pieces_add(struct pieces *r, struct span bytes) {
    /* The last byte is always copied, since it tells emit.h whether a comma is due. */
    size_t lent = bytes.len > SHORTEST_BORROWED ? bytes.len - 1 : 0;
    if (lent) {
        r->borrowed = mem_grow(r->borrowed, r->borrowed_count, sizeof *r->borrowed);
        r->borrowed[r->borrowed_count++] = (struct borrowed){ r->own.len, span_head(bytes, lent) };
    }
    buf_add(&r->own, span_skip(bytes, lent));
}

void pieces_raw(struct pieces *r, const char *key, struct span raw) {
    if (raw.len == 0)
        return;
    emit_key(&r->own, key);
    pieces_add(r, raw);
}

size_t pieces_parts(const struct pieces *r, size_t from, size_t to, struct span *parts) {
    size_t count = 0;
    for (size_t i = 0; i < r->borrowed_count && r->borrowed[i].at < to; i++) {
        const struct borrowed *piece = &r->borrowed[i];
        if (piece->at < from)
            continue;
        parts[count++] = (struct span){ r->own.data + from, piece->at - from };
        parts[count++] = piece->text;
        from = piece->at;
    }
    parts[count++] = (struct span){ r->own.data + from, to - from };
    return count;
}

void pieces_free(struct pieces *r) {
    buf_free(&r->own);
    free(r->borrowed);
    *r = (struct pieces){ 0 };
}
