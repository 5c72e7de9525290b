/* browser.h: the user's part of a sign-in. The browser is sent to the server, and comes back to a
 * loopback port with a code; from another machine, the user pastes the address that it came to. */
#pragma once

#include "base/id.h"
#include "http/http.h"
#include "json/json.h"

/* Starts as { 0 }, and must stay in place. Owns its members. */
struct browser {
    char *redirect; /* our address, for the server */
    char *verifier; /* PKCE's secret */
    struct id state;
    struct http *http;
    jv returned; /* the fields that the browser came back with */
};

/* Listens on the first free one of port (0: any) and the spare ones after it. */
int browser_open(struct browser *b, int port, int spare_ports, struct error *err);
/* Sends the user to url with those fields and PKCE's, and waits until b->returned holds a code.
 * A refusal is ERR_AUTH, and giving up ERR_CANCELLED. */
int browser_authorize(struct browser *b, const char *url, jv fields, struct error *err);
void browser_free(struct browser *b);

#define auto_browser __attribute__((cleanup(browser_free)))
