/* commands.h: the slash commands. Ours are the rows in record/slash.h; the stages announce theirs.
 */
#pragma once

#include "app/app.h"
#include "record/slash.h"

/* Whether text starts with a command's name and not, say, a path. */
bool commands_is_one(struct span text);
/* Runs "/name words". False, with a complaint, if there is no such command or it lacks words. */
bool commands_run(struct app *a, struct span line);
/* A message, a /command or a !command. False if it was refused, and should be kept for mending. */
bool commands_submit(struct app *a, struct span text, enum saying how);
/* Complains that a message or a paste is too long. */
void commands_refuse_size(struct app *a, const char *what);
/* Adds an entry for each command. Its value is "/name", and a space if more must follow. */
void commands_offer(const struct app *a, struct menu *menu);
/* The same, for the aliases that start with typed. */
void commands_offer_aliases(struct menu *menu, struct span typed);
void commands_palette(struct app *a);

/* What the rows run. words is all that follows the name, trimmed, or "". */
typedef void command_run(struct app *a, const char *words);

#define DECLARE_COMMAND(name, ...) command_run command_##name;
SLASH_COMMANDS(DECLARE_COMMAND)
SLASH_DEFAULTS(DECLARE_COMMAND)

/* Says so if there is nothing in a file yet. */
bool sessions_is_stored(struct app *a);
/* Appends two columns, for app_note(). Both may be foreign text. */
void report_row(struct buf *out, int column, const char *left, const char *right);

/* Makes the hints follow the editor. */
void hints_update(struct app *a);
/* What there is to offer has changed. */
void hints_refresh(struct app *a);
/* Hides them until the word changes. False if none were shown. */
bool hints_dismiss(struct app *a);
/* Puts the selected one in the editor. False if there was none, or if the text is being sent and
 * may now go. */
bool hints_accept(struct app *a, bool sending);
/* Reads from the listing. */
void hints_step(struct app *a);
