/* chat.h: an editor's session, and its agent-loop. Each id is a raw request id, which is copied. */
#pragma once

#include "acp/acp.h"
#include "acp/choices.h"
#include "acp/updates.h"
#include "base/id.h"
#include "pump.h"
#include "rpc/rpc.h"

enum chat_opening { CHAT_NEW, CHAT_LOAD, CHAT_RESUME };

struct chat {
    struct editor *editor;
    struct id id;
    char *workspace;
    struct pump pump;
    enum { CHAT_STARTING, CHAT_REPLAYING, CHAT_OPEN, CHAT_CLOSING } state;
    enum chat_opening opening;
    struct buf opener, prompter, closer; /* the ids of the requests that await an answer */
    enum { AWAIT_RESULT, AWAIT_COMPACTION, AWAIT_INVOKED } awaited; /* by the prompt */
    bool cancelled;
    struct buf early;    /* notices from before the editor knew the session */
    struct buf commands; /* the catalog's raw list */
    jv questions;        /* each open one's raw id, by the id of our request */
    struct choices choices;
    struct updates updates;
    struct chat *next;
};

/* NULL unless the session is open or opening. */
struct chat *chat_find(const struct editor *e, struct span session_id);

/* Each of these answers the request in time, unless it fails. */
int chat_open(struct editor *e, const struct rpc *request, enum chat_opening how,
              struct error *err);
int chat_prompt(struct chat *c, const struct rpc *request, struct error *err);
/* id may be missing. */
void chat_close(struct chat *c, struct span id);

void chat_cancel(struct chat *c);
/* Takes the editor's reply, if it is to one of this session's questions. */
void chat_take_reply(struct chat *c, const struct rpc *reply);
/* Kills its loop. */
void chat_free(struct chat *c);
