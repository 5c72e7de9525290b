#include "chat/chat.h"

#include "base/mem.h"
#include "chat/events.h"
#include "chat/todos.h"

enum { PAST_STRIDE = 4 };

static void set_text(char **text, struct span raw) {
    free(*text);
    *text = raw_blank(raw) ? NULL : text_of_raw(raw);
}

static void set_raw(struct buf *kept, struct span raw) {
    buf_resize(kept, 0);
    buf_add(kept, raw);
}

void chat_expect(struct chat *c, int64_t now) {
    if (chat_busy(c))
        return;
    c->busy_since = now;
    c->expecting = true;
}

void chat_load(struct chat *c) {
    c->loading = LOAD_HISTORY;
    rows_free(&c->past);
    c->passed = 0;
    record_bare(c->commands, "history");
    record_bare(c->commands, "sync");
}

/* What was said about the change of session stays in sight. */
static void leave_session(struct chat *c) {
    cards_close(&c->cards);
    size_t first = c->cards.count;
    while (first > c->first && (c->cards.all[first - 1]->kind == CARD_NOTICE ||
                                c->cards.all[first - 1]->kind == CARD_WARNING))
        first--;
    c->first = first;
    c->forgotten = 0;
    c->turns = 0;
    rows_free(&c->prompts);
    rows_free(&c->questions);
    buf_free(&c->todos);
}

static void on_session(struct chat *c, struct record r, int64_t now) {
    (void)now;
    bool had_one = c->session_id != NULL, created = raw_true(record_get(r, "created"));
    bool forked = created && record_get(r, "parent_id").ptr;
    c->rewound = had_one && raw_is(record_get(r, "id"), c->session_id);
    set_text(&c->session_id, record_get(r, "id"));
    set_text(&c->cwd, record_get(r, "cwd"));
    set_raw(&c->header, r.json);
    c->created = created;
    c->saved = record_get(r, "path").ptr || c->connection;
    if (c->loading == LOAD_SYNC)
        return;
    if (had_one) {
        leave_session(c);
        buf_printf(&cards_add(&c->cards, CARD_NOTE, span_of(""))->text, FAINT "── " MUTED "%s%s",
                   c->rewound ? "The conversation now ends here"
                   : forked   ? "Forked as session "
                   : created  ? "New session "
                              : "Session ",
                   c->rewound || !c->session_id ? "" : c->session_id);
    }
    /* A fork or an import is new, and yet has a past. */
    if (c->commands && (had_one || forked || !created) && c->loading == LOAD_NONE)
        chat_load(c);
}

static void on_status(struct chat *c, struct record r, int64_t now) {
    struct span phase = record_get(r, "phase");
    bool was_busy = chat_busy(c);
    c->phase = raw_is(phase, "idle")         ? PHASE_IDLE
               : raw_is(phase, "tools")      ? PHASE_TOOLS
               : raw_is(phase, "compacting") ? PHASE_COMPACTING
                                             : PHASE_WAITING;
    c->expecting = c->expecting && c->phase == PHASE_IDLE;
    c->running = c->phase != PHASE_IDLE;
    c->ready = true;
    if (!was_busy)
        c->busy_since = now;
    set_text(&c->model, record_get(r, "model"));
    set_text(&c->thinking, record_get(r, "thinking"));
    set_text(&c->profile, record_get(r, "profile"));
    set_text(&c->name, record_get(r, "name"));
    c->context_tokens = raw_int(record_get(r, "context_tokens"), 0);
    c->context_window = raw_int(record_get(r, "context_window"), 0);
    c->usage = usage_of(record_get(r, "usage"));
    c->cost = raw_number(record_get(r, "cost_usd"), -1);
    set_raw(&c->access, record_get(r, "access"));
    set_raw(&c->queued, record_get(r, "queued"));
}

static void on_catalog(struct chat *c, struct record r, int64_t now) {
    (void)now;
    set_raw(&c->catalog, r.json);
}

static void on_todos(struct chat *c, struct record r, int64_t now) {
    (void)now;
    todos_announce(&c->cards, buf_span(&c->todos), record_get(r, "tasks"));
    set_raw(&c->todos, record_get(r, "tasks"));
}

void chat_close_question(struct chat *c, struct span id) {
    struct rows open = { 0 };
    for (size_t i = 0; i < c->questions.count; i++)
        if (!span_equal(raw_get(rows_at(&c->questions, i), "id"), id))
            rows_add(&open, rows_at(&c->questions, i));
    rows_free(&c->questions);
    c->questions = open;
}

static void on_answer(struct chat *c, struct record r, int64_t now) {
    (void)now;
    chat_close_question(c, record_get(r, "id"));
}

static void on_question(struct chat *c, struct record r, int64_t now) {
    on_answer(c, r, now);
    rows_add(&c->questions, r.json);
}

/* A failure comes as an error and again in the result, and is shown once. */
static void on_error(struct chat *c, struct record r, int64_t now) {
    (void)now;
    struct error before = c->failure;
    record_to_error(r, &c->failure);
    c->expecting = false;
    if (c->failure.kind != ERR_CANCELLED && strcmp(before.message, c->failure.message) != 0)
        cards_add(&c->cards, CARD_ERROR, span_of(c->failure.message));
}

