/* Properties of the event parser and of the three decoders. */
#include "decode.h"

enum { ROUNDS = 600 };

static void events_survive_any_line_ends_and_cuts(void) {
    static const char *const ends[] = { "\n", "\r\n", "\r" };
    static const char *const noise[] = { ": ping", "event: x", "id: 1", "database: no",
                                         "Data: no" };
    static const char *const values[] = { "", "a", " lead", "x:y", "é漢", "data: z" };
    for (int round = 0; round < ROUNDS; round++) {
        auto_buf struct buf body = { 0 }, sent = { 0 }, got = { 0 };
        const char *end = RANDOM_OF(ends);
        buf_puts(&body, random_below(2) ? UTF8_BOM : "");
        for (size_t events = random_below(6); events > 0; events--) {
            for (size_t lines = 1 + random_below(3); lines > 0; lines--) {
                const char *value = RANDOM_OF(values);
                const char *colon = *value == ' ' || random_below(2) ? ": " : *value ? ":" : "";
                buf_printf(&body, "data%s%s%s", colon, value, end);
                buf_printf(&sent, "%s%c", value, lines > 1 ? '\n' : '|');
                if (random_below(3) == 0)
                    buf_printf(&body, "%s%s", RANDOM_OF(noise), end);
            }
            buf_printf(&body, "%s%s", end, random_below(4) ? "" : end);
        }
        buf_printf(&body, "data: never ended%s", end);
        struct sse s = { 0 };
        for (struct span rest = buf_span(&body), piece, data; rest.len;) {
            auto_mem char *copy = next_cut(&rest, round % 2 ? 3 : 60, &piece);
            for (sse_feed(&s, piece); sse_next(&s, &data);)
                buf_printf(&got, "%.*s|", SPAN_ARG(data));
        }
        sse_free(&s);
        CHECK(span_equal(buf_span(&got), buf_span(&sent)), "%s", buf_str(&got));
    }
}

/* What stands before and after a piece of text, and of a call's arguments. */
static const struct dialect {
    const char *text[2], *call, *arguments[2], *end;
} dialects[] = {
    { { "{\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\","
        "\"text\":",
        "}}" },
      "{\"type\":\"content_block_start\",\"index\":1,\"content_block\":{\"type\":\"tool_use\","
      "\"id\":\"c\",\"name\":\"n\"}}",
      { "{\"type\":\"content_block_delta\",\"index\":1,\"delta\":{\"type\":\"input_json_delta\","
        "\"partial_json\":",
        "}}" },
      "{\"type\":\"message_stop\"}" },
    { { "{\"choices\":[{\"delta\":{\"content\":", "}}]}" },
      "{\"choices\":[{\"delta\":{\"tool_calls\":[{\"index\":0,\"id\":\"c\",\"function\":{\"name\":"
      "\"n\"}}]}}]}",
      { "{\"choices\":[{\"delta\":{\"tool_calls\":[{\"index\":0,\"function\":{\"arguments\":",
        "}}]}}]}" },
      "[DONE]" },
    { { "{\"type\":\"response.output_text.delta\",\"output_index\":0,\"delta\":", "}" },
      "{\"type\":\"response.output_item.added\",\"output_index\":1,\"item\":{\"type\":\"function_"
      "call\",\"call_id\":\"c\",\"name\":\"n\"}}",
      { "{\"type\":\"response.function_call_arguments.delta\",\"output_index\":1,\"delta\":", "}" },
      "{\"type\":\"response.completed\",\"response\":{}}" },
};

/* Sends text in deltas that end anywhere: inside a character, or between two surrogates. */
static void add_deltas(struct buf *body, const char *const around[2], struct span text) {
    auto_buf struct buf cut = { 0 };
    while (text.len) {
        uint32_t code = 0;
        size_t size = utf8_decode(text, &code);
        if (code > 0xffff && random_below(2))
            buf_printf(&cut, "\\u%04x%s\\u%04X", 0xd7c0 + (code >> 10), random_below(2) ? "\n" : "",
                       0xdc00 + (code & 0x3ff));
        else if (size == 1)
            emit_escaped(&cut, span_head(text, 1));
        else
            for (size_t i = 0; i < size; i++)
                buf_printf(&cut, "%c%s", text.ptr[i], random_below(4) ? "" : "\n");
        buf_puts(&cut, random_below(4) ? "" : "\n");
        text = span_skip(text, size);
    }
    static const char *const ends[] = { "\n\n", "\r\n\r\n", "\r\r", "\n: ping\n\n", "\ndata:\n\n" };
    const char *end = RANDOM_OF(ends);
    for (struct span rest = buf_span(&cut), piece; span_split(&rest, '\n', &piece);)
        buf_printf(body, "data: %s\"%.*s\"%s%s%s", around[0], SPAN_ARG(piece),
                   random_below(8) ? "" : ",\"pad\":\"x\"", around[1],
                   random_below(8) ? end : RANDOM_OF(ends));
}

