#include "plugins/answer.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"

#define MOST_COMMAND_OUTPUT (64 * KIB)
#define MOST_RESULT (50 * KIB)

const char *answer_type(enum request_kind kind) {
    static const char *const types[] = {
        [REQUEST_LOAD] = "ready",
        [REQUEST_TOOL] = "tool_result",
        [REQUEST_COMMAND] = "invoked",
        [REQUEST_EVENT] = "done",
    };
    return types[kind];
}

static void give_result(struct plugin *p, const struct request *request, struct span content,
                        bool is_error) {
    struct buf *out = &p->context->returns;
    struct span call = buf_span(&request->line);
    auto_buf struct buf kept = { 0 };
    if (content.len > MOST_RESULT) {
        struct span head = utf8_head(content, MOST_RESULT / 2);
        struct span tail = utf8_tail(content, MOST_RESULT / 2);
        buf_add(&kept, head);
        buf_printf(&kept, "\n[%zu bytes left out]\n", content.len - head.len - tail.len);
        buf_add(&kept, tail);
        content = buf_span(&kept);
    }
    auto_mem char *note = raw_dup(raw_get(call, "note"));
    auto_buf struct buf text = { 0 };
    if (note)
        buf_printf(&text, "%s\n", note);
    buf_add(&text, content);
    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_raw(out, "name", raw_get(call, "name"));
    emit_bool(out, "is_error", is_error);
    emit_text(out, "content", buf_span(&text));
    emit_raw(out, "input", raw_get(call, "input"));
    emit_object(out, "details");
    emit_str(out, "plugin", p->name);
    emit_int(out, "duration_ms", p->asked ? clock_ms() - p->started : 0);
    emit_object_end(out);
    emit_end(out);
}

static void end_command(struct plugin *p, const char *error) {
    if (error)
        plugin_tell(p, "warning", "%s", error);
    emit_record(&p->context->out, "invoked");
    emit_str(&p->context->out, "error", error);
    emit_end(&p->context->out);
}

static void obey_command(struct plugin *p, struct record answer) {
    auto_mem char *print = raw_dup(record_get(answer, "print"));
    auto_mem char *message = raw_dup(record_get(answer, "send_user_message"));
    auto_mem char *error = raw_dup(record_get(answer, "error"));
    const char *text = print ? print : message ? message : error;
    if (!text || (print != NULL) + (message != NULL) + (error != NULL) > 1) {
        end_command(p, "its answer needs one string: print, send_user_message or error");
        return;
    }
    if (strlen(text) > MOST_COMMAND_OUTPUT) {
        end_command(p, "its answer is past the limit of 64 KiB");
        return;
    }
    if (print && *print)
        plugin_tell(p, "info", "%s", print);
    if (message)
        plugin_speak(p, message);
    end_command(p, error);
}

void answer_given(struct plugin *p, const struct request *request, struct record answer) {
    auto_buf struct buf content = { 0 };
    switch (request->kind) {
    case REQUEST_LOAD:
        p->loaded = true;
        break;
    case REQUEST_TOOL:
        raw_text(&content, record_get(answer, "content"));
        if (raw_kind(record_get(answer, "content")) == RAW_STRING)
            give_result(p, request, buf_span(&content), raw_true(record_get(answer, "is_error")));
        else
            answer_failed(p, request, "its result needs a string in \"content\"");
        break;
    case REQUEST_COMMAND:
        obey_command(p, answer);
        break;
    case REQUEST_EVENT:
        break;
    }
}

void answer_failed(struct plugin *p, const struct request *request, const char *why) {
    auto_mem char *message = mem_format("The plugin '%s' failed: %s", p->name, why);
    switch (request->kind) {
    case REQUEST_LOAD:
        plugin_tell(p, "warning", "%s: %s", p->loaded ? "cannot restart" : "skipped", why);
        break;
    case REQUEST_TOOL:
        give_result(p, request, span_of(message), true);
        break;
    case REQUEST_COMMAND:
        end_command(p, why);
        break;
    case REQUEST_EVENT:
        if (p->asked)
            plugin_tell(p, "warning", "failed on an event: %s", why);
        else
            p->dropped++;
        break;
    }
}
