/* The host calls by which a plugin addresses the user or the model. */
#include "plugins/host.h"

#include "base/clock.h"
#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "plugins/resources.h"
#include "record/call.h"
#include "text/text.h"

enum { MOST_NOTICES = 10, MOST_MESSAGES = 20, MOST_LINE = 2000 };
#define MOST_CONTEXT (4 * KIB)
#define MOST_MESSAGE (64 * KIB)

static void host_refuse(struct plugin *p, const char *why) {
    emit_record(&p->link->out.data, "reply");
    emit_str(&p->link->out.data, "error", why);
    emit_end(&p->link->out.data);
}

/* One line, so that no part of it is shown without the plugin's name. */
static char *as_line(const char *text) {
    struct buf line = { 0 };
    plain_add(&line, span_trim(utf8_head(span_of(text), MOST_LINE)));
    for (size_t i = 0; i < line.len; i++)
        if (line.data[i] == '\n')
            line.data[i] = ' ';
    return buf_take(&line);
}

static int host_log(struct plugin *p, jv call, struct buf *value, struct error *err) {
    static const char *const levels[] = { "trace", "info", "warn", "error" };
    (void)value;
    int64_t level = json_int(call, "level", 1);
    if (level < 0 || level >= (int64_t)COUNT_OF(levels))
        return fail(err, ERR_INPUT, "a level is 0 (trace), 1 (info), 2 (warn) or 3 (error)");
    auto_mem char *line = as_line(json_str(call, "message"));
    cli_say("[plugin %s] %s: %s", p->name, levels[level], line);
    return HOST_DONE;
}

static int host_notify(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    if (++p->host.notices > MOST_NOTICES)
        return fail(err, ERR_LIMIT, "past the limit of %d notices in a run", MOST_NOTICES);
    auto_mem char *line = as_line(json_str(call, "text"));
    plugin_tell(p, "info", "%s", line);
    return HOST_DONE;
}

void host_report(struct plugin *p) {
    if (p->host.notices <= MOST_NOTICES)
        return;
    plugin_tell(p, "warning", "%d more of its notices were not shown",
                p->host.notices - MOST_NOTICES);
    p->host.notices = MOST_NOTICES;
}

void host_emit_context(const struct plugin *p, struct buf *out) {
    auto_mem char *name = mem_format("plugin:%s", p->path);
    auto_mem char *text =
        mem_format("# From the plugin '%s'\n\n%s", p->name, buf_str(&p->host.context));
    emit_record(out, "system");
    emit_str(out, "name", name);
    emit_str(out, "text", p->host.context.len ? text : "");
    emit_end(out);
}

void host_set_context(struct plugin *p, const char *text) {
    if (span_is(buf_span(&p->host.context), text))
        return;
    buf_resize(&p->host.context, 0);
    buf_puts(&p->host.context, text);
    if (*text)
        plugin_tell(p, "info", "set its part of the system prompt (%zu bytes)", strlen(text));
    else
        plugin_tell(p, "info", "cleared its part of the system prompt");
    if (p->loaded && p->context->setup.supervised) /* else it is announced with the tools */
        host_emit_context(p, &p->context->out);
}

static int host_context(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    if (strlen(json_str(call, "text")) > MOST_CONTEXT)
        return fail(err, ERR_TOO_BIG, "past the limit of 4 KiB; the old text stays");
    host_set_context(p, json_str(call, "text"));
    return HOST_DONE;
}

void host_begin_run(struct plugin *p, struct span arguments) {
    auto_mem char *prompt = raw_dup(raw_get(arguments, "prompt"));
    const struct buf *sent = &p->host.last_message;
    bool own = prompt && sent->len && strstr(prompt, buf_str(sent));
    p->host.message = own ? MESSAGE_RUNNING : MESSAGE_NONE;
    p->host.notices = 0;
}

