/* supervisor.h: starts or finds the agent-loop that the app talks to, and parts from it. */
#pragma once

#include "app/app.h"

/* Both set a->loop. configure is the record to begin with, and socket a path. */
int supervisor_start(struct app *a, struct span configure, struct error *err);
int supervisor_attach(struct app *a, const char *socket, struct error *err);
/* Tells it to quit and waits for that, or leaves it running, as a->leaving says. If it has gone
 * unasked, that is the failure. */
int supervisor_part(struct app *a, struct error *err);
/* Once the screen has been left: appends how to attach or resume, and where to find any text that
 * was typed and not sent. A draft is kept in the history, else in a file, else by being printed; a
 * queued message is printed. */
void supervisor_say_goodbye(struct app *a);