static void on_result(struct chat *c, struct record r, int64_t now) {
    if (c->loading == LOAD_HISTORY) {
        set_raw(&c->missed, r.json);
        return;
    }
    cards_close(&c->cards);
    if (record_get(r, "error").ptr)
        on_error(c, (struct record){ record_get(r, "error"), span_of("error") }, now);
    c->expecting = c->running = false;
    c->failure.message[0] = '\0';
    struct buf *text = &cards_add(&c->cards, CARD_TURN_END, span_of(""))->text;
    buf_printf(text, "%s%s", raw_is(record_get(r, "subtype"), "cancelled") ? "Stopped after " : "",
               text_duration(raw_int(record_get(r, "duration_ms"), 0)).text);
    if (c->context_window > 0)
        buf_printf(text, " · %s/%s · %.0f%%", text_count(c->context_tokens).text,
                   text_count(c->context_window).text,
                   100 * (double)c->context_tokens / (double)c->context_window);
}

static void on_connection(struct chat *c, struct record r, int64_t now) {
    (void)now;
    set_text(&c->connection, record_get(r, "state"));
}

static void count(struct chat *c, struct record r) {
    c->turns += record_is(r, "assistant");
    if (!record_is(r, "user"))
        return;
    struct span typed = record_get(r, "typed");
    auto_buf struct buf text = { 0 };
    raw_text(&text, typed.ptr ? typed : record_get(r, "text"));
    if (!record_get(r, "from").ptr)
        plain_add(&c->prompts.text, buf_span(&text));
    rows_end(&c->prompts);
}

static struct record past_at(const struct chat *c, size_t index) {
    return record_trust(rows_at(&c->past, index));
}

/* Only the end of a long session becomes cards. After an undo, the last turn says enough. */
static void shorten_past(struct chat *c) {
    size_t start = c->past.count, shown = 0;
    while (start > 0) {
        struct record past = past_at(c, --start);
        shown += record_is_message(past);
        if (c->most_shown && shown >= c->most_shown && !record_is(past, "tool_result"))
            break;
        if (c->rewound && c->brief_rewinds && record_is(past, "user"))
            break;
    }
    for (size_t i = 0; i < start; i++) {
        struct record past = past_at(c, i);
        count(c, past);
        c->passed += record_is_message(past);
    }
    struct rows rest = { 0 };
    rows_copy(&rest, "", &c->past, start, c->past.count);
    rows_free(&c->past);
    c->past = rest;
}

static void on_history_end(struct chat *c, struct record r, int64_t now) {
    (void)r;
    if (c->loading != LOAD_HISTORY)
        return;
    shorten_past(c);
    if (c->passed) {
        buf_printf(&cards_add(&c->cards, CARD_NOTE, span_of(""))->text,
                   MUTED "… %zu earlier message%s not shown", c->passed, text_plural(c->passed));
        c->forgotten = c->passed - 1; /* the note will be counted for one */
    }
    for (size_t i = 0; i < c->past.count; i++) {
        struct record past = past_at(c, i);
        count(c, past);
        if (record_is(past, "todos"))
            on_todos(c, past, now);
        else
            events_take(&c->cards, past, now);
    }
    rows_free(&c->past);
    c->loading = LOAD_SYNC;
}

static void on_past(struct chat *c, struct record r, int64_t now) {
    (void)now;
    if (c->loading != LOAD_HISTORY)
        return;
    rows_add(&c->past, record_get(r, "record"));
    if (c->most_shown && c->past.count % (PAST_STRIDE * c->most_shown) == 0)
        shorten_past(c);
}

static void on_synced(struct chat *c, struct record r, int64_t now) {
    (void)r;
    c->loading = LOAD_NONE;
    c->expecting = false;
    if (c->phase == PHASE_IDLE)
        cards_close(&c->cards);
    if (c->phase == PHASE_IDLE && c->missed.len)
        on_result(c, record_trust(buf_span(&c->missed)), now);
    buf_free(&c->missed);
}

void chat_take(struct chat *c, struct record r, int64_t now) {
    static const struct {
        const char *type;
        void (*take)(struct chat *c, struct record r, int64_t now);
        bool while_loading; /* the rest is told again by the history or the sync */
    } table[] = {
        { "status", on_status },
        { "past", on_past, true },
        { "session", on_session },
        { "catalog", on_catalog },
        { "todos", on_todos },
        { "question", on_question },
        { "answer", on_answer },
        { "error", on_error, true },
        { "result", on_result, true },
        { "connection", on_connection, true },
        { "history_end", on_history_end, true },
        { "synced", on_synced },
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (!record_is(r, table[i].type))
            continue;
        if (c->loading != LOAD_HISTORY || table[i].while_loading)
            table[i].take(c, r, now);
        return;
    }
    if (c->loading == LOAD_HISTORY && !record_is(r, "notice"))
        return;
    count(c, r);
    if (events_take(&c->cards, r, now) && record_is(r, "user")) {
        c->failure = (struct error){ 0 };
        c->running = c->phase != PHASE_IDLE;
    }
}

struct card *chat_last(const struct chat *c, enum card_kind kind) {
    for (size_t i = c->cards.count; i-- > c->first;)
        if (c->cards.all[i]->kind == kind && !c->cards.all[i]->withdrawn)
            return c->cards.all[i];
    return NULL;
}

void chat_free(struct chat *c) {
    char *const texts[] = { c->session_id, c->cwd,     c->name,      c->model,
                            c->thinking,   c->profile, c->connection };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    cards_free(&c->cards);
    buf_free(&c->header);
    buf_free(&c->access);
    buf_free(&c->queued);
    buf_free(&c->todos);
    buf_free(&c->catalog);
    rows_free(&c->prompts);
    rows_free(&c->questions);
    rows_free(&c->past);
    buf_free(&c->missed);
}
