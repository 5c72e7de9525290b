#include "stages/hooks.h"

#include "base/limits.h"
#include "machine/state.h"
#include "stages/borrowed.h"
#include "text/text.h"

#define RESPONSE_SHOWN (16 * KIB)

bool hooks_want(const struct machine *m, enum event_id event) {
    /* A child's work is part of its parent's session. */
    if (m->is_child && (event == EVENT_SESSION_START || event == EVENT_SESSION_SHUTDOWN))
        return false;
    return m->hooks.wanted[event] && stage_wanted(m, STAGE_HOOK);
}

/* Leaves the arguments open. A NULL subject is the number of the run. */
static struct buf *open_event(struct machine *m, enum event_id event, const char *subject) {
    struct buf *out = stage_out(m, STAGE_HOOK);
    emit_record(out, "hook");
    emit_key(out, "id");
    buf_printf(out, "\"%lld\"", (long long)++m->hooks.number);
    emit_str(out, "event", event_names[event]);
    if (subject) {
        emit_str(out, "subject", subject);
    } else {
        emit_key(out, "subject");
        buf_printf(out, "\"%lld\"", (long long)m->run.number);
    }
    emit_object(out, "arguments");
    if (!subject)
        emit_int(out, "turn_count", m->run.number);
    return out;
}

static void send_event(struct machine *m, struct buf *out, step *then) {
    emit_object_end(out);
    emit_end(out);
    job_await(m, STAGE_HOOK, "verdict", then);
}

/* True if it is not wanted, and the job has gone on. */
static bool skipped(struct machine *m, enum event_id event, step *then) {
    job_then(m, WAIT_NONE, then);
    return !hooks_want(m, event);
}

void hooks_prompt(struct machine *m, enum event_id event, struct span prompt, step *then) {
    struct buf *out = open_event(m, event, event == EVENT_INPUT ? "" : NULL);
    emit_text(out, "prompt", prompt);
    send_event(m, out, then);
}

void hooks_turn(struct machine *m, enum event_id event, bool had_calls, step *then) {
    if (skipped(m, event, then))
        return;
    struct buf *out = open_event(m, event, NULL);
    emit_int(out, "iteration", m->run.iteration);
    if (event == EVENT_TURN_END)
        emit_bool(out, "had_tool_calls", had_calls);
    send_event(m, out, then);
}

void hooks_message_end(struct machine *m, struct span response, step *then) {
    if (skipped(m, EVENT_MESSAGE_END, then))
        return;
    bool cut = response.len > RESPONSE_SHOWN;
    auto_buf struct buf shown = { 0 };
    buf_add(&shown, utf8_head(response, RESPONSE_SHOWN));
    buf_puts(&shown, cut ? "\n[truncated]" : "");
    struct buf *out = open_event(m, EVENT_MESSAGE_END, NULL);
    emit_text(out, "response", buf_span(&shown));
    emit_int(out, "response_length", (int64_t)response.len);
    emit_bool(out, "response_truncated", cut);
    send_event(m, out, then);
}

void hooks_session(struct machine *m, enum event_id event, const char *reason, step *then) {
    if (skipped(m, event, then))
        return;
    bool compacting = event == EVENT_BEFORE_COMPACT || event == EVENT_COMPACT;
    const char *id = m->setup.session_id ? m->setup.session_id : "";
    struct buf *out = open_event(m, event, compacting ? reason : id);
    emit_str(out, "reason", reason);
    send_event(m, out, then);
}

void hooks_ready(struct machine *m, struct record ready) {
    for (size_t event = 0; event < EVENT_COUNT; event++) {
        m->hooks.wanted[event] = false;
        for (struct raw_walk w = raw_walk(record_get(ready, "events")); raw_next(&w);)
            m->hooks.wanted[event] = m->hooks.wanted[event] || raw_is(w.value, event_names[event]);
    }
    buf_resize(&m->hooks.plugins, 0);
    buf_add(&m->hooks.plugins, record_get(ready, "plugins"));
}

bool hooks_take(struct machine *m, struct record r) {
    if (record_is(r, "user"))
        commands_add_message(m, 0, r);
    else if (record_is(r, "tool_call") && record_get(r, "from").ptr)
        borrowed_start(m, r);
    else
        return false;
    return true;
}
