/* events.h: the transcript's items as cards. */
#pragma once

#include "chat/item.h"
#include "transcript/transcript.h"

/* Adds the card that item calls for, or changes the one that it is about. */
void events_show(struct cards *all, const struct item *item, int64_t now);
