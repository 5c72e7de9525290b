/* Reading a terminal's output: at once, or when something has happened. */
#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <termios.h>

#include "base/clock.h"
#include "base/mem.h"
#include "config/rules.h"
#include "os/process.h"
#include "output/clean.h"
#include "output/excerpt.h"
#include "service/request.h"
#include "text/text.h"
#include "transcript/totals.h"

#define MOST ((int64_t)1 << 53)

enum { LONGEST_PROMPT = 1024 };

struct reading {
    struct query query;
    bool resume; /* for the model: what is new to it, or the screen of a full-screen program */
};

static const char *const mode_names[] = { "full", "head", "tail", "head-tail", "screen" };

static int reading_parse(const struct request *r, struct reading *out, struct error *err) {
    struct query *q = &out->query;
    auto_mem char *mode = NULL;
    *out =
        (struct reading){ { .since = -1, .max_lines = 1000, .head_lines = 50, .tail_lines = 50 } };
    if (request_text(r, "mode", &mode, err) < 0 ||
        request_count(r, "since", 0, MOST, &q->since, err) < 0 ||
        request_count(r, "maxLines", 1, MOST, &q->max_lines, err) < 0 ||
        request_count(r, "headLines", 0, MOST, &q->head_lines, err) < 0 ||
        request_count(r, "tailLines", 0, MOST, &q->tail_lines, err) < 0 ||
        request_bool(r, "clean", &q->clean, err) < 0 ||
        request_bool(r, "resume", &out->resume, err) < 0)
        return -1;
    for (; mode && strcmp(mode, mode_names[q->mode]) != 0; q->mode++)
        if (q->mode == READ_SCREEN)
            return fail(err, ERR_INPUT, "mode must be full, head, tail, head-tail or screen");
    return 0;
}

static void emit_size(struct buf *out, struct span text) {
    int64_t characters = 0;
    for (size_t i = 0; i < text.len; i++)
        characters += (text.ptr[i] & 0xc0) != 0x80;
    emit_int(out, "totalBytes", (int64_t)text.len);
    emit_int(out, "estimatedTokens", tokens_in((size_t)characters));
}

static void emit_status(struct buf *out, const struct terminal *t) {
    const struct recording *h = &t->recording;
    bool idle = t->marks ? t->phase <= PHASE_TYPED : terminal_at_shell(t);
    bool prompting = terminal_alive(t) && idle && t->phase != PHASE_STARTING;
    bool running = terminal_alive(t) && !idle;
    int64_t last = recording_offset(h, h->lines);
    auto_buf struct buf prompt = { 0 };
    if (prompting && h->bytes - last <= LONGEST_PROMPT)
        clean_render(&prompt, h, last, h->bytes);
    emit_object(out, "status");
    emit_bool(out, "isRunning", running);
    emit_bool(out, "hasPrompt", prompting);
    emit_str(out, "pendingCommand", running ? t->command : NULL);
    emit_str(out, "lastCommand", t->command);
    emit_text(out, "promptLine", prompt.len ? span_trim(buf_span(&prompt)) : span_of(NULL));
    emit_str(out, "lastActivity", clock_stamp(t->active).text);
    emit_bool(out, "fullScreen", t->modes.full_screen);
    emit_object_end(out);
}

static void reading_emit(const struct reading *reading, struct terminal *t, struct buf *data) {
    struct query q = reading->query;
    struct excerpt e = { .next = t->recording.lines };
    q.since = reading->resume ? t->unread : q.since;
    if (q.mode != READ_SCREEN)
        excerpt_take(&e, &t->recording, &q);
    /* What a person sees last is the full-screen program, if there is one. */
    if (q.mode == READ_SCREEN ||
        (q.clean && t->modes.full_screen && q.mode != READ_HEAD && e.next >= t->recording.lines)) {
        size_t before = e.text.len;
        screen_text(&t->screen, &e.text);
        e.shown += (int64_t)span_count_lines(span_skip(buf_span(&e.text), before));
    }
    t->unread = reading->resume ? e.next : t->unread;
    struct span text = span_head(buf_span(&e.text), e.text.len ? e.text.len - 1 : 0);
    emit_text(data, "output", text);
    emit_int(data, "nextReadFrom", e.next);
    emit_int(data, "totalLines", recording_end(&t->recording));
    emit_bool(data, "truncated", e.truncated);
    emit_bool(data, "hasMore", e.has_more);
    emit_object(data, "stats");
    emit_size(data, text);
    emit_int(data, "linesShown", e.shown);
    emit_int(data, "linesOmitted", e.omitted);
    emit_object_end(data);
    emit_status(data, t);
    buf_free(&e.text);
}

static int read_output(struct request *r, struct buf *data, struct error *err) {
    struct reading reading;
    struct terminal *t = request_terminal(r, err);
    if (!t || reading_parse(r, &reading, err) < 0)
        return -1;
    reading_emit(&reading, t, data);
    return 0;
}

static int stats(struct request *r, struct buf *data, struct error *err) {
    const struct terminal *t = request_terminal(r, err);
    if (!t)
        return -1;
    const struct recording *h = &t->recording;
    int64_t first = recording_first(h), end = recording_end(h);
    emit_str(data, "terminalId", t->id.text);
    emit_int(data, "totalLines", end);
    emit_size(data, recording_slice(h, recording_offset(h, first), h->bytes));
    emit_int(data, "bytesProduced", h->bytes);
    emit_int(data, "bufferSize", end - first);
    emit_int(data, "oldestLine", first);
    emit_int(data, "newestLine", end > first ? end - 1 : first);
    emit_bool(data, "isActive", terminal_alive(t));
    if (!terminal_alive(t))
        emit_int(data, "exitCode", t->proc->status);
    return 0;
}

