#include "records/mirror.h"

#include "base/id.h"
#include "base/mem.h"
#include "base/version.h"
#include "client_settings.h"

/* The settings that are sent to the server. The caller owns the result. */
static jv remote_settings(jv settings) {
    jv remote = jv_object();
    for (struct json_walk w = json_walk(settings); json_next(&w);)
        if (!client_setting_is_local(w.key))
            json_set(&remote, w.key, jv_copy(w.value));
    return remote;
}

void mirror_init(struct mirror *m, jv flags, struct span configure) {
    *m = (struct mirror){ .can_ask = raw_true(raw_get(configure, "can_ask")),
                          .deltas = !span_is(raw_get(configure, "deltas"), "false"),
                          .lingers = raw_true(raw_get(configure, "linger")),
                          .messages = -1 };
    m->flags = remote_settings(flags);
    buf_add(&m->open, raw_get(configure, "open"));
}

static void send_message(struct mirror *m, struct record r) {
    auto_mem char *given = raw_dup(record_get(r, "id"));
    struct id fresh = id_uuid();
    size_t start = m->back.len;
    emit_record(&m->back, "user");
    emit_str(&m->back, "id", given ? given : fresh.text);
    emit_members(&m->back, r.json, (const char *[]){ "type", "id", NULL });
    emit_end(&m->back);
    /* The loop may drop a message that came with an id as a duplicate, so we do not wait for it. */
    jv entry = jv_object();
    json_set(&entry, "id", jv_string(given ? given : fresh.text));
    json_set(&entry, "ours", jv_bool(!given));
    json_set(&entry, "line", json_of_text(span_skip(buf_span(&m->back), start)));
    json_push(&m->pending, entry);
    m->asked = true;
}

/* Drops a pending message: the one of that id or, if id is missing, the oldest. */
static void forget_message(struct mirror *m, struct span id) {
    jv kept = jv_array();
    for (size_t i = 0; i < json_length(m->pending); i++) {
        auto_jv jv entry = json_at(m->pending, i);
        if (id.ptr ? !raw_is(id, json_str(entry, "id")) : i > 0)
            json_push(&kept, take_jv(&entry));
    }
    jv_free(m->pending);
    m->pending = kept;
}

/* Whether the front end still waits for something of its own. */
static bool waits(const struct mirror *m) {
    for (size_t i = 0; i < json_length(m->pending); i++) {
        auto_jv jv entry = json_at(m->pending, i);
        if (json_true(entry, "ours"))
            return true;
    }
    return m->asked && m->running;
}

static void deny(struct mirror *m, struct span id) {
    emit_record(&m->back, "answer");
    emit_raw(&m->back, "id", id);
    emit_str(&m->back, "decision", "deny");
    emit_end(&m->back);
}

/* Passes on the end of stdin, but not while our run may still ask a question. */
static void finish_if_done(struct mirror *m) {
    if (m->input_ended && !m->leaving && (m->lingers || !waits(m))) {
        record_bare(&m->back, m->lingers ? "detach" : "finish");
        m->leaving = true;
    }
}

static void send_settings(struct mirror *m, struct record r) {
    auto_jv jv settings = json_of_raw(record_get(r, "settings"));
    auto_jv jv remote = remote_settings(settings);
    size_t start = m->back.len;
    emit_record(&m->back, "set");
    emit_jv(&m->back, "settings", remote);
    emit_end(&m->back);
    buf_add(&m->changes, span_skip(buf_span(&m->back), start));
}

void mirror_command(struct mirror *m, struct record r) {
    if (m->leaving)
        return;
    if (record_is(r, "user")) {
        send_message(m, r);
    } else if (record_is(r, "set")) {
        send_settings(m, r);
    } else {
        if (record_is(r, "quit") && waits(m))
            record_bare(&m->back, "cancel");
        m->leaving = record_is(r, "quit") || record_is(r, "detach");
        m->histories += record_is(r, "history");
        m->other_history |= record_is(r, "history") && record_get(r, "id").ptr;
        m->syncs += record_is(r, "sync");
        record_forward(&m->back, r);
    }
}

