/* A read that is put off until something has happened. */
#include <termios.h>

#include "base/clock.h"
#include "base/mem.h"
#include "os/process.h"
#include "output/pattern.h"
#include "service/operations.h"
#include "text/text.h"

#define LONGEST_MS ((int64_t)1 << 40)

enum {
    DEFAULT_MS = 30000,
    PAUSE_MS = 50,
    SETTLE_MS = 250,  /* of quiet, before the terminal's state is taken to mean anything */
    UNSURE_MS = 2000, /* likewise, where that is a guess */
};

struct wait {
    struct request *request;
    struct terminal *terminal;
    struct observer observer;
    struct http_timer timer;
    struct reading reading;
    int64_t began, deadline, quiet_ms;
    bool until_end, until_input, has_pattern;
    bool seems_asked; /* at the last look */
    regex_t pattern;
    bool follows_input; /* no since was given: only the answer to the last input is searched */
    int64_t searched, first_match;
    struct buf match;
};

void wait_cancel(struct request *r) {
    auto_mem struct wait *w = take_mem(&r->wait);
    if (!w)
        return;
    observer_leave(&w->terminal->observers, &w->observer);
    http_timer(r->service->loop, &w->timer, CLOCK_NEVER);
    if (w->has_pattern)
        regfree(&w->pattern);
    buf_free(&w->match);
}

static bool search(struct wait *w, int64_t now) {
    struct terminal *t = w->terminal;
    const struct history *h = &t->history;
    /* The echo of a command is no answer to it, though it often holds the words waited for. */
    if (w->follows_input && !t->modes.full_screen) {
        int64_t line = history_line_at(h, t->typed_offset);
        if (t->phase == PHASE_STARTING || t->phase == PHASE_TYPED || outbox_waiting(&t->input) ||
            (t->echo_due && line == h->lines))
            return false;
        int64_t start = t->echo_due ? history_offset(h, line + 1) : t->typed_offset;
        w->searched = start > w->searched ? start : w->searched;
    }
    auto_buf struct buf screen = { 0 };
    if (t->modes.full_screen)
        screen_text(terminal_screen(t), &screen);
    struct span rest = screen.len ? buf_span(&screen) : history_slice(h, w->searched, t->scanned);
    bool found = pattern_find(&w->pattern, &rest, &w->match);
    w->searched = t->scanned - (screen.len ? 0 : (int64_t)rest.len);
    if (found && !w->first_match)
        w->first_match = now;
    /* A line that is still being written, or a screen, is given a moment to be finished. */
    bool whole =
        !screen.len && (memchr(rest.ptr, '\n', rest.len) || memchr(rest.ptr, '\r', rest.len));
    if (found && (whole || now - t->stirred >= PAUSE_MS || now - w->first_match >= SETTLE_MS ||
                  !terminal_alive(t) || t->phase == PHASE_PROMPT || now >= w->deadline))
        return true;
    buf_free(&w->match);
    return false;
}

/* A line editor, a full-screen program and a password prompt all change the terminal's modes. A
 * plain question does not, and is told by its last character. */
static bool wants_input(const struct terminal *t, int64_t quiet) {
    const struct history *h = &t->history;
    struct termios tty;
    if (t->phase == PHASE_STARTING || tcgetattr(t->pty.fd, &tty) < 0)
        return false;
    bool special = (tty.c_lflag & (ICANON | ECHO)) != (ICANON | ECHO);
    if (quiet < UNSURE_MS)
        return special && quiet >= SETTLE_MS && h->bytes > t->typed_offset &&
               (tty.c_lflag & ICANON || !terminal_at_shell(t));
    auto_buf struct buf line = { 0 };
    plain_add(&line, utf8_tail(history_slice(h, history_offset(h, h->lines), h->bytes), 256));
    struct span asked = span_trim(buf_span(&line));
    return special || (asked.len && strchr("?:>])$#", asked.ptr[asked.len - 1]));
}

/* On a loaded machine, quiet may only mean that the program has not had its turn. */
static bool is_busy(const struct terminal *t) {
    struct kin front;
    return tree_look_up(tcgetpgrp(t->pty.fd), &front) && front.busy;
}

