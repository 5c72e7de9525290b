#include "import/foreign.h"

#include "base/mem.h"
#include "record/record.h"
#include "text/text.h"
#include "json/json.h"

enum {
    MOST_PROBED = 200,
    INPUT_LEVEL = 4, /* the record, its content, the block, and an object round the input */
};

#define NONE SIZE_MAX

/* Missing unless the line is a JSON object. Lent from line or scratch. */
static struct span parse(struct span line, struct buf *scratch, size_t *torn) {
    line = span_trim(utf8_without_bom(line));
    if (line.len && check_json(&line, scratch, &(struct error){ 0 }) == 0 &&
        raw_kind(line) == RAW_OBJECT)
        return line;
    *torn += line.len > 0;
    return (struct span){ 0 };
}

static bool has_line_with(struct span text, const char *first, const char *second) {
    auto_buf struct buf scratch = { 0 };
    size_t torn = 0, count = 0;
    for (struct span line; count++ < MOST_PROBED && span_split(&text, '\n', &line);) {
        line = parse(line, &scratch, &torn);
        if (raw_get(line, first).ptr && raw_get(line, second).ptr)
            return true;
    }
    return false;
}

bool claude_recognize(struct span text) {
    return has_line_with(text, "parentUuid", "uuid");
}

bool codex_recognize(struct span text) {
    return has_line_with(text, "payload", "timestamp");
}

/* Writing our records. Both programs spread one reply over several lines. */

struct record_writer {
    struct buf *out;
    struct buf time, model; /* raw */
    struct buf blocks;      /* of the reply that is not yet written */
    bool has_calls;
    jv names; /* of the tools, by the ids of calls that have no result yet */
};

static void writer_free(struct record_writer *w) {
    buf_free(&w->time);
    buf_free(&w->model);
    buf_free(&w->blocks);
    jv_free(w->names);
}

#define auto_writer __attribute__((cleanup(writer_free)))

static void keep_string(struct buf *kept, struct span raw) {
    if (raw_kind(raw) != RAW_STRING)
        return;
    buf_set(kept, raw);
}

static void end_record(struct record_writer *w) {
    if (w->time.len)
        emit_raw(w->out, "time", buf_span(&w->time));
    emit_end(w->out);
}

static void end_reply(struct record_writer *w) {
    if (!w->blocks.len)
        return;
    emit_record(w->out, "assistant");
    emit_elements(w->out, "content", &w->blocks);
    if (w->model.len)
        emit_raw(w->out, "model", buf_span(&w->model));
    emit_str(w->out, "stop", w->has_calls ? "tool_use" : "end");
    end_record(w);
    buf_resize(&w->blocks, 0);
    w->has_calls = false;
}

static bool is_type(struct span block, const char *type) {
    return raw_is(raw_get(block, "type"), type);
}

static void add_image(struct buf *images, struct span block) {
    struct span source = raw_get(block, "source"), url = raw_inside(raw_get(block, "image_url"));
    const char *mark = span_starts(url, "data:") ? memmem(url.ptr, url.len, ";base64,", 8) : NULL;
    if (!mark && !(is_type(block, "image") && is_type(source, "base64")))
        return;
    emit_object(images, NULL);
    emit_quoted(images, "media_type",
                mark ? span_between(url.ptr + strlen("data:"), mark)
                     : raw_inside(raw_get(source, "media_type")));
    emit_quoted(images, "data",
                mark ? span_between(mark + strlen(";base64,"), url.ptr + url.len)
                     : raw_inside(raw_get(source, "data")));
    emit_object_end(images);
}

/* What the program, and not the user, put into a user's message. */
static bool is_aside(struct span text) {
    static const char *const openings[] = {
        "<system-reminder>",        "<local-command-",     "<command-name>/",
        "<environment_context>",    "<user_instructions>", "<permissions instr",
        "# AGENTS.md instructions", "<turn_aborted>",
    };
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (span_starts(text, openings[i]))
            return true;
    return false;
}

/* content is raw: a string, or blocks. */
static void gather(struct span content, bool of_user, struct buf *text, struct buf *images) {
    if (!of_user || !is_aside(raw_inside(content)))
        raw_text(text, content);
    for (struct raw_walk w = raw_walk(content); raw_next(&w);) {
        struct span words = raw_get(w.value, "text");
        add_image(images, w.value);
        if (raw_inside(words).len == 0 || (of_user && is_aside(raw_inside(words))))
            continue;
        buf_puts(text, text->len ? "\n" : "");
        raw_text(text, words);
    }
}

static void write_result(struct record_writer *w, struct span raw_id, struct span content,
                         bool failed) {
    auto_mem char *id = raw_dup(raw_id);
    auto_buf struct buf text = { 0 }, images = { 0 };
    if (!id || !json_str(w->names, id))
        return;
    end_reply(w);
    gather(content, false, &text, &images);
    emit_record(w->out, "tool_result");
    emit_str(w->out, "id", id);
    emit_str(w->out, "name", json_str(w->names, id));
    emit_bool(w->out, "is_error", failed);
    emit_text(w->out, "content", buf_span(&text));
    emit_elements(w->out, "images", &images);
    end_record(w);
    json_set(&w->names, id, jv_invalid());
}

