/* paths.h: where the toolkit keeps things. Nothing here touches the disk. The caller owns each
 * path that is returned. */
#pragma once

#include <stdbool.h>

enum place {
    PLACE_CONFIG,  /* $XDG_CONFIG_HOME/agent */
    PLACE_STATE,   /* $XDG_STATE_HOME/agent */
    PLACE_CACHE,   /* $XDG_CACHE_HOME/agent */
    PLACE_DATA,    /* $XDG_DATA_HOME/agent */
    PLACE_RUNTIME, /* $XDG_RUNTIME_DIR/agent, else the state folder */
};

/* Lent. */
const char *paths_home(void);
/* name within that folder, or the folder itself if name is NULL. */
char *paths_in(enum place place, const char *name);
/* path with a leading ~ expanded and, if it is relative and base is not NULL, put under base. */
char *paths_resolve(const char *base, const char *path);
/* Whether path is folder or lies below it, going by their text: both should be canonical. */
bool paths_within(const char *path, const char *folder);
