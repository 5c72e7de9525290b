#include "export/export.h"

#include "base/mem.h"
#include "store/catalog.h"
#include "transcript/transcript.h"

enum { TITLE = 80, SUBJECT = 160 };

/* Each call stands beside its result, in the order of the calls. Results come in any order, so
 * while a call lacks one, all that follows it is held in pieces. */
struct document {
    struct buf *out;
    const struct layout *layout;
    struct buf *held;
    size_t held_count, open_calls;
    size_t turn;
    bool introduced, in_reply;
    struct span model; /* raw, of the last reply */
    struct buf text;
};

/* Replaces the contents of into with a raw string's text, and lends that. */
static struct span decode(struct buf *into, struct span raw) {
    buf_resize(into, 0);
    raw_text(into, raw);
    return buf_span(into);
}

static struct span minute_of(struct buf *into, struct span stamp) {
    buf_resize(into, 0);
    if (stamp.len > 16 && stamp.ptr[10] == 'T' && span_ends(stamp, "Z"))
        buf_printf(into, "%.10s %.5s UTC", stamp.ptr, stamp.ptr + 11);
    return buf_span(into);
}

static void add_totals(struct buf *tokens, struct buf *cost, const struct history *h) {
    auto_context struct context c = { .borrows = true };
    for (size_t i = 0; i < h->count; i++)
        context_take(&c, h->records[i]);
    struct usage usage = c.total.usage;
    if (usage_sum(usage))
        buf_printf(tokens, "%lld in, %lld out", (long long)(usage_sum(usage) - usage.output),
                   (long long)usage.output);
    if (c.total.cost > 0 && !c.total.unpriced)
        buf_printf(cost, "$%.*f", c.total.cost < 1 ? 4 : 2, c.total.cost);
}

static void write_cover(struct document *d, const struct head *head, const struct history *h) {
    auto_buf struct buf title = { 0 }, when = { 0 }, tokens = { 0 }, cost = { 0 };
    decode(&d->text, state_get(&h->state, RECORD_NAME));
    for (size_t i = 0; i < h->count && d->text.len == 0; i++)
        if (record_is(h->records[i], "user"))
            transcript_words(&d->text, h->records[i]);
    listing_excerpt(&title, buf_span(&d->text), TITLE);
    add_totals(&tokens, &cost, h);
    const struct fact facts[] = {
        { "Folder", span_of(head->cwd) },      { "Started", minute_of(&when, span_of(head->time)) },
        { "Tokens", buf_span(&tokens) },       { "Cost", buf_span(&cost) },
        { "Session", span_of(head->id.text) }, { "Forked from", span_of(head->parent_id) },
    };
    struct cover cover = { title.len ? buf_span(&title) : span_of("Session") };
    for (size_t i = 0, count = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value.len)
            cover.facts[count++] = facts[i];
    d->layout->begin(d->out, &cover);
}

static void describe_input(struct buf *subject, struct buf *all, const struct item_call *call) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, call->subject);
    listing_excerpt(subject, buf_span(&text), SUBJECT);
    size_t count = 0;
    for (struct raw_walk w = raw_walk(call->input); raw_next(&w); count++) {
        raw_text(all, w.key);
        bool string = raw_kind(w.value) == RAW_STRING;
        struct span value = string ? decode(&text, w.value) : w.value;
        buf_puts(all, memchr(value.ptr, '\n', value.len) ? ":\n" : ": ");
        buf_add(all, value);
        buf_puts(all, span_ends(value, "\n") ? "" : "\n");
    }
    if (count == 1 && span_equal(buf_span(subject), buf_span(&text)) && subject->len)
        buf_resize(all, 0);
}

/* The buffer for the next part of the document: a held one, while a call lacks its result. */
static struct buf *next_piece(struct document *d) {
    if (!d->open_calls)
        return d->out;
    d->held = mem_grow(d->held, d->held_count, sizeof *d->held);
    return &d->held[d->held_count++];
}

static void write_step(struct document *d, const struct item *item) {
    static const char *const verdicts[] = {
        [ITEM_SUCCEEDED] = "",      [ITEM_FAILED] = "failed",        [ITEM_EXITED] = "exit",
        [ITEM_BLOCKED] = "blocked", [ITEM_UNANSWERED] = "no result",
    };
    auto_buf struct buf name = { 0 }, subject = { 0 }, input = { 0 }, output = { 0 }, diff = { 0 },
                        verdict = { 0 };
    listing_excerpt(&name, decode(&d->text, item->call->name), TITLE);
    describe_input(&subject, &input, item->call);
    buf_puts(&verdict, verdicts[item->verdict]);
    if (item->verdict == ITEM_EXITED)
        buf_printf(&verdict, " %lld", (long long)item->exit_code);
    struct step step = {
        .name = buf_span(&name),
        .subject = buf_span(&subject),
        .output = decode(&output, item->text),
        .diff = decode(&diff, raw_get(item->details, "diff")),
        .images = item->images,
        .verdict = buf_span(&verdict),
    };
    step.input = step.diff.len ? span_of("") : buf_span(&input); /* a diff says it better */
    d->layout->step(&d->held[item->call->mark], &step);
    if (--d->open_calls)
        return;
    for (size_t i = 0; i < d->held_count; i++) {
        buf_add(d->out, buf_span(&d->held[i]));
        buf_free(&d->held[i]);
    }
    d->held_count = 0;
}

