/* step.h: what one prompt changed. A step is a manifest that has two entries for each such path:
 * what was there before, and what after. It also holds the folders that were not looked into. */
#pragma once

#include "checkpoints/manifest.h"

#define STEP_NO_END INT64_MAX

enum side { BEFORE, AFTER };

static inline size_t step_count(const struct manifest *step) {
    return manifest_count(step) / 2;
}

static inline struct entry *step_at(const struct manifest *step, size_t index, enum side side) {
    return manifest_at(step, 2 * index + side);
}

static inline const char *step_path(const struct manifest *step, size_t index) {
    return manifest_path(step, 2 * index);
}

/* Why that path is not covered, or GAP_NONE. */
enum gap step_gap(const struct manifest *step, size_t index);
/* The index of path, or step_count(). */
size_t step_find(const struct manifest *step, const char *path);

/* Fills out, which is empty. What changed after ended_ns is not the prompt's doing. */
void step_between(const struct manifest *before, const struct manifest *after, int64_t ended_ns,
                  struct manifest *out);
/* Makes *step what it and then later did, together. */
void step_extend(struct manifest *step, const struct manifest *later);
