#include "config/render.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"
#include "text/text.h"
#include "json/emit.h"

static bool needs_quotes(struct span text) {
    static const char *const others[] = { "", "~", "null", "true", "false" };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcasecmp(text.ptr, others[i]) == 0)
            return true;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool inner = i > 0 && i + 1 < text.len;
        if (!isalpha((unsigned char)c) && !(c && strchr("_/~", c)) &&
            !(i > 0 && c && strchr("0123456789.-+@=", c)) && !(c == ':' && inner))
            return true;
    }
    return false;
}

void render_string(struct buf *out, struct span text) {
    if (!needs_quotes(text)) {
        buf_add(out, text);
        return;
    }
    buf_putc(out, '"');
    uint32_t code;
    for (size_t size; (size = utf8_decode(text, &code)); text = span_skip(text, size)) {
        if ((code >= 0x7f && code < 0xa0) || code == 0xfeff || code == 0xfffe || code == 0xffff)
            buf_printf(out, "\\u%04x", code); /* JSON allows these bare, and YAML does not */
        else
            emit_escaped(out, span_head(text, size));
    }
    buf_putc(out, '"');
}

void render_yaml(struct buf *out, jv value) {
    if (json_is(value, JV_KIND_STRING)) {
        render_string(out, json_span(value));
    } else if (json_is(value, JV_KIND_ARRAY)) {
        buf_putc(out, '[');
        for (size_t i = 0; i < json_length(value); i++) {
            auto_jv jv element = json_at(value, i);
            buf_puts(out, i ? ", " : "");
            render_yaml(out, element);
        }
        buf_putc(out, ']');
    } else if (json_is(value, JV_KIND_OBJECT)) {
        const char *comma = "";
        buf_putc(out, '{');
        for (struct json_walk w = json_walk(value); json_next(&w); comma = ", ") {
            buf_puts(out, comma);
            render_string(out, span_of(w.key));
            buf_puts(out, ": ");
            render_yaml(out, w.value);
        }
        buf_putc(out, '}');
    } else {
        auto_buf struct buf json = { 0 };
        emit_jv(&json, NULL, value);
        buf_add(out, buf_span(&json));
    }
}
