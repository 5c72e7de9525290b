/* The commands that open, name and export sessions. */
#include <fcntl.h>
#include <strings.h>
#include <time.h>

#include "app/external.h"
#include "base/limits.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "io/fd.h"
#include "io/paths.h"
#include "proc/capture.h"
#include "text/text.h"

/* Stops the run, which the opening would wait for. Add any more fields, then call emit_end(). */
static struct buf *begin_open(struct app *a, const char *mode) {
    struct buf *out = app_commands(a);
    if (chat_busy(&a->chat))
        record_bare(out, "cancel");
    emit_record(out, "open");
    emit_str(out, "mode", mode);
    return out;
}

void command_new(struct app *a, const char *words) {
    (void)words;
    emit_end(begin_open(a, "new"));
}

static void resume(struct app *a, const char *id) {
    if (span_is(span_of(a->chat.session_id), id))
        return;
    struct buf *out = begin_open(a, *id ? "resume" : "new");
    emit_str(out, "id", *id ? id : NULL);
    emit_end(out);
}

static void offer_session(struct menu *menu, struct span session, const char *current) {
    struct span name = raw_get(session, "name");
    auto_mem char *id = text_of_raw(raw_get(session, "id"));
    auto_mem char *title = text_of_raw(raw_blank(name) ? raw_get(session, "title") : name);
    auto_mem char *updated = text_of_raw(raw_get(session, "updated"));
    struct tm time = { 0 };
    char when[32] = "";
    time_t seconds = strptime(updated, "%Y-%m-%dT%H:%M:%S", &time) ? timegm(&time) : 0;
    if (seconds && localtime_r(&seconds, &time))
        strftime(when, sizeof when, "%b %e %H:%M", &time);
    auto_mem char *detail =
        mem_format("%s · %s", span_is(span_of(current), id) ? "open now" : when, id);
    menu_add(menu, *title ? title : "(empty)", detail, id);
}

static void take_sessions(struct app *a, struct record answer, const char *wanted) {
    struct span sessions = record_get(answer, "sessions");
    auto_mem char *match = NULL;
    size_t matches = 0;
    for (struct raw_walk w = raw_walk(sessions); *wanted && raw_next(&w);) {
        struct span id = raw_inside(raw_get(w.value, "id"));
        bool exact = span_is(id, wanted) || raw_is(raw_get(w.value, "name"), wanted);
        if (!exact && !span_starts(id, wanted))
            continue;
        free(match);
        match = span_dup(id);
        matches = exact ? 1 : matches + 1;
        if (exact)
            break;
    }
    if (matches == 1) {
        resume(a, match);
        return;
    }
    struct menu *menu = picker_open(a, "Sessions", resume);
    for (struct raw_walk w = raw_walk(sessions); raw_next(&w);)
        offer_session(menu, w.value, a->chat.session_id);
    menu_add(menu, "✚ New session", NULL, "");
    picker_filter(a, wanted);
}

void command_switch(struct app *a, const char *words) {
    emit_record(app_commands(a), "list_sessions");
    emit_bool(app_commands(a), "all", *words != '\0');
    emit_end(app_commands(a));
    awaited_add(a, "sessions", take_sessions, words);
}

void command_sessions(struct app *a, const char *words) {
    command_switch(a, words);
}

/* The message goes back in the editor, below any summary, to be put another way. */
static void fork_before(struct app *a, size_t before, struct span summary) {
    struct buf *out = begin_open(a, "fork");
    emit_str(out, "from", a->chat.session_id);
    if (before && before <= a->chat.prompts.count) {
        auto_buf struct buf text = { 0 };
        auto_mem char *told = text_of_raw(summary);
        if (summary.ptr)
            buf_printf(&text, "<abandoned_attempt>\n%s\n</abandoned_attempt>\n\n", told);
        buf_add(&text, rows_at(&a->chat.prompts, before - 1));
        emit_int(out, "before", (int64_t)before);
        editor_set(&a->editor, buf_span(&text));
        hints_dismiss(a);
    }
    emit_end(out);
}

