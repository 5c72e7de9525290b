/* client.h: a WebSocket to another server, in the loop of http.h. */
#pragma once

#include "http/http.h"

/* Starts to connect to a ws, wss, http or https URL; TLS is checked against the system's store.
 * token is NULL, or goes in the Authorization header. No redirect is followed.
 *
 * Call http_keep() on the result, and send nothing until the server has. *why must outlast the
 * call: before `closed`, it gets the cause, which is ERR_AUTH if the server refused us. The result
 * is NULL for a bad URL. */
struct http_call *http_connect(struct http *h, const char *address, const char *token,
                               struct error *why);
/* Ends the call without a word to the server, or to `closed`. */
void http_hang_up(struct http_call *c);
