/* acp.h: the Agent Client Protocol, version 1, on stdio. */
#pragma once

#include "http/http.h"
#include "json/json.h"

enum { ACP_AUTH_REQUIRED = -32000, ACP_NOT_FOUND = -32002 };

/* The program at the other end of stdio. */
struct editor {
    struct http *http;
    jv flags;
    struct buf out;
    struct chat *chats;
    int64_t requests; /* that we have made */
    bool shows_notices;
    bool leaving;
};

/* Writes what waits in out; and once the editor has left, ends its sessions and then the loop. */
void editor_settle(struct editor *e);
/* Answers a request with the code that suits the error. */
void editor_fail(struct editor *e, struct span id, const struct error *err);

/* Serves until stdin ends. Borrows flags, which every session gets. */
int acp_run(jv flags, struct error *err);
