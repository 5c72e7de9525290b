#include "commands/command.h"
#include "store/inbox.h"
#include "store/state.h"

static jv given;

static int read_options(jv *choices, struct error *err) {
    auto_jv jv seen = jv_object();
    for (size_t i = 0; i < json_length(given); i++) {
        struct span id, label;
        command_split(json_str_at(given, i), &id, &label);
        if (!id.len || !label.len)
            return fail(err, ERR_INPUT, "the option '%s' has an empty side; write ID=LABEL",
                        json_str_at(given, i));
        jv choice = jv_object();
        json_set(&choice, "id", json_of_text(id));
        json_set(&choice, "label", json_of_text(label));
        json_push(choices, choice);
        const char *name = json_str(choice, "id");
        if (json_true(seen, name))
            return fail(err, ERR_INPUT, "two options have the id '%s'; give each its own", name);
        json_set(&seen, name, jv_true());
    }
    return json_length(*choices) ? 0 : command_require(NULL, "--option", err);
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), choices = jv_array(), result = command_result();
    if (command_require(flags.id, "--id", err) < 0 || read_options(&choices, err) < 0 ||
        command_open(&s, STORE_CREATE, &state, err) < 0 ||
        inbox_obsolete(&s, &input_choice, flags.id, "published again", err) < 0)
        return -1;
    command_describe(&state, jv_array());
    state_set(&state, "active_choice_id", flags.id);
    json_set(&state, "choices", jv_copy(choices));
    state_advance(&state, "choice_revision");
    state_set(&result, "choice_id", flags.id);
    json_set(&result, "choices", take_jv(&choices));
    if (command_await(&s, &state, flags.id, "choice", &result, err) < 0 ||
        state_save(&s, &state, "choice_requested", err) < 0)
        return -1;
    return command_finish(&s, result, err);
}

static const struct cli_option options[] = {
    { "id", "the choice's name", .arg = "ID", .text = &flags.id },
    { "option", "a button; may be repeated", .arg = "ID=LABEL", .list = &given },
    OPTION_TITLE,
    { 0 },
};

const struct cli_command command_choice = {
    .name = "choice",
    .help = "Show buttons, and await a click.",
    .run = run,
    .options = options,
};
