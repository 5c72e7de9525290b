#include "context/front.h"

#include <ctype.h>

#include "base/mem.h"
#include "config/yaml.h"
#include "json/emit.h"

static bool is_fence(struct span line) {
    return span_starts(line, "---") && span_trim(line).len == 3;
}

static char *fold_key(struct span key) {
    char *folded = span_dup(key);
    for (char *p = folded; *p; p++)
        *p = (char)(*p == '_' ? '-' : tolower((unsigned char)*p));
    return folded;
}

/* Where the value starts, if the line gives prose in a form that YAML may take for something else.
 */
static const char *bare_prose(struct span line) {
    static const char *const keys[] = { "description", "argument-hint", "compatibility", "license",
                                        "when-to-use" };
    const char *colon = memchr(line.ptr, ':', line.len);
    if (!colon)
        return NULL;
    auto_mem char *key = fold_key(span_between(line.ptr, colon));
    struct span value = span_trim(span_between(colon + 1, line.ptr + line.len));
    bool quoted =
        value.len > 1 && strchr("\"'", value.ptr[0]) && value.ptr[value.len - 1] == value.ptr[0];
    if (quoted || span_starts(value, ">") || span_starts(value, "|"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return colon + 1;
    return NULL;
}

/* Puts prose in quotes, and keeps each line's number. */
static void quote_prose(struct span yaml, struct buf *out) {
    bool open = false;
    for (struct span line; span_split(&yaml, '\n', &line); buf_putc(out, '\n')) {
        const char *value = open ? NULL : bare_prose(line);
        if (value) {
            buf_printf(out, "%.*s \"", (int)(value - line.ptr), line.ptr);
            line = span_between(value, line.ptr + line.len);
        }
        if (!open && !value) {
            buf_add(out, line);
            continue;
        }
        buf_putc(out, ' ');
        emit_escaped(out, span_trim(line));
        open = yaml.len && isspace((unsigned char)yaml.ptr[0]);
        buf_puts(out, open ? "" : "\"");
    }
}

static int read_fields(struct span yaml, const char *file, jv *out, struct error *err) {
    auto_jv jv written = jv_invalid();
    if (yaml_read(yaml, file, NULL, &written, err) < 0) {
        auto_buf struct buf mended = { 0 };
        quote_prose(yaml, &mended);
        if (yaml_read(buf_span(&mended), file, NULL, &written, err) < 0)
            return -1;
    }
    *out = jv_object();
    for (struct json_walk w = json_walk(written); json_next(&w);) {
        auto_mem char *key = fold_key(span_of(w.key));
        json_set(out, key, jv_copy(w.value));
    }
    return 0;
}

int front_parse(struct span text, const char *file, jv *fields, struct span *body,
                struct error *err) {
    struct span rest = text, line = { 0 };
    while (span_split(&rest, '\n', &line) && span_trim(line).len == 0)
        ;
    if (!is_fence(line)) {
        *fields = jv_object();
        *body = span_trim(text);
        return 0;
    }
    while (span_split(&rest, '\n', &line))
        if (is_fence(line)) {
            *body = span_trim(rest);
            return read_fields(span_between(text.ptr, line.ptr), file, fields, err);
        }
    return fail(err, ERR_CONFIG, "%s:1: the front matter has no closing '---'", file);
}

char *front_text(jv fields, const char *key) {
    auto_jv jv value = json_get(fields, key);
    auto_buf struct buf text = { 0 }, line = { 0 };
    if (json_is(value, JV_KIND_STRING))
        buf_add(&text, json_span(value));
    else if (!json_is(value, JV_KIND_NULL))
        emit_jv(&text, NULL, value);
    for (struct span rest = buf_span(&text), part; span_split(&rest, '\n', &part);)
        if (span_trim(part).len)
            buf_printf(&line, "%s%.*s", line.len ? " " : "", SPAN_ARG(span_trim(part)));
    return line.len ? buf_take(&line) : NULL;
}
