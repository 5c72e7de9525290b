/* wishes.h: the settings that a client may choose. All others are the server's own: a client that
 * could set base_url would get the key, and one that could set stages, a shell. */
#pragma once

#include "config/setup.h"

/* Checks an object of settings, in which null unsets one. The caller owns *wishes. */
int wishes_check(const struct setup *server, jv asked, jv *wishes, struct error *err);
/* Checks them further, for a loop that another program runs: its limits and its access are that
 * program's, and to unset one of ours would unset its own. */
int wishes_check_joined(jv wishes, struct error *err);
/* ERR_POLICY if it has a tool or an access that the server's own settings lack. */
int wishes_check_profile(const struct setup *server, const char *name, struct error *err);
/* Whether a setting concerns only the program that the user runs, and so is not for a server. */
bool wishes_local(const char *name);
