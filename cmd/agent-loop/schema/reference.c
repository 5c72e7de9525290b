/* Following a $ref, which is a JSON Pointer in the fragment of a URL. */
#include "base/mem.h"
#include "schema/keywords.h"
#include "text/encode.h"
#include "json/raw.h"

/* Takes parent. token is one step of a JSON Pointer. */
static jv descend(jv parent, struct span token) {
    auto_jv jv held = parent;
    auto_buf struct buf key = { 0 };
    for (size_t i = 0; i < token.len; i++) {
        if (token.ptr[i] == '~' && i + 1 < token.len)
            buf_puts(&key, token.ptr[++i] == '1' ? "/" : "~");
        else
            buf_putc(&key, token.ptr[i]);
    }
    if (!json_is(held, JV_KIND_ARRAY))
        return json_get(held, buf_str(&key));
    int64_t index = raw_int(token, -1);
    return index < 0 ? jv_invalid() : json_at(held, (size_t)index);
}

/* Goes only through keywords that hold schemas, so what it finds is sure to have been checked. */
jv reference_resolve(jv root, jv reference) {
    auto_buf struct buf pointer = { 0 };
    percent_decode(&pointer, json_span(reference));
    struct span rest = buf_span(&pointer), token;
    if (!span_split(&rest, '/', &token) || !span_is(token, "#"))
        return jv_invalid();
    auto_jv jv at = jv_copy(root);
    while (span_split(&rest, '/', &token)) {
        auto_mem char *name = span_dup(token);
        const struct keyword *keyword = keyword_named(name);
        if (!keyword || keyword->shape < ONE)
            return jv_invalid();
        at = descend(at, token);
        if (keyword->shape == ONE)
            continue;
        if (!span_split(&rest, '/', &token))
            return jv_invalid();
        at = descend(at, token);
    }
    return json_is(at, JV_KIND_ARRAY) ? jv_invalid() : take_jv(&at);
}
