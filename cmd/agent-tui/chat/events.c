#include "chat/events.h"

#include "base/limits.h"
#include "base/mem.h"
#include "text/utf8.h"

static struct item *add_raw(struct items *list, enum item_kind kind, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    return items_add(list, kind, buf_span(&text));
}

/* The call of that raw id that has no result yet, or NULL. */
static struct item *open_call(struct items *list, struct span id) {
    items_advance(list);
    for (size_t i = list->open; i < list->count; i++)
        if (!list->all[i]->done && list->all[i]->id && raw_is(id, list->all[i]->id))
            return list->all[i];
    return NULL;
}

static void stop_growing(struct items *list) {
    if (list->growing)
        list->growing->done = true;
    list->growing = NULL;
}

static void grow(struct items *list, enum item_kind kind, struct record delta) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, record_get(delta, "text"));
    if (text.len == 0)
        return;
    if (!list->growing || list->growing->kind != kind) {
        items_close(list);
        list->growing = items_open(list, kind);
    }
    list->streamed = true;
    plain_feed(&list->growing->plain, &list->growing->text, buf_span(&text));
}

static void on_text_delta(struct items *list, struct record r, int64_t now) {
    (void)now;
    grow(list, ITEM_REPLY, r);
}

static void on_thinking_delta(struct items *list, struct record r, int64_t now) {
    (void)now;
    grow(list, ITEM_THINKING, r);
}

static void on_user(struct items *list, struct record r, int64_t now) {
    (void)now;
    struct span found[4];
    raw_pick(r.json, (const char *[]){ "typed", "text", "from", "images", NULL }, found);
    items_close(list);
    struct item *item = add_raw(list, ITEM_USER, found[0].ptr ? found[0] : found[1]);
    item->name = found[2].ptr ? text_of_raw(found[2]) : NULL;
    for (struct raw_walk w = raw_walk(found[3]); raw_next(&w);)
        buf_puts(&item->text, " [image]");
}

static void add_exact(struct buf *out, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    text_exact(out, raw_kind(raw) == RAW_STRING ? span_trim(buf_span(&text)) : raw);
}

/* The arguments that say most stand bare; if there are none, all are listed with their names. */
static void describe_call(struct item *item, struct span input) {
    static const char *const telling[] = { "command", "pattern", "path", "glob", "url", "task" };
    buf_resize(&item->title, 0);
    for (size_t i = 0; i < COUNT_OF(telling); i++) {
        struct span value = raw_get(input, telling[i]);
        buf_puts(&item->title, value.ptr && item->title.len ? "  " : "");
        add_exact(&item->title, value);
    }
    bool told = item->title.len > 0;
    for (struct raw_walk w = raw_walk(input); !told && raw_next(&w);) {
        buf_puts(&item->title, item->title.len ? " " : "");
        add_exact(&item->title, w.key);
        buf_putc(&item->title, '=');
        add_exact(&item->title, utf8_head(w.value, w.value.len > KIB ? 0 : KIB));
        buf_puts(&item->title, w.value.len > KIB ? "…" : "");
    }
    if (item_is_subagent(item)) {
        auto_mem char *profile = text_of_raw(raw_get(input, "profile_id"));
        buf_resize(&item->briefing, 0);
        buf_printf(&item->briefing, "%s\n", *profile ? profile : "default");
        add_exact(&item->briefing, raw_get(input, "briefing"));
    }
}

/* A call is told of twice: in its reply, and by itself, perhaps as a hook has rewritten it. */
static struct item *note_call(struct items *list, struct span call) {
    struct item *item = open_call(list, raw_get(call, "id"));
    if (!item) {
        item = items_open(list, ITEM_TOOL);
        item->id = raw_dup(raw_get(call, "id"));
    }
    free(item->name);
    item->name = text_of_raw(raw_get(call, "name"));
    describe_call(item, raw_get(call, "input"));
    return item;
}

static void on_tool_call(struct items *list, struct record r, int64_t now) {
    (void)now;
    note_call(list, r.json);
}

static void on_assistant(struct items *list, struct record r, int64_t now) {
    (void)now;
    struct span found[3];
    raw_pick(r.json, (const char *[]){ "content", "stop", "plan", NULL }, found);
    bool streamed = list->streamed,
         whole = raw_is(found[1], "tool_use") || !found[1].ptr || raw_is(found[1], "end");
    items_close(list);
    for (struct raw_walk w = raw_walk(found[0]); raw_next(&w);) {
        struct span type = raw_get(w.value, "type"), text = raw_get(w.value, "text");
        if (raw_is(type, "tool_call") && whole)
            note_call(list, w.value);
        else if (streamed || raw_blank(text))
            continue;
        else if (raw_is(type, "thinking"))
            add_raw(list, ITEM_THINKING, text);
        else if (raw_is(type, "text"))
            add_raw(list, raw_true(found[2]) ? ITEM_PLAN : ITEM_REPLY, text);
    }
    if (raw_is(found[1], "length"))
        items_add(list, ITEM_WARNING, span_of("The reply was cut off at the output limit."));
    if (raw_is(found[1], "refusal"))
        items_add(list, ITEM_WARNING, span_of("The model refused to go on."));
}