void mirror_end_input(struct mirror *m) {
    m->input_ended = true;
    for (struct json_walk w = json_walk(m->questions); m->asked && !m->lingers && json_next(&w);)
        deny(m, span_of(w.key));
    finish_if_done(m);
}

static void end_run(struct mirror *m) {
    m->running = m->half_said = false;
    m->replies = 0;
    m->spent = (struct spend){ 0 };
}

/* With the totals of the run's messages. */
static void emit_result(struct mirror *m, const struct error *why) {
    auto_buf struct buf bare = { 0 };
    record_bare_result(&bare, m->session_id, why ? span_of("") : buf_span(&m->answer), why);
    emit_record(&m->front, "result");
    emit_members(&m->front, span_trim(buf_span(&bare)), (const char *[]){ "type", NULL });
    if (m->running) {
        emit_int(&m->front, "num_turns", m->replies);
        spend_emit(&m->front, "total_cost_usd", m->spent);
    }
    emit_end(&m->front);
    m->status = why ? error_status(why->kind) : 0;
    end_run(m);
}

void mirror_fail(struct mirror *m, const struct error *why) {
    record_error(&m->front, why);
    emit_result(m, why);
}

/* The run's result record was lost with the connection, so the stored messages tell how it ended.
 */
static void catch_up(struct mirror *m) {
    static const struct error interrupted = {
        ERR_NETWORK, "the run was interrupted on the server; continue the session"
    };
    if (m->running && m->idle && m->answered)
        emit_result(m, NULL);
    else if (m->running && m->idle)
        mirror_fail(m, &interrupted);
    for (size_t i = 0; i < json_length(m->pending); i++) {
        auto_jv jv entry = json_at(m->pending, i);
        buf_puts(&m->back, json_str(entry, "line"));
    }
    m->restarted = false;
}

static void note_message(struct mirror *m, struct record r) {
    m->messages += m->messages >= 0;
    m->replies += record_is(r, "assistant");
    spend_add(&m->spent, spend_in(r));
    m->running = true;
    m->half_said = false;
    m->answered = record_is(r, "assistant") && raw_is(record_get(r, "stop"), "end") &&
                  !raw_true(record_get(r, "plan"));
    buf_resize(&m->answer, 0);
    if (m->answered)
        record_reply_text(&m->answer, r);
    if (record_is(r, "user") && record_get(r, "id").ptr)
        forget_message(m, record_get(r, "id"));
}

static void note_result(struct mirror *m, struct record r) {
    if (!m->running) /* its message was refused */
        forget_message(m, (struct span){ 0 });
    m->status = (int)raw_int(record_get(r, "status"), 1);
    end_run(m);
    m->asked = json_length(m->pending) > 0;
}

/* False if the question is not for the front end. */
static bool note_question(struct mirror *m, struct record r) {
    auto_mem char *id = span_dup(record_get(r, "id"));
    json_set(&m->questions, id, record_is(r, "question") ? jv_true() : jv_invalid());
    if (record_is(r, "question") && m->asked && (!m->can_ask || (m->input_ended && !m->lingers)))
        deny(m, span_of(id));
    return m->can_ask;
}

static void note_history_end(struct mirror *m) {
    if (!m->other_history)
        m->messages = m->counted;
    m->counted = 0;
    m->histories -= m->histories > 0;
    m->other_history &= m->histories > 0;
}

