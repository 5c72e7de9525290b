/* The user's policy: what agent-hook runs. */
#include "config/key.h"
#include "config/matcher.h"

static int check_matcher(jv value, struct error *err) {
    regex_t compiled;
    if (matcher_takes_all(json_span(value).ptr))
        return 0;
    if (matcher_compile(json_span(value).ptr, &compiled, err) < 0)
        return -1;
    regfree(&compiled);
    return 0;
}

static int check_no_matcher(jv entry, struct error *err) {
    if (matcher_takes_all(json_str(entry, "matcher")))
        return 0;
    return fail(err, ERR_CONFIG,
                "this event has nothing for a 'matcher' to see; use 'when', as in "
                "'.arguments.prompt | test(\"deploy\")'");
}

static int check_timeout(jv value, struct error *err) {
    return jv_number_value(value) > 0 ? 0 : fail(err, ERR_CONFIG, "give at least 1 millisecond");
}

static const char *const hook_types[] = { "command", NULL };

static const struct key hook_fields[] = {
    { "command", KEY_STRING, "what bash runs", .required = true },
    { "matcher", KEY_STRING, "a regular expression for the event's subject", .fallback = "*",
      .check = check_matcher },
    { "when", KEY_STRING, "a jq filter on the payload", .fallback = "true" },
    { "timeout", KEY_COUNT, "milliseconds", .fallback = "5000", .check = check_timeout },
    { "type", KEY_CHOICE, "the kind of hook", .fallback = "command", .choices = hook_types },
    { 0 },
};

static const struct key hook[] = { { .type = KEY_GROUP, .members = hook_fields } };
static const struct key input_hook[] = {
    { .type = KEY_GROUP, .members = hook_fields, .check = check_no_matcher },
};

static const struct key events[] = {
    { "tool_execution_start", KEY_LIST, "before a call runs", .members = hook },
    { "tool_execution_end", KEY_LIST, "before its result is stored", .members = hook },
    { "before_agent_start", KEY_LIST, "before a run", .members = hook },
    { "input", KEY_LIST, "before a prompt is stored", .members = input_hook },
    { "turn_start", KEY_LIST, "before each request to the model", .members = hook },
    { "turn_end", KEY_LIST, "after each reply and its calls", .members = hook },
    { "message_end", KEY_LIST, "after the last reply of a run", .members = hook },
    { "session_start", KEY_LIST, "when a session is opened", .members = hook },
    { "session_shutdown", KEY_LIST, "when it is left", .members = hook },
    { "session_before_compact", KEY_LIST, "before a compaction", .members = hook },
    { "session_compact", KEY_LIST, "after one", .members = hook },
    { "pre_tool_use", .retired = "rename it to 'tool_execution_start'" },
    { "post_tool_use", .retired = "rename it to 'tool_execution_end'" },
    { "user_prompt_submit", .retired = "rename it to 'input'" },
    { "session_end", .retired = "rename it to 'session_shutdown'" },
    { 0 },
};

const struct key keys_hooks[] = {
    { "hooks", KEY_GROUP, "commands to run on events", .members = events, .scope = KEY_PROJECT },
    { "run_hooks", KEY_BOOL, "run no hooks; permission rules still hold", .fallback = "true",
      .flag = "no-hooks" },
    { 0 },
};
