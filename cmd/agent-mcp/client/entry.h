/* entry.h: one server's entry in the setting "mcp". Entries come from editors and .mcp.json as well
 * as from our config, so they are judged here. */
#pragma once

#include "output/mask.h"
#include "json/json.h"

/* Starts as { 0 }. Owns its members, but for masks. Exactly one of argv and url is set. */
struct entry {
    jv argv, env; /* an array and an object of strings */
    char *cwd;    /* absolute; NULL unless it is given */
    char *url;
    struct buf headers; /* one a line */
    int64_t timeout_ms;
    struct masks *masks; /* borrowed: gets each secret that the server is given; or NULL */
};

/* Checks value and fills in each ${NAME} and ${NAME:-default}. Free *out even on failure. */
int entry_read(jv value, const char *workspace, struct entry *out, struct error *err);
/* A server may repeat what it was given, as in an error. name tells how secret the value is. */
void entry_mask(const struct entry *e, const char *name, const char *value);
/* A name that can stand in mcp__NAME__TOOL and be found there again. The caller owns it. */
char *entry_name(const char *written);
void entry_free(struct entry *e);