/* Follows one event. False if it is not to be passed to the front end. */
static bool note(struct mirror *m, struct record r) {
    if (record_is(r, "text_delta") || record_is(r, "thinking_delta")) {
        m->half_said = true;
    } else if (record_is_message(r)) {
        note_message(m, r);
    } else if (record_is(r, "past")) {
        m->counted += record_is_message(record_trust(record_get(r, "record")));
    } else if (record_is(r, "history_end")) {
        note_history_end(m);
    } else if (record_is(r, "synced")) {
        m->syncs -= m->syncs > 0;
    } else if (record_is(r, "session")) {
        free(m->session_id);
        m->session_id = raw_dup(record_get(r, "id"));
        m->messages =
            m->syncs ? m->messages : -1; /* unasked for, it tells of a switch or a rewind */
    } else if (record_is(r, "status")) {
        m->idle = raw_is(record_get(r, "phase"), "idle");
    } else if (record_is(r, "result")) {
        note_result(m, r);
    } else if (record_is(r, "withdrawn")) {
        for (struct raw_walk w = raw_walk(record_get(r, "ids")); raw_next(&w);)
            forget_message(m, w.value);
    } else if (record_is(r, "error")) {
        record_to_error(r, &m->last_error);
        m->status = m->session_id ? m->status : error_status(m->last_error.kind);
    } else if (record_is(r, "question") || record_is(r, "answer")) {
        return note_question(m, r);
    } else if (record_is(r, "position")) {
        m->messages = raw_int(record_get(r, "messages"), -1);
        if (m->restarted)
            catch_up(m);
        m->running = !m->idle;
        return false;
    } else if (record_is(r, "finished")) {
        if (m->running && m->asked && !m->leaving && m->last_error.kind) /* it was deleted, say */
            emit_result(m, &m->last_error);
        m->finished = true;
        return false;
    }
    return true;
}

void mirror_event(struct mirror *m, struct record r) {
    if (note(m, r))
        record_forward(&m->front, r);
    finish_if_done(m);
}

/* Voids the half reply and the open questions: the server sends again those that still hold. */
static void take_back(struct mirror *m) {
    if (m->half_said)
        buf_puts(&m->front, "{\"type\":\"retry\",\"kind\":\"network\",\"message\":"
                            "\"the connection to the server was lost\"}\n");
    m->half_said = false;
    for (struct json_walk w = json_walk(m->questions); m->can_ask && json_next(&w);)
        buf_printf(&m->front, "{\"type\":\"answer\",\"id\":%s,\"decision\":\"deny\"}\n", w.key);
    jv_free(take_jv(&m->questions));
}

/* Settings and queries are sent again at once, and the messages when the history has come. */
static void requeue(struct mirror *m) {
    auto_buf struct buf unsent = m->back;
    m->back = (struct buf){ 0 };
    buf_add(&m->back, buf_span(&m->changes));
    for (int i = 0; i < m->histories; i++)
        record_bare(&m->back, "history");
    for (int i = 0; i < m->syncs; i++)
        record_bare(&m->back, "sync");
    for (struct span rest = buf_span(&unsent), line; span_split(&rest, '\n', &line);) {
        struct record r = record_trust(line);
        if (!record_is(r, "user") && !record_is(r, "history") && !record_is(r, "sync") &&
            !record_is(r, "finish") && !record_is(r, "set"))
            record_forward(&m->back, r);
    }
    m->counted = 0;
    m->other_history = false;
    m->leaving = m->leaving && !m->input_ended;
}

void mirror_restart(struct mirror *m, struct buf *first) {
    emit_record(first, "configure");
    emit_int(first, "version", PROTOCOL_VERSION);
    emit_jv(first, "flags", m->flags);
    emit_bool(first, "deltas", m->deltas);
    if (m->session_id) {
        emit_object(first, "open");
        emit_str(first, "mode", "create");
        emit_str(first, "id", m->session_id);
        emit_object_end(first);
        emit_int(first, "since", m->messages < 0 ? INT32_MAX : m->messages);
    } else if (m->open.len) {
        emit_raw(first, "open", buf_span(&m->open));
    }
    emit_end(first);
    if (m->starts++ == 0)
        return;
    m->restarted = true;
    take_back(m);
    requeue(m);
}

void mirror_free(struct mirror *m) {
    buf_free(&m->front);
    buf_free(&m->back);
    buf_free(&m->open);
    buf_free(&m->changes);
    buf_free(&m->answer);
    free(m->session_id);
    jv_free(m->flags);
    jv_free(m->pending);
    jv_free(m->questions);
}