static void on_tool_start(struct items *list, struct record r, int64_t now) {
    struct item *item = open_call(list, record_get(r, "id"));
    if (item)
        item->began = now;
}

static void on_tool_delta(struct items *list, struct record r, int64_t now) {
    struct item *item = open_call(list, record_get(r, "id"));
    if (!item)
        return;
    auto_buf struct buf text = { 0 };
    raw_text(&text, record_get(r, "text"));
    item_output(item, buf_span(&text));
    item->began = item->began ? item->began : now;
}

static void on_tool_result(struct items *list, struct record r, int64_t now) {
    struct span found[5];
    raw_pick(r.json, (const char *[]){ "id", "content", "is_error", "details", "reminder", NULL },
             found);
    struct item *item = open_call(list, found[0]);
    item = item ? item : note_call(list, r.json);
    auto_buf struct buf text = { 0 }, reminder = { 0 }, diff = { 0 };
    raw_text(&text, found[1]);
    raw_text(&reminder, found[4]);
    if (span_ends(buf_span(&text), buf_str(&reminder)))
        buf_resize(&text, text.len - reminder.len);
    item->exit_code = raw_int(raw_get(found[3], "exit_code"), 0);
    /* The card's title says that. */
    auto_mem char *status = mem_format("[exit code %lld]", (long long)item->exit_code);
    if (span_ends(buf_span(&text), status))
        buf_resize(&text, text.len - strlen(status));
    buf_free(&item->text);
    item->plain = (struct plain){ 0 };
    item->returned = false;
    item_output(item, buf_span(&text));
    raw_text(&diff, raw_get(found[3], "diff"));
    plain_add(&item->diff, buf_span(&diff));
    item->done = true;
    item->failed = raw_true(found[2]);
    item->duration_ms =
        raw_int(raw_get(found[3], "duration_ms"), item->began ? now - item->began : -1);
    items_close(&item->children);
}

static void on_subagent(struct items *list, struct record r, int64_t now) {
    struct item *item = open_call(list, record_get(r, "id"));
    if (item)
        events_take(&item->children, record_trust(record_get(r, "record")), now);
}

static void on_retry(struct items *list, struct record r, int64_t now) {
    (void)now;
    for (size_t i = list->count; list->streamed && i-- > 0;) {
        struct item *item = list->all[i];
        if (item->local || item->kind == ITEM_NOTICE || item->kind == ITEM_WARNING)
            continue;
        if (item->kind != ITEM_REPLY && item->kind != ITEM_THINKING)
            break;
        item->withdrawn = true;
    }
    stop_growing(list);
    list->streamed = false;
    auto_mem char *message = text_of_raw(record_get(r, "message"));
    struct item *item = items_add(list, ITEM_RETRY, span_of("Retrying"));
    int64_t delay = raw_int(record_get(r, "delay_ms"), 0);
    if (delay > 0)
        buf_printf(&item->text, " in %s", text_duration(delay).text);
    buf_printf(&item->text, ": %s", message);
}

static void on_notice(struct items *list, struct record r, int64_t now) {
    (void)now;
    add_raw(list, raw_is(record_get(r, "level"), "warning") ? ITEM_WARNING : ITEM_NOTICE,
            record_get(r, "message"));
}

static void on_compaction(struct items *list, struct record r, int64_t now) {
    (void)now;
    struct item *item = add_raw(list, ITEM_COMPACTION, record_get(r, "summary"));
    long long before = raw_int(record_get(r, "before"), 0);
    buf_puts(&item->title, "Context compressed");
    if (before)
        buf_printf(&item->title, ": %lld → %lld messages", before,
                   (long long)raw_int(record_get(r, "after"), 0));
}

/* One item serves all of the planner's phases. */
static void on_planning(struct items *list, struct record r, int64_t now) {
    (void)now;
    if (!list->growing || list->growing->kind != ITEM_PLANNING) {
        stop_growing(list);
        list->growing = items_open(list, ITEM_PLANNING);
    }
    auto_mem char *label = text_of_raw(record_get(r, "label"));
    buf_resize(&list->growing->text, 0);
    buf_puts(&list->growing->text, label);
    list->growing->announced = false;
}

/* The stored reply that holds a plan comes first, where there is one. */
static void on_plan(struct items *list, struct record r, int64_t now) {
    (void)now;
    stop_growing(list);
    if (list->count == 0 || list->all[list->count - 1]->kind != ITEM_PLAN)
        add_raw(list, ITEM_PLAN, record_get(r, "text"));
}

static void on_diff(struct items *list, struct record r, int64_t now) {
    (void)now;
    struct item *item = add_raw(list, ITEM_DIFF, record_get(r, "text"));
    item->diff = item->text;
    item->text = (struct buf){ 0 };
}

bool events_take(struct items *list, struct record r, int64_t now) {
    static const struct {
        const char *type;
        void (*take)(struct items *list, struct record r, int64_t now);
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
