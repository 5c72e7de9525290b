/* oauth.h: requests to an authorization server. */
#pragma once

#include "json/json.h"

/* Fails unless the address is HTTPS or, if loopback is allowed, HTTP to this machine. */
int oauth_check_url(const char *url, bool loopback, struct error *err);
/* Appends an object of strings as NAME=VALUE&... */
void oauth_form(struct buf *out, jv fields);
/* The fields of an address's query, as an object that the caller owns. */
jv oauth_query(const char *url);
/* A parameter's value in a WWW-Authenticate, which the caller owns; NULL if there is none. */
char *oauth_parameter(const char *challenge, const char *name);

enum oauth_body { OAUTH_GET, OAUTH_FORM, OAUTH_JSON };

/* Sends fields, and gives the JSON answer, which the caller owns; it is invalid if there is none.
 * A refusal is ERR_AUTH with the server's reason, and trouble that may pass is ERR_NETWORK. */
int oauth_ask(const char *url, enum oauth_body kind, jv fields, jv *answer, struct error *err);
/* Posts a form, as the login's client, to the address in that member of it: see login.h. */
int oauth_ask_as(jv login, const char *endpoint, jv fields, jv *answer, struct error *err);
/* Asks the token endpoint with a grant's fields, and puts the tokens and their scope in *login. */
int oauth_grant(jv *login, jv fields, struct error *err);
/* Whether text can stand in a header as one word. */
bool oauth_is_token(const char *text);
