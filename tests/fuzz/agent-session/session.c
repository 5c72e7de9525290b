/* A session file, through each of its readers and exports. */
#include "fuzz.h"

#include "exported.h"
#include "store/history.h"
#include "store/selection.h"

static void read_context(struct span text, struct buf *out, struct damage *damage) {
    auto_selection struct selection c = { 0 };
    struct sink sink = { .fd = -1 }; /* it never holds enough to spill */
    selection_read(&c, text, damage);
    CHECK(!c.state.of[RECORD_NAME].len || raw_kind(state_get(&c.state, RECORD_NAME)) == RAW_STRING);
    state_free(&c.state); /* a file may contradict itself about that */
    selection_write(&c, &sink, damage, &(struct error){ 0 });
    *out = sink.data;
}

static void the_context_is_sound_and_is_its_own_context(struct span text) {
    auto_buf struct buf once = { 0 }, twice = { 0 }, notices = { 0 };
    struct damage damage = { 0 }, again = { 0 };
    read_context(text, &once, &damage);
    damage_report(&notices, damage, text, "file");
    CHECK(are_records(buf_span(&once)) && are_records(buf_span(&notices)), "%s", once.data);
    read_context(buf_span(&once), &twice, &again);
    CHECK(!again.skipped && span_equal(buf_span(&once), buf_span(&twice)), "%s\n%s", once.data,
          twice.data);
}

static void an_undo_takes_back_one_turn(struct span text, const struct history *before) {
    auto_buf struct buf file = { 0 }, line = { 0 };
    auto_history struct history after = { 0 };
    size_t turns = history_turns(before, before->count);
    struct error err = { 0 };
    int status = rewind_emit(&line, text, (struct rewind){ .back = 1 }, &err);
    CHECK((status == 0) == (turns > 0) || err.kind == ERR_TOO_BIG, "%s", err.message);
    CHECK(are_records(buf_span(&line)), "%s", line.data);
    buf_add(&file, text);
    buf_printf(&file, "\n%s", buf_str(&line));
    history_read(&after, buf_span(&file), &(struct damage){ 0 });
    CHECK(status < 0 || history_turns(&after, after.count) == turns - 1, "%s", line.data);
}

static void fuzz(struct span input) {
    the_context_is_sound_and_is_its_own_context(input);
    __attribute__((cleanup(head_free))) struct head head = { 0 };
    auto_history struct history h = { 0 };
    auto_buf struct buf prompts = { 0 };
    head_read(&head, input, &(struct error){ 0 });
    history_read(&h, input, &(struct damage){ 0 });
    prompts_emit(&prompts, &h);
    CHECK(are_records(buf_span(&prompts)), "%s", prompts.data);
    an_undo_takes_back_one_turn(input, &h);
    the_exports_are_sound(&head, &h);
}
