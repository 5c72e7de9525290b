#include "talk/history.h"

#include "base/embed.h"
#include "base/mem.h"
#include "wire/wire.h"

EMBED(summary_preface, "cmd/agent-stream/talk/summary.md");

static bool says_nothing(struct span content) {
    for (struct raw_walk w = raw_walk(content); raw_next(&w);) {
        struct part part = part_of(w.value);
        if (raw_is(part.type, "tool_call") || (raw_is(part.type, "text") && !raw_blank(part.text)))
            return false;
    }
    return true;
}

static struct message message_of(enum role role, struct span json) {
    struct message m = { role, { span_dup(json), json.len } };
    const char *const keys[] = {
        role == ROLE_USER ? "text" : "content", "images", "id", "is_error", "stop", NULL,
    };
    struct span found[5];
    raw_pick(m.json, keys, found);
    m.content = found[0];
    m.images = found[1];
    m.id = found[2];
    m.is_error = found[3];
    m.cancelled = raw_is(found[4], "cancelled");
    m.void_reply = role == ROLE_ASSISTANT && !m.cancelled &&
                   (raw_is(found[4], "error") || says_nothing(m.content));
    return m;
}

static void message_free(struct message m) {
    if (!m.borrowed)
        free((char *)m.json.ptr);
}

static void push(struct history *h, struct message m) {
    h->messages = mem_grow(h->messages, h->count, sizeof *h->messages);
    h->messages[h->count++] = m;
}

static int add_message(struct history *h, enum role role, struct record r, struct error *err) {
    static const char *const shapes[] = {
        [ROLE_USER] = "a user record needs \"text\", a string",
        [ROLE_ASSISTANT] = "an assistant record needs \"content\", a list of blocks",
        [ROLE_RESULT] = "a tool_result record needs \"content\", a string",
    };
    struct message m = message_of(role, r.json);
    bool may_lack = role == ROLE_RESULT || m.images.ptr;
    if (raw_kind(m.content) != (role == ROLE_ASSISTANT ? RAW_ARRAY : RAW_STRING) &&
        (raw_kind(m.content) > RAW_NULL || !may_lack)) {
        message_free(m);
        return fail(err, ERR_INPUT, "%s", shapes[role]);
    }
    push(h, m);
    return 0;
}

void history_say(struct history *h, struct span text) {
    auto_buf struct buf record = { 0 };
    emit_record(&record, "user");
    emit_text(&record, "text", text);
    emit_object_end(&record);
    push(h, message_of(ROLE_USER, buf_span(&record)));
}

void history_borrow(struct history *to, const struct history *from, size_t count) {
    for (size_t i = 0; i < from->count && (i < from->summarised || i - from->summarised < count);
         i++) {
        push(to, from->messages[i]);
        to->messages[to->count - 1].borrowed = true;
    }
    to->summarised = from->summarised;
}

static void compact(struct history *h, struct record r) {
    auto_buf struct buf text = { 0 };
    buf_printf(&text, "%s\n", summary_preface);
    raw_text(&text, record_get(r, "summary"));
    int64_t asked = raw_int(record_get(r, "kept"), 0);
    size_t kept = asked > 0 ? (size_t)asked : 0;

    auto_history struct history old = { .messages = take_mem(&h->messages), .count = h->count };
    kept = kept < old.count - h->summarised ? kept : old.count - h->summarised;
    h->count = 0;
    history_say(h, buf_span(&text));
    old.count -= kept;
    for (size_t i = 0; i < kept; i++)
        push(h, old.messages[old.count + i]);
    h->summarised = true;
    h->epoch++;
}

static int rewind_to(struct history *h, struct record r, struct error *err) {
    if (raw_true(record_get(r, "clear")))
        history_forget(h);
    for (int64_t n = raw_int(record_get(r, "drop"), 0); n > 0 && h->count > h->summarised; n--)
        message_free(h->messages[--h->count]);
    h->epoch++;
    for (struct raw_walk w = raw_walk(record_get(r, "records")); raw_next(&w);)
        if (history_add(h, record_trust(w.value), err) < 0)
            return -1;
    return 0;
}

static void put_named(struct named_list *list, struct record r) {
    struct named made = { raw_dup(record_get(r, "name")), span_dup(r.json) };
    for (size_t i = 0; made.name && i < list->count; i++) {
        struct named *old = &list->items[i];
        if (old->name && strcmp(old->name, made.name) == 0) {
            free(old->name);
            free(old->json);
            *old = made;
            return;
        }
    }
    list->items = mem_grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = made;
}

int history_add(struct history *h, struct record r, struct error *err) {
    if (record_is(r, "user"))
        return add_message(h, ROLE_USER, r, err);
    if (record_is(r, "assistant"))
        return add_message(h, ROLE_ASSISTANT, r, err);
    if (record_is(r, "tool_result"))
        return add_message(h, ROLE_RESULT, r, err);
    if (record_is(r, "rewind"))
        return rewind_to(h, r, err);
    if (record_is(r, "compaction"))
        compact(h, r);
    if (record_is(r, "system"))
        put_named(&h->prompt, r);
    if (record_is(r, "tool")) {
        struct span name = record_get(r, "name");
        if (!wire_is_name(raw_inside(name), 64))
            return fail(err, ERR_INPUT,
                        "no provider takes a tool named %.*s; use 1 to 64 letters, digits, _ and -",
                        SPAN_ARG(span_head(name, 100)));
        put_named(&h->tools, r);
    }
    return 0;
}

bool history_awaits_reply(const struct history *h) {
    for (size_t i = h->count; i-- > 0;)
        if (!h->messages[i].void_reply)
            return h->messages[i].role != ROLE_ASSISTANT;
    return false;
}

void history_prompt(const struct history *h, struct buf *out) {
    size_t start = out->len;
    for (size_t i = 0; i < h->prompt.count; i++) {
        struct span text = raw_get(span_of(h->prompt.items[i].json), "text");
        if (raw_blank(text))
            continue;
        buf_puts(out, out->len == start ? "\"" : "\\n\\n");
        buf_add(out, raw_inside(text));
    }
    if (out->len > start)
        buf_putc(out, '"');
}

void history_forget(struct history *h) {
    for (size_t i = 0; i < h->count; i++)
        message_free(h->messages[i]);
    free(h->messages);
    *h = (struct history){ h->prompt, h->tools, .epoch = h->epoch + 1 };
}

static void free_named(struct named_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].name);
        free(list->items[i].json);
    }
    free(list->items);
    *list = (struct named_list){ 0 };
}

void history_free(struct history *h) {
    history_forget(h);
    free_named(&h->prompt);
    free_named(&h->tools);
}
