#include "commands/commands.h"

#include <pwd.h>

#include "base/mem.h"
#include "io/fd.h"
#include "io/paths.h"
#include "term/shell.h"
#include "text/text.h"

bool wants_json;

struct link *ask_begin(const char *type, const char *terminal, struct error *err) {
    struct link *l = term_connect(!terminal, NULL, err);
    if (l) {
        emit_record(&l->out.data, type);
        emit_str(&l->out.data, "terminalId", terminal);
    }
    return l;
}

int ask(struct link *l, struct span *data, struct error *err) {
    emit_end(&l->out.data);
    if (term_await(l, -1, data, err) < 0)
        return -1;
    if (!wants_json)
        return 0;
    auto_mem char *line = mem_format("%.*s\n", SPAN_ARG(*data));
    return fd_write(STDOUT_FILENO, span_of(line), err) < 0 ? -1 : 1;
}

const char *login_name(void) {
    const struct passwd *login = getpwuid(geteuid());
    return login ? login->pw_name : "user";
}

int emit_surroundings(struct buf *out, jv flags, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_jv jv anchored = jv_copy(flags), given = json_get(flags, "allow_write");
    auto_jv jv folders = jv_invalid(), environment = shell_environment();
    auto_mem char *here = getcwd(NULL, 0);
    /* A terminal's workspace need not be the folder in which the flag was typed. */
    for (size_t i = 0; json_str_at(given, i); i++) {
        auto_mem char *folder = paths_resolve(here, json_str_at(given, i));
        json_push(&folders, jv_string(folder));
    }
    json_set(&anchored, "allow_write", take_jv(&folders));
    if (setup_alone(&setup, anchored, err) < 0)
        return -1;
    emit_jv(out, "settings", setup.settings);
    emit_jv(out, "flags", anchored);
    emit_jv(out, "env", environment);
    return 0;
}

int print_text(struct span text, struct error *err) {
    auto_buf struct buf out = { 0 };
    plain_add(&out, text);
    if (out.len)
        buf_putc(&out, '\n');
    return fd_flush(STDOUT_FILENO, &out, err);
}

void complete_terminals(struct buf *words) {
    struct error err = { 0 };
    struct span data;
    auto_link struct link *l = term_connect(false, NULL, &err);
    if (l)
        record_bare(&l->out.data, "list");
    if (!l || term_await(l, -1, &data, &err) < 0)
        return;
    for (struct raw_walk w = raw_walk(raw_get(data, "terminals")); raw_next(&w);) {
        struct span name = raw_get(w.value, "name");
        buf_printf(words, "%.*s\n", SPAN_ARG(raw_inside(name.ptr ? name : raw_get(w.value, "id"))));
    }
}

static const char *name, *cwd = ".", *shell, *user;
static int64_t cols = 80, rows = 24;
static bool attaches;

static const struct cli_option new_options[] = {
    { "name", "a name to use in place of its id", .letter = 'n', .arg = "NAME", .text = &name },
    { "cwd", "its folder; by default this one", .arg = "DIR", .text = &cwd },
    { "shell", "the program to run; by default /bin/bash", .arg = "PATH", .text = &shell },
    { "cols", "its width; by default 80", .arg = "N", .count = &cols },
    { "rows", "its height; by default 24", .arg = "N", .count = &rows },
    { "user", "its userId in the REST API; by default your login", .arg = "ID", .text = &user },
    { "attach", "attach to it", .on = &attaches },
    JSON_OPTION,
    { 0 },
};

static int create(const struct cli_args *args, struct error *err) {
    auto_mem char *here = getcwd(NULL, 0), *folder = paths_resolve(here, cwd);
    auto_link struct link *l = ask_begin("create", NULL, err);
    if (!l || emit_surroundings(&l->out.data, args->flags, err) < 0)
        return -1;
    struct buf *out = &l->out.data;
    struct span data;
    emit_str(out, "userId", user ? user : login_name());
    emit_str(out, "name", name);
    emit_str(out, "cwd", folder);
    emit_str(out, "shell", shell);
    emit_int(out, "cols", cols);
    emit_int(out, "rows", rows);
    if (ask(l, &data, err) < 0)
        return -1;
    auto_mem char *id = raw_dup(raw_get(data, "id"));
    if (args->count) {
        emit_record(out, "input");
        emit_str(out, "terminalId", id);
        emit_str(out, "input", args->words[0]);
        emit_end(out);
        if (term_await(l, -1, &data, err) < 0)
            return -1;
    }
    return attaches ? attach(id, err) : wants_json ? 0 : print_text(span_of(id), err);
}

const struct cli_command command_new = {
    .name = "new",
    .usage = "[COMMAND]",
    .help = "start a terminal, type COMMAND into it, and print its id",
    .run = create,
    .options = new_options,
    .settings = (const struct key *const[]){ keys_confine, NULL },
    .max_words = 1,
};

/* list and stats. */

static const struct cli_option list_options[] = {
    { "user", "only those with this userId", .arg = "ID", .text = &user },
    JSON_OPTION,
    { 0 },
};

static void add_column(struct buf *out, struct span raw, int width) {
    auto_mem char *text = raw_dup(raw);
    if (text)
        text[strcspn(text, "\r\n")] = '\0';
    buf_printf(out, width ? "%-*s  " : "%*s", width, text ? text : "-");
}

static int list(const struct cli_args *args, struct error *err) {
    (void)args;
    struct span data;
    auto_link struct link *l = ask_begin("list", NULL, err);
    if (!l)
        return -1;
    emit_str(&l->out.data, "userId", user);
    int asked = ask(l, &data, err);
    if (asked)
        return asked < 0 ? -1 : 0;
    auto_buf struct buf out = { 0 };
    for (struct raw_walk w = raw_walk(raw_get(data, "terminals")); raw_next(&w);) {
        int status = (int)raw_int(raw_get(w.value, "exitCode"), -1);
        buf_printf(&out, "%.8s  ", raw_inside(raw_get(w.value, "id")).ptr);
        add_column(&out, raw_get(w.value, "name"), 10);
        buf_printf(&out, status < 0 ? "active      " : "exited %-3d  ", status);
        add_column(&out, raw_get(w.value, "userId"), 10);
        add_column(&out, raw_get(w.value, "cwd"), 20);
        add_column(&out, raw_get(w.value, "lastCommand"), 0);
        buf_putc(&out, '\n');
    }
    return print_text(span_trim(buf_span(&out)), err);
}

static int stats(const struct cli_args *args, struct error *err) {
    struct span data;
    auto_link struct link *l = ask_begin("stats", args->words[0], err);
    int asked = l ? ask(l, &data, err) : -1;
    if (asked)
        return asked < 0 ? -1 : 0;
    auto_buf struct buf out = { 0 };
    for (struct raw_walk w = raw_walk(data); raw_next(&w);)
        buf_printf(&out, "%-16.*s %.*s\n", SPAN_ARG(raw_inside(w.key)),
                   SPAN_ARG(raw_kind(w.value) == RAW_STRING ? raw_inside(w.value) : w.value));
    return print_text(span_trim(buf_span(&out)), err);
}

const struct cli_command command_list = {
    .name = "list",
    .help = "list the terminals, those of sessions included",
    .run = list,
    .options = list_options,
};

const struct cli_command command_stats = {
    .name = "stats",
    .usage = "TERMINAL",
    .help = "count a terminal's lines, bytes and tokens",
    .run = stats,
    .options = list_options + 1,
    .min_words = 1,
    .max_words = 1,
    .complete = complete_terminals,
};
