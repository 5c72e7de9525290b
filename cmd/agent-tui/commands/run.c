/* The commands that act on the conversation, or leave it. */
#include "base/embed.h"
#include "base/mem.h"
#include "commands/commands.h"

EMBED(init_prompt, "cmd/agent-tui/commands/init.txt");

void command_compact(struct app *a, const char *words) {
    if (a->chat.running)
        app_note(a, MUTED "The conversation will be compacted once this run has ended.");
    emit_record(app_commands(a), "compact");
    emit_str(app_commands(a), "text", *words ? words : NULL);
    emit_end(app_commands(a));
}

void command_init(struct app *a, const char *words) {
    auto_mem char *text = mem_format("%s%s", init_prompt, words);
    app_say(a, span_trim(span_of(text)), false);
}

/* The prompt that was undone returns to the editor. */
static void take_undone(struct app *a, struct record undone, const char *words) {
    (void)words;
    auto_mem char *prompt = raw_dup(record_get(undone, "text"));
    if (prompt && a->editor.text.len == 0)
        editor_set(&a->editor, span_of(prompt));
    hints_dismiss(a);
}

/* It would wait its turn, and by then be about a later prompt than the user meant. */
static void send_undo(struct app *a, const char *action) {
    if (a->chat.running) {
        app_complain(a, "/%s cannot be used during a run; stop that, or let it end", action);
        return;
    }
    emit_record(app_commands(a), "undo");
    emit_str(app_commands(a), "action", action);
    emit_end(app_commands(a));
    awaited_add(a, "undone", take_undone, "");
}

void command_undo(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "undo");
}

void command_redo(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "redo");
}

void command_diff(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "diff");
}

void command_detach(struct app *a, const char *words) {
    (void)words;
    a->leaving = DETACHING;
}

void command_quit(struct app *a, const char *words) {
    (void)words;
    a->leaving = QUITTING;
}
