#include "config/front.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"
#include "config/yaml.h"
#include "io/file.h"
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
    static const char *const keys[] = { "description", "argument-hint", "compatibility",
                                        "license",     "when-to-use",   "paths",
                                        "globs",       "allowed-tools" };
    const char *colon = memchr(line.ptr, ':', line.len);
    if (!colon)
        return NULL;
    auto_mem char *key = fold_key(span_between(line.ptr, colon));
    struct span value = span_trim(span_between(colon + 1, line.ptr + line.len));
    bool quoted =
        value.len > 1 && strchr("\"'", value.ptr[0]) && value.ptr[value.len - 1] == value.ptr[0];
    bool is_list = !value.len || span_starts(value, "[");
    if (is_list && (strcmp(key, "paths") == 0 || strcmp(key, "allowed-tools") == 0))
        return NULL;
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

static void add_words(jv *list, struct span text) {
    size_t start = 0;
    int depth = 0;
    for (size_t i = 0; i <= text.len; i++) {
        char c = (char)(i < text.len ? text.ptr[i] : ',');
        depth += (c == '(' || c == '{') - (depth && (c == ')' || c == '}'));
        if (i < text.len && (depth || (c != ',' && !isspace((unsigned char)c))))
            continue;
        if (i > start)
            json_push(list, json_of_text(span_between(text.ptr + start, text.ptr + i)));
        start = i + 1;
    }
}

jv front_list(jv fields, const char *key) {
    auto_jv jv value = json_get(fields, key);
    jv list = jv_array();
    add_words(&list, json_span(value));
    for (size_t i = 0; json_is(value, JV_KIND_ARRAY) && i < json_length(value); i++)
        if (json_str_at(value, i))
            json_push(&list, json_at(value, i));
    return list;
}

enum { MOST_DEPTH = 8, MOST_FOLDERS = 1000 };

/* walked has the real paths of the folders walked so far, since links may lead in a circle. */
static void add_files(jv *files, const char *root, const char *within, int depth, jv *walked) {
    auto_mem char *path = mem_format("%s/%s", root, within), *real = realpath(path, NULL);
    auto_folder struct folder folder = { 0 };
    if (!real || depth > MOST_DEPTH || json_length(*walked) > MOST_FOLDERS ||
        json_true(*walked, real) || folder_read(path, false, &folder, &(struct error){ 0 }) < 0)
        return;
    json_set(walked, real, jv_true());
    for (size_t i = 0; i < folder.count; i++) {
        const struct folder_entry *e = &folder.entries[i];
        auto_mem char *name = mem_format("%s%s%s", within, e->name, e->is_folder ? "/" : "");
        const char *dot = strrchr(e->name, '.');
        if (e->is_folder && strcmp(e->name, "node_modules") != 0)
            add_files(files, root, name, depth + 1, walked);
        else if (!e->is_folder && dot && strcasecmp(dot, ".md") == 0)
            json_push(files, jv_string(name));
    }
}

jv front_files(const char *folder) {
    auto_jv jv walked = jv_object();
    jv files = jv_array();
    add_files(&files, folder, "", 0, &walked);
    return files;
}
