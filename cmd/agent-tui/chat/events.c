#include "chat/events.h"

#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"

static struct card *add_raw(struct cards *list, enum card_kind kind, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    return cards_add(list, kind, buf_span(&text));
}

/* The call of that raw id that has no result yet, or NULL. */
static struct card *open_call(struct cards *list, struct span id) {
    cards_advance(list);
    for (size_t i = list->open; i < list->count; i++)
        if (!list->all[i]->done && list->all[i]->id && raw_is(id, list->all[i]->id))
            return list->all[i];
    return NULL;
}

static void stop_growing(struct cards *list) {
    if (list->growing)
        list->growing->done = true;
    list->growing = NULL;
}

static void grow(struct cards *list, enum card_kind kind, struct record delta) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, record_get(delta, "text"));
    if (text.len == 0)
        return;
    if (!list->growing || list->growing->kind != kind) {
        cards_close(list);
        list->growing = cards_open(list, kind);
    }
    list->streamed = true;
    plain_feed(&list->growing->plain, &list->growing->text, buf_span(&text));
}

static void on_text_delta(struct cards *list, struct record r, int64_t now) {
    (void)now;
    grow(list, CARD_REPLY, r);
}

static void on_thinking_delta(struct cards *list, struct record r, int64_t now) {
    (void)now;
    grow(list, CARD_THINKING, r);
}

static void on_user(struct cards *list, struct record r, int64_t now) {
    (void)now;
    struct span found[4];
    raw_pick(r.json, (const char *[]){ "typed", "text", "from", "images", NULL }, found);
    cards_close(list);
    struct card *card = add_raw(list, CARD_USER, found[0].ptr ? found[0] : found[1]);
    card->name = found[2].ptr ? text_of_raw(found[2]) : NULL;
    for (struct raw_walk w = raw_walk(found[3]); raw_next(&w);)
        buf_puts(&card->text, " [image]");
}

static void add_exact(struct buf *out, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    text_exact(out, raw_kind(raw) == RAW_STRING ? span_trim(buf_span(&text)) : raw);
}

/* The arguments that say most stand bare; if there are none, all are listed with their names. */
static void describe_call(struct card *card, struct span input) {
    static const char *const telling[] = { "command", "pattern", "path", "glob", "url", "task" };
    buf_resize(&card->title, 0);
    for (size_t i = 0; i < COUNT_OF(telling); i++) {
        struct span value = raw_get(input, telling[i]);
        buf_puts(&card->title, value.ptr && card->title.len ? "  " : "");
        add_exact(&card->title, value);
    }
    bool told = card->title.len > 0;
    for (struct raw_walk w = raw_walk(input); !told && raw_next(&w);) {
        buf_puts(&card->title, card->title.len ? " " : "");
        add_exact(&card->title, w.key);
        buf_putc(&card->title, '=');
        add_exact(&card->title, utf8_head(w.value, w.value.len > KIB ? 0 : KIB));
        buf_puts(&card->title, w.value.len > KIB ? "…" : "");
    }
    if (card_is_subagent(card)) {
        auto_mem char *profile = text_of_raw(raw_get(input, "profile_id"));
        buf_resize(&card->briefing, 0);
        buf_printf(&card->briefing, "%s\n", *profile ? profile : "default");
        add_exact(&card->briefing, raw_get(input, "briefing"));
    }
}

/* A call is told of twice: in its reply, and by itself, perhaps as a hook has rewritten it. */
static struct card *note_call(struct cards *list, struct span call) {
    struct card *card = open_call(list, raw_get(call, "id"));
    if (!card) {
        card = cards_open(list, CARD_TOOL);
        card->id = raw_dup(raw_get(call, "id"));
    }
    free(card->name);
    card->name = text_of_raw(raw_get(call, "name"));
    describe_call(card, raw_get(call, "input"));
    return card;
}

static void on_tool_call(struct cards *list, struct record r, int64_t now) {
    (void)now;
    note_call(list, r.json);
}

static void on_assistant(struct cards *list, struct record r, int64_t now) {
    (void)now;
    struct span found[3];
    raw_pick(r.json, (const char *[]){ "content", "stop", "plan", NULL }, found);
    bool streamed = list->streamed,
         whole = raw_is(found[1], "tool_use") || !found[1].ptr || raw_is(found[1], "end");
    cards_close(list);
    for (struct raw_walk w = raw_walk(found[0]); raw_next(&w);) {
        struct span type = raw_get(w.value, "type"), text = raw_get(w.value, "text");
        if (raw_is(type, "tool_call") && whole)
            note_call(list, w.value);
        else if (streamed || raw_blank(text))
            continue;
        else if (raw_is(type, "thinking"))
            add_raw(list, CARD_THINKING, text);
        else if (raw_is(type, "text"))
            add_raw(list, raw_true(found[2]) ? CARD_PLAN : CARD_REPLY, text);
    }
    if (raw_is(found[1], "length"))
        cards_add(list, CARD_WARNING, span_of("The reply was cut off at the output limit."));
    if (raw_is(found[1], "refusal"))
        cards_add(list, CARD_WARNING, span_of("The model refused to go on."));
}

static void on_tool_start(struct cards *list, struct record r, int64_t now) {
    struct card *card = open_call(list, record_get(r, "id"));
    if (card)
        card->began = now;
}

