#include "context/source.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/mem.h"
#include "config/rules.h"
#include "config/yaml.h"
#include "files/place.h"
#include "io/fd.h"
#include "io/paths.h"
#include "os/files.h"
#include "proc/capture.h"
#include "text/text.h"
#include "json/emit.h"

enum { TIMEOUT_MS = 10 * 1000 };

static int print_file(void *path) {
    struct error err = { 0 };
    auto_buf struct buf bytes = { 0 };
    if (place_read(path, LIMIT_TEXT_FILE, &bytes, &err) == 0)
        return fd_flush(STDOUT_FILENO, &bytes, &err) < 0;
    fd_write(STDERR_FILENO, span_of(err.message), &(struct error){ 0 });
    return 1;
}

int source_confined(const struct context *c, const char *path, struct buf *out, struct error *err) {
    if (rules_check_readable(c->setup, path, err) < 0)
        return -1;
    auto_capture struct capture reader = { .timeout_ms = TIMEOUT_MS };
    struct proc_spec spec = { .body = print_file, .context = (char *)path, .in = { PROC_NULL } };
    if (capture_run(confine_spec(c->confine, spec), &reader, err) < 0)
        return fail_context(err, "cannot read '%s'", path);
    if (reader.status != 0)
        return fail(err, ERR_IO, "%s", buf_str(&reader.errors));
    buf_add(out, buf_span(&reader.out));
    return 0;
}

static bool leads_to(const char *name, const char *path) {
    auto_mem char *real = realpath(name, NULL);
    return real && strcmp(real, path) == 0;
}

/* With no link on the way, a confined reader would cost time and change nothing. That is checked
 * before the file is opened, as opening a device may act on it, and again on what was opened. */
static int read_projects(const struct context *c, const char *path, struct buf *out,
                         struct error *err) {
    if (!leads_to(path, path))
        return source_confined(c, path, out, err);
    if (rules_check_readable(c->setup, path, err) < 0)
        return -1;
    auto_fd int fd = place_open(path, err);
    if (fd < 0)
        return -1;
    auto_mem char *handle = os_path_of(fd);
    if (!leads_to(handle, path))
        return source_confined(c, path, out, err);
    if (fd_read_all(fd, LIMIT_TEXT_FILE, out, err) < 0)
        return fail_context(err, "cannot read '%s'", path);
    return 0;
}

int source_text(struct context *c, const char *path, enum origin origin, struct buf *out,
                struct error *err) {
    auto_buf struct buf bytes = { 0 };
    int result = origin == ORIGIN_PROJECT ? read_projects(c, path, &bytes, err)
                                          : place_read(path, LIMIT_TEXT_FILE, &bytes, err);
    if (result < 0)
        return -1;
    size_t line = saved_modernize(&bytes);
    if (saved_decode(buf_span(&bytes), out, err) < 0)
        return fail_context(err, "%s", path);
    if (line)
        source_warn(c, "%s:%zu: not UTF-8, so read as Windows-1252; save the file as UTF-8", path,
                    line);
    return 0;
}

char *source_if_trusted(const struct context *c, const char *name) {
    bool trusted = settings_true(c->setup->settings, "trusted");
    return trusted ? paths_resolve(c->setup->project, name) : NULL;
}

void source_warn(struct context *c, const char *format, ...) {
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    json_push(&c->warnings, json_of_text(buf_span(&text)));
}

void source_escape(struct buf *out, const char *text) {
    static const char special[] = "&<>\"";
    static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;" };
    for (; *text; text++) {
        const char *at = strchr(special, *text);
        buf_add(out, at ? span_of(entities[at - special]) : (struct span){ text, 1 });
    }
}

void source_quote(struct buf *out, const char *tag, const char *path, struct span text) {
    buf_printf(out, "<%s path=\"", tag);
    source_escape(out, path);
    buf_puts(out, "\">\n");
    buf_add(out, text);
    buf_printf(out, "%s</%s>\n", span_ends(text, "\n") ? "" : "\n", tag);
}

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
