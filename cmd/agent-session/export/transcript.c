#include "export/transcript.h"

#include "base/mem.h"
#include "record/call.h"
#include "record/usage.h"
#include "store/listing.h"

enum { TITLE = 80, SUBJECT = 160 };

struct transcript {
    struct buf *out;
    const struct layout *layout;
    const struct history *h;
    bool *shown; /* for each record: a result that went with its call */
    size_t turn;
    bool introduced;
    struct span model; /* raw, of the last reply */
    struct buf text;
};

/* Replaces what into held, and is lent from it. */
static struct span decode(struct buf *into, struct span raw) {
    buf_resize(into, 0);
    raw_text(into, raw);
    return buf_span(into);
}

static struct span shown_text(struct record user) {
    struct span typed = record_get(user, "typed");
    return raw_kind(typed) == RAW_STRING ? typed : record_get(user, "text");
}

static struct span minute_of(struct buf *into, struct span stamp) {
    buf_resize(into, 0);
    if (stamp.len > 16 && stamp.ptr[10] == 'T' && span_ends(stamp, "Z"))
        buf_printf(into, "%.10s %.5s UTC", stamp.ptr, stamp.ptr + 11);
    return buf_span(into);
}

static void add_totals(struct buf *tokens, struct buf *cost, const struct history *h) {
    struct usage usage = { 0 };
    double usd = 0;
    for (size_t i = 0; i < h->count; i++) {
        if (!record_is(h->records[i], "assistant"))
            continue;
        usage_add(&usage, usage_of(record_get(h->records[i], "usage")));
        usd += raw_number(record_get(h->records[i], "cost_usd"), __builtin_nan(""));
    }
    if (usage_sum(usage))
        buf_printf(tokens, "%lld in, %lld out", (long long)(usage_sum(usage) - usage.output),
                   (long long)usage.output);
    if (usd > 0) /* not if a price is unknown */
        buf_printf(cost, "$%.*f", usd < 1 ? 4 : 2, usd);
}

static void write_cover(struct transcript *t, const struct head *head) {
    auto_buf struct buf title = { 0 };
    auto_buf struct buf when = { 0 };
    auto_buf struct buf tokens = { 0 };
    auto_buf struct buf cost = { 0 };
    struct span name = state_get(&t->h->state, RECORD_NAME);
    size_t first = history_before(t->h, 1);
    if (raw_inside(name).len == 0 && first < t->h->count)
        name = shown_text(t->h->records[first]);
    listing_excerpt(&title, decode(&t->text, name), TITLE);
    add_totals(&tokens, &cost, t->h);
    const struct fact facts[] = {
        { "Folder", span_of(head->cwd) },      { "Started", minute_of(&when, span_of(head->time)) },
        { "Tokens", buf_span(&tokens) },       { "Cost", buf_span(&cost) },
        { "Session", span_of(head->id.text) }, { "Forked from", span_of(head->parent_id) },
    };
    struct cover cover = { title.len ? buf_span(&title) : span_of("Session") };
    for (size_t i = 0, count = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value.len)
            cover.facts[count++] = facts[i];
    t->layout->begin(t->out, &cover);
}

