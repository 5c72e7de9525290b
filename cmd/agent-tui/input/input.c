#include "input/input.h"

#include "app/app.h"
#include "app/bindings.h"
#include "app/view.h"
#include "commands/commands.h"

enum { WHEEL_ROWS = 3 };

void input_line(struct app *a, struct span line, bool early) {
    if (early)
        dialog_restart(&a->dialog);
    if (dialog_line(a, span_trim(line)))
        return;
    if (a->picker.choose)
        picker_line(a, span_trim(line));
    else
        commands_submit(a, line, SAY_NOW);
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

static void paste(struct app *a, struct span text) {
    struct editor *e = &a->editor;
    auto_buf struct buf images = { 0 };
    buf_puts(&images, e->cursor && !strchr(" \t\n", e->text.data[e->cursor - 1]) ? " " : "");
    bool is_message = !shell_takes(buf_span(&e->text)) &&
                      !span_ends(span_head(buf_span(&e->text), e->cursor), "@");
    if (is_message && !a->chat.connection && pastes_take_images(text, &images))
        editor_paste(e, e->cursor, buf_span(&images));
    else
        editor_paste_folded(e, text);
}

/* False if the press is not vi's. An Esc that another key follows at once arrives as Alt. */
static bool press_in_vi(struct app *a, const struct press *press, const struct action *action) {
    struct span text = press->text, name = span_of(press->name);
    bool shifted = span_starts(name, "alt+shift+");
    struct span key = span_skip(name, strlen(shifted ? "alt+shift+" : "alt+"));
    char letter = (char)(key.len == 1 ? key.ptr[0] ^ (shifted ? 'a' ^ 'A' : 0) : 0);
    if (press->kind != PRESS_KEY || !settings_true(a->setup.settings, "vi_keys"))
        return false;
    if (span_starts(name, "alt+") && letter && !(action && !action->by_motion)) {
        vi_escape(&a->vi, &a->editor);
        text = (struct span){ &letter, 1 };
    }
    if (span_is(name, "backspace"))
        text = span_of("h");
    if (!a->vi.commanding || text.len == 0 || (a->editor.text.len == 0 && action && action->run))
        return false;
    int step = vi_type(&a->vi, &a->editor, text);
    if (step)
        sent_step(&a->sent, step, &a->editor);
    if (a->vi.commanding)
        hints_dismiss(a);
    return true;
}

/* The provider's connection is opened while the message is written, and so is ready for it. */
static void warm_up(struct app *a) {
    struct span text = buf_span(&a->editor.text);
    a->warmed = a->warmed && text.len;
    if (a->warmed || text.len == 0 || strchr("!/", text.ptr[0]) || !app_is_idle(a) ||
        a->chat.connection)
        return;
    record_bare(app_commands(a), "warm");
    a->warmed = true;
}

static void press_in_editor(struct app *a, const struct press *press, const struct action *action) {
    if (press_in_vi(a, press, action))
        return;
    if (press->kind == PRESS_PASTE)
        paste(a, press->text);
    else if (action && action->run)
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
    vi_settle(&a->vi, &a->editor);
    hints_update(a);
    warm_up(a);
}
