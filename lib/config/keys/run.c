/* How the supervisor runs: its stages and its limits. */
#include "config/key.h"

static const struct key stages[] = {
    { "stream", KEY_LIST, "the command that replaces agent-stream", .members = key_path,
      .replaces = true },
    { "tool", KEY_LIST, "the command that replaces agent-tool", .members = key_path,
      .replaces = true },
    { "session", KEY_LIST, "the command that replaces agent-session", .members = key_path,
      .replaces = true },
    { "hook", KEY_LIST, "the command that replaces agent-hook", .members = key_path,
      .replaces = true },
    { "mcp", KEY_LIST, "the command that replaces agent-mcp", .members = key_path,
      .replaces = true },
    { 0 },
};

static const struct key profile_fields[] = {
    { "description", KEY_STRING, "what it is for; the model sees it, to choose subagents by" },
    { "model", KEY_STRING, "the model to ask" },
    { "thinking", KEY_CHOICE, "how hard it thinks", .choices = key_thinking_levels },
    { "prompt", KEY_STRING, "added to the system prompt" },
    { "tools", KEY_LIST, "offer only these tools", .members = key_string, .commas = true },
    { "sandbox", KEY_CHOICE, "how tools are confined", .choices = key_sandbox_levels },
    { "plan", KEY_BOOL, "plan before each task" },
    { "plan_review", KEY_BOOL, "let the planner review a risky task" },
    { 0 },
};

static const struct key profile[] = { { .type = KEY_GROUP, .members = profile_fields } };

static const struct key reasoning[] = {
    { "seconds", KEY_COUNT, "for how long; 0 for no limit", .fallback = "60" },
    { "characters", KEY_COUNT, "at what length; 0 for no limit", .fallback = "12000" },
    { 0 },
};

const struct key keys_run[] = {
    { "stages", KEY_GROUP, "commands that replace our stages", .members = stages },
    { "stage_timeout", KEY_COUNT, "seconds that a replaced stage has to answer a ping",
      .fallback = "60" },
    { "max_turns", KEY_COUNT, "stop after this many replies", .flag = "max-turns", .arg = "N" },
    { "max_tokens", KEY_COUNT, "stop once a run has used this many tokens", .flag = "max-tokens",
      .arg = "N" },
    { "max_cost", KEY_NUMBER, "stop once a run has cost this much", .flag = "max-cost",
      .arg = "USD" },
    { "until", KEY_STRING, "go on until this command succeeds", .scope = KEY_PROJECT,
      .flag = "until", .arg = "COMMAND" },
    { "save", KEY_BOOL, "do not save the session", .fallback = "true", .flag = "no-session" },
    { "checkpoints", KEY_BOOL, "keep nothing by which to undo changes to files", .fallback = "true",
      .flag = "no-checkpoints" },
    { "checkpoint_limit", KEY_COUNT, "MiB that a workspace's checkpoints may fill",
      .fallback = "1024" },
    { "clear_context", KEY_BOOL, "take old turns out of the request when that saves money",
      .fallback = "true", .scope = KEY_PROJECT, .variable = "AGENT_CLEAR_CONTEXT" },
    { "keep_cache", KEY_BOOL, "keep the prompt cached through a long command or a short pause",
      .fallback = "true" },
    { "worktree_copy", KEY_LIST, "ignored files that a new worktree gets too",
      .members = key_string, .scope = KEY_PROJECT },
    { "auto_compact", KEY_BOOL, "compact when the context is nearly full", .fallback = "true",
      .scope = KEY_PROJECT },
    { "schema", KEY_PATH, "make the answer JSON that fits this schema", .scope = KEY_RUN,
      .flag = "schema", .arg = "FILE" },
    { "profile", KEY_STRING, "the profile to use", .scope = KEY_PROJECT, .flag = "profile",
      .arg = "NAME", .variable = "AGENT_PROFILE" },
    { "profiles", KEY_MAP, "named bundles of settings", .members = profile },
    { "profile_prompt", KEY_STRING, "the prompt of the profile in force", .scope = KEY_RUN },
    { "plan", KEY_BOOL, "plan before each task", .fallback = "false", .scope = KEY_PROJECT,
      .flag = "plan" },
    { "plan_review", KEY_BOOL, "let the planner review a risky task", .fallback = "false",
      .scope = KEY_PROJECT },
    { "subagent_timeout", KEY_COUNT, "seconds that a subagent may take; 0 for no limit",
      .fallback = "300", .scope = KEY_PROJECT },
    { "subagent_reasoning", KEY_GROUP, "how much a subagent may reason without a word or a call",
      .members = reasoning, .scope = KEY_PROJECT },
    { 0 },
};
