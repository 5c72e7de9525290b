/* layers.h: where settings come from, and whether the project is trusted to be one of them. */
#pragma once

#include "config/claude.h"
#include "config/key.h"
#include "trust/trust.h"
#include "json/json.h"

/* From the weakest. */
enum layer { LAYER_USER, LAYER_PROJECT, LAYER_VARIABLES, LAYER_FLAGS, LAYER_COUNT };

/* Starts as { 0 }. Owns its members. */
struct layers {
    jv values[LAYER_COUNT]; /* objects; invalid for a layer that was not read */
    struct trust trust;
    struct claude claude; /* weaker than all of those */
    bool trusted;
    bool lacks_rules; /* a file that may have some is broken, as notice says */
    bool undecided;   /* only the user's word is missing */
    char *notice; /* why the project's files are not read, unless the user chose that; or NULL */
};

/* flags is an object, and may be invalid. */
int layers_read(const char *cwd, jv flags, struct layers *out, struct error *err);
/* The settings in force, "trusted" among them. The caller owns the result. */
jv layers_merge(const struct layers *l);
/* The profiles that are chosen, lent from l; NULL where there is none. */
struct chosen_profiles {
    const char *users, *projects;
};
struct chosen_profiles layers_profiles(const struct layers *l);
void layers_free(struct layers *l);

#define auto_layers __attribute__((cleanup(layers_free)))

/* The config file of LAYER_USER or LAYER_PROJECT. The caller owns the result. */
char *layers_file(enum layer layer, const char *project);
/* Reads that layer from its file's bytes. The caller owns *out. */
int layers_parse(enum layer layer, struct span bytes, const char *file, jv *out, struct error *err);
/* For settings that were merged earlier: clears "trusted" if the project has changed since, and
 * then returns a notice, which the caller owns. Otherwise NULL. */
char *layers_recheck(const char *project, jv *settings);
