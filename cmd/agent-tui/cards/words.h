/* words.h: marks the words by which a changed line differs from its partner. */
#pragma once

#include "draw/text.h"

/* Appends styled, which is line with marks in it, tinted as an added or a removed line. Nothing is
 * marked if partner is missing, or is too unlike line for that to help. */
void words_mark(struct buf *out, struct span styled, struct span line, struct span partner,
                bool added);
