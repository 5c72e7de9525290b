#include "views/dock.h"

#include "base/mem.h"
#include "cards/cards.h"
#include "io/paths.h"
#include "text/text.h"

enum { SPIN_MS = 100, GAUGE_CELLS = 8, WARN_PERCENT = 70, BAD_PERCENT = 90 };

bool status_moves(struct app *a) {
    return (chat_busy(&a->chat) && !a->chat.questions.count && !chat_cut_off(&a->chat)) ||
           a->shell.child;
}

static void add_phase(struct chat *c, struct buf *out) {
    static const char *const verbs[][2] = {
        { "bash", "Running" }, { "read", "Reading" },   { "write", "Writing" },
        { "edit", "Editing" }, { "grep", "Searching" }, { "find", "Searching" },
        { "ls", "Listing" },   { "fetch", "Fetching" }, { "spawn_agent", "Delegating" },
    };
    const struct card *growing = c->cards.growing, *call = NULL;
    cards_advance(&c->cards);
    for (size_t i = c->cards.count; i-- > c->cards.open;)
        if (!c->cards.all[i]->done && c->cards.all[i]->id)
            call = c->cards.all[i];
    for (size_t i = 0; call && i < COUNT_OF(verbs); i++) {
        if (strcmp(call->name, verbs[i][0]) == 0) {
            buf_puts(out, verbs[i][1]);
            return;
        }
    }
    if (call)
        buf_printf(out, "Calling %s", call->name);
    else
        buf_puts(out, c->phase == PHASE_COMPACTING     ? "Compacting"
                      : !growing                       ? "Working"
                      : growing->kind == CARD_THINKING ? "Thinking"
                      : growing->kind == CARD_PLANNING ? "Planning"
                                                       : "Answering");
}

void status_activity(struct app *a, struct buf *out) {
    static const char *const spinner[] = { "⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏" };
    struct chat *c = &a->chat;
    if (chat_cut_off(c)) {
        buf_printf(out, WARN "! %s…", c->connection);
    } else if (c->questions.count) {
        buf_puts(out, WARN "? " NORMAL "Waiting for your answer");
    } else if (status_moves(a)) {
        int64_t ms = a->look.now - (a->shell.child ? a->shell.card->began : c->busy_since);
        buf_printf(out, ACCENT "%s " NORMAL, spinner[(size_t)(ms / SPIN_MS) % COUNT_OF(spinner)]);
        if (a->shell.child)
            buf_puts(out, "Running");
        else
            add_phase(c, out);
        buf_printf(out, MUTED " · %s", text_duration(ms).text);
        const char *key = bindings_first(&a->bindings, "tool_cancel");
        if (*key)
            buf_printf(out, " · %s stops", key);
    }
}

static void add_place(const struct app *a, struct buf *out) {
    const char *folder = a->chat.cwd ? a->chat.cwd : a->setup.cwd, *home = paths_home();
    bool at_home = strlen(home) > 1 && paths_within(folder, home);
    buf_puts(out, at_home ? "~" : "");
    text_line(out, span_of(folder + (at_home ? strlen(home) : 0)));
    if (a->branch)
        buf_printf(out, " (%s)", a->branch);
}

static void add_model(const struct app *a, struct buf *out) {
    const char *model = a->chat.model ? a->chat.model : settings_str(a->setup.settings, "model");
    text_line(out, span_of(model ? model : "no model"));
}

static void add_modes(const struct app *a, struct buf *out) {
    const struct chat *c = &a->chat;
    if (c->thinking && strcmp(c->thinking, "off") != 0)
        buf_printf(out, " · thinking %s", c->thinking);
    if (c->profile)
        buf_printf(out, " · %s", c->profile);
    if (settings_true(a->setup.settings, "plan"))
        buf_puts(out, " · plans first");
    struct span access = buf_span(&c->access), sandbox = raw_get(access, "sandbox");
    if (raw_is(raw_get(access, "permission_mode"), "ask"))
        buf_puts(out, " · asks first");
    if (raw_is(sandbox, "read-only"))
        buf_puts(out, " · read-only");
    if (raw_is(sandbox, "off"))
        buf_puts(out, " · " WARN "unconfined" MUTED);
}

static void add_usage(const struct chat *c, struct buf *out) {
    buf_printf(out, "↑%s ↓%s", text_count(c->usage.input + c->usage.cache_write).text,
               text_count(c->usage.output).text);
    if (c->usage.cache_read)
        buf_printf(out, " cache %s", text_count(c->usage.cache_read).text);
    if (c->cost > 0)
        buf_printf(out, " · $%.*f", c->cost < 1 ? 3 : 2, c->cost);
}

