#include "conversation/body.h"

#include "base/mem.h"

#define NO_RESULT "\"The call was interrupted, and its outcome is unknown.\""
#define NO_IMAGE "[An image was left out here: the provider did not accept it.]"
#define CUT_CALL                                                                                   \
    "\"Your last tool call was cut off by the output limit, and was not run. Do that work in "     \
    "smaller calls.\""
/* Without it, the model takes up the task that the user stopped. */
#define INTERRUPTED "[interrupted by the user]"
#define PAUSED "\"[paused in a web search]\""
/* A cache mark finds an earlier one only within 20 blocks. */
#define MARK_REACH 18

/* The calls of one reply and what follows them, up to the next reply. */
struct call_round {
    struct turn_item *results, *users;
    size_t result_count, user_count;
    struct part *parts;
    size_t part_count;
};

static void exchange_free(struct call_round *x) {
    free(x->results);
    free(x->users);
    free(x->parts);
}

/* Takes text, and lends it for as long as the items last. */
static struct span keep(struct body *b, char *text) {
    b->made = mem_grow(b->made, b->made_count, sizeof *b->made);
    return span_of(b->made[b->made_count++] = text);
}

static bool id_fits(const struct target *t, struct span id) {
    if (t->vendor->quirks & QUIRK_SHORT_IDS)
        return id.len == 9 && wire_is_name(id, 9) && !memchr(id.ptr, '_', 9) &&
               !memchr(id.ptr, '-', 9);
    return wire_is_name(id, t->wire->longest_id);
}

/* The call's own id if that will do, or else nine characters made from it. */
static struct span choose_id(struct body *b, const struct target *t, struct span raw) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (wire_claim_id(&b->ids, raw_inside(raw)) && id_fits(t, raw_inside(raw)))
        return raw;
    char made[10] = { 0 };
    uint64_t seed = span_hash(raw) + json_length(b->ids);
    do {
        uint64_t rest = seed++ * 0x9e3779b97f4a7c15U;
        for (size_t i = 0; i < 9; i++, rest /= 62)
            made[i] = digits[rest % 62];
    } while (!wire_claim_id(&b->ids, span_of(made)));
    return keep(b, mem_format("\"%s\"", made));
}

static void add_item(struct turn_item **list, size_t *count, struct turn_item item) {
    *list = mem_grow(*list, *count, sizeof **list);
    (*list)[(*count)++] = item;
}

static void add_part(struct call_round *x, struct part part) {
    x->parts = mem_grow(x->parts, x->part_count, sizeof *x->parts);
    x->parts[x->part_count++] = part;
}

static struct turn_item item_of(struct body *b, const struct message *m, size_t at) {
    struct turn_item item = { .text = m->content, .is_error = raw_true(m->is_error) };
    struct raw_walk first = raw_walk(m->images);
    if (raw_kind(m->images) != RAW_ARRAY || !raw_next(&first))
        return item;
    if (at < b->left_out_until[CAUSE_IMAGES]) {
        item.text = keep(b, mem_format("\"%.*s\\n" NO_IMAGE "\"", SPAN_ARG(raw_inside(item.text))));
    } else {
        item.images = m->images;
        b->holds[CAUSE_IMAGES] = true;
    }
    return item;
}

/* Claude's search is two blocks, a call and its result, and either is refused without the other. A
 * pause, a cut or a call of ours can come between them. */
static bool is_half_a_search(struct span content, struct span block) {
    struct span search = raw_get(block, "search"), call = raw_get(search, "id");
    struct span id = call.ptr ? call : raw_get(search, "tool_use_id");
    for (struct raw_walk w = raw_walk(content); id.ptr && raw_next(&w);)
        if (span_equal(id, raw_get(raw_get(w.value, "search"), call.ptr ? "tool_use_id" : "id")))
            return false;
    return id.ptr;
}

