#include "ask.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/mem.h"
#include "client/learnt.h"
#include "wire/decoder.h"
#include "wire/text_calls.h"

/* A request that gets nothing but keep-alives fails after this many idle timeouts. */
#define MOST_SILENCES 12
/* Once the model has said why it stopped, only the usage is still to come. */
#define USAGE_MS 5000
/* Unless the user sets retries. Ten take about five minutes. */
enum { RETRIES = 3, BUSY_RETRIES = 10, RETRIES_BEFORE_FALLBACK = 2 };

struct reply_attempt {
    struct decoder decoder;
    struct output *out;
    bool tells_progress;
    int64_t patience_ms, deadline; /* for the reply to grow */
    int64_t asked_ms;              /* how long the server wants us to wait, or -1 */
};

static int64_t milliseconds(const struct client *c, const char *setting) {
    double seconds = settings_number(c->settings, setting);
    return (int64_t)((seconds < 1e6 ? seconds : 1e6) * 1000);
}

static int receive(void *context, struct span bytes, struct error *err) {
    struct reply_attempt *a = context;
    const struct reply *r = &a->decoder.reply;
    size_t size = a->decoder.size;
    decoder_feed(&a->decoder, bytes);
    int64_t now = clock_ms();
    if (a->decoder.size != size)
        a->deadline = now + a->patience_ms;
    /* Some servers give a reason in every chunk, so a reply that still grows is not cut short. */
    if (r->complete && now + USAGE_MS < a->deadline)
        a->deadline = now + USAGE_MS;
    /* The last deltas wait for the records that follow them at once. */
    if (a->tells_progress && !r->over)
        reply_tell_progress(&a->decoder.reply);
    return r->over ? 1 : output_flush(a->out, err);
}

/* A reply is stored with it, so that a change of the prompt or the tools can be told later. */
static char *digest_prompt(const struct conversation *h) {
    uint64_t hash = 0;
    for (size_t i = 0; i < h->prompt.count; i++)
        hash = hash * 31 + span_hash(raw_get(span_of(h->prompt.records[i]), "text"));
    for (size_t i = 0; i < h->tools.count; i++)
        hash = hash * 31 + span_hash(span_of(h->tools.records[i]));
    return mem_format("%08" PRIx32, (uint32_t)(hash ^ hash >> 32));
}

void ask_build(const struct client *c, const struct request *q, bool only_warms) {
    auto_mem char *digest = digest_prompt(q->prompt_from);
    const struct named_list *tools = &q->prompt_from->tools;
    auto_mem struct tool_spec *specs = mem_new((tools->count + 1) * sizeof *specs);
    for (size_t i = 0; i < tools->count; i++) {
        struct span tool = span_of(tools->records[i]);
        specs[i] = (struct tool_spec){ raw_get(tool, "name"), raw_get(tool, "description"),
                                       raw_get(tool, "parameters"),
                                       raw_is(raw_get(tool, "source"), "builtin") };
    }
    auto_buf struct buf system = { 0 };
    if (!q->system.ptr)
        conversation_prompt(q->prompt_from, &system);
    else if (!raw_blank(q->system))
        buf_add(&system, q->system);
    struct preamble preamble = {
        .target = &c->target,
        .system = buf_span(&system),
        .tools = specs,
        .tool_count = tools->count,
        .digest = digest,
        .no_calls = q->no_calls,
        .only_warms = only_warms,
        .session_id = q->session_id,
    };
    body_build(q->body, q->conversation, preamble);
}

/* Some servers cut a prompt that is too long, or stop at once, and call that success. */
static void notice_overflow(struct reply *r, const struct target *t) {
    int64_t window = t->facts.window;
    int64_t input = usage_sum(r->usage) - r->usage.output;
    if (!r->fault.error.kind && window && r->stop == STOP_LENGTH && r->usage.output == 0 &&
        input >= window - window / 50)
        error_set(&r->fault.error, ERR_OVERFLOW, "the conversation fills the model's window");
    if (!r->fault.error.kind && (t->vendor->quirks & QUIRK_OVERFILLS)) {
        struct facts real = { 0 }; /* the user may have asked for a smaller window */
        facts_from_catalog(&real, t->model);
        if (window && input > window && input > real.window)
            error_set(&r->fault.error, ERR_OVERFLOW, "the conversation is past the model's window");
    }
    if (!r->fault.error.kind && window && (t->vendor->quirks & QUIRK_CUTS_PROMPT) &&
        input >= window)
        error_set(&r->fault.error, ERR_OVERFLOW,
                  "the server cut the conversation to its window of %" PRId64
                  " tokens; start it with a larger OLLAMA_CONTEXT_LENGTH",
                  window);
    if (r->fault.error.kind == ERR_OVERFLOW)
        r->stop = STOP_ERROR; /* so that the turn is asked again, once there is room */
}

