#include "client/headers.h"

#include <ctype.h>

#include "base/mem.h"
#include "text/encode.h"
#include "json/json.h"
#include "json/raw.h"

bool headers_is_name(struct span name) {
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.ptr[i]) &&
            (!name.ptr[i] || !strchr("!#$%&'*+-.^_`|~", name.ptr[i])))
            return false;
    return name.len > 0;
}

void headers_add(struct buf *out, const char *name, struct span value) {
    bool plain = span_trim(value).len == value.len &&
                 !(span_starts(value, "=?base64?") && span_ends(value, "?="));
    for (size_t i = 0; i < value.len && plain; i++)
        plain = value.ptr[i] >= ' ' && value.ptr[i] <= '~';
    if (value.len == 0) {
        buf_printf(out, "%s;\n", name); /* libcurl's spelling of an empty value */
    } else if (plain) {
        buf_printf(out, "%s: %.*s\n", name, SPAN_ARG(value));
    } else {
        buf_printf(out, "%s: =?base64?", name);
        base64_encode(out, value);
        buf_puts(out, "?=\n");
    }
}

struct mirror {
    struct buf *out;
    jv seen; /* the names so far, in lower case */
    struct error *err;
};

static int mirror_value(struct mirror *m, struct span schema, struct span mark, struct span value) {
    auto_buf struct buf name = { 0 }, text = { 0 };
    struct span type = raw_get(schema, "type");
    raw_text(&name, mark);
    auto_mem char *header = mem_format("Mcp-Param-%s", buf_str(&name));
    for (size_t i = 0; i < name.len; i++)
        name.data[i] = (char)tolower((unsigned char)name.data[i]);
    if (!headers_is_name(buf_span(&name)) || json_true(m->seen, buf_str(&name)))
        return fail(m->err, ERR_INPUT, "its x-mcp-header %.*s is no name, or is used twice",
                    SPAN_ARG(mark));
    if (!raw_is(type, "string") && !raw_is(type, "integer") && !raw_is(type, "boolean"))
        return fail(m->err, ERR_INPUT,
                    "its x-mcp-header %.*s is not on a string, an integer or a boolean",
                    SPAN_ARG(mark));
    json_set(&m->seen, buf_str(&name), jv_true());
    raw_text(&text, value);
    if (raw_kind(value) > RAW_NULL)
        headers_add(m->out, header, raw_kind(value) == RAW_STRING ? buf_span(&text) : value);
    return 0;
}

/* reachable: only "properties" lie between the root and schema. */
static int visit(struct mirror *m, struct span schema, struct span value, bool reachable) {
    for (struct raw_walk w = raw_walk(schema); raw_next(&w);) {
        int result = 0;
        if (raw_is(w.key, "x-mcp-header")) {
            result = reachable ? mirror_value(m, schema, w.value, value)
                               : fail(m->err, ERR_INPUT,
                                      "its x-mcp-header %.*s is not on a plain property",
                                      SPAN_ARG(w.value));
        } else if (raw_is(w.key, "properties")) {
            for (struct raw_walk p = raw_walk(w.value); result == 0 && raw_next(&p);) {
                auto_mem char *key = raw_dup(p.key);
                result = visit(m, p.value, raw_get(value, key ? key : ""), reachable);
            }
        } else {
            result = visit(m, w.value, (struct span){ 0 }, false);
        }
        if (result < 0)
            return -1;
    }
    return 0;
}

int headers_add_parameters(struct buf *out, struct span schema, struct span arguments,
                           struct error *err) {
    struct mirror m = { out, jv_object(), err };
    int result = visit(&m, schema, arguments, true);
    jv_free(m.seen);
    return result;
}
