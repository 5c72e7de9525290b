/* Reading a terminal's output, and measuring it. */
#include "base/clock.h"
#include "base/mem.h"
#include "output/clean.h"
#include "service/operations.h"
#include "transcript/totals.h"

#define MOST ((int64_t)1 << 53)

enum { LONGEST_PROMPT = 1024 };

static const char *const mode_names[] = { "full", "head", "tail", "head-tail", "screen" };

int reading_parse(const struct request *r, struct reading *out, struct error *err) {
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
    const struct history *h = &t->history;
    bool idle = t->marks ? t->phase <= PHASE_TYPED : terminal_at_shell(t);
    bool prompting = terminal_alive(t) && idle && t->phase != PHASE_STARTING;
    bool running = terminal_alive(t) && !idle;
    struct span last = history_slice(h, history_offset(h, h->lines), h->bytes);
    auto_buf struct buf prompt = { 0 };
    if (prompting && last.len <= LONGEST_PROMPT)
        clean_render(&prompt, last, t->size, false);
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

void reading_emit(const struct reading *reading, struct terminal *t, struct buf *data) {
    struct query q = reading->query;
    struct excerpt e = { .next = t->history.lines };
    q.size = t->size;
    q.full_screen = t->modes.full_screen;
    q.since = reading->resume ? t->unread : q.since;
    if (q.mode != READ_SCREEN)
        excerpt_take(&e, &t->history, &q);
    /* What a person sees last is the full-screen program, if there is one. */
    if (q.mode == READ_SCREEN ||
        (q.clean && q.full_screen && q.mode != READ_HEAD && e.next >= t->history.lines)) {
        size_t before = e.text.len;
        screen_text(terminal_screen(t), &e.text);
        terminal_rest(t);
        e.shown += (int64_t)span_count_lines(span_skip(buf_span(&e.text), before));
    }
    t->unread = reading->resume ? e.next : t->unread;
    struct span text = span_head(buf_span(&e.text), e.text.len ? e.text.len - 1 : 0);
    emit_text(data, "output", text);
    emit_int(data, "nextReadFrom", e.next);
    emit_int(data, "totalLines", history_end(&t->history));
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
    const struct history *h = &t->history;
    int64_t first = history_first(h), end = history_end(h);
    emit_str(data, "terminalId", t->id.text);
    emit_int(data, "totalLines", end);
    emit_size(data, history_slice(h, history_offset(h, first), h->bytes));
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
