/* What each key does. */
#include "app/app.h"
#include "app/external.h"
#include "app/screen.h"
#include "app/view.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "input/input.h"

enum { DOUBLE_ESCAPE_MS = 500 };

static void newline(struct app *a) {
    editor_type(&a->editor, span_of("\n"));
}

/* As in a shell, a backslash that has just been typed continues the line. */
static void send(struct app *a, enum saying how) {
    struct editor *e = &a->editor;
    if (hints_accept(a, true))
        return;
    if (e->last == DID_TYPE && span_ends(span_head(buf_span(&e->text), e->cursor), "\\")) {
        editor_paste(e, e->cursor - 1, span_of("\n"));
        return;
    }
    auto_mem char *typed = span_dup(buf_span(&e->text));
    auto_buf struct buf text = { 0 };
    editor_contents(e, &text);
    /* What a paste starts with was out of sight, and must not run as a command. */
    bool hides = pastes_label_at(&e->pastes, span_of(typed), 0).ptr && strchr("!/", text.data[0]);
    auto_mem char *sent = mem_format("%s%s", hides ? " " : "", buf_str(&text));
    editor_clear(e);
    vi_reset(&a->vi);
    if (!commands_submit(a, span_of(sent), how))
        editor_set(e, span_of(typed));
}

static void submit(struct app *a) {
    send(a, SAY_NOW);
}

static void queue(struct app *a) {
    send(a, SAY_AFTER_RUN);
}

static void complete(struct app *a) {
    if (!hints_accept(a, false) && !editor_unfold(&a->editor) && app_may_queue(a))
        queue(a);
}

static void escape(struct app *a) {
    bool twice = a->escaped_at && a->look.now - a->escaped_at <= DOUBLE_ESCAPE_MS;
    a->escaped_at = 0;
    /* With no text there is no mode to leave, so Esc stops the run as it always does. */
    bool edits_as_vi =
        settings_true(a->setup.settings, "vi_keys") && (a->editor.text.len || !chat_busy(&a->chat));
    if (edits_as_vi && vi_escape(&a->vi, &a->editor) && a->editor.text.len) {
        hints_dismiss(a);
        return;
    }
    if (hints_dismiss(a) || app_stop(a) || a->editor.text.len)
        return;
    if (twice)
        (a->chat.connection ? command_fork : command_rewind)(a, "");
    else
        a->escaped_at = a->look.now;
}

static void interrupt(struct app *a) {
    if (app_stop(a))
        return;
    if (a->editor.text.len)
        editor_set(&a->editor, span_of(""));
    else
        a->leaving = QUITTING;
}

static void delete_or_exit(struct app *a) {
    if (a->editor.text.len)
        editor_delete(&a->editor, MOVE_RIGHT);
    else
        a->leaving = QUITTING;
}

static void take_withdrawn(struct app *a, struct record withdrawn, const char *words) {
    (void)words;
    auto_buf struct buf text = { 0 };
    for (struct raw_walk w = raw_walk(record_get(withdrawn, "texts")); raw_next(&w);) {
        raw_text(&text, w.value);
        buf_putc(&text, '\n');
    }
    if (text.len == 0)
        return;
    a->chat.expecting = false;
    buf_add(&text, buf_span(&a->editor.text));
    editor_set(&a->editor, span_head(buf_span(&text), text.len - (a->editor.text.len == 0)));
    hints_dismiss(a);
}

static void edit_queued(struct app *a) {
    if (!chat_can_withdraw(&a->chat))
        return;
    record_bare(app_commands(a), "withdraw");
    awaited_add(a, "withdrawn", take_withdrawn, "");
}

/* Past the first row comes the start of the text, and only then the history. */
static void move_vertically(struct app *a, int step) {
    if (a->hints.shown) {
        menu_move(a->hints.shown, step);
    } else if (editor_move_row(&a->editor, step, a->look.width)) {
        return;
    } else if (step < 0 && a->editor.cursor && !a->sent.back) {
        editor_move(&a->editor, MOVE_LINE_START);
    } else {
        sent_step(&a->sent, step, &a->editor);
        hints_dismiss(a);
    }
}

