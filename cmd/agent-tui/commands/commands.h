/* commands.h: the slash commands. Ours are the rows in commands.c; the stages announce theirs. */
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

/* What the rows run. words is all that follows the name, trimmed, or "". */
typedef void command_run(struct app *a, const char *words);

/* sessions.c */
command_run command_new, command_switch, command_fork, command_name, command_import;
/* Says so if there is nothing in a file yet. */
bool sessions_is_stored(struct app *a);
/* export.c */
command_run command_export, command_save;
/* settings.c */
command_run command_model, command_profile, command_permissions, command_themes, command_mouse,
    command_thinking, command_plan, command_settings, command_keybindings, command_reload;
/* reports.c */
command_run command_hotkeys, command_session, command_skills, command_tools, command_copy;
/* Appends two columns, for app_note(). Both may be foreign text. */
void report_row(struct buf *out, int column, const char *left, const char *right);
