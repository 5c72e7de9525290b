#include "run/checkpoint.h"

#include "machine/state.h"

void checkpoint_ready(struct machine *m, struct record ready) {
    m->checkpoint.offered = raw_true(record_get(ready, "checkpoints"));
}

void checkpoint_reset(struct machine *m) {
    m->checkpoint.run = id_token();
    m->checkpoint.run.text[16] = '\0';
    m->checkpoint.state = CHECKPOINT_UNTRIED;
}

bool checkpoint_is_needed_by(const struct machine *m, struct span tool) {
    bool read_only = false;
    return catalog_route(m, tool, &read_only) != ROUTE_NONE && !read_only && !span_is(tool, "todo");
}

struct buf *checkpoint_ask(struct machine *m, const char *action, step *next) {
    struct buf *out = stage_out(m, STAGE_TOOL);
    emit_record(out, "checkpoint");
    emit_str(out, "action", action);
    job_await(m, STAGE_TOOL, "checkpointed", next);
    return out;
}

int checkpoint_outcome(const struct machine *m, struct error *err) {
    struct record answer = job_answer(m);
    auto_buf struct buf message = { 0 };
    if (!answer.json.ptr)
        return fail(err, ERR_STAGE, "the tool stage died");
    raw_text(&message, record_get(answer, "error"));
    if (message.len == 0)
        return 0;
    return fail(err, error_named(raw_inside(record_get(answer, "kind"))), "%s", buf_str(&message));
}

/* The run goes on either way. */
static void taken(struct machine *m) {
    struct checkpoint *c = &m->checkpoint;
    struct error err;
    if (checkpoint_outcome(m, &err) < 0) {
        record_notice(&m->events, "warning", "%s: %s",
                      c->state == CHECKPOINT_OPEN
                          ? "no checkpoint was taken, so this prompt's changes cannot be undone"
                          : "this prompt's checkpoint is unfinished, and undo will try again",
                      err.message);
        c->state = CHECKPOINT_OVER;
    }
    job_then(m, WAIT_NONE, c->then);
}

static bool take(struct machine *m, const char *action, step *then) {
    struct buf *out = checkpoint_ask(m, action, taken);
    emit_str(out, "run", m->checkpoint.run.text);
    emit_end(out);
    m->checkpoint.then = then;
    return true;
}

bool checkpoint_begin(struct machine *m, step *then) {
    struct checkpoint *c = &m->checkpoint;
    if (c->state != CHECKPOINT_UNTRIED || !c->offered || !store_saves(m) ||
        !settings_true(m->setup.settings, "checkpoints"))
        return false;
    c->state = CHECKPOINT_OPEN;
    return take(m, "begin", then);
}

bool checkpoint_end(struct machine *m, step *then) {
    /* A stage that has died is not started just for this: it ends the checkpoint when next asked.
     */
    bool due = m->checkpoint.state == CHECKPOINT_OPEN && m->stages[STAGE_TOOL].state == STAGE_READY;
    m->checkpoint.state = CHECKPOINT_OVER;
    return due && take(m, "end", then);
}
