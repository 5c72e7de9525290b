/* token.h: the secret that a server and its clients share. It comes from AGENT_SERVER_TOKEN, which
 * is then removed from the environment, or from the file that server_token_file names. */
#pragma once

#include "json/json.h"

/* The caller owns *token, which is NULL if none is set. */
int token_given(jv settings, char **token, struct error *err);
/* The same; failing that, the one in the state folder, which is made on first use. */
int token_for_server(jv settings, char **token, struct error *err);