static int host_send_message(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    struct span text = span_of(json_str(call, "text"));
    if (!p->context->setup.can_ask)
        return fail(err, ERR_POLICY, "messages are refused in print mode");
    if (!p->loaded)
        return fail(err, ERR_POLICY, "messages are refused while the plugin loads");
    if (span_trim(text).len == 0 || text.len > MOST_MESSAGE)
        return fail(err, ERR_INPUT, "a message is from 1 byte to 64 KiB");
    if (p->host.message == MESSAGE_PENDING)
        return fail(err, ERR_BUSY, "its last message is still pending");
    if (p->host.message == MESSAGE_RUNNING)
        return fail(err, ERR_BUSY, "no message can be sent during a run that the plugin started");
    if (p->host.messages >= MOST_MESSAGES)
        return fail(err, ERR_LIMIT, "past the limit of %d messages in a session", MOST_MESSAGES);
    p->host.messages++;
    p->host.message = MESSAGE_PENDING;
    buf_set(&p->host.last_message, span_trim(text));
    plugin_speak(p, text.ptr);
    return HOST_DONE;
}

/* call_tool: a built-in tool, through the hooks and the rules like any call of the model's. */

enum { MOST_SECONDS = 30, MOST_SHOWN = 200 };

/* Random, so that no model can have its own call's result taken for a plugin's. */
static const char *id_prefix(void) {
    static struct id prefix;
    if (!prefix.text[0])
        prefix = id_token();
    return prefix.text;
}

bool host_made_call(struct span id) {
    return span_starts(id, id_prefix());
}

/* Appends the call, spelled our way and with a command's time bounded. */
static void emit_call(struct buf *out, const struct plugin *p, const char *name, jv given) {
    auto_buf struct buf call = { 0 }, normal = { 0 };
    emit_record(&call, "tool_call");
    emit_str(&call, "name", name);
    emit_jv(&call, "input", given);
    emit_object_end(&call);
    call_normalize(&normal, buf_span(&call));
    auto_jv jv input = json_of_raw(raw_get(buf_span(&normal), "input"));
    double timeout = json_number(input, "timeout", 0);
    if (strcmp(name, "bash") == 0 && !(timeout > 0 && timeout <= MOST_SECONDS))
        json_set(&input, "timeout", jv_number(MOST_SECONDS));
    emit_record(out, "tool_call");
    emit_str(out, "id", p->awaited_call);
    emit_str(out, "name", name);
    emit_jv(out, "input", input);
    emit_str(out, "from", p->name);
    emit_end(out);
}

static int host_call_tool(struct plugin *p, jv call, struct buf *value, struct error *err) {
    static unsigned long made;
    (void)value;
    const char *name = json_str(call, "name");
    auto_jv jv granted = json_get(p->grants, "allow_tools");
    auto_jv jv input = json_get(call, "input");
    if (!json_includes(granted, name))
        return fail(err, ERR_POLICY, "'%s' is not granted; add it to this plugin's allow_tools",
                    name);
    if (jv_is_valid(input) && !json_is(input, JV_KIND_OBJECT))
        return fail(err, ERR_INPUT, "call_tool needs an object in \"input\"");
    if (!p->context->setup.supervised || p->context->input_ended || !p->loaded)
        return fail(err, ERR_STAGE, "tools can be called only while agent-loop runs, once loaded");

    p->awaited_call = mem_format("%s-%lu", id_prefix(), ++made);
    emit_call(&p->context->returns, p, name, input);
    auto_buf struct buf shown = { 0 };
    emit_jv(&shown, NULL, input);
    plugin_tell(p, "info", "calls %s %.*s%s", name,
                SPAN_ARG(utf8_head(buf_span(&shown), MOST_SHOWN)),
                shown.len > MOST_SHOWN ? "..." : "");
    /* The tool keeps its own time, and the user may be asked about the call. */
    p->time_left = p->deadline - clock_ms();
    p->deadline = CLOCK_NEVER;
    return HOST_LATER;
}

