/* What servers and their entries say is foreign text: any of it must leave our own forms whole. */
#include "base/mem.h"
#include "check.h"
#include "client/entry.h"
#include "client/protocol.h"
#include "offer/answer.h"
#include "text/encode.h"

static void add_some(struct buf *out, const char *const pieces[], size_t count, size_t most) {
    for (size_t left = random_below(most); left > 0; left--)
        buf_puts(out, pieces[random_below(count)]);
}

static void a_header_is_one_line_that_gives_its_value_back(void) {
    static const char *const pieces[] = { "a", " ",         "\r", "\n", "\t",
                                          "é", "=?base64?", "?=", ":",  "\x7f" };
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf value = { 0 }, line = { 0 }, back = { 0 };
        add_some(&value, pieces, COUNT_OF(pieces), 6);
        headers_add(&line, "N", buf_span(&value));
        CHECK(strcspn(buf_str(&line), "\r\n") == line.len - 1);
        struct span sent = span_trim(span_skip(buf_span(&line), 2));
        if (span_starts(sent, "=?base64?") && span_ends(sent, "?="))
            CHECK(base64_decode(&back, span_skip(span_head(sent, sent.len - 2), 9)));
        else
            buf_add(&back, sent);
        CHECK(span_equal(buf_span(&back), buf_span(&value)));
    }
}

static int mirror(const char *schema, struct buf *out) {
    return headers_add_parameters(out, span_of(schema), span_of("{\"a\":{\"b\":true},\"c\":null}"),
                                  &(struct error){ 0 });
}

static void only_a_plain_property_is_mirrored(void) {
#define MARK(name) "{\"type\":\"boolean\",\"x-mcp-header\":\"" name "\"}"
    auto_buf struct buf out = { 0 };
    CHECK(mirror(
              "{\"properties\":{\"a\":{\"properties\":{\"b\":" MARK("B") "}},\"c\":" MARK("C") "}}",
              &out) == 0);
    CHECK(span_is(buf_span(&out), "Mcp-Param-B: true\n"));
    CHECK(mirror("{\"properties\":{\"x-mcp-header\":{}}}", &out) == 0);
    CHECK(mirror("{\"properties\":{\"a\":{\"items\":" MARK("A") "}}}", &out) < 0);
    CHECK(mirror("{\"anyOf\":[{\"properties\":{\"a\":" MARK("A") "}}]}", &out) < 0);
    CHECK(mirror("{\"properties\":{\"a\":" MARK("A") ",\"c\":" MARK("a") "}}", &out) < 0);
    CHECK(mirror("{\"properties\":{\"a\":" MARK("A\\r\\nB") "}}", &out) < 0);
}

static void a_servers_name_ends_at_the_first_double_underscore(void) {
    static const char *const pieces[] = { "a", "_", "__", " ", "-", "/", "é" };
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf written = { 0 };
        add_some(&written, pieces, COUNT_OF(pieces), 8);
        auto_mem char *name = entry_name(buf_str(&written));
        auto_mem char *joined = mem_format("%s___tool", name), *again = entry_name(name);
        CHECK(*name && strstr(joined, "__") == joined + strlen(name));
        CHECK(strcmp(name, again) == 0);
    }
}

static void a_request_takes_the_first_answer_with_its_id_and_no_other(void) {
    static const struct {
        const char *members;
        int state;
    } messages[] = {
        { "\"id\":7,\"result\":{}", EXCHANGE_RESULT },
        { "\"id\":7,\"error\":{\"code\":1}", EXCHANGE_ERROR },
        { "\"id\":6,\"result\":{}" },
        { "\"id\":null,\"error\":{}" },
        { "\"id\":7,\"method\":\"ping\"" },
        { "\"id\":7" },
        { "\"method\":\"notifications/progress\",\"params\":{\"progressToken\":7}" },
        { "\"method\":\"notifications/progress\",\"params\":3" },
    };
    for (int round = 0; round < 2000; round++) {
        auto_exchange struct exchange x = { 7, 1000, &(struct waiter){ 0 } };
        auto_buf struct buf replies = { 0 };
        int expected = EXCHANGE_OPEN;
        size_t pings = 0;
        exchange_begin(&x);
        for (size_t left = random_below(8); left > 0; left--) {
            size_t pick = random_below(COUNT_OF(messages));
            auto_mem char *text = mem_format("{\"jsonrpc\":\"2.0\",%s}", messages[pick].members);
            exchange_take(&x, span_of(text), &replies);
            expected = expected ? expected : messages[pick].state;
            pings += strstr(text, "ping") != NULL;
        }
        CHECK((int)x.state == expected && x.deadline <= x.last_deadline);
        CHECK(span_count_lines(buf_span(&replies)) == pings);
    }
}

static void add_value(struct buf *out, const char *key, int depth) {
    static const char *const keys[] = { "type", "text", "data", "resource", "blob", "uri" };
    static const char *const leaves[] = { "\"text\"",    "\"image\"", "\"iVBORw0KGgo=\"",
                                          "\"\\u0000\"", "1",         "null",
                                          "[]" };
    if (depth == 0 || random_below(4) == 0) {
        emit_raw(out, key, span_of(leaves[random_below(COUNT_OF(leaves))]));
        return;
    }
    emit_object(out, key);
    for (size_t left = random_below(4); left > 0; left--)
        add_value(out, keys[random_below(COUNT_OF(keys))], depth - 1);
    emit_object_end(out);
}

static void malformed_content_gives_no_image_and_loses_no_later_text(void) {
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf result = { 0 }, text = { 0 }, images = { 0 };
        buf_puts(&result, "{\"content\":[");
        add_value(&result, NULL, 2);
        buf_puts(&result, ",{\"type\":\"text\",\"text\":\"last\"}]}");
        content_render(buf_span(&result), &text, &images);
        CHECK(images.len == 0 && span_ends(buf_span(&text), "last"));
    }
}

int main(void) {
    RUN(a_header_is_one_line_that_gives_its_value_back);
    RUN(only_a_plain_property_is_mirrored);
    RUN(a_servers_name_ends_at_the_first_double_underscore);
    RUN(a_request_takes_the_first_answer_with_its_id_and_no_other);
    RUN(malformed_content_gives_no_image_and_loses_no_later_text);
    return check_status();
}
