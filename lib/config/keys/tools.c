/* The tools, and the context that the model is given. */
#include "config/key.h"
#include "record/call.h"

static const char *const modes[] = { "parallel", "sequential", NULL };
static const struct key mode[] = { { .type = KEY_CHOICE, .choices = modes } };

static int check_overrides(jv overrides, struct error *err) {
    for (struct json_walk w = json_walk(overrides); json_next(&w);)
        if (!span_is(span_of(call_builtin_name(span_of(w.key))), w.key))
            return fail(err, ERR_CONFIG, "'%s' is no built-in tool; see 'agent-tool list'", w.key);
    return 0;
}

static const struct key skills[] = {
    { "disabled", KEY_LIST, "names of skills to leave out", .members = key_string },
    { "extra_dirs", KEY_LIST, "more folders of skills", .members = key_path },
    { 0 },
};

/* Not key_string, so that a comma in it is not taken for a list without brackets. */
static const struct key prose[] = { { .type = KEY_STRING } };

const struct key keys_tools[] = {
    { "tool_exec_mode", KEY_CHOICE, "whether the calls of one reply may run together",
      .fallback = "parallel", .choices = modes, .tightens = true, .scope = KEY_PROJECT },
    { "tool_exec_overrides", KEY_MAP, "the same, for one built-in tool", .members = mode,
      .check = check_overrides, .scope = KEY_PROJECT },
    { "syntax_checks", KEY_MAP, "by glob, a command that checks a changed file on its stdin",
      .members = prose, .scope = KEY_PROJECT },
    { "tools", KEY_LIST, "offer only these tools", .members = key_string, .commas = true,
      .replaces = true, .flag = "tools", .arg = "A,B" },
    { "system_prompt", KEY_STRING, "replace the system prompt with this file or text",
      .flag = "system-prompt", .arg = "TEXT" },
    { "append_system_prompt", KEY_LIST, "add this file or text to the system prompt",
      .members = prose, .flag = "append-system-prompt", .arg = "TEXT" },
    { "context_files", KEY_BOOL, "do not read AGENTS.md or CLAUDE.md", .fallback = "true",
      .flag = "no-context-files", .letter = 'C' },
    { "context_fallbacks", KEY_LIST, "names to try in a folder that has neither of those",
      .members = key_string },
    { "context_excludes", KEY_LIST, "globs for instruction files to leave out",
      .members = key_string },
    { "skills", KEY_GROUP, "which skills there are", .members = skills, .scope = KEY_PROJECT },
    { "skill_paths", KEY_LIST, "load this skill, or folder of skills", .members = key_path,
      .flag = "skill", .arg = "PATH" },
    { "discover_skills", KEY_BOOL, "load only the skills that --skill names", .fallback = "true",
      .flag = "no-skills", .letter = 'S' },
    { 0 },
};