static void on_tool_delta(struct cards *list, struct record r, int64_t now) {
    struct card *card = open_call(list, record_get(r, "id"));
    if (!card)
        return;
    auto_buf struct buf text = { 0 };
    raw_text(&text, record_get(r, "text"));
    card_output(card, buf_span(&text));
    card->began = card->began ? card->began : now;
}

static void on_tool_result(struct cards *list, struct record r, int64_t now) {
    struct span found[5];
    raw_pick(r.json, (const char *[]){ "id", "content", "is_error", "details", "reminder", NULL },
             found);
    struct card *card = open_call(list, found[0]);
    card = card ? card : note_call(list, r.json);
    auto_buf struct buf text = { 0 }, reminder = { 0 }, diff = { 0 };
    raw_text(&text, found[1]);
    raw_text(&reminder, found[4]);
    if (span_ends(buf_span(&text), buf_str(&reminder)))
        buf_resize(&text, text.len - reminder.len);
    card->exit_code = raw_int(raw_get(found[3], "exit_code"), 0);
    /* The card's title says that. */
    auto_mem char *status = mem_format("[exit code %lld]", (long long)card->exit_code);
    if (span_ends(buf_span(&text), status))
        buf_resize(&text, text.len - strlen(status));
    buf_free(&card->text);
    card->plain = (struct plain){ 0 };
    card->returned = false;
    card_output(card, buf_span(&text));
    raw_text(&diff, raw_get(found[3], "diff"));
    plain_add(&card->diff, buf_span(&diff));
    card->done = true;
    card->failed = raw_true(found[2]);
    card->duration_ms =
        raw_int(raw_get(found[3], "duration_ms"), card->began ? now - card->began : -1);
    cards_close(&card->children);
}

static void on_subagent(struct cards *list, struct record r, int64_t now) {
    struct card *card = open_call(list, record_get(r, "id"));
    if (card)
        events_take(&card->children, record_trust(record_get(r, "record")), now);
}

static void on_retry(struct cards *list, struct record r, int64_t now) {
    (void)now;
    for (size_t i = list->count; list->streamed && i-- > 0;) {
        struct card *card = list->all[i];
        if (card->local || card->kind == CARD_NOTICE || card->kind == CARD_WARNING)
            continue;
        if (card->kind != CARD_REPLY && card->kind != CARD_THINKING)
            break;
        card->withdrawn = true;
    }
    stop_growing(list);
    list->streamed = false;
    auto_mem char *message = text_of_raw(record_get(r, "message"));
    struct card *card = cards_add(list, CARD_RETRY, span_of("Retrying"));
    int64_t delay = raw_int(record_get(r, "delay_ms"), 0);
    if (delay > 0)
        buf_printf(&card->text, " in %s", text_duration(delay).text);
    buf_printf(&card->text, ": %s", message);
}

static void on_notice(struct cards *list, struct record r, int64_t now) {
    (void)now;
    add_raw(list, raw_is(record_get(r, "level"), "warning") ? CARD_WARNING : CARD_NOTICE,
            record_get(r, "message"));
}

static void on_compaction(struct cards *list, struct record r, int64_t now) {
    (void)now;
    struct card *card = add_raw(list, CARD_COMPACTION, record_get(r, "summary"));
    long long before = raw_int(record_get(r, "before"), 0);
    buf_puts(&card->title, "Context compressed");
    if (before)
        buf_printf(&card->title, ": %lld → %lld messages", before,
                   (long long)raw_int(record_get(r, "after"), 0));
}

/* One card serves all of the planner's phases. */
static void on_planning(struct cards *list, struct record r, int64_t now) {
    (void)now;
    if (!list->growing || list->growing->kind != CARD_PLANNING) {
        stop_growing(list);
        list->growing = cards_open(list, CARD_PLANNING);
    }
    auto_mem char *label = text_of_raw(record_get(r, "label"));
    buf_resize(&list->growing->text, 0);
    buf_puts(&list->growing->text, label);
    list->growing->announced = false;
}

/* The stored reply that holds a plan comes first, where there is one. */
static void on_plan(struct cards *list, struct record r, int64_t now) {
    (void)now;
    stop_growing(list);
    if (list->count == 0 || list->all[list->count - 1]->kind != CARD_PLAN)
        add_raw(list, CARD_PLAN, record_get(r, "text"));
}

static void on_diff(struct cards *list, struct record r, int64_t now) {
    (void)now;
    struct card *card = add_raw(list, CARD_DIFF, record_get(r, "text"));
    card->diff = card->text;
    card->text = (struct buf){ 0 };
}

bool events_take(struct cards *list, struct record r, int64_t now) {
    static const struct {
        const char *type;
        void (*take)(struct cards *list, struct record r, int64_t now);
    } table[] = {
        { "text_delta", on_text_delta },
        { "thinking_delta", on_thinking_delta },
        { "tool_delta", on_tool_delta },
        { "subagent", on_subagent },
        { "user", on_user },
        { "assistant", on_assistant },
        { "tool_call", on_tool_call },
        { "tool_start", on_tool_start },
        { "tool_result", on_tool_result },
        { "retry", on_retry },
        { "notice", on_notice },
        { "compaction", on_compaction },
        { "planning", on_planning },
        { "plan", on_plan },
        { "diff", on_diff },
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (record_is(r, table[i].type)) {
            table[i].take(list, r, now);
            return true;
        }
    }
    return false;
}