static void add_gauge(const struct app *a, bool in_tokens, struct buf *out) {
    const struct chat *c = &a->chat;
    if (c->context_window <= 0) {
        if (c->context_tokens)
            buf_printf(out, MUTED "context %s", text_count(c->context_tokens).text);
        return;
    }
    double percent = 100 * (double)c->context_tokens / (double)c->context_window;
    const char *level = percent >= BAD_PERCENT ? BAD : percent >= WARN_PERCENT ? WARN : NULL;
    int full = percent >= 100 ? GAUGE_CELLS : (int)(percent * GAUGE_CELLS / 100 + 0.5);
    buf_puts(out, level ? level : ACCENT);
    text_repeat(out, "━", full);
    buf_puts(out, FAINT);
    text_repeat(out, "─", GAUGE_CELLS - full);
    buf_printf(out, "%s ", level ? level : MUTED);
    if (in_tokens)
        buf_printf(out, "%s/%s · %.0f%%", text_count(c->context_tokens).text,
                   text_count(c->context_window).text, percent);
    else
        buf_printf(out, "%.1f%%/%s%s", percent, text_count(c->context_window).text,
                   settings_true(a->setup.settings, "auto_compact") ? " (auto)" : "");
}

static void add_key_hints(const struct app *a, struct buf *out) {
    const char *palette = bindings_first(&a->bindings, "open_palette");
    if (*a->bindings.held)
        buf_printf(out, ACCENT "%s …", a->bindings.held);
    else if (*palette)
        buf_printf(out, MUTED "%s commands", palette);
}

void status_lines(const struct app *a, int width, struct rows *out) {
    struct buf left[3] = { 0 }, right[3] = { 0 };
    for (size_t i = 0; i < COUNT_OF(left); i++)
        buf_puts(&left[i], MUTED "  ");
    add_place(a, &left[0]);
    if (a->chat.name)
        buf_printf(&left[0], " · %s", a->chat.name);
    if (a->chat.connection)
        buf_printf(&right[0], "%s%s", chat_cut_off(&a->chat) ? WARN : MUTED, a->chat.connection);
    add_model(a, &left[1]);
    add_modes(a, &left[1]);
    add_key_hints(a, &right[1]);
    add_usage(&a->chat, &left[2]);
    add_gauge(a, false, &right[2]);
    for (size_t i = 0; i < COUNT_OF(left); i++) {
        rows_spread(out, width, buf_span(&left[i]), buf_span(&right[i]));
        buf_free(&left[i]);
        buf_free(&right[i]);
    }
}

void status_bar(struct app *a, int width, struct rows *out) {
    auto_buf struct buf left = { 0 }, right = { 0 }, hints = { 0 };
    status_activity(a, &left);
    if (left.len == 0) {
        buf_puts(&left, MUTED "  ");
        add_model(a, &left);
        add_modes(a, &left);
    }
    add_key_hints(a, &hints);
    add_gauge(a, true, &right);
    if (text_width(buf_span(&left)) + text_width(buf_span(&right)) + 22 < width)
        buf_printf(&hints, "%s%s", right.len ? "   " : "", buf_str(&right));
    else
        buf_resize(&hints, 0);
    rows_spread(out, width, buf_span(&left), buf_span(hints.len ? &hints : &right));
}

static void add_fact(struct rows *out, int width, const char *label, const char *value) {
    if (value && *value)
        rows_printf(out, width, MUTED "%-8s" NORMAL "%s", label, value);
}

void status_panels(const struct app *a, int width, struct rows *out) {
    const struct chat *c = &a->chat;
    auto_buf struct buf place = { 0 }, model = { 0 }, usage = { 0 }, todos = { 0 }, done = { 0 };
    auto_buf struct buf server = { 0 };
    add_place(a, &place);
    add_model(a, &model);
    add_usage(c, &usage);
    text_line(&server, span_of(json_str(a->setup.settings, "server")));
    rows_printf(out, width, BOLD "%s", c->name ? c->name : "Session");
    rows_fold(out, buf_span(&place), (struct fold){ width, MUTED });
    rows_fold(out, buf_span(&usage), (struct fold){ width, MUTED });
    rows_end(out);
    add_fact(out, width, "id", c->session_id);
    add_fact(out, width, "model", model.data);
    add_fact(out, width, "thinks", c->thinking);
    add_fact(out, width, "profile", c->profile ? c->profile : "default");
    add_fact(out, width, "backend", server.len ? server.data : "local");
    add_fact(out, width, "link", c->connection);
    add_fact(out, width, "theme", a->frame.theme->name);
    add_fact(out, width, "keys", "/hotkeys");
    todos_by_urgency(&todos, chat_tasks(c));
    if (todos.len == 0)
        return;
    todos_progress(&done, chat_tasks(c));
    rows_end(out);
    rows_printf(out, width, BOLD "Todos " MUTED "%s", done.data);
    for (struct span rest = buf_span(&todos), line; span_split(&rest, '\n', &line);)
        rows_fold(out, line, (struct fold){ width, "", "  " });
}

