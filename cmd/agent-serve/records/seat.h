/* seat.h: a client of /ws/records. Its seat is a connection to a loop's socket and a tape, both of
 * which wait for it when its WebSocket drops. */
#pragma once

#include "server/server.h"

void seat_open(struct http_call *c);
void seat_free_all(struct server *s);
