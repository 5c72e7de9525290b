/* commands.h: what a repository makes git run: its hooks, and settings such as core.pager. The
 * user's git runs those unconfined. Nothing here changes a file. Paths are canonical. */
#pragma once

#include "json/json.h"

/* Whether git would take it for a repository's own folder, bare or not. With adding, whether it
 * would once that entry exists too; adding may be NULL. */
bool git_is_folder(const char *folder, const char *adding);

/* These return an object, which the caller owns, from a name such as "core.pager" or
 * "hooks/pre-push" to an array of values. A hook's value changes whenever the hook does. Git LFS's
 * own settings and hooks are left out, since they run only the git-lfs that the user installed. */
jv git_commands_in_config(const char *file);
jv git_commands_in_folder(const char *git_folder);

/* The first name to which now gives a value that before does not. Lent from now; NULL if none. */
const char *git_commands_added(jv before, jv now);
/* Appends "NAME was added", "changed" or "removed" for each difference, with commas between. */
void git_commands_compare(jv before, jv now, struct buf *out);

/* Whether the file is one of the hooks that Git LFS installs. */
bool git_is_lfs_hook(const char *file);