static void take_summary(struct app *a, struct record answer, const char *number) {
    if (record_get(answer, "text").ptr)
        fork_before(a, strtoul(number, NULL, 10), record_get(answer, "text"));
}

/* In these two, the picker's subject is the number of the message. */
static void summarize(struct app *a, const char *focus) {
    size_t before = strtoul(a->picker.subject, NULL, 10);
    if (before > a->chat.prompts.count)
        return;
    struct buf *out = app_commands(a);
    if (chat_busy(&a->chat))
        record_bare(out, "cancel");
    emit_record(out, "summarize");
    emit_text(out, "from", utf8_head(rows_at(&a->chat.prompts, before - 1), KIB));
    emit_str(out, "text", focus);
    emit_end(out);
    awaited_add(a, "summary", take_summary, a->picker.subject);
}

static void choose_summary(struct app *a, const char *choice) {
    if (strcmp(choice, "no") == 0) {
        fork_before(a, strtoul(a->picker.subject, NULL, 10), (struct span){ 0 });
    } else if (strcmp(choice, "yes") == 0) {
        summarize(a, "");
    } else {
        char *number = take_mem(&a->picker.subject);
        picker_open(a, "What should the summary dwell on?", summarize);
        a->picker.subject = number;
        a->picker.takes_text = true;
        picker_filter(a, "");
    }
}

static void choose_point(struct app *a, const char *number) {
    if (!*number) {
        auto_mem char *parent = raw_dup(raw_get(buf_span(&a->chat.header), "parent_id"));
        resume(a, parent ? parent : "");
    } else if (strcmp(number, "0") == 0) {
        fork_before(a, strtoul(number, NULL, 10), (struct span){ 0 });
    } else {
        struct menu *menu = picker_open(a, "Summarize what is left behind?", choose_summary);
        menu_add(menu, "No", NULL, "no");
        menu_add(menu, "Yes", NULL, "yes");
        menu_add(menu, "Yes, with a focus", NULL, "focus");
        a->picker.subject = mem_strdup(number);
        picker_filter(a, "");
    }
}

bool sessions_is_stored(struct app *a) {
    const struct chat *c = &a->chat;
    const char *lack = c->loading == LOAD_HISTORY ? "the session is still being read; try again"
                       : c->prompts.count == 0    ? "the session has no messages yet"
                       : !c->saved || !settings_true(a->setup.settings, "save")
                           ? "this session is not being saved"
                           : NULL;
    if (lack)
        app_complain(a, "%s", lack);
    return !lack;
}

void command_fork(struct app *a, const char *words) {
    (void)words;
    if (!sessions_is_stored(a))
        return;
    struct menu *menu = picker_open(a, "Fork before which message?", choose_point);
    for (size_t i = a->chat.prompts.count; i > 0; i--) {
        auto_mem char *text = span_dup(utf8_head(rows_at(&a->chat.prompts, i - 1), KIB));
        auto_mem char *number = mem_format("%zu", i);
        if (*text)
            menu_add(menu, text, NULL, number);
    }
    menu_add(menu, "✚ A copy of the whole session", NULL, "0");
    if (raw_get(buf_span(&a->chat.header), "parent_id").ptr)
        menu_add(menu, "↑ Back to the session that this was forked from", NULL, "");
    picker_filter(a, "");
}

static void set_name(struct app *a, const char *name) {
    if (!*name)
        return;
    emit_record(app_commands(a), "name");
    emit_str(app_commands(a), "name", name);
    emit_end(app_commands(a));
}

void command_name(struct app *a, const char *words) {
    set_name(a, words);
    if (*words)
        return;
    picker_open(a, "A name for this session", set_name);
    a->picker.takes_text = true;
    picker_filter(a, a->chat.name ? a->chat.name : "");
}

void command_import(struct app *a, const char *words) {
    auto_mem char *path = paths_resolve(a->setup.cwd, words);
    struct buf *out = begin_open(a, "import");
    emit_str(out, "path", path);
    emit_end(out);
}

/* The commands that write a session out. Its records come from the supervisor, since its file may
 * be on another machine. */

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
