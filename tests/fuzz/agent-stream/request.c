/* Records as a conversation, through each wire's encoder. */
#include "fuzz.h"

#include "agent-stream/decode.h"
#include "conversation/conversation.h"
#include "wire/wire.h"

static size_t count_vendors(void) {
    size_t count = 1;
    while (vendors[count].name)
        count++;
    return count;
}

static void fuzz(struct span input) {
    struct target t = { &vendors[random_below(count_vendors())], wires[random_below(3)],
                        .model = (char[]){ "m" } };
    if (t.wire == &wire_anthropic || (t.wire == &wire_chat && random_below(2)))
        t.cache_mark = ",\"cache_control\":{}";
    auto_conversation struct conversation h = { 0 };
    auto_body struct body kept = { 0 }, fresh = { 0 };
    auto_buf struct buf cached = { 0 }, made = { 0 }, scratch = { 0 }, text = { 0 };
    struct error err;
    struct record r;
    for (struct span line; span_split(&input, '\n', &line);) {
        if (record_parse(line, &scratch, &r, &err) > 0)
            conversation_add(&h, r, &err);
        if (random_below(2))
            body_build(&kept, &h, (struct preamble){ .target = &t });
    }
    write_body(&cached, &kept, &h, &t);
    write_body(&made, &fresh, &h, &t);
    CHECK(is_request(buf_span(&made)), "%s", made.data);
    CHECK(span_equal(buf_span(&cached), buf_span(&made)), "%s\n%s", cached.data, made.data);

    body_leave_out(&kept, random_below(2) ? CAUSE_IMAGES : CAUSE_SIGNATURES);
    buf_resize(&cached, 0);
    write_body(&cached, &kept, &h, &t);
    CHECK(is_request(buf_span(&cached)), "%s", cached.data);
    conversation_prompt(&h, &text);
    CHECK(text.len == 0 || is_clean(buf_span(&text)), "%s", text.data);
    buf_resize(&text, 0);
    size_t tokens = 1 + random_below(300);
    conversation_as_text(&text, &h, (int64_t)tokens);
    CHECK(text.len <= tokens * 3 + 20 && is_utf8(buf_span(&text)), "%s", text.data);
}
