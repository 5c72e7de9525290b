#include "stages/model.h"

#include "base/mem.h"
#include "machine/state.h"
#include "run/ration.h"

enum { MOST_DEATHS = 3 };

static void send_request(struct machine *m) {
    struct model *model = &m->model;
    buf_resize(&model->reply, 0);
    held_clear(&model->calls);
    model->error.kind = ERR_NONE;
    model->musing = (struct musing){ 0 };
    if (!stages_ensure(m)) {
        job_then(m, WAIT_NONE, send_request);
        return;
    }
    context_send(m);
    struct buf *out = stage_out(m, STAGE_STREAM);
    emit_record(out, "request");
    emit_key(out, "id");
    buf_printf(out, "\"%lld\"", (long long)++model->number);
    if (model->chosen) {
        emit_str(out, "model", model->name);
        emit_str(out, "thinking", model->thinking);
    }
    if (!m->is_child && (!m->deltas || model->aside))
        emit_bool(out, "deltas", false);
    emit_members(out, buf_span(&model->request), NULL);
    emit_end(out);
    job_then(m, WAIT_MODEL, model->then);
}

static void begin_request(struct model *model, bool aside, step *then) {
    buf_resize(&model->request, 0);
    buf_resize(&model->reply, 0); /* a cancel may come before the request is sent */
    model->aside = aside;
    model->then = then;
    model->deaths = 0;
}

void model_ask(struct machine *m, step *then) {
    begin_request(&m->model, false, then);
    ration_await(m, send_request);
}

void model_ask_aside(struct machine *m, const char *system, const char *text, size_t first,
                     int64_t transcript, step *then) {
    struct buf *request = &m->model.request;
    begin_request(&m->model, true, then);
    emit_object(request, NULL);
    emit_bool(request, "aside", true);
    emit_str(request, "system", system);
    emit_str(request, "text", text);
    if (transcript) {
        emit_int(request, "first", (int64_t)first);
        emit_int(request, "transcript", transcript);
    }
    emit_object_end(request);
    ration_await(m, send_request);
}

struct record model_reply(const struct machine *m) {
    return m->model.reply.len ? record_trust(buf_span(&m->model.reply)) : (struct record){ 0 };
}

int model_aside_text(const struct machine *m, struct buf *out, struct error *err) {
    if (m->model.error.kind != ERR_NONE) {
        *err = m->model.error;
        return -1;
    }
    auto_buf struct buf text = { 0 };
    record_reply_text(&text, model_reply(m));
    if (raw_is(record_get(model_reply(m), "stop"), "refusal"))
        return fail(err, ERR_PROVIDER, "the model refused");
    if (span_trim(buf_span(&text)).len == 0)
        return fail(err, ERR_PROVIDER, "the model said nothing");
    buf_add(out, span_trim(buf_span(&text)));
    return 0;
}

static void take_window(struct machine *m) {
    m->model.window = raw_int(record_get(job_answer(m), "context_window"), 0);
    job_then(m, WAIT_NONE, m->model.then);
}

bool model_learn_window(struct machine *m, step *then) {
    if (m->model.window || !m->model.learns || m->model.chosen)
        return false;
    m->model.learns = false;
    m->model.then = then;
    record_bare(stage_out(m, STAGE_STREAM), "learn");
    job_await(m, STAGE_STREAM, "learnt", take_window);
    return true;
}

const char *model_name(const struct machine *m) {
    const char *name = m->model.name ? m->model.name : json_str(m->setup.settings, "model");
    return name ? name : "";
}

/* Takes text. */
static void replace(char **field, char *text) {
    free(*field);
    *field = text;
}

void model_choose(struct machine *m, const char *name, const char *thinking) {
    if (name && !span_is(span_of(m->model.name), name)) {
        replace(&m->model.name, mem_strdup(name));
        m->model.window = 0;
    }
    if (thinking)
        replace(&m->model.thinking, mem_strdup(thinking));
    m->model.chosen = m->model.chosen || name || thinking;
    status_touch(m);
}

void model_list(struct machine *m, unsigned client, struct record r) {
    held_append(&m->model.listers, client, r.json);
    record_forward(stage_out(m, STAGE_STREAM), r);
}

void model_ready(struct machine *m, struct record ready) {
    struct model *model = &m->model;
    if (m->commands.stale)
        return; /* it was configured before the last change */
    replace(&model->name, raw_dup(record_get(ready, "model")));
    replace(&model->thinking, raw_dup(record_get(ready, "thinking")));
    model->window = raw_int(record_get(ready, "context_window"), 0);
    model->learns = raw_true(record_get(ready, "learns"));
    model->chosen = false;
    status_touch(m);
}

static bool take_outcome(struct machine *m, struct record r) {
    struct model *model = &m->model;
    if (record_is(r, "text_delta") || record_is(r, "thinking_delta")) {
        if (m->deltas && !model->aside)
            status_delta(m, r);
        if (m->is_child)
            musing_note(m, &model->musing, r);
    } else if (record_is(r, "assistant")) {
        buf_resize(&model->reply, 0);
        buf_add(&model->reply, r.json);
        run_count(m, spend_of(r.json), !model->aside);
    } else if (record_is(r, "tool_call") || record_is(r, "tool_result")) {
        held_append(&model->calls, 0, r.json);
    } else if (record_is(r, "done")) {
        model->window = raw_int(record_get(r, "context_window"), model->window);
        model->learns = false;
        job_wake(m, WAIT_MODEL);
    } else if (record_is(r, "retry")) {
        status_forget_deltas(m);
        model->musing = (struct musing){ 0 };
        record_forward(&m->events, r);
    } else if (record_is(r, "error")) {
        record_to_error(r, &model->error);
    } else {
        return false;
    }
    return true;
}

bool model_take(struct machine *m, struct record r) {
    struct held_list *listers = &m->model.listers;
    if (m->job.wait == WAIT_MODEL && take_outcome(m, r))
        return true;
    if (!listers->first || !record_is(r, "models"))
        return false;
    auto_mem struct held *asked = held_take(listers, listers->first);
    record_forward(status_private(m, asked->peer), r);
    return true;
}

void model_lost(struct machine *m, const struct error *why) {
    struct model *model = &m->model;
    context_stream_lost(m);
    for (const struct held *asked = model->listers.first; asked; asked = asked->next) {
        struct buf *out = status_private(m, asked->peer);
        emit_record(out, "models");
        emit_raw(out, "models", span_of("[]"));
        emit_str(out, "error", why->message);
        emit_end(out);
    }
    held_clear(&model->listers);
    if (m->job.wait != WAIT_MODEL)
        return;
    buf_resize(&model->reply, 0);
    held_clear(&model->calls);
    job_then(m, WAIT_NONE, send_request);
    if (++model->deaths >= MOST_DEATHS)
        job_stop(m, why->kind, "%s, %d times in a row; run 'agent doctor'", why->message,
                 MOST_DEATHS);
    else if (m->job.error.kind == ERR_NONE)
        run_announce_retry(m, why);
}

void model_free(struct model *model) {
    free(model->name);
    free(model->thinking);
    held_clear(&model->listers);
    buf_free(&model->request);
    buf_free(&model->reply);
    held_clear(&model->calls);
}
