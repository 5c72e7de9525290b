/* origin.h: tells a folder that we made from one that came with a clone or an archive, whose token
 * and inbox somebody else chose. Ours holds a stamp of its own inode and birth time, which no
 * author can foresee. The stamp lies in the folder because confined commands can keep nothing
 * elsewhere. */
#pragma once

#include "base/error.h"

/* If the folder is not ours: with claim, moves all but its assets to a subfolder, says so and
 * stamps it; without, fails with ERR_NOT_FOUND. path is for messages. */
int origin_check(int folder, const char *path, bool claim, struct error *err);
