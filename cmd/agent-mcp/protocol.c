#include "protocol.h"

#include "base/mem.h"
#include "base/version.h"

const char *const protocol_handshakes[] = { "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05",
                                            NULL };

const char *protocol_handshake(struct span raw) {
    const char *const *version = protocol_handshakes;
    while (*version && !raw_is(raw, *version))
        version++;
    return *version;
}

void protocol_identify(struct buf *out, const char *key) {
    emit_object(out, key);
    emit_str(out, "name", "agent");
    emit_str(out, "version", AGENT_VERSION);
    emit_object_end(out);
}

void protocol_refuse(struct buf *out, const struct rpc *request) {
    auto_mem char *message = mem_format("there is no method %.*s", SPAN_ARG(request->method));
    rpc_error(out, request->id, RPC_NO_METHOD, message);
}
