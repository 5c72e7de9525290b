#include "clearing/recall.h"

#include <inttypes.h>

#include "base/embed.h"
#include "base/mem.h"
#include "output/clip.h"
#include "text/text.h"

EMBED(recall_record, "cmd/agent-loop/clearing/recall.json");
const char *const recall_tool = recall_record;

enum { BEFORE_MATCH = 100, LINE_BYTES = 300 };

static void add_call(struct buf *out, struct span block) {
    buf_printf(out, "[you called %.*s]\n", SPAN_ARG(raw_inside(raw_get(block, "name"))));
    for (struct raw_walk w = raw_walk(raw_get(block, "input")); raw_next(&w);) {
        buf_printf(out, "%.*s: ", SPAN_ARG(raw_inside(w.key)));
        if (raw_kind(w.value) == RAW_STRING)
            raw_text(out, w.value);
        else
            buf_add(out, w.value);
        buf_putc(out, '\n');
    }
}

static void add_text(struct buf *out, const char *label, struct span raw) {
    buf_printf(out, "[%s]\n", label);
    raw_text(out, raw);
    buf_puts(out, span_ends(buf_span(out), "\n") ? "" : "\n");
}

static void add_message(struct buf *out, struct record r) {
    if (record_is(r, "user")) {
        add_text(out, "user", record_get(r, "text"));
    } else if (record_is(r, "tool_result")) {
        add_text(out, raw_true(record_get(r, "is_error")) ? "failed" : "result",
                 record_get(r, "content"));
    } else {
        for (struct raw_walk w = raw_walk(record_get(r, "content")); raw_next(&w);)
            if (raw_is(raw_get(w.value, "type"), "text"))
                add_text(out, "you said", raw_get(w.value, "text"));
            else if (raw_is(raw_get(w.value, "type"), "tool_call"))
                add_call(out, w.value);
    }
}

static void add_matches(struct buf *out, struct span text, const char *wanted, int64_t turn) {
    for (struct span line; span_split(&text, '\n', &line);) {
        const char *match = memmem(line.ptr, line.len, wanted, strlen(wanted));
        if (!match)
            continue;
        struct span before = utf8_tail(span_between(line.ptr, match), BEFORE_MATCH);
        struct span shown = span_between(before.ptr, line.ptr + line.len);
        buf_printf(out, "%" PRId64 ": %.*s\n", turn, SPAN_ARG(utf8_head(shown, LINE_BYTES)));
    }
}

int recall_run(const struct held_list *cleared, int64_t last_turn, jv input, struct buf *text,
               struct buf *images, struct error *err) {
    const char *quoted = json_str(input, "turn"); /* as small models write numbers */
    int64_t wanted_turn = json_int(input, "turn", strtoll(quoted ? quoted : "0", NULL, 10)),
            turn = last_turn;
    const char *wanted = span_of(json_str(input, "text")).len ? json_str(input, "text") : NULL;
    for (const struct held *h = cleared->first; h; h = h->next)
        turn -= record_is(h->record, "assistant");
    if (wanted_turn ? wanted_turn <= turn || wanted_turn > last_turn + 1 : !wanted)
        return fail(err, ERR_INPUT,
                    "Give a turn from %" PRId64 " to %" PRId64 ", or a text to find.",
                    turn > 0 ? turn + 1 : 1, last_turn);
    auto_clip struct clip found = { 0 };
    for (const struct held *h = cleared->first; h; h = h->next) {
        turn += record_is(h->record, "assistant");
        int64_t own = turn + record_is(h->record, "user"); /* it belongs to the reply to it */
        if (wanted_turn && own != wanted_turn)
            continue;
        auto_buf struct buf message = { 0 }, matches = { 0 };
        add_message(&message, h->record);
        if (wanted)
            add_matches(&matches, buf_span(&message), wanted, own);
        clip_add(&found, buf_span(wanted ? &matches : &message));
        for (struct raw_walk w = raw_walk(record_get(h->record, "images"));
             !wanted && raw_next(&w);)
            emit_raw(images, NULL, w.value);
    }
    if (clip_render(&found, text))
        buf_puts(text, "\n[give both turn and text to see the lines that are left out]");
    if (found.total == 0)
        buf_puts(text, "Nothing that was cleared has that.");
    return 0;
}
