/* offers.h: the vendors that can be chosen, and the models that could be asked with no more setup.
 */
#pragma once

#include "base/buf.h"

/* Appends a vendor record for each. */
void offers_list_vendors(struct buf *out);
/* Appends an offer record for each vendor whose key is at hand, and for each server on a usual
 * local port. Those are asked for their models, with no key; no vendor is asked. */
void offers_find(struct buf *out);
