#include "ask.h"

#include <inttypes.h>

#include "base/id.h"
#include "base/mem.h"
#include "models.h"
#include "reply/decoder.h"
#include "reply/finish.h"

struct attempt {
    struct decoder decoder;
    struct output *out;
    int64_t retry_after_ms;
};

static int64_t milliseconds(const struct client *c, const char *setting) {
    double seconds = settings_number(c->settings, setting);
    return (int64_t)((seconds < 1e6 ? seconds : 1e6) * 1000);
}

static int receive(void *context, struct span bytes, struct error *err) {
    struct attempt *a = context;
    decoder_feed(&a->decoder, bytes);
    /* The last deltas wait for the records that follow them at once. */
    return a->decoder.reply.over ? 1 : output_flush(a->out, err);
}

static size_t build(const struct client *c, const struct question *q, struct span parts[]) {
    const struct named_list *tools = &q->setting->tools;
    auto_mem struct tool_spec *specs = mem_new((tools->count + 1) * sizeof *specs);
    for (size_t i = 0; i < tools->count; i++) {
        struct span found[3];
        raw_pick(span_of(tools->items[i].json), KEYS("name", "description", "parameters"), found);
        specs[i] = (struct tool_spec){ found[0], found[1], found[2] };
    }
    auto_buf struct buf system = { 0 };
    if (!q->system.ptr)
        history_prompt(q->setting, &system);
    else if (!raw_blank(q->system))
        buf_add(&system, q->system);
    struct preamble preamble = {
        .target = &c->target,
        .system = buf_span(&system),
        .tools = specs,
        .tool_count = tools->count,
        .no_calls = q->aside,
        .session_id = q->session_id,
    };
    return body_build(q->body, q->history, preamble, parts);
}

/* Some servers cut a prompt that is too long, or stop at once, and call that success. */
static void notice_overflow(struct reply *r, const struct target *t) {
    int64_t window = t->facts.window;
    int64_t input = usage_sum(r->usage) - r->usage.output;
    if (!r->fault.error.kind && window && r->stop == STOP_LENGTH && r->usage.output == 0 &&
        input >= window - window / 50)
        error_set(&r->fault.error, ERR_OVERFLOW, "the conversation fills the model's window");
    if (!r->fault.error.kind && window && (t->vendor->quirks & QUIRK_CUTS_PROMPT) &&
        input >= window)
        error_set(&r->fault.error, ERR_OVERFLOW,
                  "the server cut the conversation to its window of %" PRId64
                  " tokens; start it with a larger OLLAMA_CONTEXT_LENGTH",
                  window);
    if (r->fault.error.kind == ERR_OVERFLOW)
        r->stop = STOP_ERROR; /* so that the turn is asked again, once there is room */
}

static void try_once(struct client *c, const struct question *q, struct attempt *a) {
    struct span parts[BODY_PARTS];
    struct transfer_request request = {
        .body = parts,
        .body_count = build(c, q, parts),
        .idle_ms = milliseconds(c, "idle_timeout"),
        .receive = receive,
        .context = a,
    };
    struct reply *r = &a->decoder.reply;
    struct transfer_answer answer = { 0 };
    struct fault fault = { 0 };
    /* A connection that breaks after the model has said why it stopped has cost only the usage. */
    if (client_send(c, c->target.wire->endpoint, request, &answer, &fault) < 0 &&
        !(r->complete && fault.transient)) {
        r->fault = fault;
        r->complete = false;
    }
    buf_free(&answer.body);
    a->retry_after_ms = answer.retry_after_ms;
    decoder_end(&a->decoder);
    secret_hide(&c->secret, r->fault.error.message);

    if (r->from_vllm)
        client_recognise(c, "vllm");
    if (c->target.vendor->quirks & QUIRK_REASONING_UNCOUNTED)
        r->usage.output += r->reasoning_tokens;
    int64_t *window = &c->target.facts.window;
    if (r->fault.window > 0 && (*window == 0 || r->fault.window < *window))
        *window = r->fault.window;
    if (!r->fault.error.kind)
        models_learn_loaded(c);
    notice_overflow(r, &c->target);
}

static int announce_retry(struct output *out, const struct fault *fault, int64_t attempt,
                          int64_t delay_ms, struct error *err) {
    emit_record(&out->pending, "retry");
    emit_str(&out->pending, "kind", error_name(fault->error.kind));
    emit_str(&out->pending, "message", fault->error.message);
    emit_int(&out->pending, "attempt", attempt);
    emit_int(&out->pending, "delay_ms", delay_ms);
    emit_end(&out->pending);
    return output_flush(out, err);
}

int ask(struct client *c, const struct question *q, struct output *out, struct buf *assistant,
        struct error *err) {
    for (int64_t attempt = 1, repeats = 0;; attempt++) {
        struct attempt a = {
            .decoder = { c->target.wire, output_events(out),
                         .reply.deltas = q->deltas ? output_deltas(out) : NULL },
            .out = out,
        };
        try_once(c, q, &a);
        auto_decoder struct decoder done = a.decoder;
        const struct fault *fault = &done.reply.fault;

        int64_t delay_ms = 0;
        if (fault->transient && repeats < settings_count(c->settings, "retries")) {
            delay_ms = fault_delay(milliseconds(c, "retry_delay"), ++repeats, a.retry_after_ms,
                                   id_random());
        } else if (body_spare(q->body, fault->cause)) {
            record_notice(&out->pending, "warning", "going on without the %s so far",
                          fault->cause == CAUSE_IMAGES ? "images" : "model's thinking");
        } else {
            if (done.reply.begun)
                finish_reply(assistant, &done.reply, &c->target, q->aside ? NULL : &q->body->ids);
            *err = fault->error;
            return err->kind ? -1 : 0;
        }
        if (announce_retry(out, fault, attempt, delay_ms, err) < 0 ||
            transfer_pause(delay_ms, c->watch, err) < 0)
            return -1;
    }
}
