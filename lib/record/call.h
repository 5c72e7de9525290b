/* call.h: one spelling for a tool call, so that a guard judges exactly what the tool will run. */
#pragma once

#include "record/record.h"

/* The model reaches every MCP tool through the first, and all else knows it as PREFIX SERVER__TOOL.
 */
#define CALL_MCP "mcp_call"
#define CALL_MCP_PREFIX "mcp__"
/* In a result, it opens the instructions of a folder that the call named. */
#define CALL_INSTRUCTIONS "[Follow these instructions for files in their folder:]"

/* Appends call, a raw tool_call record or block, as a tool_call record. Other agents' names for
 * our tools and their parameters become ours, and of a repeated parameter the last stays. Values
 * keep their bytes, but a folder for bash becomes a cd. An mcp_call becomes the call that it holds.
 * An apply_patch, be it a tool or the whole of a shell command, becomes an edit with that patch and
 * the path of its first file. Doing it twice changes nothing. */
void call_normalize(struct buf *out, struct span call);
/* For a normalized edit with edits or a patch, appends a plain edit or write for each change that
 * it makes, which is what a guard should judge. So it does for a command that has
 * patches written out in it, after that command. For any other call it appends nothing. */
void call_parts(struct buf *out, const char *name, struct span input);

/* Follows each "cd FOLDER" in text, which is part of a command, from *folder, which it replaces. */
void call_follow_cd(struct span text, char **folder);

/* Our name for a built-in tool, however it was spelled; NULL for any other tool. */
const char *call_builtin_name(struct span name);
/* Whether name, in our spelling, is a built-in tool that only looks at this machine's files. */
bool call_only_looks(const char *name);
/* By a raw name in our spelling. Within a reply, a command that follows a failed change of a file
 * is not run, since it would test or commit what is not there. */
bool call_changes_text(struct span name);
bool call_runs_commands(struct span name);
#define CALL_AFTER_FAILURE                                                                         \
    "Not run, because an earlier change in this reply failed; mend that first."
/* The tool that runs a "command" for the supervisor, such as the check of --until. */
#define CALL_SHELL "bash"

/* What a built-in tool, however its name was spelled, does with the file that call_path() gives. */
enum file_use { FILE_UNUSED, FILE_READ, FILE_WRITTEN, FILE_EDITED };
enum file_use call_file_use(struct span name);
/* These take a raw input as the model wrote it. The path is raw, or missing. */
struct span call_path(struct span input);
bool call_reads_whole_file(struct span input);
/* The raw string in a call's input that best tells people what it is about, if any does. */
struct span call_subject(struct span input);
