#include "acp/editor.h"

#include "acp/chat.h"
#include "base/mem.h"
#include "io/fd.h"
#include "rpc/rpc.h"

void editor_settle(struct editor *e) {
    if (fd_flush(STDOUT_FILENO, &e->out, &(struct error){ 0 }) < 0) {
        buf_free(&e->out);
        e->leaving = true;
    }
    for (struct chat *c = e->chats; c && e->leaving; c = c->next)
        chat_close(c, (struct span){ 0 });
    if (e->leaving && !e->chats)
        http_stop(e->http);
}

void editor_fail(struct editor *e, struct span id, const struct error *err) {
    static const int codes[ERR_CLOSED + 1] = {
        [ERR_NOT_FOUND] = ACP_NOT_FOUND,
        [ERR_INPUT] = RPC_INVALID_PARAMS,
        [ERR_USAGE] = RPC_INVALID_PARAMS,
    };
    rpc_error(&e->out, id, codes[err->kind] ? codes[err->kind] : RPC_INTERNAL_ERROR, err->message);
}
