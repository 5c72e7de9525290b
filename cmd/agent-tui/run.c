#include "run.h"

#include <errno.h>
#include <signal.h>

#include "app/screen.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "input/input.h"
#include "os/process.h"
#include "views/status.h"

/* Events are painted at most once a frame, and keys at once. */
enum { FRAME_MS = 16, TICK_MS = 100, ESCAPE_MS = 30, REMOTE_ESCAPE_MS = 100, PASTE_MS = 1000 };

struct runner {
    struct app *app;
    struct keys keys;
    struct lines typed, complaints; /* stdin in the plain view; the supervisor's stderr */
    int64_t painted_at, paint_due, keys_due;
    size_t early; /* bytes on stdin that were typed before the last question was put */
    int status, signals;
    struct waits waits;
    bool signalled, readable, writable, complained; /* what the last wait found */
};

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void paint_soon(struct runner *r, bool at_once) {
    r->paint_due = earlier(r->paint_due, at_once ? 0 : r->painted_at + FRAME_MS);
}

static void take_signal(struct runner *r, int number) {
    struct app *a = r->app;
    struct error ignored;
    if (number == SIGWINCH) {
        screen_resize(a);
    } else if (number == SIGTSTP) {
        screen_suspend(a);
    } else if (number == SIGCONT) {
        /* After a SIGSTOP, the shell has had the terminal. */
        buf_puts(&a->out, a->view == &view_inline ? "\r\n" : "");
        screen_enter(a, &ignored);
    } else if (number != SIGINT || a->view != &view_plain || !app_stop(a)) {
        a->leaving = number == SIGHUP ? DETACHING : QUITTING;
        a->hurried = true;
        r->status = 128 + number;
    }
}

/* A terminal that has gone is a dropped connection, and no reason to stop the run. */
static void read_keys(struct runner *r) {
    char bytes[64 * KIB];
    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        r->app->leaving = DETACHING;
    if (size > 0)
        keys_feed(&r->keys, (struct span){ bytes, (size_t)size });
    int patience = getenv("SSH_CONNECTION") ? REMOTE_ESCAPE_MS : ESCAPE_MS;
    r->keys_due = r->keys.undecided || r->keys.guessed ? clock_ms() + patience
                  : r->keys.pasting                    ? clock_ms() + PASTE_MS
                                                       : CLOCK_NEVER;
}

/* A person may steer a run, but a script's next line waits to be asked for. */
static bool wants_line(const struct runner *r) {
    const struct app *a = r->app;
    return a->view == &view_plain && (a->plain.prompted || isatty(STDIN_FILENO));
}

static bool take_line(struct runner *r) {
    struct app *a = r->app;
    struct span line;
    if (!wants_line(r))
        return false;
    if (lines_next(&r->typed, &line)) {
        bool early = r->early > 0;
        r->early -= r->early > line.len ? line.len + 1 : r->early;
        line.len -= span_ends(line, "\r");
        plain_echo(a, line);
        input_line(a, line, early);
        return true;
    }
    if (r->typed.ended && a->plain.prompted)
        a->leaving = QUITTING;
    return false;
}

/* A script's answers are written in advance, but a person's come after the question. */
static void set_typing_aside(struct runner *r) {
    if (r->app->view != &view_plain || !dialog_is_new(r->app) || !isatty(STDIN_FILENO))
        return;
    while (take_line(r))
        ;
    size_t unread = tty_unread();
    r->early = unread > r->early ? unread : r->early;
}

static void take_events(struct runner *r) {
    struct app *a = r->app;
    struct error err;
    struct record record;
    if (link_serve(a->loop, &err) < 0)
        app_complain(a, "%s", err.message);
    bool moved = false;
    for (int found; (found = link_next(a->loop, &record, &err)) != 0;) {
        if (found < 0) {
            app_complain(a, "%s", err.message);
            r->status = a->chat.commands ? r->status : error_status(ERR_INPUT);
        } else if (record_is(record, "catalog") && raw_true(record_get(record, "pending"))) {
            continue; /* a command that it lacks may yet come */
        } else if (!awaited_serve(a, record)) {
            chat_take(&a->chat, record, a->look.now);
            if (record_is(record, "catalog"))
                hints_refresh(a);
            moved = moved || record_is(record, "tool_result") || record_is(record, "session");
        }
    }
    if (moved)
        app_find_branch(a);
}

static void take_complaints(struct runner *r) {
    struct error ignored;
    if (lines_fill(&r->complaints, &ignored) < 0)
        r->complaints.ended = true;
    for (struct span line; lines_next(&r->complaints, &line);)
        cards_add(&r->app->chat.cards, CARD_WARNING, line);
}

