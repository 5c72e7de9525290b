/* input.h: what the browser sends. Only what the state awaits gets into the inbox. */
#pragma once

#include "server/server.h"

void input_click(struct http_call *c);
void input_answer(struct http_call *c);
