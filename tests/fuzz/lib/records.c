/* The checker, the scanner and the writer, against libjq; and records and calls. */
#include "fuzz.h"

#include "rebuild.h"
#include "record/call.h"
#include "record/usage.h"

/* Long or huge numbers are rounded differently, by each libjq too. */
static bool has_odd_number(struct span raw) {
    for (struct raw_walk w = raw_walk(raw); raw_next(&w);)
        if (has_odd_number(w.value))
            return true;
    double size = raw_number(raw, 0) * raw_number(raw, 0);
    return raw_kind(raw) == RAW_NUMBER && (raw.len > 16 || size > 1e300);
}

static void members_are_found(struct span object) {
    auto_jv jv seen = jv_array();
    for (struct raw_walk w = raw_walk(object); w.keyed && raw_next(&w) && json_length(seen) < 16;) {
        auto_buf struct buf key = { 0 };
        raw_text(&key, w.key);
        if (strlen(buf_str(&key)) < key.len)
            continue;
        struct span found = raw_get(object, buf_str(&key)), picked;
        raw_pick(object, (const char *[]){ buf_str(&key), NULL }, &picked);
        CHECK(found.ptr == picked.ptr);
        CHECK(json_includes(seen, buf_str(&key)) ? found.ptr < w.value.ptr
                                                 : found.ptr == w.value.ptr);
        json_push(&seen, jv_string(buf_str(&key)));
    }
}

static void checked_text_reads_as_in_libjq(struct span text) {
    auto_buf struct buf scratch = { 0 }, printed = { 0 };
    if (check_json(&text, &scratch, &(struct error){ 0 }) < 0) {
        jv_free(rebuild(span_head(text, 256))); /* must stay in bounds, whatever it makes of it */
        return;
    }
    CHECK(is_clean(text) && is_utf8(text) && !memchr(text.ptr, '\n', text.len));
    auto_jv jv theirs = json_of_raw(text);
    CHECK(jv_is_valid(theirs));
    CHECK(has_odd_number(text) || jv_equal(rebuild(text), jv_copy(theirs)));
    emit_jv(&printed, NULL, theirs);
    CHECK(is_clean(buf_span(&printed)), "%s", printed.data);
    members_are_found(text);
}

static void any_bytes_are_written_as_a_string(struct span bytes) {
    auto_buf struct buf out = { 0 };
    emit_text(&out, NULL, bytes);
    CHECK(is_clean(buf_span(&out)), "%s", out.data);
    auto_jv jv parsed = json_of_raw(buf_span(&out));
    CHECK(!is_utf8(bytes) || span_equal(json_span(parsed), bytes));
}

static void a_record_gives_records(struct span line) {
    auto_buf struct buf scratch = { 0 }, out = { 0 }, once = { 0 }, twice = { 0 };
    struct record r;
    struct error err;
    int found = record_parse(line, &scratch, &r, &err);
    if (found > 0) {
        record_forward(&out, r);
        record_failed_call(&out, r.json, "no");
        CHECK(usage_sum(usage_of(record_get(r, "usage"))) >= 0);
        record_to_error(r, &err);
        call_normalize(&once, r.json);
        call_normalize(&twice, buf_span(&once));
        CHECK(are_records(buf_span(&once)), "%s", once.data);
        CHECK(span_equal(buf_span(&once), buf_span(&twice)), "%s%s", once.data, twice.data);
    }
    if (found)
        record_error(&out, &err);
    CHECK(are_records(buf_span(&out)), "%s", out.data);
}

static void fuzz(struct span input) {
    checked_text_reads_as_in_libjq(input);
    any_bytes_are_written_as_a_string(input);
    a_record_gives_records(input);
}
