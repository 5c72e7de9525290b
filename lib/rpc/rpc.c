#include "rpc/rpc.h"

#include "json/raw.h"

int rpc_parse(struct span text, struct buf *scratch, struct rpc *out, struct error *err) {
    enum { VERSION, ID, METHOD, PARAMS, RESULT, ERROR, ALL };
    static const char *const keys[] = {
        "jsonrpc", "id", "method", "params", "result", "error", NULL
    };
    *out = (struct rpc){ 0 };
    if (check_json(&text, scratch, err) < 0)
        return RPC_PARSE_ERROR;
    struct span part[ALL] = { 0 };
    raw_pick(text, keys, part);
    enum raw_kind id = raw_kind(part[ID]);
    bool good_id = id == RAW_STRING || id == RAW_NUMBER || id == RAW_NULL;
    bool call = raw_kind(part[METHOD]) == RAW_STRING && (good_id || id == RAW_MISSING);
    bool reply = !part[METHOD].ptr && good_id && (part[RESULT].ptr || part[ERROR].ptr);
    out->id = good_id ? part[ID] : (struct span){ 0 };
    if (!raw_is(part[VERSION], "2.0") || (!call && !reply)) {
        error_set(err, ERR_INPUT,
                  "not a JSON-RPC message; send one object with \"jsonrpc\":\"2.0\" and a method, "
                  "a result or an error");
        return RPC_INVALID_REQUEST;
    }
    out->kind = call ? (good_id ? RPC_REQUEST : RPC_NOTIFICATION)
                     : (raw_kind(part[ERROR]) == RAW_OBJECT ? RPC_ERROR : RPC_RESULT);
    out->method = part[METHOD];
    out->params = part[PARAMS];
    out->result = part[RESULT];
    out->error = part[ERROR];
    return 0;
}

static void begin(struct buf *out) {
    buf_puts(out, "{\"jsonrpc\":\"2.0\"");
}

void rpc_request(struct buf *out, int64_t id, const char *method) {
    begin(out);
    emit_int(out, "id", id);
    emit_str(out, "method", method);
    emit_object(out, "params");
}

void rpc_notification(struct buf *out, const char *method) {
    begin(out);
    emit_str(out, "method", method);
    emit_object(out, "params");
}

void rpc_result(struct buf *out, struct span id) {
    begin(out);
    emit_raw(out, "id", id);
    emit_object(out, "result");
}

void rpc_end(struct buf *out) {
    emit_object_end(out);
    emit_end(out);
}

void rpc_error(struct buf *out, struct span id, int code, const char *message) {
    begin(out);
    emit_raw(out, "id", id.ptr ? id : span_of("null"));
    emit_object(out, "error");
    emit_int(out, "code", code);
    emit_str(out, "message", message);
    rpc_end(out);
}
