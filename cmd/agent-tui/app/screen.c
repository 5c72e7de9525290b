#include "app/screen.h"

#include <signal.h>
#include <unistd.h>

#include "app/app.h"
#include "base/mem.h"
#include "draw/text.h"
#include "text/text.h"

#define SAVE_TITLE "\x1b[22;2t"
/* A terminal that keeps no former title is left with none. */
#define RESTORE_TITLE "\x1b]2;\x1b\\\x1b[23;2t"

enum { IDLE, WORKING, ASKING };
enum { LONGEST_TITLE = 80, CALM_MS = 200 };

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

static void attention_update(struct app *a) {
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

#define CLEAR "\x1b[H\x1b[J"

void screen_set_mouse(struct app *a) {
    tty_mouse(&a->tty, a->view == &view_full && settings_true(a->setup.settings, "mouse"), &a->out);
}

static void set_size(struct app *a, int width, int height) {
    a->width = a->frame.width = a->look.width = width;
    a->height = height;
    a->look.version++;
}

int screen_enter(struct app *a, struct error *err) {
    if (a->view->keyboard && tty_take(&a->tty, a->view == &view_full, &a->out, err) < 0)
        return -1;
    int width, height;
    tty_size(&width, &height);
    set_size(a, width, height);
    dialog_restart(&a->dialog); /* keys may have piled up while it was out of sight */
    frame_forget(&a->frame);
    a->unbroken = a->chat.cards.count;
    buf_puts(&a->out, a->view == &view_full ? CLEAR : "");
    screen_set_mouse(a);
    return 0;
}

static void suit_terminal(struct app *a) {
    if (!a->terminal.signs && isatty(STDOUT_FILENO))
        ascii_replace(&a->out, a->terminal.utf8);
}

void screen_leave(struct app *a) {
    if (a->view->leave)
        a->view->leave(a);
    suit_terminal(a);
    attention_leave(a);
    tty_undo_modes(&a->tty, &a->out);
    if (!output_finish(&a->output, &a->out, a->hurried)) {
        buf_puts(&a->out, tty_abandon(&a->tty));
        output_finish(&a->output, &a->out, true);
    }
    tty_give_back(&a->tty);
}

int screen_paint(struct app *a, struct error *err) {
    a->view->paint(a);
    attention_update(a);
    suit_terminal(a);
    app_forget_old(a);
    return output_send(&a->output, &a->out, err);
}

static void start_over(struct app *a, int width, int height) {
    if (a->view == &view_full) {
        buf_puts(&a->out, CLEAR);
        frame_forget(&a->frame);
    } else if (a->view->styled) {
        frame_resize(&a->frame, width, a->terminal.reflows, &a->out);
    }
    set_size(a, width, height);
}

void screen_resize(struct app *a) {
    int width, height;
    tty_size(&width, &height);
    if (width < a->width && a->view == &view_inline)
        a->narrowed_at = a->look.now;
    if (width != a->width || height != a->height)
        start_over(a, width, height);
}

int64_t screen_calm_at(const struct app *a) {
    return a->narrowed_at + CALM_MS;
}

void screen_redraw(struct app *a) {
    start_over(a, a->width, a->height);
}

static void mask_stops(int how) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    sigprocmask(how, &set, NULL);
}

void screen_lend(struct app *a) {
    screen_leave(a);
    mask_stops(SIG_UNBLOCK);
}

/* What the keyboard sent meanwhile was meant for the other program. */
void screen_return(struct app *a) {
    mask_stops(SIG_BLOCK);
    struct error err;
    if (screen_enter(a, &err) < 0)
        a->leaving = DETACHING;
    sigset_t stale;
    sigemptyset(&stale);
    sigaddset(&stale, SIGINT);
    sigaddset(&stale, SIGQUIT);
    sigaddset(&stale, SIGCONT);
    while (sigtimedwait(&stale, NULL, &(struct timespec){ 0 }) > 0)
        ;
}

void screen_suspend(struct app *a) {
    screen_lend(a);
    kill(0, SIGTSTP);
    screen_return(a);
}
