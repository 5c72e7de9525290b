#include "conversation/conversation.h"

#include "base/embed.h"
#include "base/mem.h"
#include "text/text.h"
#include "wire/wire.h"

EMBED(summary_preface, "cmd/agent-stream/conversation/summary.md");

static bool says_nothing(struct span content) {
    for (struct raw_walk w = raw_walk(content); raw_next(&w);) {
        struct part part = part_of(w.value);
        if (raw_is(part.type, "tool_call") || raw_get(w.value, "search").ptr ||
            (raw_is(part.type, "text") && !raw_blank(part.text)))
            return false;
    }
    return true;
}

static struct message message_of(enum record_type type, struct span json) {
    enum { CONTENT, IMAGES, ID, IS_ERROR, STOP, COUNT };
    struct span found[COUNT];
    raw_pick(json,
             KEYS(type == RECORD_USER ? "text" : "content", "images", "id", "is_error", "stop"),
             found);
    struct message m = { type,
                         json,
                         found[CONTENT],
                         found[IMAGES],
                         found[ID],
                         found[IS_ERROR],
                         .cancelled = raw_is(found[STOP], "cancelled") };
    m.void_reply = type == RECORD_ASSISTANT && !m.cancelled &&
                   (raw_is(found[STOP], "error") || says_nothing(m.content));
    return m;
}

size_t conversation_length(const struct conversation *h) {
    return (h->summary.len > 0) + h->context.cut.count + h->context.count;
}

struct message conversation_at(const struct conversation *h, size_t index) {
    if (h->summary.len && index-- == 0)
        return message_of(RECORD_USER, buf_span(&h->summary));
    const struct context_cut *cut = &h->context.cut;
    if (index < cut->count)
        return message_of(record_type(cut->standins[index]), cut->standins[index].json);
    index -= cut->count;
    return message_of(h->context.messages[index].type, h->context.messages[index].record.json);
}

static int check_message(struct message m, struct error *err) {
    static const char *const shapes[] = {
        [RECORD_USER] = "a user record needs \"text\", a string",
        [RECORD_ASSISTANT] = "an assistant record needs \"content\", a list of blocks",
        [RECORD_TOOL_RESULT] = "a tool_result record needs \"content\", a string",
    };
    bool may_lack = m.type == RECORD_TOOL_RESULT || m.images.ptr;
    if (raw_kind(m.content) != (m.type == RECORD_ASSISTANT ? RAW_ARRAY : RAW_STRING) &&
        (raw_kind(m.content) > RAW_NULL || !may_lack))
        return fail(err, ERR_INPUT, "%s", shapes[m.type]);
    return 0;
}

static void emit_user(struct buf *out, struct span text) {
    emit_record(out, "user");
    emit_text(out, "text", text);
    emit_object_end(out);
}

void conversation_say(struct conversation *h, struct span text) {
    auto_buf struct buf record = { 0 };
    emit_user(&record, text);
    context_take(&h->context, record_trust(buf_span(&record)));
}

void conversation_copy(struct conversation *to, const struct conversation *from, size_t count) {
    buf_add(&to->summary, buf_span(&from->summary));
    context_copy(&to->context, &from->context, count);
}

static void renew_summary(struct conversation *h) {
    auto_buf struct buf text = { 0 };
    buf_printf(&text, "%s\n", summary_preface);
    raw_text(&text, buf_span(&h->context.summary));
    buf_resize(&h->summary, 0);
    if (h->context.summary.len)
        emit_user(&h->summary, buf_span(&text));
}

static void put_named(struct named_list *list, struct record r) {
    auto_mem char *name = raw_dup(record_get(r, "name"));
    size_t at = 0;
    while (at < list->count && !(name && raw_is(raw_get(span_of(list->records[at]), "name"), name)))
        at++;
    if (at == list->count)
        list->records = mem_grow(list->records, list->count++, sizeof *list->records);
    else
        free(list->records[at]);
    list->records[at] = span_dup(r.json);
}

