/* The user's policy: what agent-hook runs. */
#include "config/key.h"
#include "config/rules.h"
#include "glob/glob.h"
#include "record/builtin.h"
#include "record/lifecycle.h"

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

/* A pattern that can match no tool would quietly drop a restriction. */
static int check_tool_pattern(jv value, struct error *err) {
    const char *text = json_span(value).ptr;
    if (*text && !strpbrk(text, "()^$+\\:{}") && !strstr(text, ".*"))
        return 0;
    return fail(err, ERR_CONFIG,
                "'%s' is not a tool's name or a glob such as 'mcp__*'; conditions go in 'when', "
                "'path' or 'command'",
                text);
}

static const struct key tool_pattern[] = { { .type = KEY_STRING, .check = check_tool_pattern } };

static int check_globs(jv list, struct error *err) {
    for (size_t i = 0; json_str_at(list, i); i++) {
        auto_jv jv compiled = jv_invalid();
        if (glob_compile(json_str_at(list, i), &compiled, err) < 0)
            return fail(err, ERR_CONFIG, "'%s': %s", json_str_at(list, i), err->message);
    }
    return 0;
}

static const char *const programs[] = { "all", "viewers", NULL };

static const struct key rule_fields[] = {
    { "tool", KEY_LIST, "names or globs", .members = tool_pattern, .commas = true,
      .required = true },
    { "path", KEY_LIST, "globs for the files that the call names", .members = key_string,
      .check = check_globs },
    { "command", KEY_LIST, "patterns for the commands that it runs", .members = key_string },
    { "host", KEY_LIST, "globs for the host that it fetches from", .members = key_string },
    { "when", KEY_STRING, "a jq filter on the payload", .fallback = "true" },
    { "programs", KEY_CHOICE, "which of them may not open a denied file", .fallback = "all",
      .choices = programs },
    { "hide", KEY_BOOL, "with deny, the model is not offered these tools", .fallback = "false" },
    { "reason", KEY_STRING, "what the model and the user are told" },
    { 0 },
};

static int check_if(jv rule, struct error *err) {
    return json_str(rule, "when") ? fail(err, ERR_CONFIG, "put 'when' beside 'if', not in it") : 0;
}

static const char *const hook_formats[] = { "agent", "claude", NULL };
static const char *const hook_types[] = { "command", NULL };

static const struct key hook_fields[] = {
    { "command", KEY_STRING, "what bash runs", .required = true },
    { "matcher", KEY_STRING, "a regular expression for the event's subject", .fallback = "*",
      .check = check_matcher },
    { "when", KEY_STRING, "a jq filter on the payload", .fallback = "true" },
    { "if", KEY_GROUP, "a rule that the call must fit", .members = rule_fields, .shorthand = true,
      .check = check_if },
    { "timeout", KEY_COUNT, "milliseconds", .fallback = "5000", .check = check_timeout },
    { "cwd", KEY_PATH, "the folder to run it in; . is the project's" },
    { "format", KEY_CHOICE, "whose payloads and answers it is written for", .fallback = "agent",
      .choices = hook_formats },
    { "event", KEY_STRING, "with that format, Claude Code's name for its event" },
    { "type", KEY_CHOICE, "the kind of hook", .fallback = "command", .choices = hook_types },
    { 0 },
};

static const struct key hook[] = {
    { .type = KEY_GROUP, .members = hook_fields, .shorthand = true }
};
static const struct key unmatched_hook[] = {
    { .type = KEY_GROUP, .members = hook_fields, .shorthand = true, .check = check_no_matcher },
};

