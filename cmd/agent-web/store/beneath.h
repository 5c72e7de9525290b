/* beneath.h: files below a folder that confined tools can write too. No call here follows a
 * symbolic link or waits on a FIFO, so a tool cannot aim an unconfined server at other files. */
#pragma once

#include "base/error.h"

/* A regular file or, with O_DIRECTORY, a folder. The caller owns the descriptor. A missing file is
 * ERR_NOT_FOUND, and a way out of the folder ERR_POLICY. */
int beneath_open(int folder, const char *path, int flags, struct error *err);
/* The same for reading, but with links that stay within the folder. */
int beneath_follow(int folder, const char *path, struct error *err);
bool beneath_exists(int folder, const char *path);
int beneath_read(int folder, const char *path, struct buf *out, struct error *err);
/* In one step, so that a reader sees all of the old or all of the new. */
int beneath_replace(int folder, const char *path, struct span bytes, struct error *err);
/* The same, for a file that a power cut may leave empty. ext4 goes to the disk when one file is
 * renamed over another, which takes longer than all the rest of a command. */
int beneath_swap(int folder, const char *path, struct span bytes, struct error *err);
/* Its parent must be there. */
int beneath_make_folder(int folder, const char *path, struct error *err);
/* Waits for the file's lock. The caller owns the descriptor, and closing it unlocks. */
int beneath_lock(int folder, const char *path, struct error *err);

/* Tells a folder that we made from one that came with a clone or an archive, whose token
 * and inbox somebody else chose. Ours holds a stamp of its own inode and birth time, which no
 * author can foresee. The stamp lies in the folder because confined commands can keep nothing
 * elsewhere. */

/* If the folder is not ours: with claim, moves all but its assets to a subfolder, says so and
 * stamps it; without, fails with ERR_NOT_FOUND. path is for messages. */
int origin_check(int folder, const char *path, bool claim, struct error *err);
