/* The user's policy: what agent-hook runs. */
#include "config/key.h"

static const struct key hook_fields[] = {
    { "command", KEY_STRING, "what bash runs", .required = true },
    { "matcher", KEY_STRING, "a regular expression for the event's subject", .fallback = "*" },
    { "when", KEY_STRING, "a jq filter on the payload", .fallback = "true" },
    { "timeout", KEY_COUNT, "milliseconds", .fallback = "5000" },
    { 0 },
};

static const struct key hook[] = { { .type = KEY_GROUP, .members = hook_fields } };

static const struct key events[] = {
    { "tool_execution_start", KEY_LIST, "before a call runs", .members = hook },
    { "tool_execution_end", KEY_LIST, "before its result is stored", .members = hook },
    { 0 },
};

const struct key keys_hooks[] = {
    { "hooks", KEY_GROUP, "commands to run on events", .members = events, .scope = KEY_PROJECT },
    { 0 },
};
