/* A .env file, and the masking of its secrets in any text. */
#include "fuzz.h"

#include "files/dotenv.h"

#define auto_masks __attribute__((cleanup(masks_free)))
#define DECOY "d3c0y-v4lu3"

static void the_masked_view_turns_back(const struct masks *masks, struct span file) {
    auto_buf struct buf masked = { 0 }, restored = { 0 };
    struct span text = masks_hide(masks, file, &masked);
    if (masks_restore(masks, file, &text, &restored, &(struct error){ 0 }) == 0)
        CHECK(span_equal(text, file));
    else
        CHECK(memmem(file.ptr, file.len, "[secret:", 8));
}

static void a_stream_is_masked_as_a_whole_text_is(const struct masks *masks, struct span text) {
    auto_buf struct buf whole = { 0 }, scratch = { 0 }, held = { 0 }, got = { 0 };
    for (struct span rest = text, piece; rest.len;) {
        auto_mem char *copy = next_cut(&rest, 40, &piece);
        buf_add(&held, piece);
        struct span pending = buf_span(&held);
        buf_add(&got, masks_hide_start(masks, &pending, &scratch));
        buf_drop(&held, held.len - pending.len);
    }
    buf_add(&got, masks_hide(masks, buf_span(&held), &scratch));
    CHECK(span_equal(buf_span(&got), masks_hide(masks, text, &whole)), "%s", buf_str(&got));
}

static void another_stage_masks_a_record_alike(const struct masks *masks, struct span text) {
    auto_masks struct masks far = { 0 };
    auto_buf struct buf line = { 0 }, scratch = { 0 }, got = { 0 }, wanted = { 0 };
    CHECK(are_records(buf_span(&masks->records)));
    for (struct span rest = buf_span(&masks->records), mask; span_split(&rest, '\n', &mask);)
        masks_take(&far, record_trust(mask));
    CHECK(far.count == masks->count);
    text = span_head(text, utf8_valid_length(text));
    emit_record(&line, "tool_result");
    emit_text(&line, "content", text);
    emit_end(&line);
    struct record r = masks_hide_record(&far, record_trust(span_trim(buf_span(&line))), &scratch);
    CHECK(is_clean(r.json), "%s", line.data);
    raw_text(&got, record_get(r, "content"));
    struct span hidden = masks_hide(masks, text, &wanted);
    CHECK(!is_utf8(hidden) || span_equal(buf_span(&got), hidden), "%s", buf_str(&got));
}

static bool hides_decoy(const struct masks *masks) {
    auto_buf struct buf scratch = { 0 };
    return !span_is(masks_hide(masks, span_of(DECOY), &scratch), DECOY);
}

static void nothing_before_a_secret_hides_it(struct span before) {
    auto_masks struct masks masks = { 0 };
    auto_buf struct buf text = { 0 }, output = { 0 };
    bool in_diff = random_below(2);
    buf_add(&text, before);
    buf_puts(&text, in_diff ? "\n--- a/.env\n+++ b/.env\n@@ -1 +0,0 @@\n-" : "\n");
    buf_puts(&text, "API_TOKEN=" DECOY "\n");
    emit_text(&output, NULL, buf_span(&text));
    if (in_diff)
        dotenv_take_versions(span_of("\"git diff\""), buf_span(&output), &masks);
    else
        dotenv_parse(buf_span(&text), &masks);
    CHECK(hides_decoy(&masks), "%s", text.data);
}

/* The file, and the value of a variable in the environment. */
static void fuzz(struct span input) {
    auto_masks struct masks masks = { 0 };
    struct span rest = input, file = next_part(&rest);
    auto_mem char *value = span_dup(rest);
    dotenv_parse(file, &masks);
    masks_add_evident(&masks, "OTHER", value);
    the_masked_view_turns_back(&masks, input);
    a_stream_is_masked_as_a_whole_text_is(&masks, input);
    another_stage_masks_a_record_alike(&masks, input);
    nothing_before_a_secret_hides_it(file);
}
