#include "commands/command.h"
#include "store/log.h"

static bool force, shell_only;

static int refresh_shell(struct store *s, struct error *err) {
    if (command_open(s, STORE_EXISTING, NULL, err) < 0 || store_write_shell(s, true, err) < 0)
        return -1;
    auto_jv jv event = log_event("shell_refreshed");
    json_set(&event, "project_root", jv_string(s->project));
    return log_append(s, event, err);
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_store struct store s = STORE_CLOSED;
    enum store_mode mode = force ? STORE_RESET : STORE_COMPLETE;
    if ((shell_only ? refresh_shell(&s, err) : command_open(&s, mode, NULL, err)) < 0)
        return -1;
    auto_jv jv result = command_result();
    command_locate(&result, &s);
    json_set(&result, "created", jv_copy(s.created));
    json_set(&result, "preserved", jv_copy(s.preserved));
    json_set(&result, "next_command", command_line((const char *[]){ "serve", NULL }));
    return command_finish(&s, result, err);
}

static const struct cli_option options[] = {
    { "force", "reset the state, the first panel and shell/", .on = &force },
    { "shell-only", "rewrite only shell/", .on = &shell_only },
    { 0 },
};

const struct cli_command command_init = {
    .name = "init",
    .help = "Make what is missing of " STORE_NAME "/.",
    .run = run,
    .options = options,
};
