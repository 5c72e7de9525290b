/* decoding.h: what must hold of every wire's decoder. */
#pragma once

#include "fuzz.h"

#include "agent-stream/decode.h"
#include "conversation/body.h"

/* Ids that were made up differ from run to run. */
static void blank_ids(struct buf *records) {
    for (char *at = records->data; (at = strstr(at, "\"id\":\"call_"));) {
        at += strlen("\"id\":\"call_");
        memset(at, '0', strspn(at, "0123456789abcdef"));
    }
}

static void the_reply_can_be_sent_back(const struct wire *wire, struct record reply) {
    auto_buf struct buf calls = { 0 }, request = { 0 };
    auto_mem char *model = raw_dup(record_get(reply, "model"));
    auto_conversation struct conversation h = { 0 };
    auto_body struct body b = { 0 };
    decoder_emit_calls(&calls, reply);
    CHECK(are_records(buf_span(&calls)), "%s", calls.data);
    CHECK(!raw_is(record_get(reply, "stop"), "error") || calls.len == 0, "%s", calls.data);
    conversation_say(&h, span_of("hi"));
    CHECK(conversation_add(&h, reply, &(struct error){ 0 }) == 0);
    write_body(&request, &b, &h, &(struct target){ vendors, wire, .model = model });
    CHECK(is_request(buf_span(&request)), "%s", request.data);
}

static void fuzz_decoder(const struct wire *wire, struct span body) {
    auto_buf struct buf first = { 0 }, second = { 0 };
    decode(wire, body, false, &first);
    decode(wire, body, true, &second);
    CHECK(are_records(buf_span(&first)), "%s", first.data);
    blank_ids(&first);
    blank_ids(&second);
    CHECK(span_equal(buf_span(&first), buf_span(&second)), "%s%s", first.data, second.data);

    struct span rest = buf_span(&first), last = { 0 };
    size_t streamed = 0;
    while (span_split(&rest, '\n', &last) && rest.len)
        streamed += raw_inside(raw_get(last, "text")).len;
    size_t kept = 0;
    for (struct raw_walk w = raw_walk(raw_get(last, "content")); raw_next(&w);)
        kept += raw_inside(raw_get(w.value, "text")).len;
    /* A </think> with no opener has been streamed by the time that it is known for a tag. */
    CHECK(streamed == kept || (streamed > kept && streamed - kept <= 18 &&
                               strstr(first.data, "\"field\":\"think\"")),
          "%s", first.data);
    the_reply_can_be_sent_back(wire, record_trust(last));
}
