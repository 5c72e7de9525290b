/* encoding.h: a file's bytes as the UTF-8 that the model works in, and the way back. */
#pragma once

#include "base/error.h"

/* Sets *text to bytes without a byte-order mark, UTF-16 being decoded into scratch. Bytes of any
 * other encoding stay as they are. */
int encoding_decode(struct span bytes, struct span *text, struct buf *scratch, struct error *err);
/* Gives *text the mark and the encoding of original, in scratch if that takes a copy. */
int encoding_encode(struct span original, struct span *text, struct buf *scratch,
                    struct error *err);
/* Judges a change from the decoded text before to after, which took out removed and put in added.
 * Fails if that adds UTF-8 to an encoding that we cannot write, such as Latin-1 or Shift-JIS. */
int encoding_check(struct span before, struct span after, struct span removed, struct span added,
                   struct error *err);
