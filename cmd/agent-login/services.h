/* services.h: how each service is signed in to. */
#pragma once

#include "browser.h"

#define CLIENT_NAME "agent" /* the only name that we sign in under */

/* What the flags say. All is borrowed, and may be NULL. */
struct attempt {
    const char *issuer, *resource, *client_id, *scope;
    int64_t port; /* or -1 */
};

/* Each stores what it gets, and changes no earlier sign-in if it fails. */
int chatgpt_sign_in(const struct attempt *a, struct error *err);
int openrouter_sign_in(const struct attempt *a, struct error *err);
int openrouter_sign_out(struct error *err);
int mcp_sign_in(const char *url, const struct attempt *a, struct error *err);

/* The standard flow: asks for a code for *login's client, with more fields, and adds the tokens.
 * issuer, if it is not NULL, is the only one that the code may claim to come from. */
int code_flow(struct browser *b, const char *url, const char *issuer, jv more, jv *login,
              struct error *err);
