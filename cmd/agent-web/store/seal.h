/* seal.h: marks a panel that we made from text, so that it is known to hold no script or link but
 * ours. The mark depends on the token, which the author of an HTML file does not know. */
#pragma once

#include "store/store.h"

void seal_add(const struct store *s, struct buf *html);
bool seal_holds(const struct store *s, struct span html);
