#include "chat/chat.h"

#include "base/mem.h"
#include "cards/cards.h"

enum { PAST_STRIDE = 4 };

static void set_text(char **text, struct span raw) {
    free(*text);
    *text = raw_blank(raw) ? NULL : text_of_raw(raw);
}

static void set_raw(struct buf *kept, struct span raw) {
    buf_set(kept, raw);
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

static void changes_add(struct changes *c, struct span raw_diff) {
    auto_buf struct buf diff = { 0 };
    raw_text(&diff, raw_diff);
    for (struct span rest = buf_span(&diff), name, part; diff_next_file(&rest, &name, &part);) {
        struct buf path = { 0 };
        text_line(&path, name);
        struct change change = { buf_take(&path), diff_measure(part) };
        for (size_t i = 0; i < c->count; i++) {
            if (strcmp(c->all[i].path, change.path) != 0)
                continue;
            change.size.added += c->all[i].size.added;
            change.size.removed += c->all[i].size.removed;
            free(c->all[i].path);
            memmove(c->all + i, c->all + i + 1, (--c->count - i) * sizeof *c->all);
            break;
        }
        c->all = mem_grow(c->all, c->count, sizeof *c->all);
        c->all[c->count++] = change;
    }
}

static void changes_free(struct changes *c) {
    for (size_t i = 0; i < c->count; i++)
        free(c->all[i].path);
    free(c->all);
    *c = (struct changes){ 0 };
}

/* The list stays in the live area for as long as it is being worked through. */
static void settle_todos(struct chat *c) {
    struct raw_walk w = raw_walk(chat_tasks(c));
    if (c->todos_live && raw_next(&w))
        todos_add_card(&c->cards, chat_tasks(c));
    c->todos_live = false;
}

/* Hides the old session's cards, but for the last notices, which are about the change. */
static void leave_session(struct chat *c) {
    cards_close(&c->cards);
    size_t first = c->cards.count;
    while (first > c->first && (c->cards.all[first - 1]->kind == CARD_NOTICE ||
                                c->cards.all[first - 1]->kind == CARD_WARNING))
        first--;
    c->first = first;
    c->forgotten = 0;
    c->turns = 0;
    c->todos_live = false;
    changes_free(&c->changes);
    rows_free(&c->prompts);
    rows_free(&c->questions);
    transcript_free(&c->transcript);
}

static void on_session(struct chat *c, struct record r) {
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
    const struct transcript *t = &c->transcript;
    bool was_busy = chat_busy(c);
    c->phase = t->phase;
    c->expecting = c->expecting && c->phase == PHASE_IDLE;
    c->running = c->phase != PHASE_IDLE;
    c->ready = true;
    if (!was_busy)
        c->busy_since = now;
    set_text(&c->model, record_get(r, "model"));
    set_text(&c->fallback, record_get(r, "fallback"));
    set_text(&c->thinking, record_get(r, "thinking"));
    set_text(&c->profile, record_get(r, "profile"));
    set_text(&c->name, record_get(r, "name"));
    c->context_tokens = t->context_tokens;
    c->context_window = t->context_window;
    c->usage = t->spend.usage;
    c->cost = t->spend.unpriced ? -1 : t->spend.cost;
    set_raw(&c->access, record_get(r, "access"));
    set_raw(&c->queued, record_get(r, "queued"));
}

void chat_close_question(struct chat *c, struct span id) {
    struct rows open = { 0 };
    for (size_t i = 0; i < c->questions.count; i++)
        if (!span_equal(raw_get(rows_at(&c->questions, i), "id"), id))
            rows_add(&open, rows_at(&c->questions, i));
    rows_free(&c->questions);
    c->questions = open;
}

static void end_run(struct chat *c, const struct item *item) {
    cards_close(&c->cards);
    settle_todos(c);
    c->expecting = c->running = false;
    c->failure.message[0] = '\0';
    struct buf *text = &cards_add(&c->cards, CARD_TURN_END, span_of(""))->text;
    buf_printf(text, "%s%s", item->cancelled ? "Stopped after " : "",
               text_duration(raw_int(record_get(item->record, "duration_ms"), 0)).text);
    if (c->context_window > 0)
        buf_printf(text, " · %s/%s · %.0f%%", text_count(c->context_tokens).text,
                   text_count(c->context_window).text,
                   100 * (double)c->context_tokens / (double)c->context_window);
}

static void show(void *context, const struct item *item) {
    struct chat *c = context;
    if (item->kind == ITEM_USER && raw_is(item->from, "shell") && c->told && !c->loading) {
        c->told--;
        return;
    }
    cards_show(&c->cards, item, c->now);
    if (raw_true(raw_get(item->details, "left_jobs"))) {
        c->had_jobs = true;
        c->jobs_due = c->now;
    } else if (item->kind == ITEM_CALL_ENDED && c->had_jobs && !c->jobs_due) {
        c->jobs_due = c->now + CHAT_JOBS_SOON_MS;
    }
    if (item->kind == ITEM_CALL_ENDED)
        changes_add(&c->changes, raw_get(item->details, "diff"));
    if (item->parent)
        return;
    if (item->kind != ITEM_STATUS && item->kind != ITEM_NOTICE && item->type != RECORD_JOBS)
        set_raw(&c->drafted,
                record_is(item->record, "call_delta") ? item->record.json : span_of(""));
    if (item->type == RECORD_JOBS) {
        struct raw_walk w = raw_walk(record_get(item->record, "jobs"));
        set_raw(&c->jobs, record_get(item->record, "jobs"));
        c->jobs_due = raw_next(&w) ? c->now + CHAT_JOBS_AGAIN_MS : 0;
    } else if (item->kind == ITEM_TODOS) {
        c->todos_live = c->todos_live || !span_equal(item->old_tasks, item->tasks);
        if (!todos_remain(item->tasks))
            settle_todos(c);
    } else if (item->kind == ITEM_STATUS) {
        on_status(c, item->record, c->now);
    } else if (item->kind == ITEM_RUN_END) {
        end_run(c, item);
    } else if (item->kind == ITEM_ERROR) {
        c->failure = *item->error;
        c->expecting = false;
    } else if (item->kind == ITEM_USER && c->loading != LOAD_HISTORY) {
        c->failure = (struct error){ 0 };
        c->running = c->phase != PHASE_IDLE;
    }
}

/* Every user record has its row among the prompts, since a fork goes by their number. */
static void count(struct chat *c, struct record r) {
    c->turns += record_is(r, "assistant");
    if (!record_is(r, "user"))
        return;
    auto_buf struct buf text = { 0 };
    if (!record_get(r, "from").ptr)
        transcript_words(&text, r);
    plain_add(&c->prompts.text, buf_span(&text));
    rows_end(&c->prompts);
}

static void fold(struct chat *c, struct record r) {
    count(c, r);
    transcript_take(&c->transcript, r, show, c);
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
        if (record_is(past, "tool_result"))
            changes_add(&c->changes, raw_get(record_get(past, "details"), "diff"));
        c->passed += record_is_message(past);
    }
    struct rows rest = { 0 };
    rows_copy(&rest, "", &c->past, start, c->past.count);
    rows_free(&c->past);
    c->past = rest;
}

