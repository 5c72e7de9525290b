#include "stages/checkpoint.h"

bool checkpoints_offered(const struct stages *s) {
    return raw_true(stage_feature(s, STAGE_TOOL, "checkpoints"));
}

struct buf *checkpoint_ask(struct stages *s, const char *action) {
    struct buf *out = stage_ask(s, STAGE_TOOL, "checkpointed");
    emit_record(out, "checkpoint");
    emit_str(out, "action", action);
    return out;
}

int checkpoint_outcome(const struct stages *s, struct error *err) {
    struct record answer = stages_answer(s);
    auto_buf struct buf message = { 0 };
    if (!answer.json.ptr)
        return fail(err, ERR_STAGE, "the tool stage died");
    raw_text(&message, record_get(answer, "error"));
    if (message.len == 0)
        return 0;
    return fail(err, error_named(raw_inside(record_get(answer, "kind"))), "%s", buf_str(&message));
}

void checkpoint_reset(struct checkpoint *c, bool wanted) {
    c->run = id_token();
    c->run.text[16] = '\0';
    c->watching = false;
    c->state = wanted ? CHECKPOINT_UNTRIED : CHECKPOINT_OVER;
}

static enum progress ask(struct checkpoint *c, const char *action) {
    struct buf *out = checkpoint_ask(c->stages, action);
    emit_str(out, "run", c->run.text);
    if (c->state == CHECKPOINT_ENDING && !c->core->is_brief)
        emit_bool(out, "files", true);
    emit_end(out);
    return AGAIN;
}

static bool succeeded(struct checkpoint *c, const char *otherwise) {
    struct error err;
    if (checkpoint_outcome(c->stages, &err) == 0)
        return true;
    record_notice(&c->core->events, "warning", "%s: %s", otherwise, err.message);
    return false;
}

enum progress checkpoint_begin(struct checkpoint *c) {
    if (c->state == CHECKPOINT_UNTRIED && checkpoints_offered(c->stages)) {
        c->state = CHECKPOINT_BEGINNING;
        return ask(c, "begin");
    }
    if (c->state != CHECKPOINT_BEGINNING)
        return DONE;
    c->blind = raw_true(record_get(stages_answer(c->stages), "blind"));
    c->state = succeeded(c, "no checkpoint was taken, so this prompt's changes cannot be undone")
                   ? CHECKPOINT_OPEN
                   : CHECKPOINT_OVER;
    return DONE;
}

void checkpoint_watch(struct checkpoint *c, bool unconfined) {
    if (c->watching)
        return;
    c->watching = c->state == CHECKPOINT_OPEN && (c->blind || unconfined);
    if (c->watching)
        ask(c, "watch");
}

void checkpoint_unwatch(struct checkpoint *c) {
    if (c->watching && c->stages->all[STAGE_TOOL].state == STAGE_READY)
        ask(c, "unwatch");
    c->watching = false;
}

/* A stage that has died is not started just for this: it ends the checkpoint when next asked. */
enum progress checkpoint_end(struct checkpoint *c) {
    if ((c->state == CHECKPOINT_BEGINNING || c->state == CHECKPOINT_OPEN) &&
        c->stages->all[STAGE_TOOL].state == STAGE_READY) {
        c->state = CHECKPOINT_ENDING;
        return ask(c, "end");
    }
    if (c->state == CHECKPOINT_ENDING &&
        succeeded(c, "this prompt's checkpoint is unfinished, and undo will try again"))
        change_note_run(&c->core->change, record_get(stages_answer(c->stages), "files"));
    c->state = CHECKPOINT_OVER;
    return DONE;
}
