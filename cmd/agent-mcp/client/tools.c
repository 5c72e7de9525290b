#include "client/tools.h"

#include "base/mem.h"
#include "client/headers.h"
#include "client/resources.h"
#include "text/nearest.h"

enum { MOST_ROUNDS = 16 };

static bool look_up(struct span tools, const char *name, struct span *out) {
    while (span_split(&tools, '\n', out))
        if (raw_is(raw_get(*out, "name"), name))
            return true;
    return false;
}

static void take_tool(struct server *s, struct span tool, struct buf *remarks) {
    auto_buf struct buf unused = { 0 };
    struct span name = raw_get(tool, "name");
    struct error why = { 0 };
    if (raw_blank(name))
        return;
    if (!server_mirrors(s) || headers_add_parameters(&unused, raw_get(tool, "inputSchema"),
                                                     (struct span){ 0 }, &why) == 0)
        buf_printf(&s->tools, "%.*s\n", SPAN_ARG(tool));
    else if (remarks)
        buf_printf(remarks, "MCP server '%s': the tool %.*s is left out: %s\n", s->name,
                   SPAN_ARG(name), why.message);
}

int tools_list(struct server *s, const struct waiter *w, struct buf *remarks, struct error *err) {
    auto_buf struct buf tools = { 0 };
    if (server_connect(s, w, err) < 0 ||
        (server_list(s, "tools/list", "tools", w, &tools, err) < 0 &&
         (s->has_tools || err->kind != ERR_PROVIDER)))
        return -1;
    buf_resize(&s->tools, 0);
    for (struct span rest = buf_span(&tools), tool; span_split(&rest, '\n', &tool);)
        take_tool(s, tool, remarks);
    for (struct span rest = span_of(resources_tools), tool, same;
         s->has_resources && span_split(&rest, '\n', &tool);) {
        auto_mem char *name = raw_dup(raw_get(tool, "name"));
        if (!look_up(buf_span(&s->tools), name, &same))
            take_tool(s, tool, remarks);
    }
    s->listed = true;
    return 0;
}

int tools_find(struct server *s, const char *name, const struct waiter *w, struct span *out,
               struct error *err) {
    if (s->listed && look_up(buf_span(&s->tools), name, out))
        return 0;
    if (tools_list(s, w, NULL, err) < 0)
        return -1;
    if (look_up(buf_span(&s->tools), name, out))
        return 0;
    struct nearest nearest = { .typed = name };
    auto_jv jv names = jv_array();
    for (struct span rest = buf_span(&s->tools), tool; span_split(&rest, '\n', &tool);) {
        json_push(&names, json_of_raw(raw_get(tool, "name")));
        nearest_offer(&nearest, json_str_at(names, json_length(names) - 1));
    }
    if (!nearest.best)
        return fail(err, ERR_NOT_FOUND, "it has no tools");
    return fail(err, ERR_NOT_FOUND, "it has no tool '%s'; the nearest is '%s'", name, nearest.best);
}

bool tools_is_allowed(const struct server *s, struct span tool) {
    if (!settings_is(s->setup->settings, "sandbox", "read-only") ||
        raw_true(raw_get(raw_get(tool, "annotations"), "readOnlyHint")))
        return true;
    auto_jv jv vouched = json_get(s->written, "read_only");
    auto_mem char *name = raw_dup(raw_get(tool, "name"));
    return name && json_includes(vouched, name);
}

/* state is the raw requestState to send back, or empty. */
static int call_once(struct server *s, const char *name, struct span arguments, struct span state,
                     const struct waiter *w, struct exchange *x, struct error *err) {
    auto_buf struct buf params = { 0 }, headers = { 0 };
    struct span tool;
    if (tools_find(s, name, w, &tool, err) < 0)
        return -1;
    emit_object(&params, NULL);
    emit_str(&params, "name", name);
    emit_raw(&params, "arguments", arguments);
    if (state.len)
        emit_raw(&params, "requestState", state);
    emit_object_end(&params);
    headers_add(&headers, "Mcp-Name", span_of(name));
    if (server_mirrors(s) &&
        headers_add_parameters(&headers, raw_get(tool, "inputSchema"), arguments, err) < 0)
        return -1;
    if (server_ask(s, (struct request){ "tools/call", buf_span(&params), buf_span(&headers) }, w, x,
                   err) == 0)
        return 0;
    return fail_context(err, "the call may or may not have taken effect");
}

int tools_call(struct server *s, const char *name, struct span arguments, const struct waiter *w,
               struct buf *result, struct error *err) {
    auto_buf struct buf state = { 0 };
    struct span tool, ours;
    if (tools_find(s, name, w, &tool, err) < 0)
        return -1;
    if (look_up(span_of(resources_tools), name, &ours) && span_equal(tool, ours)) {
        auto_mem char *uri = raw_dup(raw_get(arguments, "uri"));
        return ours.ptr == resources_tools ? resources_list(s, w, result, err)
                                           : resources_read(s, uri, w, result, err);
    }
    for (int round = 0; round < MOST_ROUNDS; round++) {
        auto_exchange struct exchange x = { 0 };
        if (call_once(s, name, arguments, buf_span(&state), w, &x, err) < 0)
            return -1;
        if (round == 0 && server_mirrors(s) && exchange_code(&x) == MCP_HEADER_MISMATCH) {
            s->listed = false; /* the tool's schema has changed */
            continue;
        }
        if (server_check_answer(&x, err) < 0)
            return -1;
        struct span answer = buf_span(&x.answer), type = raw_get(answer, "resultType");
        if (!type.ptr || raw_is(type, "complete")) {
            buf_add(result, answer);
            return 0;
        }
        struct raw_walk wish = raw_walk(raw_get(answer, "inputRequests"));
        if (raw_next(&wish) || !raw_is(type, "input_required"))
            return fail(err, ERR_PROVIDER, "the tool needs %.*s, which this client does not offer",
                        SPAN_ARG(wish.key.ptr ? raw_get(wish.value, "method") : type));
        buf_resize(&state, 0);
        buf_add(&state, raw_get(answer, "requestState"));
    }
    return fail(err, ERR_PROVIDER, "it had not finished after %d rounds", MOST_ROUNDS);
}