static void on_history_end(struct chat *c) {
    if (c->loading != LOAD_HISTORY)
        return;
    shorten_past(c);
    if (c->passed) {
        buf_printf(&cards_add(&c->cards, CARD_NOTE, span_of(""))->text,
                   MUTED "… %zu earlier message%s not shown", c->passed, text_plural(c->passed));
        c->forgotten = c->passed - 1; /* the note's own card counts as one */
    }
    for (size_t i = 0; i < c->past.count; i++)
        fold(c, past_at(c, i));
    rows_free(&c->past);
    c->loading = LOAD_SYNC;
}

static void on_past(struct chat *c, struct record r) {
    if (c->loading != LOAD_HISTORY)
        return;
    rows_add(&c->past, record_get(r, "record"));
    if (c->most_shown && c->past.count % (PAST_STRIDE * c->most_shown) == 0)
        shorten_past(c);
}

static void on_synced(struct chat *c) {
    c->loading = LOAD_NONE;
    c->expecting = false;
    if (c->phase == PHASE_IDLE) {
        transcript_end(&c->transcript, show, c);
        cards_close(&c->cards);
        settle_todos(c);
    }
    if (c->phase == PHASE_IDLE && c->missed.len)
        fold(c, record_trust(buf_span(&c->missed)));
    buf_free(&c->missed);
}

/* Whether neither the history nor the sync repeats an event, so that it cannot be skipped. */
static bool is_told_once(enum record_type type) {
    return type == RECORD_PAST || type == RECORD_HISTORY_END || type == RECORD_CONNECTION ||
           record_type_has(type, TRAIT_RELAYED);
}

void chat_take(struct chat *c, struct record r, int64_t now) {
    enum record_type type = record_type(r);
    c->now = now;
    if (c->loading == LOAD_HISTORY && type == RECORD_RESULT)
        set_raw(&c->missed, r.json);
    if (c->loading == LOAD_HISTORY && !is_told_once(type))
        return;
    switch (type) {
    case RECORD_SESSION:
        on_session(c, r);
        break;
    case RECORD_PAST:
        on_past(c, r);
        break;
    case RECORD_HISTORY_END:
        on_history_end(c);
        break;
    case RECORD_SYNCED:
        on_synced(c);
        break;
    case RECORD_CATALOG:
        set_raw(&c->catalog, r.json);
        break;
    case RECORD_CONNECTION:
        set_text(&c->connection, record_get(r, "state"));
        break;
    case RECORD_QUESTION:
    case RECORD_ANSWER:
        chat_close_question(c, record_get(r, "id"));
        if (type == RECORD_QUESTION)
            rows_add(&c->questions, r.json);
        break;
    default:
        fold(c, r);
    }
}

struct card *chat_last(const struct chat *c, enum card_kind kind) {
    for (size_t i = c->cards.count; i-- > c->first;)
        if (c->cards.all[i]->kind == kind && !c->cards.all[i]->withdrawn)
            return c->cards.all[i];
    return NULL;
}

void chat_free(struct chat *c) {
    char *const texts[] = { c->session_id, c->cwd,      c->name,    c->model,
                            c->fallback,   c->thinking, c->profile, c->connection };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    cards_free(&c->cards);
    buf_free(&c->header);
    buf_free(&c->access);
    buf_free(&c->queued);
    buf_free(&c->jobs);
    buf_free(&c->drafted);
    changes_free(&c->changes);
    transcript_free(&c->transcript);
    buf_free(&c->catalog);
    rows_free(&c->prompts);
    rows_free(&c->questions);
    rows_free(&c->past);
    buf_free(&c->missed);
}
