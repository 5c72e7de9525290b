/* The commands that show what prompts have changed, and take that back. */
#include "base/limits.h"
#include "base/mem.h"
#include "commands/commands.h"

/* The prompt that was undone returns to the editor. */
static void take_undone(struct app *a, struct record undone, const char *only) {
    auto_mem char *prompt = raw_dup(record_get(undone, "text"));
    if (prompt && a->editor.text.len == 0 && strcmp(only, "files") != 0)
        editor_set(&a->editor, span_of(prompt));
    hints_dismiss(a);
}

/* Add any more fields, then call emit_end(). NULL during a run: the command would wait its turn,
 * and by then be about a later prompt than the user meant. */
static struct buf *begin_undo(struct app *a, const char *command, const char *action) {
    if (a->chat.running) {
        app_complain(a, "/%s cannot be used during a run; stop that, or let it end", command);
        return NULL;
    }
    emit_record(app_commands(a), "undo");
    emit_str(app_commands(a), "action", action);
    return app_commands(a);
}

static void send_undo(struct app *a, const char *action, bool all) {
    struct buf *out = begin_undo(a, action, action);
    if (!out)
        return;
    if (all)
        emit_bool(out, "all", true);
    emit_end(out);
    awaited_add(a, "undone", take_undone, "");
}

void command_undo(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "undo", false);
}

void command_redo(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "redo", false);
}

void command_diff(struct app *a, const char *words) {
    if (*words && strcmp(words + strspn(words, "-"), "all") != 0)
        app_complain(a, "usage: /diff [--all]");
    else
        send_undo(a, "diff", *words != '\0');
}

/* The picker's subject is how many prompts go back. */
static void rewind_part(struct app *a, const char *only) {
    struct buf *out = begin_undo(a, "rewind", "undo");
    if (!out)
        return;
    emit_int(out, "prompts", strtol(a->picker.subject, NULL, 10));
    emit_str(out, "only", *only ? only : NULL);
    emit_end(out);
    awaited_add(a, "undone", take_undone, only);
}

static void choose_prompt(struct app *a, const char *count) {
    if (!*count) {
        command_fork(a, "");
        return;
    }
    struct menu *menu = picker_open(a, "Restore what, to before that prompt?", rewind_part);
    menu_add(menu, "Files and conversation", NULL, "");
    menu_add(menu, "Conversation", "the files stay as they are", "conversation");
    menu_add(menu, "Files", "the conversation stays as it is", "files");
    a->picker.subject = mem_strdup(count);
    picker_filter(a, "");
}

static void offer_prompt(struct menu *menu, struct span prompt, size_t back) {
    auto_buf struct buf files = { 0 };
    for (struct raw_walk w = raw_walk(raw_get(prompt, "files")); files.len < KIB && raw_next(&w);) {
        buf_puts(&files, files.len ? ", " : "");
        raw_text(&files, w.value);
    }
    auto_mem char *text = text_of_raw(raw_get(prompt, "text")), *count = mem_format("%zu", back);
    menu_add(menu, text, files.len ? files.data : "no changes", count);
}

static void take_prompts(struct app *a, struct record answer, const char *words) {
    (void)words;
    auto_rows struct rows prompts = { 0 };
    for (struct raw_walk w = raw_walk(record_get(answer, "prompts")); raw_next(&w);)
        rows_add(&prompts, w.value);
    struct menu *menu = picker_open(a, "Rewind to before which prompt?", choose_prompt);
    for (size_t back = 1; back <= prompts.count; back++)
        offer_prompt(menu, rows_at(&prompts, prompts.count - back), back);
    menu_add(menu, "✚ Fork instead", "go on in a copy, and keep this session", "");
    picker_filter(a, "");
}

/* After a failure, no list will come. */
static void end_listing(struct app *a, struct record undone, const char *words) {
    (void)undone;
    (void)words;
    awaited_drop(a, "prompts");
}

void command_rewind(struct app *a, const char *words) {
    (void)words;
    struct buf *out = sessions_is_stored(a) ? begin_undo(a, "rewind", "list") : NULL;
    if (!out)
        return;
    emit_end(out);
    awaited_add(a, "prompts", take_prompts, "");
    awaited_add(a, "undone", end_listing, "");
}
