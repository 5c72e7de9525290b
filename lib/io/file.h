/* file.h: whole files and folders, by path. Errors name the path; a missing file is ERR_NOT_FOUND.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Whether the path leads to anything but a folder. */
bool file_exists(const char *path);
/* Appends the file's bytes. */
int file_read(const char *path, size_t limit, struct buf *out, struct error *err);
/* Appends a file that a person wrote, through saved_decode(), up to LIMIT_TEXT_FILE. */
int file_read_text(const char *path, struct buf *out, struct error *err);
/* Makes the folder and its missing parents, each with that mode. */
int file_make_folder(const char *path, mode_t mode, struct error *err);
/* Makes a private folder if need be, and waits for its lock, by which the writers of files in it
 * take turns. The caller owns the descriptor, and closing it unlocks. */
int file_lock_folder(const char *path, struct error *err);
/* Where an absolute path leads, with links and ".." resolved, whether or not a file is there yet.
 * The caller owns the result. */
char *file_canonical(const char *path);
/* Creates or replaces a file of the toolkit's own in one step, so that a reader sees all of the
 * old or all of the new. Follows a symbolic link, and makes missing folders private. */
int file_replace(const char *path, struct span bytes, mode_t mode, struct error *err);
/* The same across a power cut, on any file system, at the cost of a wait for the disk. For what the
 * user has written or decided. */
int file_replace_synced(const char *path, struct span bytes, mode_t mode, struct error *err);
/* So that a decision that was taken back does not return. A file that is missing is no failure. */
int file_remove_synced(const char *path, struct error *err);
/* Waits until the disk has the file's name. The change shows by then, so a failure is not told. */
void file_sync_folder_of(const char *path);

/* A folder's entries, in an order that no locale changes. */

struct folder_entry {
    char *name;
    bool is_folder; /* or a link to one */
};

/* Starts as { 0 }. */
struct folder {
    struct folder_entry *entries;
    size_t count;
};

/* Names that start with a dot are left out unless hidden is set; "." and ".." always are. */
int folder_read(const char *path, bool hidden, struct folder *out, struct error *err);
void folder_free(struct folder *f);

#define auto_folder __attribute__((cleanup(folder_free)))

/* The root of the git work tree that holds a folder, canonical. The folder itself if there is none,
 * or if that root holds the home folder or is open to all, as /tmp is. The caller owns it. */
char *folder_workspace(const char *folder);

/* For a canonical path in one of worktree.h's worktrees: that one's root, and the path's
 * counterpart in the tree that it was made from. NULL for any other. The caller owns the results.
 */
char *folder_worktree(const char *path);
char *folder_origin(const char *path);
/* The counterpart in the user's own tree, however many worktrees lie between; else a copy of path.
 */
char *folder_first_origin(const char *path);