static void write_user(struct record_writer *w, struct span content) {
    auto_buf struct buf text = { 0 }, images = { 0 };
    gather(content, true, &text, &images);
    if (!span_trim(buf_span(&text)).len && !images.len)
        return;
    end_reply(w);
    emit_record(w->out, "user");
    emit_text(w->out, "text", buf_span(&text));
    emit_elements(w->out, "images", &images);
    end_record(w);
}

static void write_summary(struct record_writer *w, struct span content) {
    auto_buf struct buf text = { 0 }, images = { 0 };
    gather(content, false, &text, &images);
    end_reply(w);
    emit_record(w->out, "compaction");
    emit_text(w->out, "summary", buf_span(&text));
    emit_int(w->out, "kept", 0);
    emit_str(w->out, "reason", "threshold");
    end_record(w);
}

static void add_text(struct record_writer *w, struct span raw) {
    if (raw_blank(raw))
        return;
    emit_object(&w->blocks, NULL);
    emit_str(&w->blocks, "type", "text");
    emit_raw(&w->blocks, "text", raw);
    emit_object_end(&w->blocks);
}

/* An input that is no object goes into one. So does, as text, one too deep for a record. */
static void add_call(struct record_writer *w, struct span raw_id, struct span raw_name,
                     struct span input) {
    auto_mem char *id = raw_dup(raw_id), *name = raw_dup(raw_name);
    if (!id || !name || json_str(w->names, id))
        return;
    json_set(&w->names, id, jv_string(name));
    w->has_calls = true;
    emit_object(&w->blocks, NULL);
    emit_str(&w->blocks, "type", "tool_call");
    emit_str(&w->blocks, "id", id);
    emit_str(&w->blocks, "name", name);
    auto_buf struct buf scratch = { 0 };
    bool fits =
        !input.ptr || check_json_within(INPUT_LEVEL, &input, &scratch, &(struct error){ 0 }) == 0;
    if (fits && raw_kind(input) == RAW_OBJECT) {
        emit_raw(&w->blocks, "input", input);
    } else {
        emit_object(&w->blocks, "input");
        (fits ? emit_raw : emit_text)(&w->blocks, "input", input);
        emit_object_end(&w->blocks);
    }
    emit_object_end(&w->blocks);
}

/* Claude Code. */

struct foreign_entry {
    struct span line;
    size_t parent; /* an earlier entry, or NONE */
    size_t reply;  /* the first entry of the reply that it is a part of or answers; or itself */
    bool is_kept;  /* set on such a first entry, or on a message of the user's */
};

static size_t find(jv by_id, struct span raw_id) {
    auto_mem char *id = raw_dup(raw_id);
    return id ? (size_t)json_int(by_id, id, -1) : NONE;
}

static void note(jv *by_id, struct span raw_id, size_t index) {
    auto_mem char *id = raw_dup(raw_id);
    if (id)
        json_set(by_id, id, jv_number((double)index));
}

/* The calls of one reply and their results branch, so they are kept or dropped together. */
static size_t reply_of(jv *replies, struct span message, size_t index) {
    size_t reply = find(*replies, raw_get(message, "id"));
    reply = reply == NONE ? index : reply;
    note(replies, raw_get(message, "id"), reply);
    for (struct raw_walk w = raw_walk(raw_get(message, "content")); raw_next(&w);) {
        size_t call = find(*replies, raw_get(w.value, "tool_use_id"));
        reply = call == NONE ? reply : call;
        note(replies, raw_get(w.value, "id"), reply);
    }
    return reply;
}

static void write_claudes(struct record_writer *w, struct span line, bool results) {
    struct span message = raw_get(line, "message"), content = raw_get(message, "content");
    if (results != is_type(line, "user"))
        return;
    keep_string(&w->time, raw_get(line, "timestamp"));
    if (raw_true(raw_get(line, "isCompactSummary"))) {
        write_summary(w, content);
    } else if (is_type(line, "user")) {
        for (struct raw_walk b = raw_walk(content); raw_next(&b);)
            write_result(w, raw_get(b.value, "tool_use_id"), raw_get(b.value, "content"),
                         raw_true(raw_get(b.value, "is_error")));
        if (!raw_true(raw_get(line, "isMeta")))
            write_user(w, content);
    } else if (is_type(line, "assistant") && !raw_is(raw_get(message, "model"), "<synthetic>")) {
        keep_string(&w->model, raw_get(message, "model"));
        add_text(w, content);
        for (struct raw_walk b = raw_walk(content); raw_next(&b);) {
            add_text(w, raw_get(b.value, "text"));
            if (is_type(b.value, "tool_use"))
                add_call(w, raw_get(b.value, "id"), raw_get(b.value, "name"),
                         raw_get(b.value, "input"));
        }
    }
}

