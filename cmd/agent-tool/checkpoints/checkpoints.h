/* checkpoints.h: the tool stage's part in undo. While tools run, their wardens write the journal
 * (lib/journal). The stage begins and ends each run's, scans for what they cannot see, and
 * restores. */
#pragma once

#include "confine/confine.h"

/* Serves a checkpoint record, and appends its answer. The calls that follow wait for that. */
void checkpoints_serve(const struct setup *setup, struct confine *confine, struct record r,
                       struct buf *out);
