/* login.h: a stored sign-in, in logins/NAME.json of the state folder, which tools cannot read.
 * It is an object with: version; for, the one address that its token may go to; client_id,
 * client_secret and basic (the secret goes in a header); token_url, revoke_url, resource, scope;
 * access_token, refresh_token and renew_at (milliseconds since 1970). */
#pragma once

#include "json/json.h"

/* The name of the login for an MCP server's address. The caller owns it. */
char *login_name_of(const char *url);
/* ERR_NOT_FOUND if there is none. The caller owns *out. */
int login_read(const char *name, jv *out, struct error *err);
bool login_exists(const char *name);
int login_write(const char *name, jv login, struct error *err);
/* Drops its tokens, and asks the server to revoke them. ERR_NOT_FOUND if there were none; with any
 * other failure in *unrevoked, they are gone from here all the same. */
int login_end(const char *name, struct error *unrevoked, struct error *err);
/* A token for the address url, which the caller owns. It is refreshed first if it is old, or is the
 * one that was refused (or NULL). ERR_NOT_FOUND: not signed in; ERR_AUTH: no longer. */
char *login_token(const char *name, const char *url, const char *refused, struct error *err);