static void up(struct app *a) {
    if (a->editor.text.len == 0 && chat_can_withdraw(&a->chat))
        edit_queued(a);
    else
        move_vertically(a, -1);
}

static void down(struct app *a) {
    move_vertically(a, 1);
}

static void recall(struct app *a, const char *text) {
    editor_set(&a->editor, span_of(text));
    hints_dismiss(a);
}

static void search_history(struct app *a) {
    struct menu *menu = picker_open(a, "History", recall);
    jv entries = sent_entries(&a->sent);
    for (size_t i = json_length(entries); i-- > 0;)
        if (json_str_at(entries, i))
            menu_add(menu, json_str_at(entries, i), NULL, json_str_at(entries, i));
    picker_filter(a, "");
}

static void edit_outside(struct app *a) {
    struct error err;
    auto_buf struct buf text = { 0 };
    editor_contents(&a->editor, &text);
    if (external_edit(a, &text, &err) < 0)
        app_complain(a, "%s", err.message);
    else
        editor_set(&a->editor,
                   span_head(buf_span(&text), text.len - span_ends(buf_span(&text), "\n")));
}

static void paste_image(struct app *a) {
    struct error err;
    auto_mem char *path =
        a->chat.connection
            ? fail_null(&err, ERR_USAGE, "the server cannot read this machine's files")
            : clipboard_save_image(&err);
    if (!path) {
        app_complain(a, "%s", err.message);
        return;
    }
    struct span before = span_head(buf_span(&a->editor.text), a->editor.cursor);
    const char *quote = strchr(path, ' ') ? "\"" : "";
    auto_mem char *text = mem_format("%s@%s%s%s ", before.len && !span_ends(before, " ") ? " " : "",
                                     quote, path, quote);
    editor_paste(&a->editor, a->editor.cursor, span_of(text));
}

static bool can_expand(const struct card *card) {
    bool has_output = (card->kind == CARD_TOOL || card->kind == CARD_COMPACTION) &&
                      (card->text.len || card->diff.len);
    return !card->expanded && (has_output || card->kind == CARD_SURVEY);
}

/* What has gone to the scrollback cannot change, so a copy is shown below. */
static void expand(struct app *a) {
    if (a->view == &view_full) {
        a->look.expanded = !a->look.expanded;
        a->look.version++;
        return;
    }
    size_t i = a->unfolded ? a->unfolded - 1 : a->chat.cards.count;
    while (i > a->chat.first && !can_expand(a->chat.cards.all[i - 1]))
        i--;
    if (i <= a->chat.first) {
        app_note(a, MUTED "No %soutput to show.", a->unfolded ? "earlier " : "");
        a->unfolded = 0;
        return;
    }
    a->unfolded = i;
    struct card *copy = cards_copy(&a->chat.cards, a->chat.cards.all[i - 1]);
    copy->local = copy->expanded = true;
}

static void cycle_mode(struct app *a) {
    enum permission_mode mode = app_mode(a);
    app_set_mode(a, mode == MODE_AUTO ? MODE_PLAN : mode - 1);
    if (chat_busy(&a->chat))
        app_note(a, MUTED "The mode is %s from the next request.",
                 key_permission_modes[app_mode(a)]);
}

static void cycle_thinking(struct app *a) {
    const char *const *levels = key_find("thinking")->choices, *const *level = levels;
    while (*level && strcmp(*level, a->chat.thinking ? a->chat.thinking : "off") != 0)
        level++;
    const char *next = *level && level[1] ? level[1] : levels[0];
    free(a->chat.thinking);
    a->chat.thinking = mem_strdup(next);
    app_set(a, "thinking", jv_string(next));
}

/* Bound to "/", which must still be a slash within a text. */
static void open_hints(struct app *a) {
    vi_reset(&a->vi);
    editor_type(&a->editor, span_of("/"));
}

static void page_up(struct app *a) {
    full_scroll(a, -(a->height / 2));
}

static void page_down(struct app *a) {
    full_scroll(a, a->height / 2);
}

static void to_top(struct app *a) {
    a->scroll = (struct scroll){ true, .owners = a->scroll.owners };
}

static void to_bottom(struct app *a) {
    a->scroll.held = false;
}

