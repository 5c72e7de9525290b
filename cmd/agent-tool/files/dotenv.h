/* dotenv.h: finds the workspace's .env files, and has their secrets masked. */
#pragma once

#include "config/setup.h"
#include "output/mask.h"

/* Starts as { 0 }. */
struct dotenv {
    jv files;          /* by path, how each stood when it was last read */
    int64_t next_walk; /* walks are spaced out by their cost, so a large tree slows no call */
};

/* Reads the files that are new or have changed. A call's input makes it look harder if that speaks
 * of such a file; it may be absent. */
void dotenv_refresh(struct dotenv *d, const struct setup *setup, struct span input,
                    struct masks *masks);
/* Reads those whose paths stand in a raw JSON text, as they do in what grep prints. */
void dotenv_follow(struct dotenv *d, const struct setup *setup, struct span json,
                   struct masks *masks);
/* Adds the secrets of such a file's other versions, which a command has printed: in a diff, or
 * because it named REVISION:PATH to git. Both are raw JSON strings. */
void dotenv_take_versions(struct span command, struct span output, struct masks *masks);
/* Adds the secrets among the assignments of one file, those in comments too. */
void dotenv_parse(struct span text, struct masks *masks);
