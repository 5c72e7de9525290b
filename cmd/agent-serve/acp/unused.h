/* unused.h: the sessions that an editor has been given and has sent no prompt to. They have no
 * file yet, but the editor may load them after a restart. Each is remembered for a month. */
#pragma once

#include <stdbool.h>

/* id has passed id_valid(). A failure costs only the loading of a session that holds nothing. */
void unused_add(const char *id);
bool unused_has(const char *id);
void unused_remove(const char *id);
