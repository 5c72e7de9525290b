/* slash.h: the slash commands that agent-tui serves, and that no plugin may take, in the order of
 * /help. A row gives the NAME, for which cmd/agent-tui/commands/ defines command_NAME; a hint at
 * the words that follow, which must be given unless it is in brackets; the help; and any other
 * names. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* clang-format off */
#define SLASH_COMMANDS(ROW) \
    ROW(help, "", "list the commands") \
    ROW(new, "", "start a new session", "clear") \
    ROW(sessions, "", "pick one of this folder's sessions", "resume", "continue") \
    ROW(switch, "[ID]", "go to a session by its id, or the start of that") \
    ROW(fork, "", "branch off from an earlier message") \
    ROW(name, "[NAME]", "name the session") \
    ROW(session, "", "show its tokens, cost, model and turns", "status") \
    ROW(model, "[NAME]", "pick the model for this session") \
    ROW(profile, "[NAME]", "show the profile, or change it") \
    ROW(permissions, "[MODE]", "choose what tools may do in this session") \
    ROW(init, "[NOTES]", "have the model write this project's AGENTS.md") \
    ROW(plan, "[TASK]", "only read, and propose a plan; alone, turn that on or off") \
    ROW(compact, "[FOCUS]", "sum up the conversation to free the context") \
    ROW(undo, "", "take back the last prompt, and its changes to files") \
    ROW(redo, "", "bring back what was undone") \
    ROW(diff, "[--all]", "show the latest changes to files, or the session's") \
    ROW(copy, "[code]", "copy the last reply, or its last code block") \
    ROW(export, "[FILE]", "write the session as .html, .md or .jsonl") \
    ROW(save, "[FILE]", "write it as Markdown; alone, open that in $EDITOR") \
    ROW(import, "FILE", "load a .jsonl file as a new session") \
    ROW(thinking, "[LEVEL]", "show or hide reasoning; or set how hard to think") \
    ROW(themes, "[NAME]", "pick the colours", "theme") \
    ROW(mouse, "[on|off]", "use the mouse in the full-screen view") \
    ROW(settings, "", "change a setting, and save it", "config") \
    ROW(keybindings, "", "give an action another key") \
    ROW(hotkeys, "", "list the keys") \
    ROW(skills, "", "list the skills") \
    ROW(tools, "", "list the tools and plugins") \
    ROW(reload, "", "read the config, context files and skills again") \
    ROW(detach, "", "leave, and let the run go on") \
    ROW(quit, "", "stop the run and leave", "exit", "q")

/* The same, for those that give way to a skill, a template or a stage's command of that name. */
#define SLASH_DEFAULTS(ROW) \
    ROW(rewind, "", "go back to before a prompt: files, conversation or both") \
    ROW(until, "[COMMAND]", "make each run go on until it succeeds; alone, stop that") \
    ROW(review, "[BRANCH]", "have a read-only subagent review the changes") \
    ROW(context, "", "show what fills the window, and how the cache has done") \
    ROW(jobs, "", "list what tools have left running, and stop it") \
    ROW(mcp, "", "list the MCP servers")
/* clang-format on */

/* The NAME of a text that starts with "/NAME"; missing if it starts otherwise, as with a path. */
struct span slash_name(struct span text);
/* The message that /init or /review stands for, which the caller owns. NULL for any other name. */
char *slash_prompt(const char *name, const char *words);
/* Fails for a name that is no command: with our way to do it if another agent has that command,
 * else with the nearest name. */
int slash_refuse(const char *name, const char *nearest, struct error *err);
