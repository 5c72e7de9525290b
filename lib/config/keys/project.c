/* Whether a project's own files are read. No project can set any of these. */
#include "config/key.h"

static const char *const answers[] = { "ask", "trusted", "distrusted", NULL };

static const struct key trust[] = {
    { "default", KEY_CHOICE, "for a project that has not been decided on", .fallback = "ask",
      .choices = answers },
    { 0 },
};

const struct key keys_project[] = {
    { "trust", KEY_GROUP, "trust in projects", .members = trust },
    { "claude_settings", KEY_BOOL,
      "take settings, commands and subagents from Claude Code's and Codex's files",
      .fallback = "true" },
    { "approve", KEY_BOOL, "trust this project for this run", .scope = KEY_RUN, .flag = "approve",
      .letter = 'a' },
    { "distrust", KEY_BOOL, "do not trust this project for this run", .scope = KEY_RUN,
      .flag = "distrust", .letter = 'N' },
    /* layers.c sets these. */
    { "trusted", KEY_BOOL, "the project's files may be read", .fallback = "false",
      .scope = KEY_RUN },
    { "trusted_all", KEY_BOOL, "so may those that older trust did not cover", .fallback = "false",
      .scope = KEY_RUN },
    { "foreign_summary", KEY_STRING, "what other agents' settings gave, in words",
      .scope = KEY_RUN },
    { "foreign_subagents", KEY_LIST, "the profiles that are other agents' subagents",
      .members = key_string, .scope = KEY_RUN },
    { "own_permission_mode", KEY_STRING, "permission_mode, but for another agent's default",
      .scope = KEY_RUN },
    { "project_digest", KEY_STRING, "the hash of those files", .scope = KEY_RUN },
    { 0 },
};
