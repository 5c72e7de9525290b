#include "talk/body.h"

#include "base/mem.h"

#define NO_RESULT "\"The call was interrupted, and its outcome is unknown.\""
#define NO_IMAGE "[An image was left out here: the provider did not accept it.]"
#define CUT_CALL                                                                                   \
    "\"Your last tool call was cut off by the output limit, and was not run. Do that work in "     \
    "smaller calls.\""
/* Without it, the model takes up the task that the user stopped. */
#define INTERRUPTED "[interrupted by the user]"
/* A cache mark finds an earlier one only within 20 blocks. */
#define MARK_REACH 18

/* The calls of one reply and what follows them, up to the next reply. */
struct exchange {
    struct said *results, *users;
    size_t result_count, user_count;
    struct part *parts;
    size_t part_count;
};

static void exchange_free(struct exchange *x) {
    free(x->results);
    free(x->users);
    free(x->parts);
}

/* Takes text, and lends it for as long as the items last. */
static struct span own(struct body *b, char *text) {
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
    if (ids_add(&b->ids, raw_inside(raw)) && id_fits(t, raw_inside(raw)))
        return raw;
    char made[10] = { 0 };
    uint64_t seed = span_hash(raw) + b->ids.count;
    do {
        uint64_t rest = seed++ * 0x9e3779b97f4a7c15U;
        for (size_t i = 0; i < 9; i++, rest /= 62)
            made[i] = digits[rest % 62];
    } while (!ids_add(&b->ids, span_of(made)));
    return own(b, mem_format("\"%s\"", made));
}

static void add_said(struct said **list, size_t *count, struct said said) {
    *list = mem_grow(*list, *count, sizeof **list);
    (*list)[(*count)++] = said;
}

static void add_part(struct exchange *x, struct part part) {
    x->parts = mem_grow(x->parts, x->part_count, sizeof *x->parts);
    x->parts[x->part_count++] = part;
}

static struct said said_in(struct body *b, const struct history *h, size_t at) {
    const struct message *m = &h->messages[at];
    struct said said = { .text = m->content, .is_error = raw_true(m->is_error) };
    struct raw_walk first = raw_walk(m->images);
    if (raw_kind(m->images) != RAW_ARRAY || !raw_next(&first))
        return said;
    if (at < b->spared_until[CAUSE_IMAGES]) {
        said.text = own(b, mem_format("\"%.*s\\n" NO_IMAGE "\"", SPAN_ARG(raw_inside(said.text))));
    } else {
        said.images = m->images;
        b->holds[CAUSE_IMAGES] = true;
    }
    return said;
}

/* Encodes the reply at that index, and leaves a stand-in result for each of its calls. */
static void add_reply(struct body *b, struct exchange *x, const struct history *h, size_t at,
                      const struct target *t) {
    const struct message *m = &h->messages[at];
    struct span found[3];
    raw_pick(m->json, KEYS("model", "api", "reasoning_details"), found);
    bool ours = raw_is(found[0], t->model) && (!found[1].ptr || raw_is(found[1], t->wire->name)) &&
                at >= b->spared_until[CAUSE_SIGNATURES] && !m->cancelled;
    for (struct raw_walk w = raw_walk(m->content); raw_next(&w);) {
        struct part part = part_of(w.value);
        if (raw_is(part.type, "tool_call") && !m->cancelled) {
            struct span id = choose_id(b, t, part.id);
            add_said(&x->results, &x->result_count,
                     (struct said){ span_of(NO_RESULT), .id = id, .call_id = part.id,
                                    .is_error = true });
            part.id = id;
            if (raw_kind(part.input) != RAW_OBJECT)
                part.input = span_of("{}");
            if (!wire_is_name(raw_inside(part.name), 64))
                part.name = span_of("\"invalid_name\"");
        } else if (raw_is(part.type, "thinking") && ours) {
            b->holds[CAUSE_SIGNATURES] = true;
        } else if (!raw_is(part.type, "text") || raw_blank(part.text)) {
            continue;
        }
        if (!ours)
            part.json = (struct span){ 0 };
        add_part(x, part);
    }
    if (m->cancelled)
        add_part(x, (struct part){ span_of("\"text\""),
                                   span_of(x->part_count ? "\"\\n" INTERRUPTED "\""
                                                         : "\"" INTERRUPTED "\"") });
    while (x->part_count && raw_is(x->parts[x->part_count - 1].type, "thinking"))
        x->part_count--; /* it led to nothing */
    t->wire->encode_reply(
        &b->items, t,
        &(struct answer){ x->parts, x->part_count, ours ? found[2] : (struct span){ 0 } });
}

