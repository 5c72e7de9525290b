#include "stages/model.h"

#include <math.h>

#include "base/limits.h"
#include "base/mem.h"

enum { MOST_DEATHS = 3 };

static bool has_stale_context(const struct model *m) {
    return (m->sent.prompt && m->sent.prompt_version != m->catalog->version) ||
           ((m->sent.messages || m->sent.cut) && m->sent.epoch != m->session->context.epoch);
}

static void send_context(struct model *m) {
    const struct context *context = &m->session->context;
    struct buf *out = stage_out(m->stages, STAGE_STREAM);
    if (has_stale_context(m)) {
        record_bare(out, "reset");
        memset(&m->sent, 0, sizeof m->sent);
    }
    if (!m->sent.prompt && !m->stages->offers_changed) {
        buf_add(out, buf_span(&m->catalog->prompt));
        m->sent.prompt = true;
    }
    while (m->sent.messages < context->cut.kept)
        record_forward(out, context->messages[m->sent.messages++].record);
    if (!m->sent.cut && context->cut.record.len) {
        context_emit_cut(out, context);
        m->sent.cut = true;
    }
    while (m->sent.messages < context->count)
        record_forward(out, context->messages[m->sent.messages++].record);
    m->sent.prompt_version = m->catalog->version;
    m->sent.epoch = context->epoch;
}

void model_send_ahead(struct model *m, bool busy) {
    if (m->stages->all[STAGE_STREAM].state < STAGE_STARTING || m->state == MODEL_ASKED)
        return;
    size_t unsent = 0;
    for (size_t i = m->sent.messages; i < m->session->context.count; i++)
        unsent += m->session->context.messages[i].record.json.len;
    if (!m->sent.prompt || has_stale_context(m) ||
        (unsent > 16 * KIB && (busy || !m->sent.messages)))
        send_context(m);
}

void model_send(struct model *m) {
    if (m->state != MODEL_UNSENT || !stages_ensure(m->stages))
        return;
    send_context(m);
    struct buf *out = stage_out(m->stages, STAGE_STREAM);
    auto_mem char *id = mem_format("%lld", (long long)++m->requests);
    emit_record(out, "request");
    emit_str(out, "id", id);
    if (m->chosen) {
        emit_str(out, "model", m->name);
        emit_str(out, "thinking", m->thinking);
    }
    if (!m->core->is_child && (!m->core->deltas || m->request.len))
        emit_bool(out, "deltas", false);
    emit_members(out, buf_span(&m->request), NULL);
    emit_end(out);
    m->state = MODEL_ASKED;
    if (m->request.len)
        return;
    m->cached.at = m->core->now;
    m->cached.messages = m->sent.messages;
    m->cached.epoch = m->session->context.epoch;
    m->cached.prompt_version = m->catalog->version;
    m->cached.model = span_hash(span_of(model_name(m)));
    m->cached.renewals = 0;
}

/* From ready, learnt or done. */
static void take_facts(struct model *m, struct record r) {
    struct span cache = record_get(r, "cache");
    m->window = raw_int(record_get(r, "context_window"), m->window);
    m->cache = (struct cache_terms){
        raw_number(raw_get(cache, "read"), 0),
        raw_number(raw_get(cache, "write"), 0),
        raw_number(raw_get(cache, "output"), 0),
        (int64_t)(1000 * fmin(fmax(raw_number(raw_get(cache, "seconds"), 0), 0), INT32_MAX)),
        raw_true(raw_get(cache, "keeps")),
        raw_true(raw_get(cache, "binds_thinking")),
    };
}

static void forget_outcome(struct model *m) {
    buf_resize(&m->reply, 0);
    held_clear(&m->calls);
    m->error.kind = ERR_NONE;
    m->reasoning.characters = 0;
}

/* A subagent shares its parent's limits, so it asks the parent before each request. So
 * does an attempt of agent try. */
void model_ask(struct model *m) {
    forget_outcome(m);
    buf_resize(&m->request, 0);
    m->deaths = 0;
    m->state = m->core->is_child || m->core->is_metered ? MODEL_AWAITS_PARENT : MODEL_UNSENT;
    if (m->state == MODEL_AWAITS_PARENT) {
        emit_record(&m->core->events, "need");
        spend_emit(&m->core->events, "total_cost_usd", m->budget->spend);
        emit_end(&m->core->events);
    }
}

void model_ask_about(struct model *m, const char *system, const char *text, size_t first,
                     int64_t transcript) {
    model_ask(m);
    m->aside_spend = (struct spend){ 0 };
    emit_object(&m->request, NULL);
    emit_bool(&m->request, "aside", true);
    emit_bool(&m->request, "summary", system != NULL);
    emit_bool(&m->request, "as_usual", !transcript);
    emit_str(&m->request, "system", system);
    emit_str(&m->request, "text", text);
    if (transcript) {
        emit_int(&m->request, "first", (int64_t)first);
        emit_int(&m->request, "transcript", transcript);
    }
    emit_object_end(&m->request);
}

