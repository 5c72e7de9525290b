/* claude.h: Claude Code's settings, subagents and lists of MCP servers, and Codex's hooks and
 * rules, turned into our own settings. */
#pragma once

#include "trust/trust.h"

/* Starts as { 0 }. Owns its members. */
struct claude {
    jv settings;      /* an object of our keys, which lies under the user's config */
    jv local_servers; /* those that the user gave this project, which outrank its .mcp.json */
    /* For each file that exists, { file, taken, skipped, fault }: what was used, in words; an array
     * of what was not; and why the file could not be read at all. */
    jv report;
    jv subagents;                 /* the names of the profiles that are theirs; or invalid */
    size_t rules, hooks, servers; /* in all */
    char *summary;                /* those counts in words; or NULL */
};

/* Reads the user's files and the project's. Of the project's it takes only the rules that restrict,
 * unless trusted is given: the survey whose bytes the user has trusted. */
void claude_read(const char *project, const struct survey *trusted, struct claude *out);
void claude_free(struct claude *c);

/* Whether one of an array of their rules, as "Bash(git *)", allows one of command_split()'s. */
bool claude_allows_command(jv texts, jv command);

/* The servers of a .mcp.json, as a value for the setting "mcp", which the caller owns. Fields that
 * only other agents know are left out; agent-mcp judges the rest. */
int claude_parse_servers(struct span bytes, jv *out, struct error *err);
