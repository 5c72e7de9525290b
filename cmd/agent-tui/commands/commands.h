/* commands.h: the slash commands. Ours are the rows in record/slash.h; the stages announce theirs.
 */
#pragma once

#include "app.h"
#include "record/slash.h"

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

#define DECLARE_COMMAND(name, ...) command_run command_##name;
SLASH_COMMANDS(DECLARE_COMMAND)

/* Says so if there is nothing in a file yet. */
bool sessions_is_stored(struct app *a);
/* Appends two columns, for app_note(). Both may be foreign text. */
void report_row(struct buf *out, int column, const char *left, const char *right);
