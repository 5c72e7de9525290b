#include "import/pi_message.h"

#include "base/mem.h"
#include "record/record.h"
#include "record/usage.h"

static bool block_is(struct span block, const char *type) {
    return raw_is(raw_get(block, "type"), type);
}

static void emit_content(struct buf *out, const char *key, const char *lead, struct span content) {
    auto_buf struct buf text = { 0 };
    auto_buf struct buf images = { 0 };
    buf_puts(&text, lead);
    raw_text(&text, content);
    for (struct raw_walk w = raw_walk(content); raw_next(&w);) {
        if (block_is(w.value, "text")) {
            buf_puts(&text, text.len ? "\n" : "");
            raw_text(&text, raw_get(w.value, "text"));
        } else if (block_is(w.value, "image")) {
            emit_object(&images, NULL);
            emit_raw(&images, "media_type", raw_get(w.value, "mimeType"));
            emit_raw(&images, "data", raw_get(w.value, "data"));
            emit_object_end(&images);
        }
    }
    emit_text(out, key, buf_span(&text));
    emit_elements(out, "images", &images);
}

void pi_user_emit(struct buf *out, const char *lead, struct span content) {
    emit_record(out, "user");
    emit_content(out, "text", lead, content);
}

/* Signatures are left behind: they vouch for a conversation under Pi's prompt and tools. */
static void emit_block(struct buf *out, struct span block) {
    bool call = block_is(block, "toolCall"), thinking = block_is(block, "thinking");
    struct span text = raw_get(block, thinking ? "thinking" : "text");
    if (!call && (raw_inside(text).len == 0 || raw_true(raw_get(block, "redacted"))))
        return;
    emit_object(out, NULL);
    emit_str(out, "type", call ? "tool_call" : thinking ? "thinking" : "text");
    if (call) {
        struct span input = raw_get(block, "arguments");
        emit_raw(out, "id", raw_get(block, "id"));
        emit_raw(out, "name", raw_get(block, "name"));
        emit_raw(out, "input", raw_kind(input) == RAW_OBJECT ? input : span_of("{}"));
    } else {
        emit_raw(out, "text", text);
    }
    emit_object_end(out);
}

static const char *stop_of(struct span reason) {
    static const char *const stops[][2] = {
        { "toolUse", "tool_use" },
        { "length", "length" },
        { "error", "error" },
        { "aborted", "cancelled" },
    };
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        if (raw_is(reason, stops[i][0]))
            return stops[i][1];
    return "end";
}

static void emit_assistant(struct buf *out, struct span message, struct span content) {
    emit_record(out, "assistant");
    emit_array(out, "content");
    if (raw_kind(content) == RAW_STRING) {
        emit_object(out, NULL);
        emit_str(out, "type", "text");
        emit_raw(out, "text", content);
        emit_object_end(out);
    }
    for (struct raw_walk w = raw_walk(content); raw_next(&w);)
        emit_block(out, w.value);
    emit_array_end(out);
    emit_raw(out, "model", raw_get(message, "model"));
    emit_str(out, "stop", stop_of(raw_get(message, "stopReason")));
    struct span theirs = raw_get(message, "usage");
    struct usage usage = usage_of(theirs);
    usage.cache_read = raw_int(raw_get(theirs, "cacheRead"), 0);
    usage.cache_write = raw_int(raw_get(theirs, "cacheWrite"), 0);
    usage_emit(out, "usage", usage);
    emit_raw(out, "cost_usd", raw_get(raw_get(theirs, "cost"), "total"));
}

static void emit_result(struct buf *out, struct span message, struct span content) {
    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(message, "toolCallId"));
    emit_raw(out, "name", raw_get(message, "toolName"));
    emit_bool(out, "is_error", raw_true(raw_get(message, "isError")));
    emit_content(out, "content", "", content);
}

/* A command that the user ran with "!". */
static void emit_shell(struct buf *out, struct span message) {
    auto_buf struct buf text = { 0 };
    buf_puts(&text, "I ran a command myself.\n$ ");
    raw_text(&text, raw_get(message, "command"));
    buf_putc(&text, '\n');
    raw_text(&text, raw_get(message, "output"));
    int64_t status = raw_int(raw_get(message, "exitCode"), 0);
    if (status)
        buf_printf(&text, "\n[exit status %lld]", (long long)status);
    emit_record(out, "user");
    emit_text(out, "text", buf_span(&text));
}

bool pi_message_emit(struct buf *out, struct span message, struct span content) {
    struct span role = raw_get(message, "role");
    if (raw_is(role, "user") || raw_is(role, "custom") || raw_is(role, "hookMessage"))
        pi_user_emit(out, "", content);
    else if (raw_is(role, "assistant"))
        emit_assistant(out, message, content);
    else if (raw_is(role, "toolResult"))
        emit_result(out, message, content);
    else if (raw_is(role, "bashExecution") && !raw_true(raw_get(message, "excludeFromContext")))
        emit_shell(out, message);
    else
        return false;
    return true;
}