static bool command_ended(const struct wait *w, int64_t quiet) {
    const struct terminal *t = w->terminal;
    if (!t->marks)
        return t->phase == PHASE_PROMPT ||
               (quiet >= SETTLE_MS && t->history.bytes > t->typed_offset && terminal_at_shell(t));
    /* A job in the background may yet print the pattern. */
    return t->phase == PHASE_PROMPT && !(w->has_pattern && t->has_jobs);
}

/* Why the wait is over, or NULL. */
static const char *verdict(struct wait *w, int64_t now) {
    const struct terminal *t = w->terminal;
    int64_t quiet = now - t->stirred;
    if (w->has_pattern && search(w, now))
        return "pattern";
    if (!terminal_alive(t) || t->removed)
        return t->removed ? "killed" : "exit";
    if (w->until_end && command_ended(w, quiet))
        return "command";
    w->seems_asked = w->until_input && wants_input(t, quiet);
    if (w->seems_asked && !is_busy(t))
        return "input";
    if (w->quiet_ms && quiet >= w->quiet_ms && now - w->began >= w->quiet_ms &&
        t->phase != PHASE_STARTING)
        return "quiet";
    return now >= w->deadline ? "timeout" : NULL;
}

static int64_t next_look(const struct wait *w, int64_t now) {
    const struct terminal *t = w->terminal;
    int64_t next = w->deadline, since = t->stirred > w->began ? t->stirred : w->began;
    int64_t moments[] = { since + w->quiet_ms, t->stirred + PAUSE_MS, t->stirred + SETTLE_MS,
                          t->stirred + UNSURE_MS, w->seems_asked ? now + SETTLE_MS : 0 };
    for (size_t i = 0; i < COUNT_OF(moments); i++)
        if (moments[i] > now && moments[i] < next)
            next = moments[i];
    return next;
}

static void look(void *context) {
    struct wait *w = context;
    struct terminal *t = w->terminal;
    struct request *r = w->request;
    int64_t now = clock_ms();
    const char *reason = verdict(w, now);
    if (!reason) {
        http_timer(t->loop, &w->timer, next_look(w, now));
        return;
    }
    auto_buf struct buf data = { 0 };
    emit_object(&data, NULL);
    emit_str(&data, "reason", reason);
    emit_str(&data, "match", w->match.data);
    if (!terminal_alive(t))
        emit_int(&data, "exitCode", t->proc->status);
    else if (t->phase == PHASE_PROMPT && t->command_status >= 0)
        emit_int(&data, "exitCode", t->command_status);
    reading_emit(&w->reading, t, &data);
    emit_object_end(&data);
    wait_cancel(r);
    r->answer(r, buf_span(&data), NULL);
}

static void on_change(void *context, struct terminal *t, enum change change) {
    (void)t, (void)change;
    look(context);
}

static int begin(struct request *r, struct buf *data, struct error *err) {
    (void)data;
    auto_mem struct wait *w = mem_new(sizeof *w);
    auto_mem char *pattern = NULL;
    int64_t timeout = DEFAULT_MS;
    struct terminal *t = request_terminal(r, err);
    *w = (struct wait){ r, t, { on_change, w }, { look, w }, .until_end = true };
    if (!t || reading_parse(r, &w->reading, err) < 0 ||
        request_count(r, "timeout", 0, LONGEST_MS, &timeout, err) < 0 ||
        request_count(r, "quiet", 0, LONGEST_MS, &w->quiet_ms, err) < 0 ||
        request_bool(r, "untilEnd", &w->until_end, err) < 0 ||
        request_bool(r, "untilInput", &w->until_input, err) < 0 ||
        request_text(r, "pattern", &pattern, err) < 0 ||
        (pattern && pattern_compile(pattern, &w->pattern, err) < 0))
        return -1;
    w->has_pattern = pattern;
    w->began = clock_ms();
    w->deadline = timeout ? w->began + timeout : CLOCK_NEVER;
    w->follows_input = w->reading.query.since < 0;
    w->searched =
        history_offset(&t->history, w->reading.resume ? t->unread : w->reading.query.since);
    observer_join(&t->observers, &w->observer);
    r->wait = take_mem(&w);
    look(r->wait);
    return 1;
}

const struct operation op_wait = { "wait", begin, .failure = "READ_FAILED" };
