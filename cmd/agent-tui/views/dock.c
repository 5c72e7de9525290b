#include "views/dock.h"

#include "base/mem.h"
#include "text/text.h"

enum { RULES = 2, TODO_ROWS = 6, HINT_ROWS = 8, QUEUED_ROWS = 3, EDITOR_ROWS = 5 };

void dock_todos(const struct app *a, int width, struct rows *out) {
    struct span tasks = chat_tasks(&a->chat);
    if (!todos_remain(tasks) || !chat_busy(&a->chat))
        return;
    auto_rows struct rows all = { 0 };
    auto_buf struct buf progress = { 0 };
    size_t done = 0, most = a->height / 4 < TODO_ROWS ? (size_t)a->height / 4 : TODO_ROWS;
    for (struct raw_walk w = raw_walk(tasks); raw_next(&w);) {
        auto_buf struct buf line = { 0 };
        done += done == all.count && raw_is(raw_get(w.value, "status"), "done");
        todos_line(&line, w.value);
        rows_printf(&all, width, "  %s", line.data);
    }
    size_t first = done ? done - 1 : 0, last = all.count > most ? all.count - most : 0;
    todos_progress(&progress, tasks);
    rows_end(out);
    rows_printf(out, width, ACCENT "◆ " BOLD "Todos " MUTED "%s", progress.data);
    rows_copy(out, "", &all, first < last ? first : last, most);
}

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
        bool deferred = false;
        for (size_t i = 0; i < a->deferred.count; i++)
            deferred = deferred || span_equal(rows_at(&a->deferred, i), w.value);
        rows_printf(out, width, FAINT "┃ " MUTED "%s: %s", deferred ? "after the run" : "next",
                    text);
    }
    if (count > QUEUED_ROWS)
        rows_printf(out, width, FAINT "┃ " MUTED "and %zu more", count - QUEUED_ROWS);
}

/* What the keys will do, where that is not as usual; or NULL. */
static const char *editor_note(const struct app *a) {
    const struct editor *e = &a->editor;
    struct span text = buf_span(&e->text);
    if (a->vi.commanding)
        return "vi commands · i inserts";
    if (pastes_label_at(&e->pastes, text, editor_before(e, e->cursor)).ptr)
        return "tab unfolds the paste";
    if (shell_takes(text) && !a->chat.connection)
        return span_starts(text, "!!") ? "private" : "the model will see this; !! is private";
    return app_may_queue(a) ? "enter steers · tab queues for after the run" : NULL;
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
    bool is_shell = shell_takes(buf_span(&a->editor.text));
    const char *style = is_shell ? WARN : FAINT;
    struct editor_window window =
        editor_render(&a->editor, is_shell ? WARN "› " : ACCENT "› ", width, rows, &text);
    add_edge(out, width, style, "↑", window.above, window.in_bytes);
    if (a->editor.text.len || a->chat.prompts.count || chat_busy(&a->chat))
        rows_append(out, &text);
    else
        rows_printf(out, width, "%s" MUTED "Ask for anything. / commands, @ files, ! shell",
                    buf_str(&text.text));
    if (window.below)
        add_edge(out, width, style, "↓", window.below, window.in_bytes);
    else
        add_rule(out, width, style, editor_note(a));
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
        add_rule(&below, width, WARN, dialog_hint(a, width - 4));
    else
        add_input(a, width, asks ? most / 2 : most, &below);
    if (asks) {
        add_rule(out, width, WARN, NULL);
        dialog_render(a, width, less(most, below.count + 1), out);
    }
    rows_append(out, &below);
}
