/* engine.h: what joins a target to libFuzzer, or to the driver in replay.c. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* From fuzz.h. Aborts if a check fails. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Changes text by whole JSON values, words or lines, as changes of single bytes seldom do. The
 * same chance gives the same change. */
void reshape(struct buf *text, unsigned chance);