#define EVENT(id, name, subject, power, when)                                                      \
    { #name, KEY_LIST, when, .members = SUBJECT_##subject == SUBJECT_NONE ? unmatched_hook : hook },

static const struct key events[] = {
    LIFECYCLE_EVENTS(EVENT) /* and other agents' names for them: */
    { "pre_tool_use", .retired = "rename it to 'tool_execution_start'" },
    { "post_tool_use", .retired = "rename it to 'tool_execution_end'" },
    { "user_prompt_submit", .retired = "rename it to 'input'" },
    { "session_end", .retired = "rename it to 'session_shutdown'" },
    { 0 },
};

static const struct key rule[] = {
    { .type = KEY_GROUP, .members = rule_fields, .shorthand = true }
};

static const struct key permissions[] = {
    { "deny", KEY_LIST, "calls that never run", .members = rule },
    { "ask", KEY_LIST, "calls that need the user's approval", .members = rule },
    { "allow", KEY_LIST, "calls that the mode does not ask about", .members = rule,
      .user_only = true },
    { 0 },
};

const char *const key_permission_modes[] = { "auto", "accept-edits", "ask", "plan", NULL };

static int check_host(jv value, struct error *err) {
    const char *text = json_span(value).ptr;
    const char *domain = strncmp(text, "*.", 2) == 0 ? text + 2 : text;
    bool has_port = strchr(text, ':') && strchr(text, ':') == strrchr(text, ':');
    if (strcmp(text, "*") == 0 || (*domain && !strpbrk(domain, "*/@[ ") && !has_port))
        return 0;
    return fail(err, ERR_CONFIG, "'%s' is not a host; write example.com, '*.example.com' or '*'",
                text);
}

static int check_plugin_tool(jv value, struct error *err) {
    if (!span_is(json_span(value), "terminal"))
        return 0;
    return fail(err, ERR_CONFIG, "a plugin cannot keep a terminal; grant it bash");
}

#define NAME(name, ...) #name,
static const char *const tool_names[] = { BUILTIN_TOOLS(NAME) NULL };

static const struct key host[] = { { .type = KEY_STRING, .check = check_host } };
static const struct key event_name[] = { { .type = KEY_CHOICE, .choices = event_names } };
static const struct key tool_name[] = {
    { .type = KEY_CHOICE, .choices = tool_names, .check = check_plugin_tool },
};

static const struct key plugin_fields[] = {
    { "path", KEY_PATH, "a program, a .wasm module, or a folder of them", .required = true },
    { "max_files", KEY_COUNT, "the most plugins in that folder", .fallback = "64" },
    { "timeout", KEY_COUNT, "milliseconds for a tool or a command", .fallback = "30000",
      .check = check_timeout },
    { "event_timeout", KEY_COUNT, "milliseconds for an event", .fallback = "2000",
      .check = check_timeout },
    { "events", KEY_LIST, "what it may watch", .members = event_name, .commas = true },
    { "allow_fs", KEY_BOOL, "it may read the workspace's text files", .fallback = "false" },
    { "allow_network", KEY_BOOL, "it may fetch from url_allowlist", .fallback = "false" },
    { "url_allowlist", KEY_LIST, "hosts", .members = host, .commas = true },
    { "allow_store", KEY_BOOL, "it may keep strings between runs", .fallback = "false" },
    { "allow_context", KEY_BOOL, "it may add to the system prompt", .fallback = "false" },
    { "allow_tools", KEY_LIST, "built-in tools that it may call", .members = tool_name,
      .commas = true },
    { "allow_send_message", KEY_BOOL, "it may send the model messages", .fallback = "false" },
    { 0 },
};

static const struct key plugin[] = {
    { .type = KEY_GROUP, .members = plugin_fields, .shorthand = true },
};

const struct key keys_hooks[] = {
    { "hooks", KEY_GROUP, "commands to run on events", .members = events, .scope = KEY_PROJECT },
    { "run_hooks", KEY_BOOL, "run no hooks; permission rules still hold", .fallback = "true",
      .flag = "no-hooks" },
    { "permissions", KEY_GROUP, "rules for tool calls", .members = permissions,
      .scope = KEY_PROJECT },
    { "permission_mode", KEY_CHOICE, "what to ask about, or plan to only read", .fallback = "auto",
      .choices = key_permission_modes, .tightens = true, .scope = KEY_PROJECT,
      .flag = "permission-mode", .arg = "MODE" },
    { "allow_tool", KEY_LIST, "say yes whenever these tools are asked about",
      .members = tool_pattern, .commas = true, .scope = KEY_RUN, .flag = "allow-tool",
      .arg = "A,B" },
    { "plugins", KEY_LIST, "confined programs that add tools and commands", .members = plugin,
      .scope = KEY_PROJECT },
    { "extensions", .retired = "rename it to 'plugins'" },
    { 0 },
};
