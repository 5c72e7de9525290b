#include "tools/trail.h"

#include "base/limits.h"
#include "base/mem.h"
#include "record/call.h"
#include "text/patch.h"
#include "text/text.h"

#define WORDS_KEPT (8 * KIB)

enum { MOST_FILES = 50, MOST_COMMANDS = 10, COMMAND_BYTES = 160 };

static void take_words(struct trail *t, struct record reply) {
    auto_buf struct buf text = { 0 };
    record_reply_text(&text, reply);
    if (span_trim(buf_span(&text)).len == 0)
        return;
    buf_puts(&t->said, t->said.len ? "\n" : "");
    buf_add(&t->said, span_trim(buf_span(&text)));
    buf_drop(&t->said, t->said.len - utf8_tail(buf_span(&t->said), WORDS_KEPT).len);
}

static void take_command(struct trail *t, struct record call) {
    auto_mem char *command = raw_dup(raw_get(record_get(call, "input"), "command"));
    if (!command || !*command || !call_runs_commands(record_get(call, "name")))
        return;
    struct span first = { command, strcspn(command, "\n") };
    first = utf8_head(first, COMMAND_BYTES);
    buf_printf(&t->commands, "$ %.*s%s\n", SPAN_ARG(first), command[first.len] ? " ..." : "");
    if (span_count_lines(buf_span(&t->commands)) > MOST_COMMANDS)
        buf_drop(&t->commands, strcspn(t->commands.data, "\n") + 1);
}

static void note_changed(struct trail *t, struct span path) {
    auto_mem char *name = span_dup(path);
    if (*name)
        json_set(&t->changed, name, jv_true());
}

static void take_diff(struct trail *t, struct record result) {
    auto_buf struct buf diff = { 0 };
    raw_text(&diff, raw_get(record_get(result, "details"), "diff"));
    for (struct patch_reader r = { buf_span(&diff) }; patch_next(&r);) {
        if (!patch_at_heading(&r))
            continue;
        struct patch_heading heading = patch_read_heading(&r);
        note_changed(t, heading.old);
        note_changed(t, heading.new);
    }
}

void trail_take(struct trail *t, struct record event) {
    if (record_is(event, "assistant"))
        take_words(t, event);
    else if (record_is(event, "tool_call"))
        take_command(t, event);
    else if (record_is(event, "tool_result"))
        take_diff(t, event);
}

void trail_tell_words(struct buf *out, const struct trail *t) {
    if (t->said.len)
        buf_printf(out, "\n\nIt had said:\n%s", t->said.data);
}

void trail_tell_files(struct buf *out, const struct trail *t) {
    size_t count = 0;
    for (struct json_walk w = json_walk(t->changed); count < MOST_FILES && json_next(&w); count++)
        buf_printf(out, "%s%s", count ? ", " : "\n\nIt edited: ", w.key);
    if (json_length(t->changed) > count)
        buf_printf(out, " and %zu more", json_length(t->changed) - count);
}

void trail_tell_commands(struct buf *out, const struct trail *t) {
    if (t->commands.len)
        buf_printf(out, "\n\nIts last commands, which may have changed files too:\n%.*s",
                   SPAN_ARG(span_trim(buf_span(&t->commands))));
}

void trail_free(struct trail *t) {
    buf_free(&t->said);
    jv_free(t->changed);
    buf_free(&t->commands);
    *t = (struct trail){ 0 };
}
