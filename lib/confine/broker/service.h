/* service.h: keeps tools from our own TCP ports, whatever they have been granted. */
#pragma once

#include <stdbool.h>

/* Marks the port for as long as the descriptor that is returned stays open. Other programs, of any
 * user, see the mark. -1 if it is marked already. */
int service_mark(int port);
bool service_marked(int port);
