/* foreign.h: where Claude Code and Codex keep the user's files. */
#pragma once

#include "base/buf.h"

enum foreign { FOREIGN_CLAUDE, FOREIGN_CODEX };

/* What an administrator sets for Claude Code. */
#define FOREIGN_MANAGED "/etc/claude-code"

/* name within that agent's folder, or the folder itself if name is NULL. The caller owns it. */
char *foreign_path(enum foreign agent, const char *name);
/* Whether a variable's name, in capitals, suggests a secret, which is never taken. */
bool foreign_is_secret(const char *name);
/* Adds to a list such as "2 rules, 1 hook", unless count is 0. */
void foreign_count(struct buf *out, size_t count, const char *noun);
