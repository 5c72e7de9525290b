#include "trial.h"

#include "base/clock.h"
#include "base/id.h"
#include "base/mem.h"
#include "base/version.h"
#include "transcript/totals.h"
#include "wire/wire.h"

/* 64 by 64 pixels. */
#define GREEN_PNG                                                                                  \
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAATElEQVR42u3PQQkAAAgAseufymhG8C0MVmA1/"        \
    "SYgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgcFknvwC1Y7EW9AAAAABJRU"        \
    "5ErkJggg=="
#define TOOL                                                                                       \
    "{\"type\":\"tool\",\"name\":\"lookup\",\"description\":\"Gives the word for a number\","      \
    "\"parameters\":{\"type\":\"object\",\"properties\":{\"number\":{\"type\":\"integer\"}}}}"
#define WORD "heron"

/* Some 5,000 tokens, which is past the shortest prompt that any vendor caches. */
enum { FILLER_LINES = 450, OUTPUT_TOKENS = 4096 };

struct provider_trial {
    struct client *client;
    struct output *out;
    struct conversation conversation;
    struct body body;
    struct id session;
    struct buf reply; /* the last assistant record */
    struct error failure;
    struct spend spend;
    int64_t took_ms;
    bool thought;
};

static void trial_free(struct provider_trial *t) {
    conversation_free(&t->conversation);
    body_free(&t->body);
    buf_free(&t->reply);
}

static void add(struct provider_trial *t, const struct buf *records) {
    for (struct span rest = buf_span(records), line; span_split(&rest, '\n', &line);)
        conversation_add(&t->conversation, record_trust(line), &(struct error){ 0 });
}

static struct span in_reply(const struct provider_trial *t, const char *key) {
    return raw_get(buf_span(&t->reply), key);
}

static struct span first_block(const struct provider_trial *t, const char *type) {
    for (struct raw_walk w = raw_walk(in_reply(t, "content")); raw_next(&w);)
        if (raw_is(raw_get(w.value, "type"), type))
            return w.value;
    return (struct span){ 0 };
}

static bool said(const struct provider_trial *t, const char *word) {
    auto_buf struct buf text = { 0 };
    record_reply_text(&text, record_trust(span_trim(buf_span(&t->reply))));
    return strcasestr(buf_str(&text), word);
}

static bool converse(struct provider_trial *t, const struct buf *records) {
    add(t, records);
    buf_resize(&t->reply, 0);
    int64_t began = clock_ms();
    struct request q = { &t->conversation, &t->body, &t->conversation,
                         .session_id = t->session.text };
    bool answered = ask(t->client, &q, t->out, &t->reply, &t->failure) == 0;
    t->took_ms = clock_ms() - began;
    spend_add(&t->spend, spend_of(buf_span(&t->reply)));
    t->thought |= first_block(t, "thinking").ptr || in_reply(t, "reasoning_tokens").ptr;
    if (answered)
        add(t, &t->reply);
    return answered;
}

/* A provider's message may name an account or a host, so only its kind and status are told. */
static void report(struct provider_trial *t, const char *name, bool passed, bool needed,
                   const char *otherwise) {
    const struct error *why = &t->failure;
    struct buf *out = &t->out->pending;
    struct span status = span_head(span_of(why->message), strlen("HTTP 400"));
    auto_mem char *failure =
        mem_format("the request failed: %s%s%.*s", error_name(why->kind),
                   span_starts(status, "HTTP ") ? ", " : "",
                   SPAN_ARG(span_head(status, span_starts(status, "HTTP ") ? SIZE_MAX : 0)));
    emit_record(out, "check");
    emit_str(out, "name", name);
    emit_str(out, "verdict", passed ? "ok" : needed || why->kind ? "fault" : "note");
    emit_str(out, "message", passed ? NULL : why->kind ? failure : otherwise);
    emit_int(out, "duration_ms", t->took_ms);
    emit_raw(out, "usage", in_reply(t, "usage"));
    emit_end(out);
}

static void say(struct buf *records, const char *text, const char *image) {
    emit_record(records, "user");
    emit_str(records, "text", text);
    if (image)
        buf_printf(records, ",\"images\":[{\"media_type\":\"image/png\",\"data\":\"%s\"}]", image);
    emit_end(records);
}

static void run_checks(struct provider_trial *t) {
    auto_buf struct buf prompt = { 0 }, records = { 0 };
    buf_puts(&prompt, "This is a test of a connection. Be brief, and ignore the lines below.\n");
    for (int i = 0; i < FILLER_LINES; i++)
        buf_printf(&prompt, "Line %d only makes this prompt long enough.\n", i);
    emit_record(&records, "system");
    emit_text(&records, "text", buf_span(&prompt));
    emit_end(&records);
    buf_puts(&records, TOOL "\n");
    say(&records,
        "Work out the sum of the primes between 60 and 90. Call lookup with it, then tell me the "
        "word.",
        NULL);
    bool answered = converse(t, &records);
    struct span call = first_block(t, "tool_call");
    report(t, "tool call", answered && call.ptr && !raw_get(call, "invalid").ptr, true,
           "the model made no valid call");
    if (!answered)
        return;

    buf_resize(&records, 0);
    if (call.ptr)
        buf_printf(&records, "{\"type\":\"tool_result\",\"id\":%.*s,\"content\":\"" WORD "\"}\n",
                   SPAN_ARG(raw_get(call, "id")));
    else
        say(&records, "Say OK.", NULL);
    answered = converse(t, &records);
    if (call.ptr)
        report(t, "tool result", answered && said(t, WORD), true,
               "the model did not use the result");
    report(t, "thinking", t->thought, false, "the model showed none");
    report(t, "cache", usage_of(in_reply(t, "usage")).cache_read > 0, false,
           "no tokens were read from it, so long sessions may cost more");

    buf_resize(&records, 0);
    say(&records, "What colour is this image? Answer in one English word.", GREEN_PNG);
    answered = converse(t, &records);
    bool left_out = t->body.left_out_until[CAUSE_IMAGES];
    report(t, "image", answered && !left_out && said(t, "green"), false,
           left_out ? "the provider refuses images" : "the model did not see it");
}

int trial_run(struct client *c, struct output *out, struct error *err) {
    __attribute__((cleanup(trial_free))) struct provider_trial t = { c, out, .session = id_uuid() };
    struct target *target = &c->target;
    json_set(&c->settings, "retries", jv_number(1));
    json_set(&c->settings, "idle_timeout", jv_number(30));
    target->max_output = OUTPUT_TOKENS;
    target->asked_level = LEVEL_MEDIUM;
    target->wants_search = false;
    route_adapt(target);
    run_checks(&t);
    emit_record(&out->pending, "trial");
    emit_str(&out->pending, "version", AGENT_VERSION);
    emit_str(&out->pending, "provider", target->vendor->name);
    emit_str(&out->pending, "api", target->wire->name);
    emit_str(&out->pending, "model", target->model);
    emit_array(&out->pending, "adaptations");
    for (int i = 0; i < CAUSE_COUNT; i++)
        if ((target->refused & CAUSE_BIT(i)) || (i <= CAUSE_SIGNATURES && t.body.left_out_until[i]))
            emit_str(&out->pending, NULL, fault_causes[i].warning);
    emit_array_end(&out->pending);
    spend_emit(&out->pending, "cost_usd", t.spend);
    emit_end(&out->pending);
    *err = t.failure;
    return err->kind == ERR_CONFIG ? -1 : 0;
}