void host_take_result(struct plugin *p, struct span result) {
    if (!p->awaited_call || !raw_is(raw_get(result, "id"), p->awaited_call))
        return;
    free(take_mem(&p->awaited_call));
    p->deadline = clock_ms() + p->time_left;
    if (raw_true(raw_get(raw_get(result, "details"), "blocked"))) {
        auto_mem char *why = raw_dup(raw_get(result, "content"));
        host_refuse(p, why ? why : "blocked");
        return;
    }
    struct buf *out = &p->link->out.data;
    emit_record(out, "reply");
    emit_object(out, "value");
    emit_raw(out, "content", raw_get(result, "content"));
    emit_bool(out, "is_error", raw_true(raw_get(result, "is_error")));
    emit_object_end(out);
    emit_end(out);
}

static const struct host_call_row {
    const char *name;
    const char *grant;    /* the setting that must be true */
    const char *texts[2]; /* the fields that must be strings */
    host_handler *handle;
} table[] = {
    { "log", NULL, { "message" }, host_log },
    { "notify", NULL, { "text" }, host_notify },
    { "fs_read", "allow_fs", { "path" }, host_fs_read },
    { "http_get", "allow_network", { "url" }, host_http_get },
    { "store_get", "allow_store", { "key" }, host_store_get },
    { "store_set", "allow_store", { "key", "value" }, host_store_set },
    { "set_context", "allow_context", { "text" }, host_context },
    { "call_tool", NULL, { "name" }, host_call_tool }, /* allow_tools is a list */
    { "send_user_message", "allow_send_message", { "text" }, host_send_message },
};

static void reply(struct plugin *p, int outcome, struct span value, const struct error *err) {
    if (outcome < 0)
        host_refuse(p, err->message);
    if (outcome != HOST_DONE)
        return;
    emit_record(&p->link->out.data, "reply");
    emit_text(&p->link->out.data, "value", value);
    emit_end(&p->link->out.data);
}

static int perform(struct plugin *p, jv call, struct buf *value, struct error *err) {
    const char *name = json_str(call, "call");
    const struct host_call_row *row = table;
    while (row < table + COUNT_OF(table) && !span_is(span_of(name), row->name))
        row++;
    if (row == table + COUNT_OF(table))
        return fail(err, ERR_INPUT, "there is no host call '%s'; see agent-plugin(7)",
                    name ? name : "");
    if (row->grant && !json_true(p->grants, row->grant))
        return fail(err, ERR_POLICY, "%s is not granted; set '%s: true' for this plugin", row->name,
                    row->grant);
    for (size_t i = 0; i < COUNT_OF(row->texts) && row->texts[i]; i++) {
        auto_jv jv field = json_get(call, row->texts[i]);
        struct span text = json_span(field);
        if (!text.ptr || strlen(text.ptr) != text.len)
            return fail(err, ERR_INPUT, "%s needs a string, with no NUL, in \"%s\"", row->name,
                        row->texts[i]);
    }
    return row->handle(p, call, value, err);
}

void host_call(struct plugin *p, struct record call) {
    auto_jv jv fields = json_of_raw(call.json);
    auto_buf struct buf value = { 0 };
    struct error err = { 0 };
    int outcome = perform(p, fields, &value, &err);
    reply(p, outcome, buf_span(&value), &err);
}

void host_advance(struct plugin *p) {
    if (p->awaited_call && p->context->input_ended) {
        auto_buf struct buf result = { 0 };
        emit_record(&result, "tool_result");
        emit_str(&result, "id", p->awaited_call);
        emit_str(&result, "content", "the agent is ending");
        emit_raw(&result, "details", span_of("{\"blocked\":true}"));
        emit_end(&result);
        host_take_result(p, buf_span(&result));
    }
    if (!p->fetch.child)
        return;
    auto_buf struct buf value = { 0 };
    struct error err = { 0 };
    int outcome = host_http_step(p, &value, &err);
    reply(p, outcome, buf_span(&value), &err);
}

void host_abandon(struct plugin *p) {
    capture_free(&p->fetch);
    free(take_mem(&p->awaited_call));
}