static void try_once(struct client *c, const struct request *q, struct reply_attempt *a) {
    ask_build(c, q, false);
    struct transfer_request request = {
        .body = q->body->parts,
        .body_count = q->body->part_count,
        .idle_ms = milliseconds(c, "idle_timeout"),
        .deadline = &a->deadline,
        .receive = receive,
        .context = a,
    };
    a->patience_ms = request.idle_ms ? MOST_SILENCES * request.idle_ms : INT64_MAX / 2;
    a->deadline = clock_ms() + a->patience_ms;
    struct reply *r = &a->decoder.reply;
    struct transfer_answer answer = { 0 };
    struct fault fault = { 0 };
    /* A connection that breaks after the model has said why it stopped has cost only the usage. */
    if (client_send(c, NULL, request, &answer, &fault) < 0 && !(r->complete && fault.transient)) {
        r->fault = fault;
        r->complete = false;
        if (fault.error.kind == ERR_TIMEOUT && clock_timeout(a->deadline) == 0)
            error_set(&r->fault.error, ERR_TIMEOUT,
                      "the provider sent only keep-alives for %g s; raise idle_timeout if it is "
                      "just slow",
                      (double)a->patience_ms / 1000);
    }
    buf_free(&answer.body);
    a->asked_ms = fault.transient && c->http ? client_asked_delay(c) : -1;
    decoder_end(&a->decoder);
    api_key_hide(&c->key, r->fault.error.message);

    if (r->from_vllm)
        client_recognise(c, "vllm");
    if (r->has_total ? r->output_lacks_reasoning
                     : c->target.vendor->quirks & QUIRK_REASONING_UNCOUNTED)
        r->usage.output += r->reasoning_tokens;
    if (r->usage.cache_read == 0 && r->unlisted_cache_read > 0 &&
        r->unlisted_cache_read <= r->usage.input) {
        r->usage.cache_read = r->unlisted_cache_read;
        r->usage.input -= r->unlisted_cache_read;
    }
    if (facts_lower(&c->target.facts.window, r->fault.window))
        learnt_store(&c->target, r->fault.window, 0);
    if (!r->fault.error.kind)
        client_learn_loaded(c);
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

/* Changes the request so that it avoids one cause. False if that leaves it as it was. */
static bool avoid(struct client *c, const struct request *q, const struct fault *fault,
                  enum fault_cause cause) {
    if (cause == CAUSE_IMAGES || cause == CAUSE_SIGNATURES)
        return body_leave_out(q->body, cause);
    struct target before = c->target, *t = &c->target;
    uint64_t head = span_hash(buf_span(&q->body->head));
    t->refused |= CAUSE_BIT(cause);
    if (cause == CAUSE_OUTPUT_LIMIT)
        facts_lower(&t->facts.max_output, fault->output_limit);
    route_adapt(t);
    if (t->wire != before.wire || t->cache_mark != before.cache_mark) {
        body_free(q->body);
        return true;
    }
    ask_build(c, q, false);
    if (span_hash(buf_span(&q->body->head)) == head) {
        *t = before;
        return false;
    }
    if (cause == CAUSE_FREEFORM || cause == CAUSE_SEARCH) /* the past calls take another form too */
        body_free(q->body);
    return true;
}

static bool avoid_any(struct client *c, const struct request *q, const struct fault *fault,
                      struct output *out) {
    for (enum fault_cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if ((fault->causes & CAUSE_BIT(cause)) && avoid(c, q, fault, cause)) {
            record_notice(&out->pending, "warning", "going on %s", fault_causes[cause].warning);
            return true;
        }
    }
    return false;
}

static bool has_calls(const struct reply *r) {
    for (size_t i = 0; i < r->count; i++)
        if (r->blocks[i].kind == BLOCK_CALL)
            return true;
    return false;
}

int ask(struct client *c, const struct request *q, struct output *out, struct buf *assistant,
        struct error *err) {
    const struct target *t = &c->target;
    unsigned refused = t->refused;
    bool renewed = false;
    for (int64_t attempt = 1, repeats = 0;; attempt++) {
        struct reply_attempt a = { { t->wire, output_reply(out, q->deltas, c->settings) },
                                   out,
                                   c->setup->supervised };
        try_once(c, q, &a);
        auto_decoder struct decoder done = a.decoder;
        const struct fault *fault = &done.reply.fault;

        int64_t delay_ms = 0;
        int64_t usual = q->down ? RETRIES_BEFORE_FALLBACK : fault->busy ? BUSY_RETRIES : RETRIES;
        if (fault->transient && repeats < json_int(c->settings, "retries", usual)) {
            delay_ms =
                fault_delay(milliseconds(c, "retry_delay"), ++repeats, a.asked_ms, id_random());
        } else if (fault->error.kind == ERR_AUTH && !renewed && client_renew_key(c)) {
            renewed = true;
        } else if (!avoid_any(c, q, fault, out)) {
            body_emit_left_out(&done.reply.extra, q->body);
            if (q->aside && has_calls(&done.reply))
                emit_bool(&done.reply.extra, "calls_dropped", true);
            auto_mem char *digest = c->setup->supervised ? digest_prompt(q->prompt_from) : NULL;
            emit_str(&done.reply.extra, "prompt", digest);
            const struct named_list *tools = &q->prompt_from->tools;
            if (!q->aside && tools->count)
                text_calls_recover(&done.reply, tools->records, tools->count);
            if (done.reply.begun)
                decoder_emit_reply(assistant, &done.reply, t, q->aside ? NULL : &q->body->ids);
            /* Only a reply proves that the cause was read rightly. */
            if (!fault->error.kind && t->refused != refused)
                learnt_store(t, 0, target_avoids(t, CAUSE_OUTPUT_LIMIT) ? t->facts.max_output : 0);
            if (q->down)
                *q->down = fault->transient || fault->error.kind == ERR_QUOTA ||
                           fault->error.kind == ERR_RATE_LIMIT;
            *err = fault->error;
            return err->kind ? -1 : 0;
        }
        if (announce_retry(out, fault, attempt, delay_ms, err) < 0 ||
            transfer_pause(delay_ms, c->watch, err) < 0)
            return -1;
    }
}
