/* chat.h: the reading half of the Chat wire, which its many dialects make a subject of its own. */
#pragma once

#include "wire/reply.h"

void chat_decode(struct reply *r, struct span event);
void chat_conclude(struct reply *r);