int conversation_add(struct conversation *h, struct record r, struct error *err) {
    if (record_has(r, TRAIT_MESSAGE) && check_message(message_of(record_type(r), r.json), err) < 0)
        return -1;
    unsigned epoch = h->context.epoch;
    context_take(&h->context, r);
    if (h->context.epoch != epoch)
        renew_summary(h);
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

bool conversation_awaits_reply(const struct conversation *h) {
    for (size_t i = conversation_length(h); i-- > 0;)
        if (!conversation_at(h, i).void_reply)
            return conversation_at(h, i).type != RECORD_ASSISTANT;
    return false;
}

void conversation_prompt(const struct conversation *h, struct buf *out) {
    size_t start = out->len;
    for (size_t i = 0; i < h->prompt.count; i++) {
        struct span text = raw_get(span_of(h->prompt.records[i]), "text");
        if (raw_blank(text))
            continue;
        buf_puts(out, out->len == start ? "\"" : "\\n\\n");
        buf_add(out, raw_inside(text));
    }
    if (out->len > start)
        buf_putc(out, '"');
}

void conversation_forget(struct conversation *h) {
    context_clear(&h->context);
    buf_free(&h->summary);
}

static void free_named(struct named_list *list) {
    while (list->count)
        free(list->records[--list->count]);
    free(take_mem(&list->records));
}

void conversation_free(struct conversation *h) {
    conversation_forget(h);
    free_named(&h->prompt);
    free_named(&h->tools);
}

#define SHORTEST_CUT 200

static void add_cut(struct buf *out, struct span text, size_t most) {
    if (text.len <= most) {
        buf_add(out, text);
        return;
    }
    buf_add(out, utf8_head(text, most / 2));
    buf_puts(out, "\n[... left out ...]\n");
    buf_add(out, utf8_tail(text, most / 2));
}

static void add_entry(struct buf *out, const char *label, struct span raw, size_t most) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    buf_printf(out, "[%s]\n", label);
    add_cut(out, buf_span(&text), most);
    buf_puts(out, "\n\n");
}

static void add_reply(struct buf *out, struct span content, size_t words, size_t data) {
    for (struct raw_walk w = raw_walk(content); raw_next(&w);) {
        struct part part = part_of(w.value);
        if (raw_is(part.type, "text"))
            add_entry(out, "assistant", part.text, words);
        if (raw_is(part.type, "tool_call")) {
            buf_printf(out, "[assistant calls %.*s]\n", SPAN_ARG(raw_inside(part.name)));
            add_cut(out, part.input, data);
            buf_puts(out, "\n\n");
        }
    }
}

/* False as soon as it is past limit. */
static bool write_within(struct buf *out, const struct conversation *h, size_t data, size_t limit) {
    size_t words = data * 8;
    buf_resize(out, 0);
    for (size_t i = 0; i < conversation_length(h) && out->len <= limit; i++) {
        struct message message = conversation_at(h, i), *m = &message;
        if (i == 0 && h->summary.len)
            add_entry(out, "summary", m->content, SIZE_MAX);
        else if (m->type == RECORD_USER)
            add_entry(out, m->images.len > 2 ? "user, with images" : "user", m->content, words);
        else if (m->type == RECORD_TOOL_RESULT)
            add_entry(out, raw_true(m->is_error) ? "tool error" : "tool result", m->content, data);
        else if (!m->void_reply)
            add_reply(out, m->content, words, data);
        if (m->cancelled)
            buf_puts(out, "[the user interrupted]\n\n");
    }
    return out->len <= limit;
}

void conversation_as_text(struct buf *out, const struct conversation *h, int64_t tokens) {
    size_t limit = tokens_room(tokens);
    auto_buf struct buf text = { 0 };
    size_t data = limit;
    while (!write_within(&text, h, data, data > SHORTEST_CUT ? limit : SIZE_MAX))
        data = data / 2 > SHORTEST_CUT ? data / 2 : SHORTEST_CUT;
    add_cut(out, buf_span(&text), limit);
}