static void make_body(struct buf *body, const struct dialect *d, struct span text,
                      struct span input) {
    add_deltas(body, d->text, text);
    buf_printf(body, "data: %s\n\n", d->call);
    add_deltas(body, d->arguments, input);
    buf_printf(body, "data: %s\n\n", d->end);
}

static void text_and_arguments_survive_any_split(void) {
    for (size_t round = 0; round < ROUNDS; round++) {
        auto_buf struct buf text = { 0 }, input = { 0 }, body = { 0 }, out = { 0 };
        auto_buf struct buf streamed = { 0 }, whole = { 0 };
        random_text(&text, 12, false);
        emit_object(&input, NULL);
        emit_text(&input, "k", buf_span(&text));
        emit_object_end(&input);
        make_body(&body, &dialects[round % 3], buf_span(&text), buf_span(&input));
        decode(wires[round % 3], buf_span(&body), false, &out);

        struct span rest = buf_span(&out), line = { 0 }, found = { 0 };
        while (span_split(&rest, '\n', &line)) {
            CHECK(is_clean(line), "%.*s", SPAN_ARG(line));
            raw_text(&streamed, raw_get(line, "text"));
        }
        record_reply_text(&whole, record_trust(line));
        for (struct raw_walk w = raw_walk(raw_get(line, "content")); raw_next(&w);)
            found = found.ptr ? found : raw_get(w.value, "input");
        CHECK(span_equal(buf_span(&streamed), buf_span(&text)), "%s", buf_str(&out));
        CHECK(span_equal(buf_span(&whole), buf_span(&text)), "%s", buf_str(&out));
        CHECK(span_equal(found, buf_span(&input)), "%s", buf_str(&out));
    }
}

static void a_stream_that_is_cut_gives_no_call(void) {
    for (size_t round = 0; round < ROUNDS; round++) {
        auto_buf struct buf body = { 0 }, out = { 0 };
        make_body(&body, &dialects[round % 3], span_of("some text"), span_of("{\"k\":1}"));
        decode(wires[round % 3], span_head(buf_span(&body), random_below(body.len)), false, &out);
        CHECK(strstr(buf_str(&out), "\"stop\":\"error\"") && !strstr(buf_str(&out), "tool_call"),
              "%s", buf_str(&out));
    }
}

static void add_random_json(struct buf *out, int depth) {
    static const char *const keys[] = { "\"a\"", "\"\\u0061\"", "\"ab\"", "\"b\"", "\"\"" };
    static const char *const leaves[] = { "null", "-1.5e3", "\"a\\\"\"", "true" };
    size_t kind = depth ? random_below(4) : 0;
    buf_puts(out, kind == 0 ? RANDOM_OF(leaves) : kind == 1 ? "[" : "{ ");
    for (size_t left = kind ? random_below(4) : 0; left > 0; left--) {
        if (kind > 1)
            buf_printf(out, "%s :", RANDOM_OF(keys));
        add_random_json(out, depth - 1);
        buf_puts(out, left > 1 ? ",\n" : "");
    }
    buf_puts(out, kind == 0 ? "" : kind == 1 ? "]" : "}");
}

static struct span member_of_first(struct span value, const char *key) {
    for (struct raw_walk w; raw_kind(value) == RAW_ARRAY; value = w.value)
        if (w = raw_walk(value), !raw_next(&w))
            break;
    return raw_get(value, key);
}

static void fields_are_what_a_lookup_finds(void) {
    struct found {
        struct span a, a_b, ab;
    };
    static const struct check_field inner[] = { { CHECK_FIELD("b", struct found, a_b) }, { 0 } };
    static const struct check_field outer[] = {
        { CHECK_FIELD("a", struct found, a), inner },
        { CHECK_FIELD("ab", struct found, ab) },
        { 0 },
    };
    for (int round = 0; round < 5 * ROUNDS; round++) {
        auto_buf struct buf json = { 0 }, scratch = { 0 };
        add_random_json(&json, 4);
        struct span text = buf_span(&json), a = member_of_first(text, "a");
        struct found want = { a, member_of_first(a, "b"), member_of_first(text, "ab") },
                     got = { 0 };
        CHECK(check_json_fields(&text, &scratch, outer, &got, &(struct error){ 0 }) == 0);
        CHECK(memcmp(&got, &want, sizeof got) == 0, "%s", json.data);
    }
}

int main(void) {
    RUN(fields_are_what_a_lookup_finds);
    RUN(events_survive_any_line_ends_and_cuts);
    RUN(text_and_arguments_survive_any_split);
    RUN(a_stream_that_is_cut_gives_no_call);
    return check_status();
}
