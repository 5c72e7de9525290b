/* The cache of encoded messages, and the tables that judge hosts and errors. */
#include "base/mem.h"
#include "check.h"
#include "conversation/body.h"
#include "conversation/conversation.h"
#include "json/raw.h"

static void add_random(struct conversation *h) {
    static const char *const ids[] = { "a", "b", "a|b", "" };
    static const char *const stops[] = { "end", "tool_use", "error" };
    auto_buf struct buf line = { 0 }, text = { 0 };
    random_text(&text, random_below(3) ? 3 : 400, false); /* long ones are lent */
    size_t kind = random_below(13);
    if (kind < 4) {
        emit_record(&line, "assistant");
        emit_str(&line, "stop", RANDOM_OF(stops));
        emit_raw(&line, "content", span_of("[{\"type\":\"text\""));
        emit_text(&line, "text", buf_span(&text));
        for (size_t calls = random_below(3); calls > 0; calls--)
            buf_printf(&line, "},{\"type\":\"tool_call\",\"name\":\"n\",\"id\":\"%s\"",
                       RANDOM_OF(ids));
        buf_puts(&line, "}]");
    } else if (kind < 12) {
        emit_record(&line, kind < 8 ? "user" : "tool_result");
        emit_text(&line, kind < 8 ? "text" : "content", buf_span(&text));
        emit_str(&line, "id", RANDOM_OF(ids));
        if (random_below(4) == 0)
            emit_raw(&line, "images",
                     span_of("[{\"media_type\":\"image/png\",\"data\":\"aGk=\"}]"));
    } else {
        emit_record(&line, "compaction");
        emit_text(&line, "summary", buf_span(&text));
        emit_int(&line, "kept", (int64_t)random_below(4));
    }
    emit_object_end(&line);
    conversation_add(h, record_trust(buf_span(&line)), &(struct error){ 0 });
}

static void write_body(struct buf *out, struct body *b, const struct conversation *h,
                       const struct target *t) {
    body_build(b, h, (struct preamble){ .target = t });
    for (size_t i = 0; i < b->part_count; i++)
        buf_add(out, b->parts[i]);
}

static void a_cached_body_is_what_a_fresh_one_would_be(void) {
    for (int round = 0; round < 300; round++) {
        struct target t = { &vendors[random_below(16)], wires[random_below(3)],
                            .model = (char[]){ "m" } };
        if (t.wire == &wire_anthropic || (t.wire == &wire_chat && random_below(2)))
            t.cache_mark = ",\"cache_control\":{}";
        auto_conversation struct conversation h = { 0 };
        auto_body struct body kept = { 0 };
        for (int step = 0; step < 12; step++) {
            auto_body struct body fresh = { 0 };
            auto_buf struct buf cached = { 0 }, made = { 0 }, scratch = { 0 };
            for (size_t count = random_below(4); count > 0; count--)
                add_random(&h);
            write_body(&cached, &kept, &h, &t);
            write_body(&made, &fresh, &h, &t);
            struct span json = buf_span(&made);
            CHECK(span_equal(buf_span(&cached), json), "%s", buf_str(&cached));
            CHECK(check_json(&json, &scratch, &(struct error){ 0 }) == 0, "%s", buf_str(&made));
        }
        auto_buf struct buf transcript = { 0 };
        size_t tokens = 1 + random_below(100);
        conversation_as_text(&transcript, &h, (int64_t)tokens);
        CHECK(transcript.len <= tokens * 3 + 20, "%zu bytes", transcript.len);
    }
}

static void a_host_is_matched_by_whole_labels(void) {
    CHECK(vendor_at("API.Z.AI", "443") == vendor_named("z.ai"));
    CHECK(vendor_at("token-plan-ams.xiaomimimo.com", "443") == vendor_named("Xiaomi"));
    CHECK(vendor_at("gpu.example.test", "11434") == vendor_named("ollama"));
    CHECK(!vendor_at("fizz.ai", "443") && !vendor_at("openai.com.example.test", "443"));
    CHECK(!vendor_at("bucket.oss-cn-beijing.aliyuncs.com", "443"));
}

static void errors_are_told_apart(void) {
    static const struct {
        long status;
        const char *body;
        enum error_kind kind;
        bool transient;
    } cases[] = {
        { 429, "{\"error\":{\"message\":\"too many tokens; the prompt is too long\"}}",
          ERR_RATE_LIMIT, true },
        { 429, "{\"error\":{\"code\":\"insufficient_quota\",\"message\":\"pay\"}}", ERR_QUOTA },
        { 429, "{\"error\":{\"code\":\"1113\",\"message\":\"pay\"}}", ERR_QUOTA },
        { 429, "{\"error\":{\"code\":\"1302\",\"message\":\"slow\"}}", ERR_RATE_LIMIT, true },
        { 429, "[{\"error\":{\"message\":\"You exceeded your current quota\"}}]", ERR_RATE_LIMIT,
          true },
        { 500, "{\"error\":{\"message\":\"insufficient balance (1008)\"}}", ERR_QUOTA },
        { 400, "{\"error\":{\"message\":\"Your credit balance is too low\"}}", ERR_QUOTA },
        { 402, "", ERR_QUOTA },
        { 400, "{\"error\":{\"message\":\"prompt is too long: 9 tokens > 8 maximum\"}}",
          ERR_OVERFLOW },
        { 400, "data: {\"error\":{\"code\":1261,\"message\":\"no\"}}", ERR_OVERFLOW },
        { 400, "{\"error\":{\"message\":\"x\",\"metadata\":{\"raw\":\"context_length_exceeded\"}}}",
          ERR_OVERFLOW },
        { 400, "{\"detail\":\"Prompt is too large for model with 8 tokens\"}", ERR_OVERFLOW },
        { 413, "", ERR_OVERFLOW },
        { 413, "{\"error\":{\"message\":\"Too large on tokens per minute\"}}", ERR_RATE_LIMIT },
        { 400, "{\"error\":\"Incorrect API key provided\"}", ERR_AUTH },
        { 400, "{\"error\":{\"type\":\"server_error\",\"message\":\"bad field\"}}", ERR_PROVIDER },
        { 500, "{\"error\":{\"message\":\"tools param requires --jinja flag\"}}", ERR_PROVIDER },
        { 502, "<html>Bad gateway</html>", ERR_PROVIDER, true },
        { 0, "{\"type\":\"error\",\"code\":\"rate_limit_exceeded\",\"message\":\"x\"}",
          ERR_RATE_LIMIT, true },
        { 0, "{\"response\":{\"error\":{\"code\":\"server_error\",\"message\":\"x\"}}}",
          ERR_PROVIDER, true },
        { 0, "{\"error\":{\"code\":\"tool_use_failed\",\"message\":\"x\"}}", ERR_PROVIDER },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fault f = { 0 };
        fault_read(&f, cases[i].status, span_of(cases[i].body));
        CHECK(f.error.kind == cases[i].kind && f.transient == cases[i].transient, "%s",
              cases[i].body);
    }
}

static void a_delay_doubles_up_to_a_minute(void) {
    CHECK(fault_delay(1000, 3, -1, 0) == 4000 && fault_delay(1000, 3, -1, 1000) == 3000);
    CHECK(fault_delay(1000, 99, -1, 0) == 60000 && fault_delay(1000, 1, 999999, 5) == 60000);
}

int main(void) {
    RUN(a_cached_body_is_what_a_fresh_one_would_be);
    RUN(a_host_is_matched_by_whole_labels);
    RUN(errors_are_told_apart);
    RUN(a_delay_doubles_up_to_a_minute);
    return check_status();
}
