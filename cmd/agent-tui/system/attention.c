#include "system/attention.h"

#include "app.h"
#include "base/mem.h"
#include "text/text.h"

#define SAVE_TITLE "\x1b[22;2t"
/* A terminal that keeps no former title is left with none. */
#define RESTORE_TITLE "\x1b]2;\x1b\\\x1b[23;2t"

enum { IDLE, WORKING, ASKING };
enum { LONGEST_TITLE = 80 };

static void set_title(struct app *a) {
    static const char *const signs[] = { [IDLE] = "", [WORKING] = "* ", [ASKING] = "? " };
    struct attention *t = &a->attention;
    const char *name = a->chat.name ? a->chat.name : basename(a->setup.workspace);
    auto_buf struct buf title = { 0 };
    buf_printf(&title, "%sagent: ", signs[t->state]);
    text_line(&title, utf8_head(span_of(name), LONGEST_TITLE));
    if (span_is(span_of(t->title), title.data))
        return;
    buf_printf(&a->out, "%s\x1b]2;%s\x1b\\", t->title ? "" : SAVE_TITLE, title.data);
    free(t->title);
    t->title = buf_take(&title);
}

void attention_update(struct app *a) {
    struct attention *t = &a->attention;
    if (!a->view->keyboard)
        return;
    int before = t->state;
    t->state = a->chat.questions.count ? ASKING : chat_busy(&a->chat) ? WORKING : IDLE;
    t->pressed_at = t->pressed_at ? t->pressed_at : a->look.now;
    if (before == WORKING && t->state != WORKING) {
        double away = settings_number(a->setup.settings, "bell_after");
        buf_puts(&a->out,
                 away > 0 && (double)(a->look.now - t->pressed_at) >= 1000 * away ? "\a" : "");
    }
    if (a->terminal.strings && settings_true(a->setup.settings, "set_title"))
        set_title(a);
    else
        attention_leave(a);
}

void attention_leave(struct app *a) {
    buf_puts(&a->out, a->attention.title ? RESTORE_TITLE : "");
    free(take_mem(&a->attention.title));
}
