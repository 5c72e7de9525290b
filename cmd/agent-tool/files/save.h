/* save.h: gives one of the user's files new contents, and changes nothing else about it. */
#pragma once

#include "call/tool.h"
#include "text/diff.h"

/* Writes through symbolic links and makes missing folders. Mode, owner, extended attributes and
 * hard links stay. Where a fresh file can have all those, readers see all of the old or all of the
 * new, after a power cut too; elsewhere the file is written in place, once the space for it is
 * reserved. */
int save_file(const char *path, struct span bytes, struct error *err);
/* Puts the change in the call's details. before is absent for a new file. */
struct diff_count save_diff(struct call *call, const char *path, struct span before,
                            struct span after);