const struct operation op_read = { "read", read_output, .failure = "READ_FAILED" };
const struct operation op_stats = { "stats", stats, .failure = "READ_FAILED" };

enum {
    MOST_COST = 20000, /* the pattern's length, times its counted repeats */
    PIECE = 2048,      /* of a long line: matching may take time in the square of this */
    OVERLAP = 256,
};

/* In any letter case, with \d for a digit. It refuses what could keep the whole service busy.
 * The caller owns *out. */
static int pattern_compile(const char *text, regex_t *out, struct error *err) {
    double cost = (double)strlen(text);
    for (const char *c = text; *c; c++) {
        if (c[0] == '\\' && isdigit((unsigned char)c[1]))
            return fail(err, ERR_INPUT, "a pattern cannot refer back to a group");
        if (c[0] == '\\' && c[1]) {
            c++;
        } else if (c[0] == '{') {
            char *end;
            double least = (double)strtoul(c + 1, &end, 10);
            double most = *end == ',' ? (double)strtoul(end + 1, NULL, 10) : 0;
            cost *= 1 + (most > least ? most : least);
        }
    }
    if (cost > MOST_COST)
        return fail(err, ERR_INPUT, "the pattern is too big; use + or * for counted repeats");
    if (matcher_compile(text, out, err) == 0)
        return 0;
    err->kind = ERR_INPUT;
    return -1;
}

/* Tries each line, and each frame of a line that is redrawn, without its escape sequences. Appends
 * the first that matches to found. Otherwise *rest is left on the last, if that is unfinished. */
static bool pattern_find(const regex_t *pattern, struct span *rest, struct buf *found) {
    auto_buf struct buf text = { 0 };
    while (rest->len) {
        size_t len = 0;
        while (len < rest->len && len < PIECE && rest->ptr[len] != '\n' && rest->ptr[len] != '\r')
            len++;
        buf_resize(&text, 0);
        plain_add(&text, utf8_complete(span_head(*rest, len)));
        if (text.len && regexec(pattern, text.data, 0, NULL, 0) == 0) {
            buf_add(found, buf_span(&text));
            return true;
        }
        if (len == rest->len)
            break;
        *rest = span_skip(*rest, len == PIECE ? PIECE - OVERLAP : len + 1);
    }
    return false;
}

/* A read that is put off until something has happened. */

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
    const struct recording *h = &t->recording;
    /* The echo of a command is no answer to it, though it often holds the words waited for. */
    if (w->follows_input && !t->modes.full_screen) {
        int64_t line = recording_line_at(h, t->typed_offset);
        if (t->phase == PHASE_STARTING || t->phase == PHASE_TYPED || outbox_waiting(&t->input) ||
            (t->echo_due && line == h->lines))
            return false;
        int64_t start = t->echo_due ? recording_offset(h, line + 1) : t->typed_offset;
        w->searched = start > w->searched ? start : w->searched;
    }
    auto_buf struct buf screen = { 0 };
    if (t->modes.full_screen)
        screen_text(&t->screen, &screen);
    struct span rest = screen.len ? buf_span(&screen) : recording_slice(h, w->searched, t->scanned);
    bool found = pattern_find(&w->pattern, &rest, &w->match);
    w->searched = t->scanned - (screen.len ? 0 : (int64_t)rest.len);
    if (found && !w->first_match)
        w->first_match = now;
    /* A line that is still being written, or a screen, is given a moment to be finished. */
    bool whole =
        !screen.len && (memchr(rest.ptr, '\n', rest.len) || memchr(rest.ptr, '\r', rest.len));
    if (found && (whole || now - t->used_at >= PAUSE_MS || now - w->first_match >= SETTLE_MS ||
                  !terminal_alive(t) || t->phase == PHASE_PROMPT || now >= w->deadline))
        return true;
    buf_free(&w->match);
    return false;
}

/* A line editor, a full-screen program and a password prompt all change the terminal's modes. A
 * plain question does not, and is told by its last character. */
static bool wants_input(const struct terminal *t, int64_t quiet) {
    const struct recording *h = &t->recording;
    struct termios tty;
    if (t->phase == PHASE_STARTING || tcgetattr(t->pty.fd, &tty) < 0)
        return false;
    bool special = (tty.c_lflag & (ICANON | ECHO)) != (ICANON | ECHO);
    if (quiet < UNSURE_MS)
        return special && quiet >= SETTLE_MS && h->bytes > t->typed_offset &&
               (tty.c_lflag & ICANON || !terminal_at_shell(t));
    auto_buf struct buf line = { 0 };
    plain_add(&line, utf8_tail(recording_slice(h, recording_offset(h, h->lines), h->bytes), 256));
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
               (quiet >= SETTLE_MS && t->recording.bytes > t->typed_offset && terminal_at_shell(t));
    /* A job in the background may yet print the pattern. */
    return t->phase == PHASE_PROMPT && !(w->has_pattern && t->has_jobs);
}

/* Why the wait is over, or NULL. */
static const char *verdict(struct wait *w, int64_t now) {
    const struct terminal *t = w->terminal;
    int64_t quiet = now - t->used_at;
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
    int64_t next = w->deadline, since = t->used_at > w->began ? t->used_at : w->began;
    int64_t moments[] = { since + w->quiet_ms, t->used_at + PAUSE_MS, t->used_at + SETTLE_MS,
                          t->used_at + UNSURE_MS, w->seems_asked ? now + SETTLE_MS : 0 };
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
        recording_offset(&t->recording, w->reading.resume ? t->unread : w->reading.query.since);
    observer_join(&t->observers, &w->observer);
    r->wait = take_mem(&w);
    look(r->wait);
    return 1;
}

const struct operation op_wait = { "wait", begin, .failure = "READ_FAILED" };
