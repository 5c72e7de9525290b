#include "base/mem.h"
#include "base/version.h"
#include "commands/command.h"
#include "server/files.h"
#include "store/state.h"

static void add(jv *checks, const char *name, const char *status, const char *value,
                const char *hint) {
    jv check = jv_object();
    state_set(&check, "name", name);
    state_set(&check, "status", status);
    state_set(&check, "value", value);
    if (strcmp(status, "ok") != 0)
        state_set(&check, "hint", hint);
    json_push(checks, check);
}

static void check_store(const struct store *s, jv *checks) {
    struct error err = { 0 };
    auto_jv jv state = jv_invalid();
    add(checks, "state", state_load(s, &state, &err) < 0 ? "error" : "ok", STORE_STATE,
        err.message);
    auto_mem char *token = store_token(s, &err);
    add(checks, "token", token ? "ok" : "error", STORE_TOKEN, err.message);
    bool usable = files_check_shell(s, &err) == 0;
    add(checks, "shell_token_support", usable ? "ok" : "missing", "shell/", err.message);
    bool served = store_served(s, NULL);
    add(checks, "server", served ? "ok" : "missing", served ? "running" : "not running",
        "run 'agent-web serve'");
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_store struct store s = STORE_CLOSED;
    bool opened = command_open(&s, STORE_EXISTING, NULL, err) == 0;
    if (!s.project)
        return -1;
    auto_jv jv checks = jv_array(), result = command_result();
    add(&checks, "runtime", "ok", "agent-web " AGENT_VERSION, NULL);
    add(&checks, "shell_assets", "ok", "built in", NULL);
    add(&checks, "project_writable", access(s.project, W_OK) == 0 ? "ok" : "error", s.project,
        "give --project a folder that you can write");
    add(&checks, "initialized",
        opened                       ? "ok"
        : err->kind == ERR_NOT_FOUND ? "missing"
                                     : "error",
        s.path, err->message);
    if (opened)
        check_store(&s, &checks);
    bool failed = false;
    for (size_t i = 0; i < json_length(checks); i++) {
        auto_jv jv check = json_at(checks, i);
        failed |= !strcmp(json_str(check, "status"), "error");
    }
    state_set(&result, "status", failed ? "error" : "ok");
    state_set(&result, "project_root", s.project);
    json_set(&result, "checks", take_jv(&checks));
    return command_finish(&s, result, err) < 0 ? -1 : failed;
}

const struct cli_command command_doctor = {
    .name = "doctor",
    .help = "Check that all is in place.",
    .run = run,
};
