#include "cards/cards.h"

#include "base/limits.h"
#include "base/mem.h"
#include "cards/todos.h"

#define OUTPUT_KEPT (256 * KIB)

struct card *cards_open(struct cards *list, enum card_kind kind) {
    struct card *card = mem_new(sizeof *card);
    *card = (struct card){ .kind = kind, .duration_ms = -1 };
    list->all = mem_grow(list->all, list->count, sizeof *list->all);
    return list->all[list->count++] = card;
}

struct card *cards_add(struct cards *list, enum card_kind kind, struct span text) {
    struct card *card = cards_open(list, kind);
    plain_add(&card->text, text);
    card->done = true;
    return card;
}

struct card *cards_copy(struct cards *list, const struct card *card) {
    struct card *copy = cards_add(list, card->kind, buf_span(&card->text));
    copy->name = card->name ? mem_strdup(card->name) : NULL;
    buf_add(&copy->title, buf_span(&card->title));
    buf_add(&copy->diff, buf_span(&card->diff));
    buf_add(&copy->briefing, buf_span(&card->briefing));
    copy->surveys = card->surveys;
    copy->failed = card->failed;
    copy->withdrawn = card->withdrawn;
    copy->unfinished = !card->done;
    copy->exit_code = card->exit_code;
    copy->duration_ms = card->duration_ms;
    for (size_t i = 0; i < card->children.count; i++)
        cards_copy(&copy->children, card->children.all[i]);
    return copy;
}

static bool is_about_todos(const struct card *card) {
    return card->kind == CARD_TOOL && strcmp(card->name, "todo") == 0;
}

/* The survey that another read would join, or NULL. Todos are shown elsewhere, and do not end it.
 */
static struct card *last_survey(const struct cards *list) {
    size_t i = list->count;
    while (i > list->open && is_about_todos(list->all[i - 1]))
        i--;
    struct card *card = i > list->open ? list->all[i - 1] : NULL;
    return card && card->kind == CARD_SURVEY && !card->done ? card : NULL;
}

void cards_advance(struct cards *list) {
    for (; list->open < list->count; list->open++) {
        struct card *card = list->all[list->open];
        if (card->kind == CARD_SURVEY && card != last_survey(list))
            card->done = !cards_running(&card->children);
        if (!card->done)
            break;
    }
}

const struct card *cards_running(struct cards *list) {
    cards_advance(list);
    for (size_t i = list->open; i < list->count; i++) {
        struct card *card = list->all[i];
        const struct card *call = card->kind == CARD_SURVEY ? cards_running(&card->children) : card;
        if (call && !call->done && call->id)
            return call;
    }
    return NULL;
}

const char *card_sign(const struct card *card) {
    if (card->done && !card->unfinished)
        return card->failed ? BAD "✗" : GOOD "✓";
    return card->began || card->unfinished ? ACCENT "●" : MUTED "○";
}

void cards_close(struct cards *list) {
    list->retry_at = 0;
    for (size_t i = list->open; i < list->count; i++) {
        struct card *card = list->all[i];
        if (card->done || card->local)
            continue;
        card->done = true;
        card->failed = card->kind == CARD_TOOL;
        cards_close(&card->children);
    }
    list->growing = NULL;
    list->streamed = false;
    cards_advance(list);
}

void cards_drop(struct cards *list, size_t count) {
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        struct card *card = list->all[i];
        free(card->id);
        free(card->name);
        buf_free(&card->title);
        buf_free(&card->text);
        buf_free(&card->diff);
        buf_free(&card->briefing);
        cards_free(&card->children);
        rows_free(&card->drawn.settled);
        rows_free(&card->drawn.open);
        buf_free(&card->drawn.lines);
        free(card);
    }
    list->count -= count;
    list->open -= list->open < count ? list->open : count;
    memmove(list->all, list->all + count, list->count * sizeof *list->all);
}

void cards_free(struct cards *list) {
    cards_drop(list, list->count);
    free(list->all);
    *list = (struct cards){ 0 };
}

/* As on a terminal, text after a lone carriage return replaces its line: progress bars stay put. */
void card_output(struct card *card, struct span bytes) {
    struct buf *text = &card->text;
    while (bytes.len) {
        const char *cr = memchr(bytes.ptr, '\r', bytes.len);
        struct span piece = cr ? span_between(bytes.ptr, cr) : bytes;
        if (card->returned && piece.len && piece.ptr[0] != '\n') {
            const char *lf = memrchr(buf_str(text), '\n', text->len);
            buf_resize(text, lf ? (size_t)(lf + 1 - text->data) : 0);
        }
        plain_feed(&card->plain, text, piece);
        card->returned = cr != NULL;
        bytes = span_skip(bytes, piece.len + 1);
    }
    if (text->len > 2 * OUTPUT_KEPT)
        buf_drop(text, text->len - utf8_tail(buf_span(text), OUTPUT_KEPT).len);
}

