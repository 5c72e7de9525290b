/* A session of Pi's, Claude Code's or Codex's becomes records of ours, whatever it holds. */
#include "fuzz.h"

#include "exported.h"
#include "import/foreign.h"
#include "import/import.h"
#include "json/json.h"

static void each_result_has_one_call_before_it(struct span records) {
    auto_jv jv open = jv_object();
    for (struct span line; span_split(&records, '\n', &line);) {
        auto_mem char *answered = raw_dup(raw_get(line, "id"));
        if (answered) {
            CHECK(json_true(open, answered), "%s", answered);
            json_set(&open, answered, jv_false());
        }
        for (struct raw_walk w = raw_walk(raw_get(line, "content")); raw_next(&w);) {
            auto_mem char *id = raw_dup(raw_get(w.value, "id"));
            if (!id)
                continue;
            CHECK(!json_true(open, id) && raw_kind(raw_get(w.value, "input")) == RAW_OBJECT, "%s",
                  id);
            json_set(&open, id, jv_true());
        }
    }
}

static void fuzz(struct span input) {
    auto_buf struct buf ours = { 0 }, notices = { 0 };
    auto_history struct history h = { 0 };
    bool is_claudes = claude_recognize(input);
    if (is_claudes || codex_recognize(input)) {
        size_t torn = (is_claudes ? claude_convert : codex_convert)(&ours, input);
        CHECK(torn < span_count_lines(input));
        each_result_has_one_call_before_it(buf_span(&ours));
    } else if (pi_recognize(input) &&
               pi_convert(&ours, input, &notices, "f", &(struct error){ 0 }) == 0) {
        CHECK(span_count_lines(buf_span(&ours)) <= span_count_lines(input), "%s", ours.data);
    }
    CHECK(are_records(buf_span(&notices)), "%s", notices.data);
    CHECK(are_records(buf_span(&ours)), "%s", ours.data);
    history_read(&h, buf_span(&ours), &(struct damage){ 0 });
    the_exports_are_sound(&(struct head){ 0 }, &h);
}
