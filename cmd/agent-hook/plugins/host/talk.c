/* The host calls by which a plugin addresses the user or the model. */
#include "base/limits.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "plugins/host/calls.h"
#include "text/text.h"

enum { MOST_NOTICES = 10, MOST_MESSAGES = 20, MOST_LINE = 2000 };
#define MOST_CONTEXT (4 * KIB)
#define MOST_MESSAGE (64 * KIB)

/* One line, so that no part of it is shown without the plugin's name. */
static char *as_line(const char *text) {
    struct buf line = { 0 };
    plain_add(&line, span_trim(utf8_head(span_of(text), MOST_LINE)));
    for (size_t i = 0; i < line.len; i++)
        if (line.data[i] == '\n')
            line.data[i] = ' ';
    return buf_take(&line);
}

int host_log(struct plugin *p, jv call, struct buf *value, struct error *err) {
    static const char *const levels[] = { "trace", "info", "warn", "error" };
    (void)value;
    int64_t level = json_int(call, "level", 1);
    if (level < 0 || level >= (int64_t)COUNT_OF(levels))
        return fail(err, ERR_INPUT, "a level is 0 (trace), 1 (info), 2 (warn) or 3 (error)");
    auto_mem char *line = as_line(json_str(call, "message"));
    cli_say("[plugin %s] %s: %s", p->name, levels[level], line);
    return HOST_DONE;
}

int host_notify(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    if (++p->ledger.notices > MOST_NOTICES)
        return fail(err, ERR_LIMIT, "past the limit of %d notices in a run", MOST_NOTICES);
    auto_mem char *line = as_line(json_str(call, "text"));
    plugin_tell(p, "info", "%s", line);
    return HOST_DONE;
}

void host_report(struct plugin *p) {
    if (p->ledger.notices <= MOST_NOTICES)
        return;
    plugin_tell(p, "warning", "%d more of its notices were not shown",
                p->ledger.notices - MOST_NOTICES);
    p->ledger.notices = MOST_NOTICES;
}

void host_emit_context(const struct plugin *p, struct buf *out) {
    auto_mem char *name = mem_format("plugin:%s", p->path);
    auto_mem char *text =
        mem_format("# From the plugin '%s'\n\n%s", p->name, buf_str(&p->ledger.context));
    emit_record(out, "system");
    emit_str(out, "name", name);
    emit_str(out, "text", p->ledger.context.len ? text : "");
    emit_end(out);
}

void host_set_context(struct plugin *p, const char *text) {
    if (span_is(buf_span(&p->ledger.context), text))
        return;
    buf_resize(&p->ledger.context, 0);
    buf_puts(&p->ledger.context, text);
    if (*text)
        plugin_tell(p, "info", "set its part of the system prompt (%zu bytes)", strlen(text));
    else
        plugin_tell(p, "info", "cleared its part of the system prompt");
    if (p->loaded && p->context->setup.supervised) /* else it is announced with the tools */
        host_emit_context(p, &p->context->out);
}

int host_context(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    if (strlen(json_str(call, "text")) > MOST_CONTEXT)
        return fail(err, ERR_TOO_BIG, "past the limit of 4 KiB; the old text stays");
    host_set_context(p, json_str(call, "text"));
    return HOST_DONE;
}

void host_begin_run(struct plugin *p, struct span arguments) {
    auto_mem char *prompt = raw_dup(raw_get(arguments, "prompt"));
    const struct buf *sent = &p->ledger.last_message;
    bool own = prompt && sent->len && strstr(prompt, buf_str(sent));
    p->ledger.message = own ? MESSAGE_RUNNING : MESSAGE_NONE;
    p->ledger.notices = 0;
}

int host_send_message(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    struct span text = span_of(json_str(call, "text"));
    if (!p->context->setup.can_ask)
        return fail(err, ERR_POLICY, "messages are refused in print mode");
    if (!p->loaded)
        return fail(err, ERR_POLICY, "messages are refused while the plugin loads");
    if (span_trim(text).len == 0 || text.len > MOST_MESSAGE)
        return fail(err, ERR_INPUT, "a message is from 1 byte to 64 KiB");
    if (p->ledger.message == MESSAGE_PENDING)
        return fail(err, ERR_BUSY, "its last message is still pending");
    if (p->ledger.message == MESSAGE_RUNNING)
        return fail(err, ERR_BUSY, "no message can be sent during a run that the plugin started");
    if (p->ledger.messages >= MOST_MESSAGES)
        return fail(err, ERR_LIMIT, "past the limit of %d messages in a session", MOST_MESSAGES);
    p->ledger.messages++;
    p->ledger.message = MESSAGE_PENDING;
    buf_resize(&p->ledger.last_message, 0);
    buf_add(&p->ledger.last_message, span_trim(text));
    plugin_speak(p, text.ptr);
    return HOST_DONE;
}
