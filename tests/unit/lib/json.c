/* Our scanner, checker and writer, against libjq. */
#include "check.h"

#include "base/limits.h"
#include "rebuild.h"
#include "text/text.h"
#include "json/emit.h"
#include "json/json.h"
#include "json/raw.h"

static jv random_value(int depth) {
    auto_buf struct buf text = { 0 };
    size_t kind = random_below(depth ? 6 : 4);
    random_text(&text, 6, false);
    if (kind < 4) {
        jv scalars[] = { jv_null(), jv_bool(text.len % 2 == 0),
                         jv_number(((double)random_below(4000) - 2000) / 8) };
        return kind < 3 ? scalars[kind] : json_of_text(buf_span(&text));
    }
    jv container = kind == 4 ? jv_array() : jv_object();
    for (size_t count = random_below(5); count > 0; count--) {
        random_text(&text, 1, false);
        if (kind == 4)
            json_push(&container, random_value(depth - 1));
        else
            json_set(&container, buf_str(&text), random_value(depth - 1));
    }
    return container;
}

static jv random_dump(jv value) {
    static const int styles[] = { 0, JV_PRINT_ASCII, JV_PRINT_PRETTY | JV_PRINT_SPACE1 };
    return jv_dump_string(jv_copy(value), RANDOM_OF(styles));
}

static void the_scanner_reads_what_libjq_wrote(void) {
    for (int round = 0; round < 5000; round++) {
        auto_jv jv value = random_value(4);
        auto_jv jv dump = random_dump(value);
        auto_buf struct buf scratch = { 0 };
        struct span text = json_span(dump);
        CHECK(jv_equal(rebuild(text), jv_copy(value)), "%s", text.ptr);
        CHECK(check_json(&text, &scratch, &(struct error){ 0 }) == 0, "%s", text.ptr);
        CHECK(!memchr(text.ptr, '\n', text.len) && !memmem(text.ptr, text.len, "\xe2\x80\xa8", 3));
        CHECK(jv_equal(rebuild(text), jv_copy(value)), "%s", text.ptr);
    }
}

static void whatever_passes_the_check_libjq_accepts(void) {
    for (int round = 0; round < 20000; round++) {
        auto_jv jv value = random_value(3);
        auto_jv jv dump = random_dump(value);
        auto_buf struct buf scratch = { 0 };
        size_t len = json_span(dump).len - (random_below(4) == 0);
        char *damaged = span_dup(span_head(json_span(dump), len));
        damaged[random_below(len + 1)] =
            (char)(random_below(2) ? RANDOM_OF("\"\\{}[],:ud8 ") : (int)random_below(256));
        struct span text = { damaged, len };
        jv_free(rebuild(text)); /* must stay in bounds, whatever it makes of it */
        bool passed = check_json(&text, &scratch, &(struct error){ 0 }) == 0;
        auto_jv jv parsed = passed ? json_of_raw(text) : jv_invalid();
        bool sound = !passed || (jv_is_valid(parsed) && utf8_valid_length(text) == text.len);
        free(damaged);
        CHECK(sound, "%s", jv_string_value(dump));
    }
}

/* Long enough to be read sixteen bytes at a time, and thick with backslashes. */
static void a_string_ends_where_a_plain_reading_says(void) {
    static const char *const pieces[] = { "\\n", "\\\"",    "\\\\", "\\\\", "\\t",
                                          "\\/", "\\u00e9", "é",    "n",    "words and more" };
    static const char *const faults[] = { "\\x", "\\u12x", "\t", "\"" };
    for (int round = 0; round < 20000; round++) {
        auto_buf struct buf text = { 0 }, scratch = { 0 };
        size_t count = random_below(40), fault = random_below(2 * count + 1);
        buf_puts(&text, "[\"");
        for (size_t i = 0; i < count; i++)
            buf_puts(&text, i == fault ? RANDOM_OF(faults) : RANDOM_OF(pieces));
        size_t size = text.len;
        buf_puts(&text, "\",\"more than sixteen bytes\"]");
        struct span json = buf_span(&text);
        bool passed = check_json(&json, &scratch, &(struct error){ 0 }) == 0;
        CHECK(passed == (fault >= count), "%s", text.data);
        struct raw_walk w = raw_walk(json);
        CHECK(!passed || (raw_next(&w) && w.value.len == size), "%s", text.data);
    }
}

static void any_bytes_are_written_as_a_valid_string(void) {
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf bytes = { 0 };
        auto_buf struct buf out = { 0 };
        auto_buf struct buf scratch = { 0 };
        random_text(&bytes, 12, round % 2 == 1);
        emit_text(&out, NULL, buf_span(&bytes));
        struct span text = buf_span(&out);
        CHECK(check_json(&text, &scratch, &(struct error){ 0 }) == 0 && scratch.len == 0);
        auto_jv jv parsed = json_of_raw(text);
        CHECK(utf8_valid_length(buf_span(&bytes)) < bytes.len ||
              span_equal(json_span(parsed), buf_span(&bytes)));
    }
}

static void big_integers_survive_and_lone_surrogates_do_not(void) {
    auto_buf struct buf scratch = { 0 };
    struct span text = span_of("[12345678901234567890,\"\\ud83d \\ud83d\\ude00 \\\\ud83d\"]");
    CHECK(check_json(&text, &scratch, &(struct error){ 0 }) == 0);
    CHECK(
        span_is(text, "[12345678901234567890,\"" UTF8_REPLACEMENT " \\ud83d\\ude00 \\\\ud83d\"]"));
}

static void nesting_is_refused_just_past_the_limit(void) {
    for (size_t depth = LIMIT_NESTING; depth <= LIMIT_NESTING + 1; depth++) {
        auto_buf struct buf nested = { 0 };
        for (size_t i = 0; i < depth * 2; i++)
            buf_putc(&nested, i < depth ? '[' : ']');
        struct error err = { 0 };
        auto_jv jv value = jv_invalid();
        json_parse(buf_span(&nested), &value, &err);
        CHECK(depth == LIMIT_NESTING ? jv_is_valid(value) : err.kind == ERR_TOO_BIG);
    }
}

int main(void) {
    RUN(the_scanner_reads_what_libjq_wrote);
    RUN(whatever_passes_the_check_libjq_accepts);
    RUN(a_string_ends_where_a_plain_reading_says);
    RUN(any_bytes_are_written_as_a_valid_string);
    RUN(big_integers_survive_and_lone_surrogates_do_not);
    RUN(nesting_is_refused_just_past_the_limit);
    return check_status();
}