static struct card *add_raw(struct cards *list, enum card_kind kind, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    return cards_add(list, kind, buf_span(&text));
}

/* The card of a call that has no result yet, or NULL. */
static struct card *card_of(struct cards *list, const struct item_call *call) {
    cards_advance(list);
    for (size_t i = list->open; i < list->count; i++) {
        struct card *card = list->all[i];
        card = card->kind == CARD_SURVEY ? card_of(&card->children, call) : card;
        if (card && !card->done && card->id && span_equal(call->id, span_of(card->id)))
            return card;
    }
    return NULL;
}

/* Where the cards of the subagent that parent started go; NULL if its own card is closed. */
static struct cards *list_for(struct cards *all, const struct item_call *parent) {
    if (!parent)
        return all;
    struct cards *outer = list_for(all, parent->parent);
    struct card *card = outer ? card_of(outer, parent) : NULL;
    return card ? &card->children : NULL;
}

static void stop_growing(struct cards *list) {
    if (list->growing)
        list->growing->done = true;
    list->growing = NULL;
}

static void grow(struct cards *list, enum card_kind kind, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    if (!list->growing || list->growing->kind != kind) {
        cards_close(list);
        list->growing = cards_open(list, kind);
    }
    list->streamed = true;
    plain_feed(&list->growing->plain, &list->growing->text, buf_span(&text));
}

static void add_user(struct cards *list, const struct item *item) {
    cards_close(list);
    struct card *card = add_raw(list, CARD_USER, item->text);
    card->name = item->from.ptr ? text_of_raw(item->from) : NULL;
    for (struct raw_walk w = raw_walk(item->images); raw_next(&w);)
        buf_puts(&card->text, " [image]");
}

static void add_exact(struct buf *out, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    text_exact(out, raw_kind(raw) == RAW_STRING ? span_trim(buf_span(&text)) : raw);
}

/* The subject stands bare, with the files that it applies to. An action says too little alone, so
 * then all the arguments are listed with their names. */
