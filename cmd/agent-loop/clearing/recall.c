#include "clearing/recall.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/embed.h"
#include "core/reminder.h"
#include "output/clip.h"
#include "record/call.h"
#include "text/text.h"

EMBED(recall_record, "cmd/agent-loop/clearing/recall.json");
const char *const recall_tool = recall_record;

/* Of a long line, these many bytes are shown. */
enum { BEFORE_MATCH = 100, LINE_BYTES = 300, SUBJECT_BYTES = 120 };
/* The lines that are shown around each of a few matches. More matches share what follows. */
enum { LINES_BEFORE = 2, LINES_AFTER = 20, SHARED_LINES = 100 };

struct query {
    int64_t turn;           /* or 0 */
    struct span text, call; /* or empty */
    size_t matches;         /* lines that have the text */
    size_t before, after;   /* lines to show around each */
    struct clip found;
    struct buf *images;
};

/* One text of a turn: what was said, a call's input, or its result. */
struct passage {
    int64_t turn;
    const char *label;
    struct span call;   /* the block that it belongs to, or missing */
    int64_t first_line; /* in its file, or 0 */
    struct buf text;
};

static const char *find(struct span text, struct span wanted) {
    return text.len ? memmem(text.ptr, text.len, wanted.ptr, wanted.len) : NULL;
}

static void add_heading(struct buf *out, const struct passage *p, size_t line) {
    auto_buf struct buf subject = { 0 };
    raw_text(&subject, call_subject(raw_get(p->call, "input")));
    struct span rest = buf_span(&subject), first = { 0 };
    span_split(&rest, '\n', &first);
    buf_printf(out, "[turn %" PRId64 ", %s", p->turn, p->label);
    if (p->call.ptr)
        buf_printf(out, " %.*s%s%.*s", SPAN_ARG(raw_inside(raw_get(p->call, "name"))),
                   first.len ? " " : "", SPAN_ARG(utf8_head(first, SUBJECT_BYTES)));
    if (p->first_line && line)
        buf_printf(out, ", from line %" PRId64, p->first_line + (int64_t)line - 1);
    buf_puts(out, "]\n");
}

static void add_line(struct buf *out, struct span line, const char *match) {
    const char *start =
        match ? utf8_tail(span_between(line.ptr, match), BEFORE_MATCH).ptr : line.ptr;
    struct span shown = utf8_head(span_skip(line, (size_t)(start - line.ptr)), LINE_BYTES);
    buf_printf(out, "%s%.*s%s\n", start > line.ptr ? "…" : "", SPAN_ARG(shown),
               shown.ptr + shown.len < line.ptr + line.len ? "…" : "");
}

/* Each run of lines around the matches gets a heading. Lines count from 1. */
static void add_matches(struct buf *out, struct query *q, const struct passage *p) {
    struct span all = buf_span(&p->text), rest = all, behind = all, line;
    size_t passed = 0, last = 0; /* lines taken from behind; the last one to show */
    for (size_t number = 1; span_split(&rest, '\n', &line); number++) {
        /* A text of several lines is found on the line where it starts. */
        struct span onward = span_skip(all, (size_t)(line.ptr - all.ptr));
        const char *match =
            line.len ? find(span_head(onward, line.len + q->text.len - 1), q->text) : NULL;
        q->matches += match != NULL;
        if (match && (last == 0 || number > last + q->before + 1)) {
            size_t first = number > q->before ? number - q->before : 1;
            behind = span_skip_lines(behind, (int64_t)(first - 1 - passed));
            passed = first - 1;
            if (last == 0 || q->after)
                add_heading(out, p, q->after ? first : 0);
        }
        last = match ? number + q->after : last;
        for (; number <= last && passed < number && span_split(&behind, '\n', &line); passed++)
            add_line(out, line, passed + 1 == number ? match : NULL);
    }
}

/* Takes the passage's text. */
static void add_passage(struct query *q, struct passage *p) {
    auto_buf struct buf out = { 0 };
    if (q->text.len == 0) {
        add_heading(&out, p, 0);
        buf_add(&out, buf_span(&p->text));
        buf_puts(&out, span_ends(buf_span(&out), "\n") ? "" : "\n");
    } else if (find(buf_span(&p->text), q->text)) {
        add_matches(&out, q, p);
    }
    clip_add(&q->found, buf_span(&out));
    buf_free(&p->text);
}

static bool is_wanted(const struct query *q, struct span call) {
    auto_buf struct buf subject = { 0 };
    if (q->call.len == 0)
        return true;
    buf_printf(&subject, "%.*s ", SPAN_ARG(raw_inside(raw_get(call, "name"))));
    raw_text(&subject, call_subject(raw_get(call, "input")));
    return find(buf_span(&subject), q->call) != NULL;
}

