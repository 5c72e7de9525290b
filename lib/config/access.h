/* access.h: the settings that say what tools may do, and whether one set of them allows more than
 * another. */
#pragma once

#include "config/key.h"

/* Those of settings' members. The caller owns the object. */
jv access_of(jv settings);
/* The name of a setting by which settings allow more than bound does, or NULL. */
const char *access_beyond(jv settings, jv bound);
/* The tools of wanted that are also in allowed, which is invalid for all of them. Borrows both; the
 * caller owns the list. */
jv access_common_tools(jv allowed, jv wanted);
