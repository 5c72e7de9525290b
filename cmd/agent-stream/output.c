#include "output.h"

#include "base/mem.h"
#include "cli/cli.h"
#include "config/settings.h"
#include "io/fd.h"
#include "record/record.h"

struct buf *output_deltas(struct output *o) {
    /* A pipe gets the text once it is final, since a retry cannot take back what was sent. */
    return o->raw || (o->text && !o->terminal) ? NULL : &o->pending;
}

struct reply output_reply(struct output *o, bool deltas, jv settings) {
    return (struct reply){ deltas ? output_deltas(o) : NULL, o->raw ? &o->events : NULL,
                           .keeps_tags = !settings_true(settings, "inline_think_tags") };
}

static void show_words(struct output *o, struct buf *shown, struct span words) {
    if (o->terminal)
        plain_feed(&o->plain, shown, words);
    else if (o->text)
        plain_add_document(shown, words);
    else
        buf_add(shown, words);
    if (words.len)
        o->line_open = !span_ends(words, "\n");
}

static void end_line(struct output *o, struct buf *shown) {
    if (o->line_open)
        show_words(o, shown, span_of("\n"));
}

static void show_text(struct output *o, struct buf *shown, struct record r) {
    auto_buf struct buf words = { 0 };
    if (record_is(r, "text_delta"))
        raw_text(&words, record_get(r, "text"));
    else if (record_is(r, "assistant") && !o->terminal && !raw_is(record_get(r, "stop"), "error"))
        record_reply_text(&words, r);
    else if (record_is(r, "model") || record_is(r, "vendor"))
        raw_text(&words, record_get(r, record_is(r, "model") ? "id" : "name"));
    o->cut |= record_is(r, "assistant") && raw_is(record_get(r, "stop"), "length");
    show_words(o, shown, buf_span(&words));
    if (!span_ends(r.type, "_delta"))
        end_line(o, shown);
}

/* Strings are shown bare, as by jq -r. */
static int show_filtered(struct output *o, struct buf *shown, struct span line, struct error *err) {
    auto_jv jv input = json_of_raw(line), results = jv_invalid();
    if (filter_run(o->filter, input, &results, err) < 0)
        return fail_context(err, "--jq");
    for (size_t i = 0; i < json_length(results); i++) {
        auto_jv jv result = json_at(results, i);
        if (json_is(result, JV_KIND_STRING))
            show_words(o, shown, json_span(result));
        else
            emit_jv(shown, NULL, result);
        buf_putc(shown, '\n');
    }
    return 0;
}

/* Where records are not shown, those that the user should know of go to stderr. */
static int mention(struct buf *shown, struct record r, struct error *err) {
    auto_buf struct buf sources = { 0 };
    if (record_is(r, "assistant"))
        record_reply_sources(&sources, r);
    if (!sources.len && !record_is(r, "retry") && !record_is(r, "notice"))
        return 0;
    if (fd_flush(STDOUT_FILENO, shown, err) < 0)
        return -1;
    auto_mem char *message = raw_dup(record_get(r, "message"));
    int64_t seconds = (raw_int(record_get(r, "delay_ms"), 0) + 500) / 1000;
    if (sources.len)
        cli_say("%s", sources.data);
    else if (seconds)
        cli_say("trying again in %lld s after: %s", (long long)seconds, message);
    else
        cli_say("%s%s", record_is(r, "retry") ? "trying again after: " : "", message);
    return 0;
}

static int convert(struct output *o, struct buf *shown, struct error *err) {
    struct span rest = buf_span(o->raw ? &o->events : &o->pending), line;
    if (!o->filter && !o->text)
        buf_add(shown, rest);
    while (o->filter && span_split(&rest, '\n', &line))
        if (show_filtered(o, shown, line, err) < 0)
            return -1;
    rest = buf_span(&o->pending);
    while ((o->text || o->raw) && span_split(&rest, '\n', &line)) {
        if (o->text)
            show_text(o, shown, record_trust(line));
        if (mention(shown, record_trust(line), err) < 0)
            return -1;
    }
    return 0;
}

int output_flush(struct output *o, struct error *err) {
    auto_buf struct buf shown = { 0 };
    bool as_is = !o->text && !o->raw && !o->filter;
    int result = as_is ? 0 : convert(o, &shown, err);
    if (result == 0)
        result = fd_flush(STDOUT_FILENO, as_is ? &o->pending : &shown, err);
    buf_free(&o->pending);
    buf_free(&o->events);
    return result;
}

void output_free(struct output *o) {
    buf_free(&o->pending);
    buf_free(&o->events);
    filter_free(o->filter);
    *o = (struct output){ 0 };
}
