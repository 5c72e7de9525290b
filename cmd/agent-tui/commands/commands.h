/* commands.h: the slash commands. One of ours is a row in commands.c; the stages announce theirs.
 */
#pragma once

#include "app.h"

/* Whether text starts with a command's name and not, say, a path. */
bool commands_is_one(struct span text);
/* Runs "/name words". False, with a complaint, if there is no such command or it lacks words. */
bool commands_run(struct app *a, struct span line);
/* Adds an entry for each command, and for the aliases that start with typed. Its value is "/name",
 * and a space if more must follow. */
void commands_offer(const struct app *a, struct menu *menu, struct span typed);
void commands_palette(struct app *a);
/* Notes that an answer is on its way, and what to look for in it. */
void commands_await(struct app *a, const char *wanted);
/* Takes the answer to a command. False for any other record. */
bool commands_take(struct app *a, struct record r);

/* What the rows run. words is all that follows the name, trimmed, or "". */
typedef void command_run(struct app *a, const char *words);

/* sessions.c */
command_run command_new, command_switch, command_fork, command_name, command_import, command_export,
    command_save;
void sessions_listed(struct app *a, struct span sessions, const char *wanted);
/* settings.c */
command_run command_model, command_profile, command_themes, command_mouse, command_thinking,
    command_plan, command_settings, command_keybindings, command_reload;
void models_listed(struct app *a, struct record models);
/* reports.c */
command_run command_hotkeys, command_session, command_skills, command_tools, command_copy;
/* Appends two columns, for app_note(). Both may be foreign text. */
void report_row(struct buf *out, int column, const char *left, const char *right);
