/* events.h: what one agent's records do to a list of cards. */
#pragma once

#include "chat/item.h"

/* False if the record is not one of the conversation. */
bool events_take(struct cards *list, struct record r, int64_t now);