static void add_result(struct exchange *x, struct span id, struct said said) {
    for (size_t i = 0; i < x->result_count; i++) {
        struct said *slot = &x->results[i];
        if (!slot->call_id.ptr || !span_equal(slot->call_id, id))
            continue;
        said.id = slot->id;
        if (raw_blank(said.text))
            said.text = span_of(said.images.ptr ? "\"(see the image)\"" : "\"(no output)\"");
        *slot = said;
        return;
    }
}

static bool opens_exchange(const struct message *m) {
    return m->role == ROLE_ASSISTANT && !m->void_reply;
}

/* Encodes the next reply, unless this is the start, and the turn that follows it. */
static void add_exchange(struct body *b, const struct history *h, const struct target *t) {
    __attribute__((cleanup(exchange_free))) struct exchange x = { 0 };
    size_t at = b->encoded, turn_end = b->items.own.len;
    if (turn_end > 0)
        add_reply(b, &x, h, at, t);
    for (size_t first = at; at < h->count; at++) {
        const struct message *m = &h->messages[at];
        if (opens_exchange(m) && (at > first || turn_end == 0))
            break;
        struct said said = said_in(b, h, at);
        if (m->role == ROLE_RESULT)
            add_result(&x, m->id, said);
        else if (m->role == ROLE_USER && (said.images.ptr || !raw_blank(said.text)))
            add_said(&x.users, &x.user_count, said);
        else if (m->role == ROLE_ASSISTANT && raw_get(m->json, "cut_call").ptr)
            add_said(&x.users, &x.user_count, (struct said){ span_of(CUT_CALL) });
    }
    if (x.result_count + x.user_count == 0)
        add_said(&x.users, &x.user_count, (struct said){ span_of("\"Continue.\"") });
    t->wire->encode_turn(&b->items, t,
                         &(struct turn){ x.results, x.result_count, x.users, x.user_count });
    b->earlier_mark = x.part_count + x.result_count + x.user_count > MARK_REACH ? turn_end : 0;
    b->encoded = at;
}

static void start_over(struct body *b) {
    rope_free(&b->items);
    while (b->made_count)
        free(b->made[--b->made_count]);
    ids_free(&b->ids);
    b->encoded = 0;
    memset(b->holds, 0, sizeof b->holds);
}

static void list_parts(struct body *b, const char *cache_mark) {
    enum { BESIDE_LOANS = 7 }; /* the head, two marks, the stretches around them, and the end */
    b->parts = mem_resize(b->parts, 2 * b->items.loan_count + BESIDE_LOANS, sizeof *b->parts);
    size_t count = 0, sent = 0;
    b->parts[count++] = buf_span(&b->head);
    const size_t ends[] = { b->earlier_mark, b->items.own.len };
    for (size_t i = 0; cache_mark && i < COUNT_OF(ends); i++) {
        if (ends[i] == 0)
            continue;
        size_t at = ends[i] - strlen(WIRE_TURN_END);
        count += rope_parts(&b->items, sent, at, b->parts + count);
        b->parts[count++] = span_of(cache_mark);
        sent = at;
    }
    count += rope_parts(&b->items, sent, b->items.own.len, b->parts + count);
    b->parts[count++] = span_of("]}");
    b->part_count = count;
}

void body_build(struct body *b, const struct history *h, struct preamble preamble) {
    const struct target *t = preamble.target;
    if (b->epoch != h->epoch)
        body_free(b);
    b->epoch = h->epoch;
    /* The last turn is closed, so more for it (after a failed request) means encoding it again. */
    if (b->encoded < h->count && !opens_exchange(&h->messages[b->encoded]))
        start_over(b);
    while (b->items.own.len == 0 || b->encoded < h->count)
        add_exchange(b, h, t);

    buf_resize(&b->head, 0);
    preamble.has_calls = b->ids.count > 0;
    t->wire->encode_head(&b->head, &preamble);
    emit_key(&b->head, NULL);
    list_parts(b, t->cache_mark);
}

bool body_spare(struct body *b, enum fault_cause cause) {
    if (!b->holds[cause])
        return false;
    b->spared_until[cause] = b->encoded;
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
