#include "views/panel.h"

#include "base/mem.h"
#include "text/text.h"
#include "views/status.h"

/* Each section appends its rows, and what follows its title. */
typedef void section_render(const struct app *a, int width, struct buf *note, struct rows *out);

static void add_todos(const struct app *a, int width, struct buf *note, struct rows *out) {
    auto_buf struct buf todos = { 0 };
    todos_by_urgency(&todos, chat_tasks(&a->chat));
    todos_progress(note, chat_tasks(&a->chat));
    for (struct span rest = buf_span(&todos), line; span_split(&rest, '\n', &line);)
        rows_fold(out, line, (struct fold){ width, "", "  " });
}

/* A long path loses its start. */
static void add_changes(const struct app *a, int width, struct buf *note, struct rows *out) {
    const struct changes *c = &a->chat.changes;
    struct diff_size total = { 0 };
    for (size_t i = c->count; i-- > 0;) {
        auto_buf struct buf name = { 0 }, size = { 0 };
        diff_add_size(&size, c->all[i].size);
        total.added += c->all[i].size.added;
        total.removed += c->all[i].size.removed;
        struct span path = span_of(c->all[i].path);
        int room = width - text_width(buf_span(&size)) - 2;
        bool fits = text_width(path) <= room || room < 2;
        buf_puts(&name, fits ? "" : "…");
        buf_add(&name, fits ? path : utf8_tail(path, (size_t)room - 1));
        rows_spread(out, width, buf_span(&name), buf_span(&size));
    }
    diff_add_size(note, total);
}

static void add_jobs(const struct app *a, int width, struct buf *note, struct rows *out) {
    for (struct raw_walk w = raw_walk(buf_span(&a->chat.jobs)); raw_next(&w);) {
        auto_mem char *command = text_of_raw(raw_get(w.value, "command"));
        rows_printf(out, width, ACCENT "● " NORMAL "%s", command);
    }
    buf_puts(note, "/jobs");
}

/* Lists only the subagents of the latest run. */
static void add_subagents(const struct app *a, int width, struct buf *note, struct rows *out) {
    const struct chat *c = &a->chat;
    size_t first = c->cards.count, done = 0;
    while (first > c->first && c->cards.all[first - 1]->kind != CARD_USER)
        first--;
    for (size_t i = first; i < c->cards.count; i++) {
        const struct card *card = c->cards.all[i];
        auto_buf struct buf task = { 0 };
        if (!card_is_subagent(card) || card->local)
            continue;
        text_line(&task, utf8_head(buf_span(&card->title), (size_t)width * 4));
        rows_printf(out, width, "%s " NORMAL "%s", card_sign(card), buf_str(&task));
        done += card->done;
    }
    buf_printf(note, "%zu/%zu", done, out->count);
}

static void add_fact(struct rows *out, int width, const char *label, const char *value) {
    if (value && *value)
        rows_printf(out, width, MUTED "%-8s" NORMAL "%s", label, value);
}

static void add_session(const struct app *a, int width, struct buf *note, struct rows *out) {
    const struct chat *c = &a->chat;
    auto_buf struct buf place = { 0 }, model = { 0 }, tokens = { 0 }, server = { 0 };
    status_place(a, &place);
    status_model(a, &model);
    status_tokens(a, &tokens);
    text_line(&server, span_of(json_str(a->setup.settings, "server")));
    buf_puts(note, c->name ? c->name : "");
    rows_fold(out, buf_span(&place), (struct fold){ width, MUTED });
    if (tokens.len)
        rows_fold(out, buf_span(&tokens), (struct fold){ width, MUTED });
    add_fact(out, width, "model", model.data);
    add_fact(out, width, "thinks", c->thinking);
    add_fact(out, width, "profile", c->profile ? c->profile : "default");
    add_fact(out, width, "backend", server.len ? server.data : "local");
    add_fact(out, width, "link", c->connection);
    add_fact(out, width, "id", c->session_id);
    add_fact(out, width, "theme", a->frame.palette.theme->name);
    add_fact(out, width, "keys", "/hotkeys");
}

static const struct {
    const char *title;
    section_render *render;
} sections[] = {
    { "Todos", add_todos },         { "Changed", add_changes }, { "Jobs", add_jobs },
    { "Subagents", add_subagents }, { "Session", add_session },
};

enum { SECTIONS = COUNT_OF(sections), AROUND = 2, FEWEST = 2 };

void panel_render(const struct app *a, int width, size_t height, struct rows *out) {
    struct rows bodies[SECTIONS] = { 0 };
    struct buf notes[SECTIONS] = { 0 };
    size_t shown[SECTIONS], total = 0;
    for (size_t i = 0; i < SECTIONS; i++) {
        sections[i].render(a, width, &notes[i], &bodies[i]);
        shown[i] = bodies[i].count < height ? bodies[i].count : height;
        total += shown[i] ? shown[i] + AROUND : 0;
    }
    for (; total > height; total--) {
        size_t *longest = shown;
        for (size_t i = 1; i < SECTIONS; i++)
            longest = shown[i] >= *longest ? &shown[i] : longest;
        if (*longest <= FEWEST)
            break;
        --*longest;
    }
    for (size_t i = 0; i < SECTIONS; i++) {
        bool cut = shown[i] && shown[i] < bodies[i].count;
        if (shown[i]) {
            rows_end(out);
            rows_printf(out, width, BOLD "%s " MUTED "%s", sections[i].title, buf_str(&notes[i]));
        }
        rows_copy(out, "", &bodies[i], 0, shown[i] - cut);
        if (cut)
            rows_printf(out, width, MUTED "… %zu more", bodies[i].count - shown[i] + 1);
        rows_free(&bodies[i]);
        buf_free(&notes[i]);
    }
}