void model_ask_aside(struct model *m, const char *text) {
    model_ask_about(m, NULL, text, 0, 0);
}

/* Forbidding calls costs the cache, so that is done only once the model has tried to make one. */
static void insist_on_text(struct model *m) {
    if (!raw_true(record_get(record_in(&m->reply), "calls_dropped")) || core_failed(m->core) ||
        !raw_true(raw_get(buf_span(&m->request), "as_usual")))
        return;
    forget_outcome(m);
    auto_mem char *request = buf_take(&m->request);
    emit_object(&m->request, NULL);
    emit_members(&m->request, span_of(request), (const char *[]){ "as_usual", NULL });
    emit_object_end(&m->request);
    m->state = MODEL_UNSENT;
}

int model_aside_text(const struct model *m, struct buf *out, struct error *err) {
    if (m->error.kind != ERR_NONE)
        return fail(err, m->error.kind, "%s", m->error.message);
    auto_buf struct buf text = { 0 };
    record_reply_text(&text, record_in(&m->reply));
    if (raw_is(record_get(record_in(&m->reply), "stop"), "refusal"))
        return fail(err, ERR_PROVIDER, "the model refused");
    if (span_trim(buf_span(&text)).len == 0)
        return fail(err, ERR_PROVIDER, "the model said nothing");
    buf_add(out, span_trim(buf_span(&text)));
    return 0;
}

void model_announce_retry(struct model *m, const struct error *why) {
    session_forget_deltas(m->session);
    emit_record(&m->core->events, "retry");
    emit_str(&m->core->events, "kind", error_name(why->kind));
    emit_str(&m->core->events, "message", why->message);
    emit_end(&m->core->events);
}

void model_stop(struct model *m, bool by_force) {
    if (m->state == MODEL_ASKED)
        stage_stop(m->stages, STAGE_STREAM, by_force);
    else
        m->state = MODEL_IDLE;
}

enum progress model_prepare(struct model *m) {
    if (!m->session->open) {
        session_open(m->session);
        return AGAIN;
    }
    if (!stages_ensure(m->stages))
        return AGAIN;
    if (m->learning == WINDOW_LEARNABLE && !m->window && !m->chosen && m->session->context.count) {
        record_bare(stage_ask(m->stages, STAGE_STREAM, "learnt"), "learn");
        m->learning = WINDOW_ASKED;
        return AGAIN;
    }
    if (m->learning == WINDOW_ASKED) {
        take_facts(m, stages_answer(m->stages));
        m->learning = WINDOW_SETTLED;
    }
    session_fail_open_calls(m->session, "The session was interrupted, so the outcome of this call "
                                        "is unknown. Check it before you repeat the call.");
    return DONE;
}

const char *model_name(const struct model *m) {
    const char *name = m->name ? m->name : json_str(m->core->setup.settings, "model");
    return name ? name : "";
}

/* Whether the last reply, which an earlier process got, came from another model. */
static bool was_another_model(const struct model *m) {
    const struct context *c = &m->session->context;
    for (size_t i = c->count; i-- > 0;)
        if (c->messages[i].type == RECORD_ASSISTANT)
            return !raw_is(record_get(c->messages[i].record, "model"), model_name(m));
    return false;
}

bool model_is_cold(const struct model *m) {
    bool ours = m->cached.messages && m->cached.at >= m->session->written_at;
    int64_t since = m->core->now - (ours ? m->cached.at : m->session->written_at);
    if (m->cache.lifetime && since > m->cache.lifetime)
        return true;
    return ours ? m->cached.prompt_version != m->catalog->version ||
                      m->cached.model != span_hash(span_of(model_name(m)))
                : was_another_model(m);
}

int64_t model_context_tokens(const struct model *m) {
    return context_size(&m->session->context, m->catalog->prompt.len);
}

/* Takes text. */
static void replace(char **field, char *text) {
    free(*field);
    *field = text;
}

void model_choose(struct model *m, const char *name, const char *thinking) {
    if (name && !span_is(span_of(m->name), name)) {
        replace(&m->name, mem_strdup(name));
        replace(&m->fallback, NULL);
        m->window = 0;
    }
    if (name || thinking)
        m->cache.keeps = false; /* until a reply has come with those */
    if (thinking)
        replace(&m->thinking, mem_strdup(thinking));
    m->chosen = m->chosen || name || thinking;
}

void model_list(struct model *m, unsigned client, struct record r) {
    held_append(&m->listers, client, r.json);
    record_forward(stage_out(m->stages, STAGE_STREAM), r);
}