static int by_reply(const void *a, const void *b) {
    const struct foreign_entry *x = a, *y = b;
    return x->reply != y->reply ? (x->reply > y->reply) - (x->reply < y->reply)
                                : (x->line.ptr > y->line.ptr) - (x->line.ptr < y->line.ptr);
}

static void write_path(struct record_writer *w, struct foreign_entry *entries, size_t count,
                       size_t last) {
    auto_buf struct buf scratch = { 0 };
    size_t torn = 0;
    for (size_t i = last; i != NONE; i = entries[i].parent)
        entries[entries[i].reply].is_kept = true;
    qsort(entries, count, sizeof *entries, by_reply);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].reply == entries[first].reply)
            end++;
        /* All of a reply, then its results. */
        for (int results = 0; results < 2 && entries[first].is_kept; results++)
            for (size_t i = first; i < end; i++)
                write_claudes(w, parse(entries[i].line, &scratch, &torn), results);
    }
    end_reply(w);
}

size_t claude_convert(struct buf *out, struct span text) {
    auto_writer struct record_writer w = { out };
    auto_mem struct foreign_entry *entries = NULL;
    auto_jv jv by_id = jv_object(), replies = jv_object();
    auto_buf struct buf scratch = { 0 }, title = { 0 };
    size_t count = 0, torn = 0, last = NONE;
    for (struct span saved; span_split(&text, '\n', &saved);) {
        struct span line = parse(saved, &scratch, &torn), id = raw_get(line, "uuid");
        keep_string(&title, raw_get(line, "customTitle"));
        if (!id.ptr || raw_true(raw_get(line, "isSidechain")) || find(by_id, id) != NONE)
            continue;
        /* A compaction starts a new chain, and a torn line breaks one: both go on from the last. */
        struct span named = raw_get(line, "parentUuid");
        size_t parent = find(by_id, named);
        if (parent == NONE &&
            (raw_kind(named) == RAW_STRING || raw_is(raw_get(line, "subtype"), "compact_boundary")))
            parent = last;
        note(&by_id, id, count);
        entries = mem_grow(entries, count, sizeof *entries);
        entries[count] =
            (struct foreign_entry){ saved, parent,
                                    reply_of(&replies, raw_get(line, "message"), count) };
        last = raw_get(line, "message").ptr ? count : last;
        count++;
    }
    if (entries)
        write_path(&w, entries, count, last);
    if (title.len) {
        emit_record(out, "name");
        emit_raw(out, "name", buf_span(&title));
        emit_end(out);
    }
    return torn;
}

/* Codex. */

static void write_item(struct record_writer *w, struct span item) {
    struct span id = raw_get(item, "call_id"), content = raw_get(item, "content");
    struct span role = raw_get(item, "role"), output = raw_get(item, "output");
    if (raw_is(role, "user")) {
        write_user(w, content);
    } else if (raw_is(role, "assistant")) {
        for (struct raw_walk b = raw_walk(content); raw_next(&b);)
            add_text(w, raw_get(b.value, "text"));
    } else if (output.ptr) {
        write_result(w, id, raw_kind(output) == RAW_OBJECT ? raw_get(output, "content") : output,
                     false);
    } else if (is_type(item, "function_call")) {
        auto_buf struct buf arguments = { 0 }, scratch = { 0 };
        size_t torn = 0;
        raw_text(&arguments, raw_get(item, "arguments"));
        struct span input = parse(buf_span(&arguments), &scratch, &torn);
        add_call(w, id, raw_get(item, "name"), input.ptr ? input : raw_get(item, "arguments"));
    } else if (is_type(item, "custom_tool_call")) {
        add_call(w, id, raw_get(item, "name"), raw_get(item, "input"));
    } else if (is_type(item, "local_shell_call")) {
        add_call(w, id, span_of("\"shell\""), raw_get(item, "action"));
    }
}

size_t codex_convert(struct buf *out, struct span text) {
    auto_writer struct record_writer w = { out };
    auto_buf struct buf scratch = { 0 };
    size_t torn = 0;
    for (struct span line; span_split(&text, '\n', &line);) {
        line = parse(line, &scratch, &torn);
        struct span payload = raw_get(line, "payload");
        keep_string(&w.time, raw_get(line, "timestamp"));
        if (is_type(line, "turn_context")) {
            end_reply(&w);
            keep_string(&w.model, raw_get(payload, "model"));
        } else if (is_type(line, "response_item")) {
            write_item(&w, payload);
        } else if (is_type(line, "compacted") && !raw_blank(raw_get(payload, "message"))) {
            /* With no message the summary is encrypted, and what it sums up must stay. */
            write_summary(&w, raw_get(payload, "message"));
        }
    }
    end_reply(&w);
    return torn;
}
