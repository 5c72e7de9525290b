/* models.h: the provider's own list of models. */
#pragma once

#include "client.h"

/* Appends a model record for each, with its window and price where they are known. */
int models_list(struct client *c, struct buf *out, struct error *err);
/* Asks the server about the client's model, once, if its window is unknown or a price is needed.
 * A server that does not say is no failure. */
void models_learn(struct client *c, bool needs_price);
/* Likewise, of a server that knows a model's window only while that is loaded. */
void models_learn_loaded(struct client *c);
