/* profile.h: a named bundle of settings, from the user's config or built in. */
#pragma once

#include "config/key.h"

/* Every profile by name, the built-in ones first. The caller owns the object. */
jv profile_all(jv settings);
/* Lays the profile over *settings, for the user's own choice. */
int profile_apply(jv *settings, const char *name, struct error *err);
/* The same for anyone else's choice: the tools and the confinement can only get tighter. */
int profile_narrow(jv *settings, const char *name, struct error *err);
