/* store.h: a project's .agent-web folder, through which commands, server and browser meet. */
#pragma once

#include "json/json.h"

#define STORE_NAME ".agent-web"
#define STORE_MAIN_SESSION "cli-main"
#define STORE_TOKEN "token"
/* These are in a session's folder. */
#define STORE_STATE "state.json"
#define STORE_LOG "events.jsonl"
#define STORE_INBOX "inbox/events.jsonl"
#define STORE_SERVER "server.json"

/* Starts as STORE_CLOSED. While it is open, it holds the session's lock: state, inbox and log
 * change together, and for one process at a time. */
struct store {
    char *project, *path, *session_path; /* absolute */
    const char *session;                 /* borrowed */
    int root, folder, lock;              /* .agent-web, and the session's folder */
    jv created, preserved;               /* the paths that were made, and those found there */
};

#define STORE_CLOSED                                                                               \
    { .root = -1, .folder = -1, .lock = -1 }

enum store_mode {
    STORE_EXISTING, /* else ERR_NOT_FOUND */
    STORE_CREATE,   /* if the session has no state */
    STORE_COMPLETE, /* makes whatever is missing */
    STORE_RESET,    /* and rewrites the default files */
};

/* A NULL project is the current folder, and a NULL session the main one. A folder that was made
 * elsewhere, as by a clone or a copy, counts as missing; to create, its files are first set aside.
 */
int store_open(struct store *s, const char *project, const char *session, enum store_mode mode,
               struct error *err);
int store_write_shell(struct store *s, bool overwrite, struct error *err);
/* Makes one if there is none. */
int store_provide_token(struct store *s, struct error *err);
/* The caller owns the result. */
char *store_token(const struct store *s, struct error *err);
/* Whether a server shows this session now. If so and address is not NULL, its JSON is appended. */
bool store_served(const struct store *s, struct buf *address);
void store_close(struct store *s);

#define auto_store __attribute__((cleanup(store_close)))

/* Letters, digits, '_' and '-': what may name a session, a panel or an input. */
bool store_valid_id(const char *id);
/* text with each run of other characters as one '-', and none at either end. May be empty. The
 * caller owns it. */
char *store_slug(const char *text);

/* Marks a panel that we made from text, so that it is known to hold no script or link but
 * ours. The mark depends on the token, which the author of an HTML file does not know. */

void seal_add(const struct store *s, struct buf *html);
bool seal_holds(const struct store *s, struct span html);
