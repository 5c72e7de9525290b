#include "stages/hooks.h"

#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"

#define RESPONSE_SHOWN (16 * KIB)

bool hooks_want(const struct hooks *h, enum event_id event) {
    /* A subagent's work is part of its parent's session. */
    if (h->core->is_child && (event == EVENT_SESSION_START || event == EVENT_SESSION_SHUTDOWN))
        return false;
    for (struct raw_walk w = raw_walk(stage_feature(h->stages, STAGE_HOOK, "events"));
         raw_next(&w);)
        if (raw_is(w.value, event_names[event]))
            return true;
    return false;
}

/* Leaves the arguments open. A NULL subject is the number of the run. */
static struct buf *open_event(struct hooks *h, enum event_id event, const char *subject) {
    struct buf *out = stage_ask(h->stages, STAGE_HOOK, "verdict");
    auto_mem char *id = mem_format("%lld", (long long)++h->fired);
    auto_mem char *run = mem_format("%lld", (long long)h->runs);
    emit_record(out, "hook");
    emit_str(out, "id", id);
    emit_str(out, "event", event_names[event]);
    emit_str(out, "subject", subject ? subject : run);
    emit_object(out, "arguments");
    if (!subject)
        emit_int(out, "turn_count", h->runs);
    return out;
}

static void close_event(struct buf *out) {
    emit_object_end(out);
    emit_end(out);
}

bool hooks_prompt(struct hooks *h, enum event_id event, struct span prompt) {
    if (!hooks_want(h, event))
        return false;
    struct buf *out = open_event(h, event, event == EVENT_INPUT ? "" : NULL);
    emit_text(out, "prompt", prompt);
    close_event(out);
    return true;
}

void hooks_turn(struct hooks *h, enum event_id event, int64_t iteration, bool had_calls) {
    if (!hooks_want(h, event))
        return;
    struct buf *out = open_event(h, event, NULL);
    emit_int(out, "iteration", iteration);
    if (event == EVENT_TURN_END)
        emit_bool(out, "had_tool_calls", had_calls);
    close_event(out);
}

static struct buf *open_with_response(struct hooks *h, enum event_id event, struct span response) {
    bool cut = response.len > RESPONSE_SHOWN;
    auto_buf struct buf shown = { 0 };
    buf_add(&shown, utf8_head(response, RESPONSE_SHOWN));
    buf_puts(&shown, cut ? "\n[truncated]" : "");
    struct buf *out = open_event(h, event, NULL);
    emit_text(out, "response", buf_span(&shown));
    emit_int(out, "response_length", (int64_t)response.len);
    emit_bool(out, "response_truncated", cut);
    return out;
}

bool hooks_agent_end(struct hooks *h, struct span response, int times_sent_back) {
    enum event_id event = h->core->is_child ? EVENT_SUBAGENT_END : EVENT_AGENT_END;
    if (!hooks_want(h, event))
        return false;
    struct buf *out = open_with_response(h, event, response);
    emit_int(out, "times_sent_back", times_sent_back);
    close_event(out);
    return true;
}

void hooks_message_end(struct hooks *h, struct span response) {
    if (hooks_want(h, EVENT_MESSAGE_END))
        close_event(open_with_response(h, EVENT_MESSAGE_END, response));
}

void hooks_session(struct hooks *h, enum event_id event, const char *reason) {
    if (!hooks_want(h, event))
        return;
    bool compacting = event == EVENT_BEFORE_COMPACT || event == EVENT_COMPACT;
    const char *id = h->core->setup.session_id ? h->core->setup.session_id : "";
    struct buf *out = open_event(h, event, compacting ? reason : id);
    emit_str(out, "reason", reason);
    close_event(out);
}

void hooks_notify(struct hooks *h, const char *reason, const char *name, struct span message) {
    enum { MESSAGE_SHOWN = 500 };
    if (h->core->is_child || h->stages->all[STAGE_HOOK].state != STAGE_READY ||
        !hooks_want(h, EVENT_NOTIFICATION))
        return;
    struct buf *out = stage_out(h->stages, STAGE_HOOK);
    emit_record(out, "hook");
    emit_str(out, "event", event_names[EVENT_NOTIFICATION]);
    emit_str(out, "subject", reason);
    emit_object(out, "arguments");
    emit_str(out, "reason", reason);
    emit_str(out, "name", name ? name : h->core->setup.session_id);
    emit_text(out, "message", utf8_head(message, MESSAGE_SHOWN));
    close_event(out);
}

static bool is_running(const struct hooks *h) {
    return h->stages->all[STAGE_HOOK].state >= STAGE_STARTING;
}

static void answer_without_preview(struct hooks *h, struct record preview) {
    struct buf *out = stage_out(h->stages, STAGE_HOOK);
    emit_record(out, "previewed");
    emit_raw(out, "id", record_get(preview, "id"));
    emit_end(out);
}

static bool take_request(struct hooks *h, struct record r) {
    bool is_preview = record_is(r, "preview");
    if (!is_preview && !(record_is(r, "tool_call") && record_get(r, "from").ptr))
        return false;
    if (is_preview && !raw_true(stage_feature(h->stages, STAGE_TOOL, "previews"))) {
        answer_without_preview(h, r);
        return true;
    }
    held_append(&h->relayed, 0, r.json);
    record_forward(stage_out(h->stages, STAGE_TOOL), r);
    return true;
}

bool hooks_relay(struct hooks *h, int stage, struct record r) {
    if (stage == STAGE_HOOK)
        return take_request(h, r);
    bool is_preview = record_is(r, "previewed");
    if (stage != STAGE_TOOL || !h->relayed.first || !(is_preview || span_starts(r.type, "tool_")))
        return false;
    struct held *asked = held_find(&h->relayed, "id", record_get(r, "id"));
    if (!asked || record_is(asked->record, "preview") != is_preview)
        return false;
    if (is_preview || record_is(r, "tool_result")) {
        free(held_take(&h->relayed, asked));
        if (is_running(h))
            record_forward(stage_out(h->stages, STAGE_HOOK), r);
    }
    return true;
}

void hooks_fail_relayed(struct hooks *h, const struct error *why) {
    for (const struct held *asked = h->relayed.first; asked && is_running(h); asked = asked->next) {
        if (record_is(asked->record, "preview"))
            answer_without_preview(h, asked->record);
        else
            record_failed_call(stage_out(h->stages, STAGE_HOOK), asked->record.json, why->message);
    }
    held_clear(&h->relayed);
}
