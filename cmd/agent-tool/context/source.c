#include "context/source.h"

#include "base/limits.h"
#include "base/mem.h"
#include "config/rules.h"
#include "files/place.h"
#include "io/fd.h"
#include "io/paths.h"
#include "os/files.h"
#include "proc/capture.h"
#include "text/text.h"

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
    int result = origin == ORIGIN_OUTSIDE   ? source_confined(c, path, &bytes, err)
                 : origin == ORIGIN_PROJECT ? read_projects(c, path, &bytes, err)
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

char *source_if_all_trusted(const struct context *c, const char *name) {
    return settings_true(c->setup->settings, "trusted_all") ? source_if_trusted(c, name) : NULL;
}

void source_taken(struct context *c, const char *path, const char *kind) {
    jv paths = json_get(c->taken, kind);
    json_set(&c->taken, kind, jv_null()); /* so that the array is not copied */
    json_push(&paths, jv_string(path));
    json_set(&c->taken, kind, paths);
}

void source_skipped(struct context *c, const char *path, const char *format, ...) {
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_printf(&text, "%s: ", place_shown(c->setup->cwd, path));
    buf_vprintf(&text, format, args);
    va_end(args);
    json_push(&c->skipped, json_of_text(buf_span(&text)));
}

void source_skip_fields(struct context *c, const char *path, jv fields, const char *known) {
    auto_buf struct buf others = { 0 };
    for (struct json_walk w = json_walk(fields); json_next(&w);)
        if (!word_among(w.key, known))
            buf_printf(&others, "%s%s", others.len ? ", " : "", w.key);
    if (others.len)
        source_skipped(c, path, "%s", others.data);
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
