/* call_tool: a built-in tool, through the hooks and the rules like any call of the model's. */
#include "base/clock.h"
#include "base/id.h"
#include "base/mem.h"
#include "plugins/host/calls.h"
#include "record/call.h"
#include "text/text.h"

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

int host_call_tool(struct plugin *p, jv call, struct buf *value, struct error *err) {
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
    if (!p->context->setup.supervised || p->context->deserted || !p->loaded)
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
