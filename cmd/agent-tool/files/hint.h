/* hint.h: what to show the model when its edit matches nothing. */
#pragma once

#include "base/buf.h"

/* Appends advice that quotes the lines of text most like wanted, with their white space visible. */
void hint_nearest(struct span text, struct span wanted, struct buf *out);
