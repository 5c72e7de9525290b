#include "input/input.h"

#include "app/app.h"
#include "app/bindings.h"
#include "app/view.h"
#include "commands/commands.h"

enum { WHEEL_ROWS = 3 };

void input_line(struct app *a, struct span line, bool early) {
    if (early)
        dialog_free(&a->dialog);
    if (dialog_line(a, span_trim(line)))
        return;
    if (a->picker.choose)
        picker_line(a, span_trim(line));
    else
        commands_submit(a, line);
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
        a->terminal.background = press->colour;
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
        commands_refuse_size(a, "paste");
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