enum { RULES = 2, HINT_ROWS = 8, QUEUED_ROWS = 3, EDITOR_ROWS = 5 };

/* The note, if there is one, is set into it. */
static void add_rule(struct rows *out, int width, const char *style, const char *note) {
    auto_buf struct buf line = { 0 };
    buf_puts(&line, style);
    if (note)
        buf_printf(&line, "── " MUTED "%s%s ", note, style);
    text_repeat(&line, "─", width - text_width(buf_span(&line)));
    rows_printf(out, width, "%s", line.data);
}

static void add_edge(struct rows *out, int width, const char *style, const char *arrow,
                     size_t hidden, bool in_bytes) {
    auto_mem char *note = mem_format("%s %s more%s", arrow, text_count((int64_t)hidden).text,
                                     in_bytes ? " bytes" : "");
    add_rule(out, width, style, hidden ? note : NULL);
}

static void add_queued(const struct app *a, int width, struct rows *out) {
    size_t count = 0;
    for (struct raw_walk w = raw_walk(buf_span(&a->chat.queued)); raw_next(&w); count++) {
        if (count >= QUEUED_ROWS)
            continue;
        auto_buf struct buf start = { 0 };
        buf_printf(&start, "\"%.*s\"", SPAN_ARG(utf8_head(raw_inside(w.value), (size_t)width * 6)));
        auto_mem char *text = text_of_raw(buf_span(&start));
        rows_printf(out, width, FAINT "┃ " MUTED "next: %s", text);
    }
    if (count > QUEUED_ROWS)
        rows_printf(out, width, FAINT "┃ " MUTED "and %zu more", count - QUEUED_ROWS);
}

static void add_editor(struct app *a, int width, size_t most, struct rows *out) {
    size_t start = out->count;
    add_queued(a, width, out);
    size_t taken = out->count - start + RULES + 1, spare = most > taken ? most - taken : 0;
    if (a->hints.shown)
        menu_render(a->hints.shown, width, spare < HINT_ROWS ? spare : HINT_ROWS, out);
    taken = out->count - start + RULES;
    size_t rows = (size_t)a->height / 3 > EDITOR_ROWS ? (size_t)a->height / 3 : EDITOR_ROWS;
    rows = taken + rows <= most ? rows : most > taken ? most - taken : 1;
    auto_rows struct rows text = { 0 };
    bool is_shell = span_starts(buf_span(&a->editor.text), "!");
    const char *style = is_shell ? WARN : FAINT;
    struct editor_window window =
        editor_render(&a->editor, is_shell ? WARN "› " : ACCENT "› ", width, rows, &text);
    add_edge(out, width, style, "↑", window.above, window.in_bytes);
    if (a->editor.text.len || a->chat.prompts.count || chat_busy(&a->chat))
        rows_append(out, &text);
    else
        rows_printf(out, width, "%s" MUTED "Ask for anything. / commands, @ files, ! shell",
                    buf_str(&text.text));
    add_edge(out, width, style, "↓", window.below, window.in_bytes);
}

static size_t less(size_t most, size_t taken) {
    return most > taken ? most - taken : 1;
}

static void add_input(struct app *a, int width, size_t most, struct rows *out) {
    if (!a->picker.choose) {
        add_editor(a, width, most, out);
        return;
    }
    add_rule(out, width, FAINT, NULL);
    picker_render(&a->picker, width, less(most, RULES), out);
    add_rule(out, width, FAINT, NULL);
}

void dock_render(struct app *a, int width, size_t most, struct rows *out) {
    auto_rows struct rows below = { 0 };
    bool asks = a->chat.questions.count;
    if (dialog_has_focus(a))
        add_rule(&below, width, WARN, NULL);
    else
        add_input(a, width, asks ? most / 2 : most, &below);
    if (asks) {
        add_rule(out, width, WARN, NULL);
        dialog_render(a, width, less(most, below.count + 1), out);
    }
    rows_append(out, &below);
}
