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
    { 0 },
};

const struct key keys_run[] = {
    { "stages", KEY_GROUP, "commands that replace our stages", .members = stages },
    { "max_turns", KEY_COUNT, "stop after this many replies", .flag = "max-turns", .arg = "N" },
    { 0 },
};