static void describe_call(struct card *card, const struct item_call *call) {
    struct span input = call->input, found[4];
    raw_pick(input, (const char *[]){ "path", "glob", "action", "op", NULL }, found);
    free(card->name);
    card->name = text_of_raw(call->name);
    buf_resize(&card->title, 0);
    if (call->subject.ptr != found[2].ptr && call->subject.ptr != found[3].ptr)
        add_exact(&card->title, call->subject);
    for (size_t i = 0; i < 2; i++) {
        if (!found[i].ptr || found[i].ptr == call->subject.ptr)
            continue;
        buf_puts(&card->title, card->title.len ? "  " : "");
        add_exact(&card->title, found[i]);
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

static bool only_looks(const struct item_call *call) {
    static const char *const tools[] = { "read", "grep", "find", "ls" };
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (raw_is(call->name, tools[i]))
            return true;
    return false;
}

static struct card *add_call(struct cards *list, const struct item_call *call) {
    stop_growing(list);
    bool surveys = !call->parent && only_looks(call);
    if (surveys)
        list = &(last_survey(list) ? last_survey(list) : cards_open(list, CARD_SURVEY))->children;
    struct card *card = cards_open(list, CARD_TOOL);
    card->surveys = surveys;
    card->id = span_dup(call->id);
    describe_call(card, call);
    return card;
}

static void end_call(struct card *card, const struct item *item, int64_t now) {
    card->done = true;
    card->failed = item->failed;
    cards_close(&card->children);
    if (item->verdict == ITEM_UNANSWERED)
        return;
    auto_buf struct buf text = { 0 }, diff = { 0 };
    raw_text(&text, item->text);
    card->exit_code = item->exit_code;
    /* The exit code is shown in the card's title instead. */
    auto_mem char *status = mem_format("[exit code %lld]", (long long)card->exit_code);
    if (span_ends(buf_span(&text), status))
        buf_resize(&text, text.len - strlen(status));
    buf_free(&card->text);
    card->plain = (struct plain){ 0 };
    card->returned = false;
    card_output(card, buf_span(&text));
    raw_text(&diff, raw_get(item->details, "diff"));
    plain_add(&card->diff, buf_span(&diff));
    card->duration_ms =
        raw_int(raw_get(item->details, "duration_ms"), card->began ? now - card->began : -1);
}

static void follow_call(struct cards *list, const struct item *item, int64_t now) {
    struct card *card = card_of(list, item->call);
    if (!card && (item->kind == ITEM_CALL_SENT ||
                  (item->kind == ITEM_CALL_ENDED && item->verdict != ITEM_UNANSWERED)))
        card = add_call(list, item->call);
    if (!card)
        return;
    if (item->kind == ITEM_CALL_SENT) {
        describe_call(card, item->call);
    } else if (item->kind == ITEM_CALL_ENDED) {
        end_call(card, item, now);
    } else {
        auto_buf struct buf text = { 0 };
        raw_text(&text, item->text);
        card_output(card, buf_span(&text));
        card->began = card->began ? card->began : now;
    }
}

static void add_retry(struct cards *list, const struct item *item, int64_t now) {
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
    auto_mem char *message = text_of_raw(item->text);
    struct card *card = cards_add(list, CARD_RETRY, span_of("Retrying"));
    int64_t delay = raw_int(record_get(item->record, "delay_ms"), 0);
    list->retry_at = now + delay % INT32_MAX;
    if (delay > 0)
        buf_printf(&card->text, " in %s", text_duration(delay).text);
    buf_printf(&card->text, ": %s", message);
}

static void add_compaction(struct cards *list, const struct item *item) {
    struct card *card = add_raw(list, CARD_COMPACTION, item->text);
    long long before = raw_int(record_get(item->record, "before"), 0);
    buf_puts(&card->title, "Context compressed");
    if (before)
        buf_printf(&card->title, ": %lld → %lld messages", before,
                   (long long)raw_int(record_get(item->record, "after"), 0));
}

/* One card serves all of the planner's phases. */
static void show_planning(struct cards *list, struct span raw_label) {
    if (!list->growing || list->growing->kind != CARD_PLANNING) {
        stop_growing(list);
        list->growing = cards_open(list, CARD_PLANNING);
    }
    auto_mem char *label = text_of_raw(raw_label);
    buf_resize(&list->growing->text, 0);
    buf_puts(&list->growing->text, label);
    list->growing->announced = false;
}

static void add_diff(struct cards *list, struct span raw) {
    struct card *card = add_raw(list, CARD_DIFF, raw);
    card->diff = card->text;
    card->text = (struct buf){ 0 };
}

void cards_show(struct cards *all, const struct item *item, int64_t now) {
    static const enum card_kind texts[] = {
        [ITEM_TEXT_DELTA] = CARD_REPLY, [ITEM_THINKING_DELTA] = CARD_THINKING,
        [ITEM_TEXT] = CARD_REPLY,       [ITEM_THINKING] = CARD_THINKING,
        [ITEM_PLAN] = CARD_PLAN,        [ITEM_NOTICE] = CARD_NOTICE,
        [ITEM_WARNING] = CARD_WARNING,
    };
    struct cards *list = list_for(all, item->parent);
    if (!list)
        return;
    switch (item->kind) {
    case ITEM_USER:
        add_user(list, item);
        break;
    case ITEM_TEXT_DELTA:
    case ITEM_THINKING_DELTA:
        grow(list, texts[item->kind], item->text);
        break;
    case ITEM_TEXT:
    case ITEM_THINKING:
    case ITEM_PLAN:
        stop_growing(list);
        if (!item->repeated)
            add_raw(list, texts[item->kind], item->text);
        break;
    case ITEM_REPLY_END:
        stop_growing(list);
        list->streamed = false;
        if (item->remark && !item->failed) /* else the end of the run says it */
            cards_add(list, CARD_WARNING, span_of(item->remark));
        break;
    case ITEM_CALL:
        add_call(list, item->call);
        break;
    case ITEM_CALL_SENT:
    case ITEM_CALL_STARTED:
    case ITEM_CALL_OUTPUT:
    case ITEM_CALL_ENDED:
        follow_call(list, item, now);
        break;
    case ITEM_TODOS:
        if (list->has_steps)
            todos_add_step(list, item->old_tasks, item->tasks);
        break;
    case ITEM_PLANNING:
        show_planning(list, item->text);
        break;
    case ITEM_COMPACTION:
        add_compaction(list, item);
        break;
    case ITEM_DIFF:
        add_diff(list, item->text);
        break;
    case ITEM_NOTICE:
    case ITEM_WARNING:
        add_raw(list, texts[item->kind], item->text);
        break;
    case ITEM_RETRY:
        add_retry(list, item, now);
        break;
    case ITEM_ERROR:
        if (!item->repeated && item->error->kind != ERR_CANCELLED)
            cards_add(list, CARD_ERROR, span_of(item->error->message));
        break;
    default:
        break;
    }
    cards_advance(list);
}
