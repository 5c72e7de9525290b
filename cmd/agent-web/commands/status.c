#include <fcntl.h>

#include "base/mem.h"
#include "commands/command.h"
#include "store/beneath.h"
#include "store/state.h"

static const char *status, *panel, *label;

static int show(const struct store *s, jv *state, struct error *err) {
    auto_mem char *path = strchr(panel, '/')      ? mem_strdup(panel)
                          : store_valid_id(panel) ? mem_format("panels/%s.html", panel)
                                                  : mem_format("panels/%s", panel);
    if (!span_starts(span_of(path), "panels/") || strstr(path, "/../"))
        return fail(err, ERR_INPUT, "'%s' does not lie under panels/", panel);
    auto_fd int fd = beneath_open(s->folder, path, O_RDONLY, err);
    if (fd < 0)
        return fail(err, ERR_NOT_FOUND, "there is no panel '%s'; 'agent-web panel' stores one",
                    path);
    state_show(state, path);
    return 0;
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    bool leaves_waiting = status && strcmp(status, STATE_WAITING) != 0;
    if (flags.wait_id && leaves_waiting)
        return fail(err, ERR_INPUT, "--wait-id means the state " STATE_WAITING "; drop --state");
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), result = command_result();
    if (command_check_input_id(flags.wait_id, err) < 0 ||
        command_open(&s, STORE_CREATE, &state, err) < 0)
        return -1;
    auto_jv jv before = jv_copy(state);
    if (panel && show(&s, &state, err) < 0)
        return -1;
    if (leaves_waiting)
        state_withdraw(&state, NULL);
    if (status)
        state_set(&state, "status", status);
    if (label)
        state_set(&state, "session_id", label);
    command_describe(&state, jv_array());
    if (command_await_flagged(&s, &state, &result, err) < 0)
        return -1;
    if (!flags.wait_id && span_is(span_of(json_str(state, "status")), STATE_WAITING)) {
        command_await(&s, &state, NULL, NULL, &result, err);
        state_set(&result, "hint", "give --wait-id to be told the command that waits");
    }
    if (!jv_equal(jv_copy(before), jv_copy(state)) &&
        state_save(&s, &state, "state_updated", err) < 0)
        return -1;
    json_set(&result, "state", take_jv(&state));
    return command_finish(&s, result, err);
}

static const struct cli_option options[] = {
    { "state", "such as running, reviewing or error", .arg = "TEXT", .text = &status },
    OPTION_TITLE,
    { "panel", "a stored panel to show", .arg = "PANEL", .text = &panel },
    { "session-id", "the label that the page shows for the session", .arg = "TEXT",
      .text = &label },
    OPTION_CONTEXT,
    OPTION_WAIT_ID,
    OPTION_WAIT_TYPE,
    { 0 },
};

const struct cli_command command_status = {
    .name = "status",
    .help = "Change what the page says, and print its state.",
    .run = run,
    .options = options,
};
