/* borrowed.h: calls that plugins make to the tool stage. They have passed the hooks already, and
 * their results go back to the hook stage, never to the session. */
#pragma once

#include "record/record.h"

struct machine;

void borrowed_start(struct machine *m, struct record call);
/* Takes what the tool stage says about one of them. */
bool borrowed_take(struct machine *m, struct record r);
/* The tool stage has died, so they all fail. */
void borrowed_fail(struct machine *m, const struct error *why);
