#include "input/input.h"

#include "app.h"
#include "commands/commands.h"
#include "input/actions.h"
#include "views/full.h"

enum { WHEEL_ROWS = 3 };

static void refuse_size(struct app *a, const char *what) {
    app_complain(a, "the %s is past the limit of %zu MiB; put it in a file, and name that", what,
                 KEYS_LONGEST_TEXT / MIB);
}

static void remember(struct app *a, struct span text) {
    struct error err;
    bool told = a->history.unsaved;
    if (a->view->keyboard && text.len &&
        history_add(&a->history, text, app_may_save_typed(a), &err) < 0 && !told)
        app_complain(a, "the history is not saved: %s", err.message);
}

bool input_submit(struct app *a, struct span text) {
    struct span trimmed = span_trim(text);
    struct error err;
    if (text.len > KEYS_LONGEST_TEXT) {
        refuse_size(a, "message");
        return false;
    }
    a->scroll.held = false;
    if (span_starts(text, "!") && trimmed.len > 1) {
        if (shell_start(&a->shell, span_skip(trimmed, 1), &a->chat.cards, a->look.now, &err) < 0) {
            app_complain(a, "%s", err.message);
            return false;
        }
    } else if (commands_is_one(text)) {
        if (!commands_run(a, trimmed))
            return false;
    } else if (trimmed.len) {
        /* Leading white space may be a pasted line's indentation. */
        app_say(a, span_between(text.ptr, trimmed.ptr + trimmed.len), false);
    }
    remember(a, trimmed);
    return true;
}

void input_line(struct app *a, struct span line, bool early) {
    if (early)
        dialog_free(&a->dialog);
    if (dialog_line(a, span_trim(line)))
        return;
    if (a->picker.choose)
        picker_line(a, span_trim(line));
    else
        input_submit(a, line);
}

/* False if the action is not one that edits. */
static bool edit(struct editor *e, const struct press *press, const struct action *action) {
    if (press->kind == PRESS_PASTE)
        editor_paste(e, e->cursor, press->text);
    else if (action && action->edit)
        action->edit(e);
    else if (action && action->by_motion)
        action->by_motion(e, action->motion);
    else if (press->text.len)
        editor_type(e, press->text);
    else
        return false;
    return true;
}

static void press_in_editor(struct app *a, const struct press *press, const struct action *action) {
    if (action && action->run)
        action->run(a);
    else if (action && action->command)
        commands_run(a, span_of(action->command));
    else
        edit(&a->editor, press, action);
}

void input_press(void *context, const struct press *press) {
    struct app *a = context;
    if (a->leaving)
        return;
    if (press->kind == PRESS_BACKGROUND) {
        a->terminal.light = press->light;
        a->tty.answer_due = 0;
        app_apply_settings(a);
        return;
    }
    a->attention.pressed_at = a->look.now;
    if (press->kind == PRESS_WHEEL || press->kind == PRESS_CLICK) {
        if (press->kind == PRESS_CLICK)
            full_click(a, press->row, press->column);
        else
            full_scroll(a, press->step * WHEEL_ROWS);
        return;
    }
    if (press->kind == PRESS_FLOOD) {
        refuse_size(a, "paste");
        return;
    }
    bool in_chord = *a->bindings.held, captures = a->picker.captures;
    const struct action *action =
        press->kind == PRESS_KEY && !captures ? bindings_press(&a->bindings, press->name) : NULL;
    if (press->kind == PRESS_PASTE)
        *a->bindings.held = '\0';
    else if (*a->bindings.held || (in_chord && !action))
        return;
    if (action && action->anywhere) {
        action->run(a);
    } else if (dialog_press(a, press)) {
        return;
    } else if (!a->picker.choose) {
        press_in_editor(a, press, action);
    } else if (!picker_press(a, press) && edit(&a->picker.filter, press, action)) {
        picker_filter(a, NULL);
    }
    hints_update(a);
}