static void add_reply(struct query *q, struct record reply, int64_t turn) {
    for (struct raw_walk block = raw_walk(record_get(reply, "content")); raw_next(&block);) {
        bool is_call = raw_is(raw_get(block.value, "type"), "tool_call");
        if (!(is_call || raw_is(raw_get(block.value, "type"), "text")) ||
            !is_wanted(q, block.value))
            continue;
        struct passage p = { turn, is_call ? "you called" : "you said",
                             is_call ? block.value : (struct span){ 0 } };
        raw_text(&p.text, raw_get(block.value, "text"));
        for (struct raw_walk w = raw_walk(raw_get(block.value, "input")); raw_next(&w);) {
            buf_printf(&p.text, "%.*s: ", SPAN_ARG(raw_inside(w.key)));
            if (raw_kind(w.value) == RAW_STRING)
                raw_text(&p.text, w.value);
            else
                buf_add(&p.text, w.value);
            buf_putc(&p.text, '\n');
        }
        add_passage(q, &p);
    }
}

/* The block of the reply that a result answers, or missing. */
static struct span call_of(struct record result, struct record reply) {
    for (struct raw_walk w = raw_walk(record_get(reply, "content")); raw_next(&w);)
        if (span_equal(raw_get(w.value, "id"), record_get(result, "id")))
            return w.value;
    return (struct span){ 0 };
}

/* A message of the user's, or a result. The reminders of the todos that they end with are stale. */
static void add_input(struct query *q, struct record r, struct record reply, int64_t turn) {
    struct passage p = { turn, "user" };
    if (record_is(r, "tool_result"))
        p.call = call_of(r, reply);
    if (!is_wanted(q, p.call))
        return;
    raw_text(&p.text, record_get(r, record_is(r, "user") ? "text" : "content"));
    buf_resize(&p.text, reminder_strip(buf_span(&p.text)).len);
    if (record_is(r, "tool_result")) {
        bool failed = raw_true(record_get(r, "is_error"));
        p.label = failed ? "failure of" : "result of";
        int64_t offset = raw_int(raw_get(raw_get(p.call, "input"), "offset"), 1);
        if (!failed && call_file_use(raw_inside(raw_get(p.call, "name"))) == FILE_READ)
            p.first_line = MIN(MAX(1, offset), INT32_MAX);
    }
    add_passage(q, &p);
    for (struct raw_walk w = raw_walk(record_get(r, "images")); !q->text.len && raw_next(&w);)
        emit_raw(q->images, NULL, w.value);
}

/* turn is the number of the reply before the first message. */
static void search(struct query *q, const struct held_list *cleared, int64_t turn) {
    struct record reply = { 0 };
    for (const struct held *h = cleared->first; h; h = h->next) {
        bool is_reply = record_is(h->record, "assistant");
        turn += is_reply;
        reply = is_reply ? h->record : reply;
        int64_t own = turn + record_is(h->record, "user"); /* it belongs to the reply to it */
        if (q->turn && own != q->turn)
            continue;
        if (is_reply)
            add_reply(q, reply, own);
        else
            add_input(q, h->record, reply, own);
    }
}

int recall_run(const struct held_list *cleared, int64_t last_turn, jv input, struct buf *text,
               struct buf *images, struct error *err) {
    const char *quoted = json_str(input, "turn"); /* as small models write numbers */
    struct query q = { .turn = json_int(input, "turn", strtoll(quoted ? quoted : "0", NULL, 10)),
                       .text = span_trim(span_of(json_str(input, "text"))),
                       .call = span_of(json_str(input, "call")),
                       .images = images };
    int64_t turn = last_turn;
    for (const struct held *h = cleared->first; h; h = h->next)
        turn -= record_is(h->record, "assistant");
    if (q.turn ? q.turn <= turn || q.turn > last_turn + 1 : !q.text.len && !q.call.len)
        return fail(err, ERR_INPUT,
                    "Give a turn from %" PRId64 " to %" PRId64 ", or a text to find.",
                    turn > 0 ? turn + 1 : 1, last_turn);
    search(&q, cleared, turn);
    if (q.matches && q.matches <= SHARED_LINES) { /* again, now that their number is known */
        q.after = MIN(LINES_AFTER, SHARED_LINES / q.matches);
        q.before = MIN(LINES_BEFORE, q.after / 2);
        clip_free(&q.found);
        q.found = (struct clip){ 0 };
        search(&q, cleared, turn);
    }
    if (clip_render(&q.found, text))
        buf_puts(text, "\n[narrow it by turn, call or text to see the lines that are left out]");
    if (q.found.total == 0)
        buf_puts(text, "Nothing that was cleared has that.");
    clip_free(&q.found);
    return 0;
}
