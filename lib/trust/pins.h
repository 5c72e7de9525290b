/* pins.h: a command that runs unconfined must not run what a tool has written. So each file that it
 * names, in a place that tools can write, is pinned to the content that it had when first seen.
 * Pins are kept for each workspace, and outlast the run and any grant that called for them. A
 * workspace is an absolute path. */
#pragma once

#include "json/json.h"

/* Pins what is new, and fails with ERR_POLICY if a pinned file has changed. Call it for every
 * command before any tool runs, and again just before each start. command is a line for bash or an
 * array of words, and starts in folder; allow_write is that setting, and may be invalid. */
int pins_check(jv command, const char *folder, jv allow_write, struct error *err);
/* Its parts, for a command that starts in folder. Both paths are canonical. The caller owns the
 * files, which are as named_files() gives them, and the folders, which are allow_write resolved. */
jv pins_files(jv command, const char *workspace, const char *folder);
jv pins_folders(const char *workspace, jv allow_write);
int pins_check_files(jv files, const char *workspace, jv folders, struct error *err);
/* Call before tools get to write granted, a canonical path. Pins what it holds of the files that
 * checks have seen and, if there has been any check, of more, which is as from named_files(). */
int pins_before_grant(const char *workspace, const char *granted, jv more, struct error *err);
/* Whether a file or set has a pin, and differs from it. workspace is canonical. */
bool pins_changed(const char *path, const char *workspace);
/* Whether tools can write an absolute path, or where it leads. workspace is canonical, or NULL. */
bool pins_writable(const char *path, const char *workspace, jv folders);
/* Pins each file of cwd's workspace to its present content, and appends a line to changed, if that
 * is given, for each that differed. With dry_run, only the lines. */
int pins_accept(const char *cwd, bool dry_run, struct buf *changed, struct error *err);
/* Moves pins that were stored for cwd, when that was a workspace, to the one that holds it. */
int pins_migrate(const char *cwd, struct error *err);
