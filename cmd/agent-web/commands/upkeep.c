/* The commands that look after the folder: init, doctor, clean, emit and skill. */
#include <errno.h>

#include "base/embed.h"
#include "base/mem.h"
#include "base/version.h"
#include "commands/command.h"
#include "io/fd.h"
#include "server/server.h"
#include "store/inbox.h"
#include "store/state.h"

static bool force, shell_only;

static int refresh_shell(struct store *s, struct error *err) {
    if (command_open(s, STORE_EXISTING, NULL, err) < 0 || store_write_shell(s, true, err) < 0)
        return -1;
    auto_jv jv event = log_event("shell_refreshed");
    json_set(&event, "project_root", jv_string(s->project));
    return log_append(s, event, err);
}

static int run_init(const struct cli_args *args, struct error *err) {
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

static const struct cli_option init_options[] = {
    { "force", "reset the state, the first panel and shell/", .on = &force },
    { "shell-only", "rewrite only shell/", .on = &shell_only },
    { 0 },
};

const struct cli_command command_init = {
    .name = "init",
    .help = "Make what is missing of " STORE_NAME "/.",
    .run = run_init,
    .options = init_options,
};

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

static int run_doctor(const struct cli_args *args, struct error *err) {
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
    .run = run_doctor,
};

static int run_clean(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_store struct store s = STORE_CLOSED;
    size_t removed, remaining;
    if (command_open(&s, STORE_EXISTING, NULL, err) < 0 ||
        inbox_clean(&s, &removed, &remaining, err) < 0)
        return -1;
    auto_jv jv counts = jv_object();
    json_set(&counts, "removed", jv_number((double)removed));
    json_set(&counts, "remaining", jv_number((double)remaining));
    auto_jv jv event = jv_object_merge(log_event("inbox_cleaned"), jv_copy(counts));
    auto_jv jv result = jv_object_merge(command_result(), jv_copy(counts));
    return log_append(&s, event, err) < 0 ? -1 : command_finish(&s, result, err);
}

const struct cli_command command_clean = {
    .name = "clean",
    .help = "Remove spent inputs from the inbox.",
    .run = run_clean,
};

static const char *type, *message, *data;

static int run_emit(const struct cli_args *args, struct error *err) {
    (void)args;
    if (command_require(type, "--type", err) < 0)
        return -1;
    if (log_type_reserved(type))
        return fail(err, ERR_INPUT, "only agent-web logs '%s' events; choose another type", type);
    auto_jv jv extra = jv_invalid(), event = log_event(type), result = command_result();
    if (json_parse(span_of(data ? data : "{}"), &extra, err) < 0)
        return fail_context(err, "--data");
    if (!json_is(extra, JV_KIND_OBJECT))
        return fail(err, ERR_INPUT, "--data must be a JSON object");
    json_set(&event, "message", jv_string(message ? message : ""));
    for (struct json_walk w = json_walk(extra); json_next(&w);) {
        if (!strcmp(w.key, "type") || !strcmp(w.key, "ts"))
            return fail(err, ERR_INPUT, "--data may not set '%s'; use another name", w.key);
        json_set(&event, w.key, jv_copy(w.value));
    }
    auto_store struct store s = STORE_CLOSED;
    if (command_open(&s, STORE_CREATE, NULL, err) < 0 || log_append(&s, event, err) < 0)
        return -1;
    json_set(&result, "event", take_jv(&event));
    return command_finish(&s, result, err);
}

static const struct cli_option emit_options[] = {
    { "type", "the event's type", .arg = "TYPE", .text = &type },
    { "message", "its message", .arg = "TEXT", .text = &message },
    { "data", "more members, as an object", .arg = "JSON", .text = &data },
    { 0 },
};

const struct cli_command command_emit = {
    .name = "emit",
    .help = "Add an event to the log.",
    .run = run_emit,
    .options = emit_options,
};

EMBED(skill_text, "cmd/agent-web/commands/skill.md");

static int run_skill(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_buf struct buf text = { 0 };
    buf_puts(&text, skill_text);
    if (strchr(program_invocation_name, '/'))
        buf_printf(&text, "\nIf `agent-web` is not on PATH, run it as %s.\n",
                   program_invocation_name);
    return fd_flush(STDOUT_FILENO, &text, err);
}

const struct cli_command command_skill = {
    .name = "skill",
    .help = "Print the instructions for a model, as a SKILL.md.",
    .run = run_skill,
};
