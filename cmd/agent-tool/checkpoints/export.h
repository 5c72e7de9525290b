/* export.h: a step, for other programs: as a list of files, or laid over a copy of the workspace.
 */
#pragma once

#include "checkpoints/step.h"

/* Writes the member "files". What lies in one .git, or in one ignored folder, is one element. */
void export_files(struct buf *out, const struct step *s);
/* Gives copy, a canonical folder that holds what the workspace does, the step's BEFORE side.
 * Appends to *lost each path that is not ignored and whose contents are not to be had. */
int export_before(const struct step *s, const char *copy, struct buf *lost, struct error *err);
