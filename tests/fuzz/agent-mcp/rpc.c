/* What an MCP server sends, and the .mcp.json that names it. */
#include "fuzz.h"

#include "config/claude.h"
#include "offer/answer.h"
#include "rpc/rpc.h"

static void any_message_can_be_answered(struct span text) {
    auto_buf struct buf scratch = { 0 }, mended = { 0 }, answer = { 0 }, words = { 0 };
    auto_buf struct buf images = { 0 };
    struct rpc message, back;
    struct error err = { 0 };
    int code = rpc_parse(text, &scratch, &message, &err);
    rpc_error(&answer, message.id, code, err.message);
    CHECK(rpc_parse(buf_span(&answer), &mended, &back, &err) == 0 && !mended.len, "%s",
          answer.data);
    CHECK(back.kind == RPC_ERROR && (!message.id.ptr || span_equal(back.id, message.id)));
    emit_array(&images, NULL);
    content_render(message.result, &words, &images);
    emit_array_end(&images);
    CHECK(is_utf8(buf_span(&words)) && is_clean(buf_span(&images)), "%s", images.data);
}

static void fuzz(struct span input) {
    any_message_can_be_answered(input);
    auto_jv jv servers = jv_invalid();
    if (claude_parse_servers(input, &servers, &(struct error){ 0 }) < 0)
        return;
    for (struct json_walk w = json_walk(servers); json_next(&w);)
        CHECK(json_is(w.value, JV_KIND_OBJECT));
}
