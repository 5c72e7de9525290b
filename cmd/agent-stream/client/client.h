/* client.h: the link to the provider: who it is, the key, and the connection. */
#pragma once

#include "client/api_key.h"
#include "client/route.h"
#include "provider/fault.h"
#include "transfer/transfer.h"

/* Starts as { 0 }, with setup lent, and watch if there is one. Owns the rest. */
struct client {
    jv given, settings; /* as they came, and as they are for the model's own provider */
    struct target target;
    struct api_key key;
    bool has_key;    /* it has been looked for */
    bool listed;     /* the server has been asked about this model */
    char *first_url; /* where the user's general key was meant to go */
    struct transfer *http;
    int64_t used_at; /* when its last request ended; or 0 */
    const struct setup *setup;
    const struct transfer_watch *watch;
};

/* Borrows the settings. Returns 1 if the model or its provider is now another, 0 if not, or -1 with
 * nothing changed. */
int client_configure(struct client *c, jv given, struct error *err);
/* Sets up libcurl now, while there is nothing else to do. */
void client_warm_up(struct client *c);
/* Shakes hands with an HTTPS provider ahead of a request, unless it has just been asked. */
void client_connect(struct client *c);
/* Fills in the request's address (see route_url()), headers and watch, and sends it. Anything but a
 * 2xx answer fails. The caller frees answer->body either way. */
int client_send(struct client *c, const char *endpoint, struct transfer_request request,
                struct transfer_answer *answer, struct fault *fault);
/* After a refusal of the key: reads its file or runs its command again. True if it is another. */
bool client_renew_key(struct client *c);
/* The milliseconds that the last answer asked us to wait before another request, or -1. */
int64_t client_asked_delay(const struct client *c);
/* Takes a local server's word for what it is, if nothing else has told. name may be NULL. */
void client_recognise(struct client *c, const char *name);
void client_free(struct client *c);

#define auto_client __attribute__((cleanup(client_free)))

/* Appends a model record for each model of each provider, with its window and price where they are
 * known. It fails only if no provider answers. */
int client_list_models(struct client *c, struct buf *out, struct error *err);
/* Asks the server about the client's model, once, if its window is unknown or a price is needed.
 * A server that does not say is no failure. */
void client_learn(struct client *c, bool needs_price);
/* Likewise, of a server that knows a model's window only while that is loaded. */
void client_learn_loaded(struct client *c);
