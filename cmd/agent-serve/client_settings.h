/* client_settings.h: the settings that a client may choose. All others are the server's own: a
 * client that could set base_url would get the key, and one that could set stages, a shell. */
#pragma once

#include "config/setup.h"
#include "json/json.h"

/* Checks an object of settings, in which null unsets one. The caller owns *chosen. */
int client_settings_check(const struct setup *server, jv asked, jv *chosen, struct error *err);
/* Checks them further, for a loop that another program runs: its limits and its access are that
 * program's, and to unset one of ours would unset its own. */
int client_settings_check_joined(jv chosen, struct error *err);
/* ERR_POLICY if it has a tool or an access that the server's own settings lack. */
int client_settings_check_profile(const struct setup *server, const char *name, struct error *err);
/* Whether a setting concerns only the program that the user runs, and so is not for a server. */
bool client_setting_is_local(const char *name);

/* The secret that a server and its clients share. It comes from AGENT_SERVER_TOKEN, which
 * is then removed from the environment, or from the file that server_token_file names. */

/* The caller owns *token, which is NULL if none is set. */
int token_given(jv settings, char **token, struct error *err);
/* The same; failing that, the one in the state folder, which is made on first use. */
int token_for_server(jv settings, char **token, struct error *err);
