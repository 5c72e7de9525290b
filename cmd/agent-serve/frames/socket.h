/* socket.h: one client of /ws/sessions/ID. */
#pragma once

#include "http/http.h"

void socket_open(struct http_call *c);