/* Names the model before the first thing that it says in a turn, and when it changes. */
static void introduce(struct document *d, struct record reply) {
    struct span model = record_get(reply, "model");
    if (d->introduced && span_equal(model, d->model))
        return;
    auto_buf struct buf name = { 0 };
    listing_excerpt(&name, decode(&d->text, model), TITLE);
    d->layout->speaker(next_piece(d), name.len ? buf_span(&name) : span_of("Assistant"));
    d->introduced = true;
    d->model = model;
}

static void write_user(struct document *d, const struct item *item) {
    auto_buf struct buf when = { 0 }, who = { 0 };
    listing_excerpt(&who, item->from.ptr ? decode(&d->text, item->from) : span_of("You"), TITLE);
    struct prompt prompt = { d->turn, buf_span(&who),
                             minute_of(&when, raw_inside(record_get(item->record, "time"))),
                             decode(&d->text, item->text), item->images };
    d->layout->user(d->out, &prompt);
    d->introduced = false;
}

static void write_todos(struct document *d, struct span tasks) {
    auto_buf struct buf list = { 0 };
    for (struct raw_walk w = raw_walk(tasks); raw_next(&w);) {
        struct span status = raw_get(w.value, "status");
        buf_puts(&list,
                 raw_is(status, "completed") || raw_is(status, "done") ? "- [x] " : "- [ ] ");
        listing_excerpt(&list, decode(&d->text, raw_get(w.value, "text")), SIZE_MAX);
        buf_putc(&list, '\n');
    }
    if (list.len)
        d->layout->aside(next_piece(d), "Tasks", buf_span(&list));
}

static void show(void *context, const struct item *item) {
    struct document *d = context;
    const struct layout *layout = d->layout;
    bool of_reply = item->type == RECORD_ASSISTANT && item->kind != ITEM_CALL_ENDED;
    if (of_reply && !d->in_reply)
        introduce(d, item->record);
    d->in_reply = of_reply && item->kind != ITEM_REPLY_END;
    d->turn += item->kind == ITEM_USER || item->kind == ITEM_MODEL_ONLY; /* as a fork counts them */
    switch (item->kind) {
    case ITEM_USER:
        write_user(d, item);
        break;
    case ITEM_TEXT:
    case ITEM_PLAN:
        layout->reply(next_piece(d), decode(&d->text, item->text));
        break;
    case ITEM_THINKING:
    case ITEM_COMPACTION:
        layout->aside(next_piece(d),
                      item->kind == ITEM_THINKING ? "Thinking" : "Earlier messages were summarised",
                      decode(&d->text, item->text));
        break;
    case ITEM_REPLY_END:
        if (item->remark)
            layout->remark(next_piece(d), span_of(item->remark));
        break;
    case ITEM_NOTICE:
    case ITEM_WARNING:
        layout->remark(next_piece(d), decode(&d->text, item->text));
        break;
    case ITEM_CALL:
        d->open_calls++;
        item->call->mark = d->held_count;
        next_piece(d);
        break;
    case ITEM_CALL_ENDED:
        write_step(d, item);
        break;
    case ITEM_TODOS:
        write_todos(d, item->tasks);
        break;
    default:
        break;
    }
}

static int write_document(struct sink *out, const struct layout *layout, const struct head *head,
                          const struct history *h, struct error *err) {
    struct document d = { &out->data, layout };
    auto_transcript struct transcript transcript = { 0 };
    write_cover(&d, head, h);
    int status = 0;
    for (size_t i = 0; i < h->count && status == 0; i++) {
        transcript_take(&transcript, h->records[i], show, &d);
        status = sink_spill(out, err);
    }
    transcript_end(&transcript, show, &d);
    buf_puts(&out->data, layout->end);
    free(d.held);
    buf_free(&d.text);
    return status;
}

const char *const export_formats[] = { "html", "markdown", "jsonl", NULL };

static int write_records(struct sink *out, const struct head *head, const struct history *h,
                         struct error *err) {
    head_emit(&out->data, head, &h->state);
    emit_end(&out->data);
    for (size_t i = 0; i < h->count; i++) {
        record_forward(&out->data, h->records[i]);
        if (sink_spill(out, err) < 0)
            return -1;
    }
    history_emit_lasting(&out->data, h);
    return 0;
}

int export_write(struct sink *out, const char *format, const struct head *head,
                 const struct history *h, struct error *err) {
    if (strcmp(format, "jsonl") == 0)
        return write_records(out, head, h, err);
    const struct layout *layout = strcmp(format, "html") == 0 ? &layout_html : &layout_markdown;
    return write_document(out, layout, head, h, err);
}