static void watch(struct runner *r) {
    struct app *a = r->app;
    struct waits *w = &r->waits;
    bool reads = a->view->keyboard || (wants_line(r) && !r->typed.ended);
    waits_clear(w);
    waits_add(w, r->signals, POLLIN, &r->signalled);
    waits_add(w, reads ? STDIN_FILENO : -1, POLLIN, &r->readable);
    waits_add(w, r->complaints.ended ? -1 : r->complaints.fd, POLLIN, &r->complained);
    output_watch(&a->output, w, &r->writable);
    /* A run does not wait for a stalled terminal, but a filter's input does wait for its reader. */
    a->loop->paused = !a->chat.commands && output_is_behind(&a->output);
    link_watch(a->loop, w);
    shell_watch(&a->shell, w);
    capture_watch(&a->hints.listing, w);
}

static int64_t next_deadline(struct runner *r) {
    struct app *a = r->app;
    bool can_paint = !output_is_behind(&a->output);
    int64_t deadline = earlier(can_paint ? r->paint_due : CLOCK_NEVER, r->keys_due);
    if (can_paint && a->view->styled && status_moves(a))
        deadline = earlier(deadline, r->painted_at + TICK_MS);
    if (a->chat.jobs_due && a->view->keyboard)
        deadline = earlier(deadline, a->chat.jobs_due);
    if (a->narrowed_at && screen_calm_at(a) > a->look.now)
        deadline = earlier(deadline, screen_calm_at(a));
    if (a->view->keyboard && !r->keys.undecided && !r->keys.pasting)
        deadline = earlier(deadline, dialog_due(a));
    return a->hints.listing.child ? earlier(deadline, a->hints.listing.deadline) : deadline;
}

/* Without the session that was asked for, there is nothing to stay for. */
static int check_opened(struct app *a, struct error *err) {
    const struct chat *c = &a->chat;
    enum error_kind kind = c->failure.kind;
    if (!c->commands || c->session_id ||
        (kind != ERR_NOT_FOUND && kind != ERR_BUSY && kind != ERR_USAGE))
        return 0;
    struct card *shown = chat_last(c, CARD_ERROR);
    if (shown)
        shown->withdrawn = shown->gone = true;
    a->leaving = QUITTING;
    return fail(err, kind, "%s", c->failure.message);
}

static int serve(struct runner *r, struct error *err) {
    struct app *a = r->app;
    bool ran_command = a->shell.child != NULL;
    for (int number; r->signalled && (number = signals_next(r->signals));)
        take_signal(r, number);
    if (r->writable && output_send(&a->output, &a->out, err) < 0)
        return -1;
    a->chat.told += shell_serve(&a->shell, a->look.now, app_commands(a));
    if (ran_command && !a->shell.child)
        app_find_branch(a);
    hints_step(a);
    /* A signal may have let another program read what poll saw. */
    bool has_input = r->readable && !r->signalled;
    if (has_input && a->view->keyboard) {
        read_keys(r);
    } else if (has_input && lines_fill(&r->typed, err) < 0) {
        return -1;
    } else if (a->look.now >= r->keys_due) {
        r->keys_due = CLOCK_NEVER;
        keys_settle(&r->keys);
        has_input = true;
    }
    if (!r->readable && !r->keys.undecided && !r->keys.pasting)
        dialog_step(a);
    if (r->complained)
        take_complaints(r);
    take_events(r);
    if (a->chat.jobs_due && a->look.now >= a->chat.jobs_due && a->view->keyboard) {
        a->chat.jobs_due = 0;
        if (!a->chat.connection)
            record_bare(app_commands(a), "list_jobs");
    }
    paint_soon(r, has_input && !r->keys.pasting);
    return check_opened(a, err);
}

static int turn(struct runner *r, struct error *err) {
    struct app *a = r->app;
    watch(r); /* first, so that what a key asked for is on its way before we paint */
    if (a->look.now >= r->paint_due && !output_is_behind(&a->output)) {
        set_typing_aside(r);
        if (screen_paint(a, err) < 0)
            return -1;
        r->painted_at = a->look.now;
        r->paint_due = CLOCK_NEVER;
        if (take_line(r))
            paint_soon(r, true);
        if (a->view == &view_plain || output_is_behind(&a->output))
            watch(r);
    }
    if (a->leaving)
        return 0;
    waits_until(&r->waits, next_deadline(r));
    waits_wait(&r->waits);
    a->look.now = clock_ms();
    return serve(r, err);
}

int run(struct app *a, int signals, struct error *err) {
    struct runner r = {
        .app = a,
        .keys = { input_press, a, .guesses = !a->terminal.marks_pastes },
        .typed.fd = STDIN_FILENO,
        .complaints = { .fd = a->loop->proc ? a->loop->proc->errors : -1, .ended = !a->loop->proc },
        .keys_due = CLOCK_NEVER,
        .signals = signals,
    };
    int result = 0;
    while (result == 0 && !a->leaving && !a->loop->in.ended)
        result = turn(&r, err);
    if (!r.complaints.ended)
        take_complaints(&r);
    waits_free(&r.waits);
    keys_free(&r.keys);
    lines_free(&r.typed);
    lines_free(&r.complaints);
    return result < 0 ? -1 : r.status;
}