const struct action actions[] = {
    { "submit", "enter", "send, or steer the reply under way", submit },
    { "queue", "alt+q", "send once the run has ended", queue },
    { "newline_in_input", "ctrl+j,shift+enter,alt+enter", "new line", newline },
    { "complete", "tab", "complete, else unfold a paste, else queue", complete },
    { "tool_cancel", "esc", "stop; twice when idle, rewind", escape },
    { "interrupt", "ctrl+c", "stop, else clear the text, else leave", interrupt },
    { "delete_or_exit", "ctrl+d", "delete a character; with no text, leave", delete_or_exit },
    { "expand_last_tool", "ctrl+o", "show tool output in full", expand },
    { "mode_cycle", "shift+tab", "next permission mode", cycle_mode },
    { "thinking_cycle", "alt+t", "next thinking level", cycle_thinking },
    { "open_slash_palette", "/", "start a command", open_hints },
    { "open_palette", "ctrl+p", "search the commands", commands_palette },
    { "open_settings", "", "change a setting", .command = "/settings" },
    { "compact", "ctrl+x c", "compact the conversation", .command = "/compact" },
    { "toggle_thinking", "ctrl+x t", "show or hide reasoning", .command = "/thinking" },
    { "quit", "ctrl+x q", "leave", .command = "/quit" },
    { "edit_queued", "alt+up", "take queued messages back, to edit", edit_queued },
    { "search_history", "ctrl+r", "search what you have sent", search_history },
    { "external_editor", "ctrl+g,ctrl+x ctrl+e", "edit the text in $EDITOR", edit_outside },
    { "paste_image", "ctrl+v", "attach the image on the clipboard", paste_image },
    { "suspend", "ctrl+z", "suspend", screen_suspend, .anywhere = true },
    { "redraw", "ctrl+l", "draw the screen again", screen_redraw, .anywhere = true },
    { "up", "up", "row above, or earlier history", up },
    { "down", "down,ctrl+n", "row below, or later history", down },
    { "left", "left,ctrl+b", "character left", .by_motion = editor_move, MOVE_LEFT },
    { "right", "right,ctrl+f", "character right", .by_motion = editor_move, MOVE_RIGHT },
    { "word_left", "alt+b,ctrl+left,alt+left", "word left", .by_motion = editor_move,
      MOVE_WORD_LEFT },
    { "word_right", "alt+f,ctrl+right,alt+right", "word right", .by_motion = editor_move,
      MOVE_WORD_RIGHT },
    { "line_start", "ctrl+a,home", "start of the line", .by_motion = editor_move, MOVE_LINE_START },
    { "line_end", "ctrl+e,end", "end of the line", .by_motion = editor_move, MOVE_LINE_END },
    { "delete_left", "backspace,ctrl+h,shift+backspace", "delete the character before",
      .by_motion = editor_delete, MOVE_LEFT },
    { "delete_right", "delete", "delete the character after", .by_motion = editor_delete,
      MOVE_RIGHT },
    { "kill_to_end", "ctrl+k", "kill to the end of the line", .by_motion = editor_delete,
      MOVE_LINE_END },
    { "kill_to_start", "ctrl+u", "kill to the start of the line", .by_motion = editor_delete,
      MOVE_LINE_START },
    { "kill_to_space", "ctrl+w", "kill back to a space", .by_motion = editor_delete,
      MOVE_FIELD_LEFT },
    { "kill_word_left", "alt+backspace,ctrl+backspace", "kill the word before",
      .by_motion = editor_delete, MOVE_WORD_LEFT },
    { "kill_word_right", "alt+d", "kill the word after", .by_motion = editor_delete,
      MOVE_WORD_RIGHT },
    { "yank", "ctrl+y", "put back what was killed", .edit = editor_yank },
    { "undo", "ctrl+_,ctrl+-,ctrl+/", "undo an edit", .edit = editor_undo },
    { "scroll_up", "pageup", "scroll up, in the full-screen view", page_up },
    { "scroll_down", "pagedown", "scroll down", page_down },
    { "scroll_top", "ctrl+home", "go to the first message", to_top },
    { "scroll_bottom", "ctrl+end", "go to the last", to_bottom },
    { 0 },
};