void model_take_ready(struct model *m, struct record ready) {
    if (!raw_is(record_get(ready, "model"), model_name(m)))
        replace(&m->fallback, NULL);
    replace(&m->name, raw_dup(record_get(ready, "model")));
    replace(&m->thinking, raw_dup(record_get(ready, "thinking")));
    m->window = 0;
    take_facts(m, ready);
    m->learning = raw_true(record_get(ready, "learns")) ? WINDOW_LEARNABLE : WINDOW_SETTLED;
    m->chosen = false;
}

/* Nobody watches a subagent, so one that only reasons is stopped. The time is looked at only when
 * more reasoning comes: silence may be a call's input that is not streamed. */
static void limit_reasoning(struct model *m, struct record delta) {
    if (!record_is(delta, "thinking_delta")) {
        m->reasoning.characters = 0;
        return;
    }
    if (m->reasoning.characters == 0)
        m->reasoning.since = m->core->now;
    auto_buf struct buf text = { 0 };
    raw_text(&text, record_get(delta, "text"));
    for (size_t i = 0; i < text.len; i++)
        m->reasoning.characters += (text.data[i] & 0xc0) != 0x80;
    const struct {
        const char *key;
        int64_t used;
    } limits[] = {
        { "subagent_reasoning.characters", m->reasoning.characters },
        { "subagent_reasoning.seconds", (m->core->now - m->reasoning.since) / 1000 },
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        int64_t most = settings_count(m->core->setup.settings, limits[i].key);
        if (most && limits[i].used >= most)
            core_fail_as(m->core, "error_max_reasoning", ERR_LIMIT,
                         "it only reasoned for %lld %s; give it a smaller task, or raise %s",
                         (long long)most, strchr(limits[i].key, '.') + 1, limits[i].key);
    }
}

static bool take_outcome(struct model *m, struct record r) {
    bool aside = m->request.len > 0;
    if (record_is(r, "text_delta") || record_is(r, "thinking_delta")) {
        if (m->core->deltas && !aside && !m->hushed)
            session_show_delta(m->session, r);
        if (m->core->is_child)
            limit_reasoning(m, r);
    } else if (record_is(r, "call_delta")) {
        m->reasoning.characters = 0;
        if (m->core->deltas && !aside && !m->hushed)
            record_forward(&m->core->events, r);
    } else if (record_is(r, "assistant")) {
        buf_set(&m->reply, r.json);
        budget_count(m->budget, spend_of(r.json), !aside);
        spend_add(&m->aside_spend, aside ? spend_of(r.json) : (struct spend){ 0 });
    } else if (record_is(r, "tool_call") || record_is(r, "tool_result")) {
        held_append(&m->calls, 0, r.json);
    } else if (record_is(r, "done")) {
        take_facts(m, r);
        m->learning = WINDOW_SETTLED;
        m->state = MODEL_IDLE;
        insist_on_text(m);
    } else if (record_is(r, "fallback")) {
        replace(&m->fallback, raw_dup(record_get(r, "model")));
    } else if (record_is(r, "retry")) {
        session_forget_deltas(m->session);
        m->reasoning.characters = 0;
        record_forward(&m->core->events, r);
    } else if (record_is(r, "error")) {
        record_to_error(r, &m->error);
    } else {
        return false;
    }
    return true;
}

bool model_take(struct model *m, struct record r) {
    if (m->state == MODEL_ASKED && take_outcome(m, r))
        return true;
    if (!m->listers.first || !record_is(r, "models"))
        return false;
    auto_mem struct held *asked = held_take(&m->listers, m->listers.first);
    record_forward(core_private(m->core, asked->peer), r);
    return true;
}

void model_lost(struct model *m, const struct error *why) {
    memset(&m->sent, 0, sizeof m->sent);
    replace(&m->fallback, NULL);
    for (const struct held *asked = m->listers.first; asked; asked = asked->next) {
        struct buf *out = core_private(m->core, asked->peer);
        emit_record(out, "models");
        emit_raw(out, "models", span_of("[]"));
        emit_str(out, "error", why->message);
        emit_end(out);
    }
    held_clear(&m->listers);
    if (m->state != MODEL_ASKED)
        return;
    forget_outcome(m);
    if (++m->deaths >= MOST_DEATHS)
        core_fail(m->core, why->kind, "%s, %d times in a row; run 'agent doctor'", why->message,
                  MOST_DEATHS);
    m->state = core_failed(m->core) ? MODEL_IDLE : MODEL_UNSENT;
    if (m->state == MODEL_UNSENT)
        model_announce_retry(m, why);
}

void model_free(struct model *m) {
    free(m->name);
    free(m->thinking);
    free(m->fallback);
    held_clear(&m->listers);
    buf_free(&m->request);
    buf_free(&m->reply);
    held_clear(&m->calls);
}
