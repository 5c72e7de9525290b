/* The commands that write a session out. Its records come from the supervisor, since its file may
 * be on another machine. */
#include <fcntl.h>
#include <strings.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "io/fd.h"
#include "io/paths.h"
#include "proc/capture.h"
#include "system/external.h"

static int render(struct app *a, const char *format, struct capture *c, struct error *err) {
    auto_mem char *program = proc_sibling("agent-session");
    char *argv[] = { program, "export", "--format", (char *)format, "-", NULL };
    auto_buf struct buf records = { 0 };
    buf_printf(&records, "%s\n", buf_str(&a->chat.header));
    buf_add(&records, buf_span(&a->awaited.past));
    buf_free(&a->awaited.past);
    *c = (struct capture){ buf_span(&records), .limit = SIZE_MAX / 2 };
    if (capture_run((struct proc_spec){ argv }, c, err) < 0)
        return -1;
    return c->status ? fail(err, ERR_IO, "%.*s", SPAN_ARG(span_trim(buf_span(&c->errors)))) : 0;
}

static int write_new(const char *path, struct span bytes, struct error *err) {
    auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot create '%s': %m; name another file", path);
    if (fd_write(fd, bytes, err) == 0)
        return 0;
    unlink(path);
    return fail_context(err, "in '%s'", path);
}

static void write_to(struct app *a, const char *file, const char *format) {
    static const char *const formats[][2] = {
        { ".html", "html" },         { ".htm", "html" },    { ".md", "markdown" },
        { ".markdown", "markdown" }, { ".jsonl", "jsonl" }, { ".ndjson", "jsonl" },
    };
    const char *extension = strrchr(file, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        format = strcasecmp(extension, formats[i][0]) == 0 ? formats[i][1] : format;
    auto_mem char *path = paths_resolve(a->setup.cwd, file);
    auto_capture struct capture c = { 0 };
    auto_buf struct buf shown = { 0 };
    struct error err;
    text_line(&shown, span_of(path));
    if (render(a, format, &c, &err) < 0 || write_new(path, buf_span(&c.out), &err) < 0)
        app_complain(a, "%s", err.message);
    else
        app_note(a, MUTED "Wrote %s", shown.data);
}

static void finish_export(struct app *a, struct record end, const char *file) {
    (void)end;
    auto_mem char *fallback = mem_format("session-%s.html", a->chat.session_id);
    write_to(a, *file ? file : basename(fallback), "html");
}

static void finish_save(struct app *a, struct record end, const char *file) {
    (void)end;
    auto_capture struct capture c = { 0 };
    struct error err;
    if (*file)
        write_to(a, file, "markdown");
    else if (render(a, "markdown", &c, &err) < 0 || external_edit(a, &c.out, &err) < 0)
        app_complain(a, "%s", err.message);
}

static void ask_for_history(struct app *a, awaited_take *finish, const char *file) {
    if (!sessions_is_stored(a))
        return;
    record_bare(app_commands(a), "history");
    awaited_add(a, "history_end", finish, file);
}

void command_export(struct app *a, const char *words) {
    ask_for_history(a, finish_export, words);
}

void command_save(struct app *a, const char *words) {
    ask_for_history(a, finish_save, words);
}
