/* input.h: sends what the user does to whichever part of the screen it is meant for. */
#pragma once

#include "terminal/keys.h"

struct app;

/* For struct keys; context is the app. */
void input_press(void *context, const struct press *press);
/* A whole line, where there is no keyboard. An early one was begun before the open question, and
 * cannot answer it. */
void input_line(struct app *a, struct span line, bool early);
