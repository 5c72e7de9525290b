/* api_key.h: finds the API key, and keeps it out of messages. */
#pragma once

#include "config/setup.h"
#include "provider/target.h"

/* Starts as { 0 }. Owns its members, which are NULL if the server is asked without a key. */
struct api_key {
    char *text;
    char *source; /* a variable's name, a path, or "api_key_command" */
    bool bearer;  /* it is a token, which goes in Authorization on every wire */
};

/* From AGENT_API_KEY, the vendor's variable, api_key_file, api_key_command or the vendor's file in
 * the config folder. No key is a failure only where the target needs one. */
int api_key_find(struct api_key *s, const struct target *t, const struct setup *setup,
                 struct error *err);
/* Whether that vendor's variable or file is there. */
bool api_key_at_hand(const struct vendor *v);
/* Blanks out the key in text, which a server may have echoed. */
void api_key_hide(const struct api_key *s, char *text);
void api_key_free(struct api_key *s);
