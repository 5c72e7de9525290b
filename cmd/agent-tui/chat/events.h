/* events.h: what one agent's records do to a list of items. */
#pragma once

#include "chat/item.h"

/* False if the record is not one of the conversation. */
bool events_take(struct items *list, struct record r, int64_t now);