static void describe_input(struct buf *subject, struct buf *all, struct span input) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, call_subject(input));
    listing_excerpt(subject, buf_span(&text), SUBJECT);
    size_t count = 0;
    for (struct raw_walk w = raw_walk(input); raw_next(&w); count++) {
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

static void add_verdict(struct buf *out, struct span result) {
    struct span details = raw_get(result, "details");
    int64_t status = raw_int(raw_get(details, "exit_code"), 0);
    if (!result.ptr)
        buf_puts(out, "no result");
    else if (raw_true(raw_get(details, "blocked")))
        buf_puts(out, "blocked");
    else if (status)
        buf_printf(out, "exit %lld", (long long)status);
    else if (raw_true(raw_get(result, "is_error")))
        buf_puts(out, "failed");
}

static void write_step(struct transcript *t, struct span call, struct span result) {
    auto_buf struct buf name = { 0 };
    auto_buf struct buf subject = { 0 };
    auto_buf struct buf input = { 0 };
    auto_buf struct buf output = { 0 };
    auto_buf struct buf diff = { 0 };
    auto_buf struct buf verdict = { 0 };
    listing_excerpt(&name, decode(&t->text, raw_get(call.ptr ? call : result, "name")), TITLE);
    describe_input(&subject, &input, raw_get(call, "input"));
    add_verdict(&verdict, result);
    struct step step = {
        .name = buf_span(&name),
        .subject = buf_span(&subject),
        .output = decode(&output, raw_get(result, "content")),
        .diff = decode(&diff, raw_get(raw_get(result, "details"), "diff")),
        .images = raw_get(result, "images"),
        .verdict = buf_span(&verdict),
    };
    step.input = step.diff.len ? span_of("") : buf_span(&input); /* a diff says it better */
    t->layout->step(t->out, &step);
}

static struct span take_result(struct transcript *t, size_t reply, struct span id) {
    for (size_t i = reply + 1; i < t->h->count && !record_is(t->h->records[i], "assistant"); i++) {
        struct record r = t->h->records[i];
        if (!t->shown[i] && record_is(r, "tool_result") && span_equal(record_get(r, "id"), id)) {
            t->shown[i] = true;
            return r.json;
        }
    }
    return (struct span){ 0 };
}

static void write_reply(struct transcript *t, size_t index) {
    static const char *const endings[][2] = {
        { "cancelled", "The reply was interrupted." },
        { "error", "The reply failed." },
        { "length", "The reply reached the model's limit." },
        { "refusal", "The model declined." },
    };
    struct record r = t->h->records[index];
    struct span model = record_get(r, "model");
    if (!t->introduced || !span_equal(model, t->model)) {
        auto_buf struct buf name = { 0 };
        listing_excerpt(&name, decode(&t->text, model), TITLE);
        t->layout->speaker(t->out, name.len ? buf_span(&name) : span_of("Assistant"));
    }
    t->introduced = true;
    t->model = model;
    for (struct raw_walk w = raw_walk(record_get(r, "content")); raw_next(&w);) {
        struct span type = raw_get(w.value, "type");
        struct span text = decode(&t->text, raw_get(w.value, "text"));
        if (raw_is(type, "tool_call"))
            write_step(t, w.value, take_result(t, index, raw_get(w.value, "id")));
        else if (raw_is(type, "thinking") && span_trim(text).len)
            t->layout->aside(t->out, "Thinking", text);
        else if (span_trim(text).len)
            t->layout->reply(t->out, text);
    }
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (raw_is(record_get(r, "stop"), endings[i][0]))
            t->layout->remark(t->out, endings[i][1]);
}

static void write_todos(struct transcript *t, struct record r) {
    auto_buf struct buf list = { 0 };
    for (struct raw_walk w = raw_walk(record_get(r, "tasks")); raw_next(&w);) {
        struct span status = raw_get(w.value, "status");
        buf_puts(&list,
                 raw_is(status, "completed") || raw_is(status, "done") ? "- [x] " : "- [ ] ");
        listing_excerpt(&list, decode(&t->text, raw_get(w.value, "text")), SIZE_MAX);
        buf_putc(&list, '\n');
    }
    if (list.len)
        t->layout->aside(t->out, "Tasks", buf_span(&list));
}

static void write_record(struct transcript *t, size_t index) {
    struct record r = t->h->records[index];
    if (record_is(r, "user")) {
        auto_buf struct buf when = { 0 };
        t->layout->user(t->out, ++t->turn, minute_of(&when, raw_inside(record_get(r, "time"))),
                        decode(&t->text, shown_text(r)), record_get(r, "images"));
        t->introduced = false;
    } else if (record_is(r, "assistant")) {
        write_reply(t, index);
    } else if (record_is(r, "tool_result") && !t->shown[index]) {
        write_step(t, (struct span){ 0 }, r.json);
    } else if (record_is(r, "compaction")) {
        t->layout->aside(t->out, "Earlier messages were summarised",
                         decode(&t->text, record_get(r, "summary")));
    } else if (record_is(r, "todos")) {
        write_todos(t, r);
    }
}

int transcript_write(struct sink *out, const struct layout *layout, const struct head *head,
                     const struct history *h, struct error *err) {
    auto_mem bool *shown = mem_new(h->count + 1);
    struct transcript t = { &out->data, layout, h, shown };
    write_cover(&t, head);
    int status = 0;
    for (size_t i = 0; i < h->count && status == 0; i++) {
        write_record(&t, i);
        status = sink_spill(out, err);
    }
    buf_puts(&out->data, layout->end);
    buf_free(&t.text);
    return status;
}
