/* ascii.h: stand-ins for terminals that lack our signs. Each is as wide as what it replaces. */
#pragma once

#include "base/buf.h"

/* Replaces our signs in text and, unless keep_others, all else that is not ASCII: a terminal that
 * does not read UTF-8 would take some of its bytes for controls. */
void ascii_replace(struct buf *text, bool keep_others);