/* Encodes the reply at that index, and leaves a stand-in result for each of its calls. */
static void add_reply(struct body *b, struct call_round *x, const struct message *m, size_t at,
                      const struct target *t) {
    struct span api = raw_get(m->json, "api");
    bool same_model = raw_is(raw_get(m->json, "model"), target_name(t)) &&
                      (!api.ptr || raw_is(api, t->wire->name)) &&
                      at >= b->left_out_until[CAUSE_SIGNATURES] && !m->cancelled;
    for (struct raw_walk w = raw_walk(m->content); raw_next(&w);) {
        struct part part = part_of(w.value);
        if (raw_is(part.type, "tool_call") && !m->cancelled) {
            struct span id = choose_id(b, t, part.id);
            add_item(&x->results, &x->result_count,
                     (struct turn_item){ span_of(NO_RESULT), .id = id, .call_id = part.id,
                                         .is_error = true,
                                         .call = same_model ? part.json : (struct span){ 0 } });
            part.id = id;
            if (raw_kind(part.input) != RAW_OBJECT)
                part.input = span_of("{}");
            if (!wire_is_name(raw_inside(part.name), 64))
                part.name = span_of("\"invalid_name\"");
        } else if (raw_is(part.type, "thinking") && same_model && at >= b->thinking_from) {
            if (raw_get(w.value, "search").ptr &&
                (!t->searches || is_half_a_search(m->content, w.value)))
                continue;
            b->holds[CAUSE_SIGNATURES] = true;
        } else if (!raw_is(part.type, "text") || raw_blank(part.text)) {
            continue;
        }
        if (!same_model)
            part.json = (struct span){ 0 };
        add_part(x, part);
    }
    if (m->cancelled)
        add_part(x, (struct part){ span_of("\"text\""),
                                   span_of(x->part_count ? "\"\\n" INTERRUPTED "\""
                                                         : "\"" INTERRUPTED "\"") });
    while (x->part_count && raw_is(x->parts[x->part_count - 1].type, "thinking") &&
           !raw_get(x->parts[x->part_count - 1].json, "search").ptr)
        x->part_count--;    /* vendors refuse a reply that ends in thinking */
    if (x->part_count == 0) /* it held only searches, which cannot go back here */
        add_part(x, (struct part){ span_of("\"text\""), span_of(PAUSED) });
    t->wire->encode_reply(&b->items, t,
                          &(struct past_reply){ x->parts, x->part_count,
                                                same_model ? raw_get(m->json, "reasoning_details")
                                                           : (struct span){ 0 } });
}

static void add_result(struct call_round *x, struct span id, struct turn_item item) {
    for (size_t i = 0; i < x->result_count; i++) {
        struct turn_item *slot = &x->results[i];
        if (!slot->call_id.ptr || !span_equal(slot->call_id, id))
            continue;
        item.id = slot->id;
        item.call = slot->call;
        if (raw_blank(item.text))
            item.text = span_of(item.images.ptr ? "\"(see the image)\"" : "\"(no output)\"");
        *slot = item;
        return;
    }
}

static bool opens_exchange(struct message m) {
    return m.type == RECORD_ASSISTANT && !m.void_reply;
}

/* Encodes the next reply, unless this is the start, and the turn that follows it. */
static void add_exchange(struct body *b, const struct conversation *h, const struct target *t) {
    __attribute__((cleanup(exchange_free))) struct call_round x = { 0 };
    size_t at = b->encoded, turn_end = b->items.own.len;
    for (size_t first = at; at < conversation_length(h); at++) {
        struct message message = conversation_at(h, at), *m = &message;
        if (at == first && turn_end > 0)
            add_reply(b, &x, m, at, t);
        else if (opens_exchange(message))
            break;
        struct turn_item item = item_of(b, m, at);
        struct span note =
            m->type == RECORD_USER ? raw_get(m->json, "environment") : (struct span){ 0 };
        if (!raw_blank(note))
            add_item(&x.users, &x.user_count, (struct turn_item){ note });
        if (m->type == RECORD_TOOL_RESULT)
            add_result(&x, m->id, item);
        else if (m->type == RECORD_USER && (item.images.ptr || !raw_blank(item.text)))
            add_item(&x.users, &x.user_count, item);
        else if (m->type == RECORD_ASSISTANT && raw_get(m->json, "cut_call").ptr)
            add_item(&x.users, &x.user_count, (struct turn_item){ span_of(CUT_CALL) });
    }
    if (x.result_count + x.user_count == 0)
        add_item(&x.users, &x.user_count, (struct turn_item){ span_of("\"Continue.\"") });
    t->wire->encode_turn(&b->items, t,
                         &(struct turn){ x.results, x.result_count, x.users, x.user_count });
    b->earlier_mark = x.part_count + x.result_count + x.user_count > MARK_REACH ? turn_end : 0;
    size_t summary = h->summary.len > 0;
    if (b->encoded < summary + h->context.cut.settled_before)
        b->settled_before_mark = b->items.own.len;
    if (b->encoded < summary + h->context.cut.settled)
        b->settled_mark = b->items.own.len;
    b->encoded = at;
}

static void start_over(struct body *b) {
    pieces_free(&b->items);
    while (b->made_count)
        free(b->made[--b->made_count]);
    jv_free(take_jv(&b->ids));
    b->encoded = 0;
    memset(b->holds, 0, sizeof b->holds);
}

static bool has_reply_since_cut(const struct context *c) {
    for (size_t i = c->count; i-- > c->cut.kept;)
        if (c->messages[i].type == RECORD_ASSISTANT)
            return true;
    return false;
}

/* Of the four marks that a request may have, the system prompt takes one. One is at the end, and
 * one where the next clearing will start to differ. The last finds what the cache holds already. */
