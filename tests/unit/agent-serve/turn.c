#include "frames/turn.h"

#include "base/limits.h"
#include "check.h"

/* What a client would have drawn of the turn: its deltas, and a mark for each call. */
static bool draw(struct buf *screen, struct span frames) {
    auto_buf struct buf scratch = { 0 };
    for (struct span line; span_split(&frames, '\n', &line);) {
        struct record frame;
        if (record_parse(line, &scratch, &frame, &(struct error){ 0 }) <= 0)
            return false;
        if (record_is(frame, "stream_start") || record_is(frame, "stream_end"))
            buf_resize(screen, 0);
        raw_text(screen, record_get(frame, "delta"));
        buf_puts(screen, span_starts(frame.type, "tool_") ? "#" : "");
    }
    return true;
}

static void feed(struct turn *t, const char *type, struct span text, struct buf *frames) {
    auto_buf struct buf line = { 0 };
    emit_record(&line, type);
    emit_str(&line, "id", "a");
    emit_text(&line, "text", text);
    emit_end(&line);
    turn_record(t, record_trust(span_trim(buf_span(&line))), frames);
}

static void a_late_client_draws_what_an_early_one_has(void) {
    static const char *const events[] = { "text_delta", "text_delta", "thinking_delta",
                                          "text_delta" };
    struct turn t = { .synced = true };
    auto_buf struct buf early = { 0 }, late = { 0 };
    for (int step = 0; step < 3000; step++) {
        auto_buf struct buf frames = { 0 }, greeting = { 0 }, text = { 0 };
        size_t action = random_below(20);
        random_text(&text, 5, false);
        if (!t.running)
            feed(&t, "user", buf_span(&text), &frames);
        else if (action < 16)
            feed(&t, RANDOM_OF(events), buf_span(&text), &frames);
        else if (action < 18)
            feed(&t, "retry", buf_span(&text), &frames);
        else
            feed(&t, random_below(4) ? "assistant" : "result", buf_span(&text), &frames);
        if (t.running && action == 19) {
            feed(&t, "tool_call", buf_span(&text), &frames);
            feed(&t, "tool_result", buf_span(&text), &frames);
        }
        turn_greet(&t, &greeting);
        buf_resize(&late, 0);
        CHECK(draw(&early, buf_span(&frames)) && draw(&late, buf_span(&greeting)));
        CHECK(span_equal(buf_span(&early), buf_span(&late)), "at step %d", step);
    }
    turn_free(&t);
}

static void an_endless_reply_keeps_its_end_within_bounds(void) {
    struct turn t = { .synced = true };
    auto_buf struct buf frames = { 0 }, screen = { 0 }, text = { 0 };
    feed(&t, "user", span_of("go"), &frames);
    for (int step = 0; step < 6000; step++) {
        buf_resize(&text, 0);
        buf_printf(&text, "%1000d", step);
        feed(&t, "text_delta", buf_span(&text), &frames);
        buf_resize(&frames, 0);
    }
    turn_greet(&t, &frames);
    CHECK(frames.len <= 2 * MIB + KIB && raw_true(raw_get(buf_span(&frames), "truncated")));
    CHECK(draw(&screen, buf_span(&frames)) && screen.len > MIB / 2 &&
          span_ends(buf_span(&screen), " 5999"));
    turn_free(&t);
}

int main(void) {
    RUN(a_late_client_draws_what_an_early_one_has);
    RUN(an_endless_reply_keeps_its_end_within_bounds);
    return check_status();
}
