#include "hooks/chain.h"

#include "base/mem.h"
#include "hooks/verdict.h"
#include "text/text.h"

enum { MOST_COMMAND = 80, MOST_STDERR = 200, MOST_REASON = 8192 };

/* Takes message. */
static void object(struct chain *c, struct context *context, char *message) {
    if (event_can_change(c->event.id)) {
        c->refusal = message;
        return;
    }
    context_tell(context, "warning", "%s (ignored: this event cannot be blocked)", message);
    free(message);
}

static char *name_of(const struct hook *hook) {
    struct span whole = span_trim(span_of(hook->command)), rest = whole, line = { 0 };
    span_split(&rest, '\n', &line);
    line = utf8_head(line, MOST_COMMAND);
    return mem_format("the %s hook '%.*s%s'", event_names[hook->event], SPAN_ARG(line),
                      line.len < whole.len ? "..." : "");
}

/* A complaint may quote the very text that the hook was there to redact. A refusal of a result is
 * stored, so there the complaint is only shown. */
static void broke(struct chain *c, const struct hook *hook, struct context *context,
                  const char *why, struct span complaint) {
    auto_mem char *name = name_of(hook);
    complaint = utf8_head(span_trim(complaint), MOST_STDERR);
    if (complaint.len && c->event.id == EVENT_TOOL_END) {
        context_tell(context, "warning", "%s said: %.*s", name, SPAN_ARG(complaint));
        complaint.len = 0;
    }
    object(c, context,
           mem_format("%s failed: %s%s%.*s", name, why, complaint.len ? ". It said: " : "",
                      SPAN_ARG(complaint)));
}

static void heed(struct chain *c, const struct hook *hook, struct context *context) {
    struct verdict v = verdict_of(c->run.status, buf_span(&c->run.out), buf_span(&c->run.errors));
    auto_buf struct buf text = v.text;
    auto_mem char *name = name_of(hook);
    struct error err = { 0 };
    switch (v.kind) {
    case VERDICT_ALLOW:
        break;
    case VERDICT_REWRITE:
        if (!event_can_change(c->event.id))
            break;
        if (event_rewrite(&c->event, buf_span(&text), &err) < 0)
            broke(c, hook, context, err.message, span_of(""));
        else
            c->rewritten = true;
        break;
    case VERDICT_BLOCK:
        object(c, context,
               text.len ? mem_format("%.*s", SPAN_ARG(utf8_head(buf_span(&text), MOST_REASON)))
                        : mem_format("%s gave no reason", name));
        break;
    case VERDICT_BROKEN:
        broke(c, hook, context, buf_str(&text), buf_span(&c->run.errors));
        break;
    }
}

static void begin(struct chain *c, struct hook *hook, struct context *context) {
    struct error err = { 0 };
    buf_resize(&c->payload, 0);
    event_payload(&c->event, &context->setup, &c->payload);
    int wanted = condition_holds(&hook->when, buf_span(&c->payload), &err);
    buf_putc(&c->payload, '\n');
    if (wanted < 0)
        broke(c, hook, context, "its 'when' filter is faulty", span_of(err.message));
    else if (wanted &&
             hook_start(hook, &c->event, &context->setup, buf_span(&c->payload), &c->run, &err) < 0)
        broke(c, hook, context, err.message, span_of(""));
}

/* False while it still runs. */
static bool collect(struct chain *c, const struct hook *hook, struct context *context) {
    struct error err = { 0 };
    int ended = capture_step(&c->run, &err);
    if (ended > 0)
        heed(c, hook, context);
    if (ended < 0) {
        auto_mem char *why = mem_format(
            err.kind == ERR_TIMEOUT ? "it timed out (%s); raise its 'timeout'" : "%s", err.message);
        broke(c, hook, context, why, buf_span(&c->run.errors));
    }
    return ended != 0;
}

bool chain_advance(struct chain *c, struct hooks *hooks, struct context *context) {
    for (; c->next < hooks->count && !c->refusal; c->next++) {
        struct hook *hook = &hooks->all[c->next];
        if (!c->run.child && hook_matches(hook, c->event.id, c->event.subject))
            begin(c, hook, context);
        if (c->run.child && !collect(c, hook, context))
            return false;
    }
    return true;
}

void chain_free(struct chain *c) {
    capture_free(&c->run);
    event_free(&c->event);
    buf_free(&c->payload);
    free(c->refusal);
}
