/* claude.h: Claude Code's settings and lists of MCP servers, turned into our own settings. */
#pragma once

#include "trust/trust.h"

/* Starts as { 0 }. Owns its members. */
struct claude {
    jv settings;      /* an object of our keys, which lies under the user's config */
    jv local_servers; /* those that the user gave this project, which outrank its .mcp.json */
    /* For each file that exists, { file, taken, skipped, fault }: what was used, in words; an array
     * of what was not; and why the file could not be read at all. */
    jv report;
};

/* Reads the user's files and the project's. Of the project's it takes only the rules that restrict,
 * unless trusted is given: the survey whose bytes the user has trusted. */
void claude_read(const char *project, const struct survey *trusted, struct claude *out);
void claude_free(struct claude *c);

/* The servers of a .mcp.json, as a value for the setting "mcp", which the caller owns. Fields that
 * only other agents know are left out; agent-mcp judges the rest. */
int claude_parse_servers(struct span bytes, jv *out, struct error *err);
