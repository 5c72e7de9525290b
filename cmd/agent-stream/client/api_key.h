/* api_key.h: finds the API key, and keeps it out of messages. */
#pragma once

#include "config/setup.h"
#include "provider/target.h"

/* Starts as { 0 }. Owns its members, which are NULL if the server is asked without a key. */
struct api_key {
    char *text;
    char *source; /* a variable's name, a path, or "api_key_command" */
    bool bearer;  /* it is a token, which goes in Authorization on every wire */
    bool refused; /* by the provider */
    bool signs;   /* it is an AWS secret key, which is not sent */
};

/* See KEYS in agent-stream(1). settings are those of t's provider. No key is a failure only where
 * the target needs one. */
int api_key_find(struct api_key *s, const struct target *t, jv settings, const struct setup *setup,
                 struct error *err);
/* The first of a list of variables that is set. The caller owns its name. */
char *api_key_first_set(const char *names);
/* Whether that vendor's variable, file or sign-in is there. */
bool api_key_at_hand(const struct vendor *v);
/* Blanks out the key in text, which a server may have echoed. */
void api_key_hide(const struct api_key *s, char *text);
/* Every provider's key that lies in a file, by its path; invalid if there is none. The caller owns
 * it. */
jv api_key_all_stored(jv settings);
void api_key_free(struct api_key *s);
