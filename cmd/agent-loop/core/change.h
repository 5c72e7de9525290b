/* change.h: the size of what a session has changed since it was opened, for agent ps. While a run
 * is under way only its edits are known; its checkpoint then tells the rest. */
#pragma once

#include "record/record.h"
#include "json/json.h"

/* Starts as { 0 }. */
struct change_size {
    jv paths; /* an object, of which the keys count */
    int64_t added, removed;
    int64_t run_added, run_removed; /* by the edits since the last checkpoint */
};

/* From a tool_result's raw details. */
void change_note_edit(struct change_size *c, struct span details);
/* From the raw files of a checkpointed record. */
void change_note_run(struct change_size *c, struct span files);
/* Writes the member "change", unless there is none. */
void change_emit(struct buf *out, const struct change_size *c);
void change_clear(struct change_size *c);
