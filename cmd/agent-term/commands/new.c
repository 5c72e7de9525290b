#include <pwd.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "io/paths.h"

static const char *name, *cwd = ".", *shell, *user;
static int64_t cols = 80, rows = 24;
static bool attaches;

static const struct cli_option options[] = {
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

static int run(const struct cli_args *args, struct error *err) {
    const struct passwd *login = user ? NULL : getpwuid(geteuid());
    auto_mem char *here = getcwd(NULL, 0), *folder = paths_resolve(here, cwd);
    auto_link struct link *l = ask_begin("create", NULL, err);
    if (!l || emit_surroundings(&l->out.data, args->flags, err) < 0)
        return -1;
    struct buf *out = &l->out.data;
    struct span data;
    emit_str(out, "userId", user ? user : login ? login->pw_name : "user");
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
    .run = run,
    .options = options,
    .settings = (const struct key *const[]){ keys_confine, NULL },
    .max_words = 1,
};
