/* settings.h: the settings in force, as one JSON object that holds only what somebody set. The
 * getters take a path such as "env.pass", and fall back on the default in the key's row.
 * A program gets them from setup.h. */
#pragma once

#include "config/key.h"

/* later on top of earlier, by each key's rule. Borrows both; the caller owns the result. */
jv settings_merge(jv earlier, jv later);

/* The caller owns the result, which is invalid if there is neither a value nor a default. */
jv settings_get(jv settings, const char *path);
/* Lent for as long as settings is held unchanged. NULL if there is none. */
const char *settings_str(jv settings, const char *path);
bool settings_is(jv settings, const char *path, const char *text);
bool settings_true(jv settings, const char *path);
/* 0 if there is none. */
int64_t settings_count(jv settings, const char *path);
double settings_number(jv settings, const char *path);

/* Whether the model's name would pick the vendor that gets a key which is tied to none. */
bool settings_key_is_loose(jv settings);

/* The settings that say what tools may do, and whether one set of them allows more than
 * another. */

/* Each is stricter than the one before. */
enum permission_mode { MODE_AUTO, MODE_ACCEPT_EDITS, MODE_ASK, MODE_PLAN };

enum permission_mode permission_mode_of(jv settings);
/* The level in force: the setting `sandbox`, but read-only in plan mode. Lent as settings_str(). */
const char *settings_sandbox(jv settings);
/* Those of settings' members. The caller owns the object. */
jv access_of(jv settings);
/* The name of a setting by which settings allow more than bound does, or NULL. */
const char *access_beyond(jv settings, jv bound);

/* A named bundle of settings, from the user's config or built in. */

/* Every profile by name, the built-in ones first. The caller owns the object. */
jv profile_all(jv settings);
/* Lays the profile over *settings, for the user's own choice. */
int profile_apply(jv *settings, const char *name, struct error *err);
/* The same for anyone else's choice: the tools and the confinement can only get tighter. */
int profile_narrow(jv *settings, const char *name, struct error *err);
