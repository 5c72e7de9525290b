/* credentials.h: the model providers' keys, outside agent-stream.
 *
 * Only agent-stream and the programs that start it inherit the key variables. The other stages are
 * told in a "secrets" member, an object of names and values, and only what they need: the tool
 * stage to mask a key, and any stage to pass on one that the user's settings name. */
#pragma once

#include "record/record.h"
#include "json/json.h"

/* Blanks the key variables in /proc/PID/environ. getenv() and children still see them. */
void credentials_conceal(void);
/* Our environment without the key variables. Free the list; its strings are lent. */
char **credentials_stripped_environment(void);

/* Every key that we know, by the name of its variable or other source. The caller owns it. */
jv credentials_all(void);
/* Adds "secrets" to an open record: all, or only the variables whose names occur in settings. */
void credentials_emit(struct buf *out, jv settings, bool all);
/* Learns a record's "secrets". Those that are key variables are set, in memory only. */
void credentials_take(struct record r);
