/* farewell.h: what is said once the screen has been left. */
#pragma once

#include "app.h"

/* Appends how to attach or resume, and where to find any text that was typed and not sent. A draft
 * is kept in the history, else in a file, else by being printed; a queued message is printed. */
void farewell_say(struct app *a);