static void list_parts(struct body *b, const struct conversation *h, const struct target *t) {
    enum { OTHER_PARTS = 9 }; /* the head, three marks, the stretches around them, and the end */
    b->parts = mem_resize(b->parts, 2 * b->items.borrowed_count + OTHER_PARTS, sizeof *b->parts);
    size_t count = 0, sent = 0;
    b->parts[count++] = buf_span(&b->head);
    bool just_cut = h->context.cut.record.len && !has_reply_since_cut(&h->context);
    const size_t ends[] = { just_cut ? b->settled_before_mark : 0, b->settled_mark,
                            just_cut ? 0 : b->earlier_mark, b->items.own.len };
    for (size_t i = 0; t->cache_mark && i < COUNT_OF(ends); i++) {
        if (ends[i] <= sent + strlen(t->wire->turn_end))
            continue;
        size_t at = ends[i] - strlen(t->wire->turn_end);
        count += pieces_parts(&b->items, sent, at, b->parts + count);
        b->parts[count++] = span_of(t->cache_mark);
        sent = at;
    }
    count += pieces_parts(&b->items, sent, b->items.own.len, b->parts + count);
    b->parts[count++] = span_of(t->wire->body_end);
    b->part_count = count;
}

/* A reply's left_out names what its request went without, so that the refusal is met only once. */
static void read_left_out(struct body *b, const struct conversation *h, const struct target *t) {
    size_t summary = conversation_length(h) - h->context.count;
    for (size_t at = b->encoded ? b->encoded : summary; at < conversation_length(h); at++) {
        const struct context_message *m = &h->context.messages[at - summary];
        if (m->type != RECORD_ASSISTANT || !raw_is(record_get(m->record, "model"), target_name(t)))
            continue;
        for (struct raw_walk w = raw_walk(record_get(m->record, "left_out")); raw_next(&w);) {
            enum fault_cause cause =
                raw_is(w.value, fault_causes[CAUSE_IMAGES].name) ? CAUSE_IMAGES : CAUSE_SIGNATURES;
            b->unrecorded &= ~CAUSE_BIT(cause);
            if (b->left_out_until[cause] < at) {
                b->left_out_until[cause] = at;
                start_over(b);
            }
        }
    }
}

/* Claude binds its thinking to all that came before it, and lets it be taken away only from the
 * start. So it goes up to the last cut, and up to the last reply that had another prompt. */
static void leave_out_void_thinking(struct body *b, const struct conversation *h,
                                    const char *prompt) {
    const struct context *c = &h->context;
    size_t first = conversation_length(h) - c->count, from = first + c->cut.kept;
    for (size_t i = c->count; i-- > c->cut.kept;) {
        struct span its = c->messages[i].type == RECORD_ASSISTANT
                              ? record_get(c->messages[i].record, "prompt")
                              : (struct span){ 0 };
        if (its.ptr && !raw_is(its, prompt)) {
            from = first + i + 1;
            break;
        }
        if (its.ptr && first + i < b->encoded) /* those before it have been looked at */
            return;
    }
    if (from != b->thinking_from)
        start_over(b);
    b->thinking_from = from;
}

void body_emit_left_out(struct buf *out, const struct body *b) {
    auto_buf struct buf names = { 0 };
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (b->unrecorded & CAUSE_BIT(cause))
            emit_str(&names, NULL, fault_causes[cause].name);
    emit_elements(out, "left_out", &names);
}

void body_build(struct body *b, const struct conversation *h, struct preamble preamble) {
    const struct target *t = preamble.target;
    if (b->epoch != h->context.epoch)
        body_free(b);
    b->epoch = h->context.epoch;
    read_left_out(b, h, t);
    if (target_binds_thinking(t))
        leave_out_void_thinking(b, h, preamble.digest);
    /* The last turn is closed, so more for it (after a failed request) means encoding it again. */
    if (b->encoded < conversation_length(h) && !opens_exchange(conversation_at(h, b->encoded)))
        start_over(b);
    while (b->items.own.len == 0 || b->encoded < conversation_length(h))
        add_exchange(b, h, t);

    buf_resize(&b->head, 0);
    preamble.has_calls = json_length(b->ids) > 0;
    t->wire->encode_head(&b->head, &preamble);
    emit_key(&b->head, NULL);
    list_parts(b, h, t);
}

bool body_leave_out(struct body *b, enum fault_cause cause) {
    if (!b->holds[cause])
        return false;
    b->left_out_until[cause] = b->encoded;
    b->unrecorded |= CAUSE_BIT(cause);
    start_over(b);
    return true;
}

void body_free(struct body *b) {
    start_over(b);
    buf_free(&b->head);
    free(b->made);
    free(b->parts);
    *b = (struct body){ 0 };
}
