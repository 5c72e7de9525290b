#include "base/mem.h"
#include "plugins/host/calls.h"

static const struct row {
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

void host_refuse(struct plugin *p, const char *why) {
    emit_record(&p->link->out.data, "reply");
    emit_str(&p->link->out.data, "error", why);
    emit_end(&p->link->out.data);
}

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
    const struct row *row = table;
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
    if (p->awaited_call && p->context->deserted) {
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
