#include "client/tools.h"

#include "base/limits.h"
#include "base/mem.h"
#include "client/headers.h"
#include "text/nearest.h"

enum { MOST_PAGES = 1000, MOST_ROUNDS = 16 };

static void take_page(const struct server *s, struct span page, struct buf *tools,
                      struct buf *remarks) {
    for (struct raw_walk w = raw_walk(raw_get(page, "tools")); raw_next(&w);) {
        auto_buf struct buf unused = { 0 };
        struct span name = raw_get(w.value, "name");
        struct error why = { 0 };
        if (raw_blank(name))
            continue;
        if (!server_mirrors(s) || headers_add_parameters(&unused, raw_get(w.value, "inputSchema"),
                                                         (struct span){ 0 }, &why) == 0)
            buf_printf(tools, "%.*s\n", SPAN_ARG(w.value));
        else if (remarks)
            buf_printf(remarks, "MCP server '%s': the tool %.*s is left out: %s\n", s->name,
                       SPAN_ARG(name), why.message);
    }
}

int tools_list(struct server *s, const struct waiter *w, struct buf *remarks, struct error *err) {
    auto_buf struct buf tools = { 0 }, params = { 0 };
    if (server_connect(s, w, err) < 0)
        return -1;
    for (int page = 0;; page++) {
        auto_exchange struct exchange x = { 0 };
        if (server_ask(s, (struct request){ "tools/list", buf_span(&params) }, w, &x, err) < 0 ||
            (s->has_tools && server_check_answer(&x, err) < 0))
            return -1;
        struct span cursor = raw_get(buf_span(&x.answer), "nextCursor");
        if (page && span_equal(cursor, raw_get(buf_span(&params), "cursor")))
            break; /* it ignores the cursor, and has sent the same page again */
        take_page(s, buf_span(&x.answer), &tools, remarks);
        if (raw_kind(cursor) != RAW_STRING)
            break;
        if (page == MOST_PAGES || tools.len > LIMIT_RECORD)
            return fail(err, ERR_TOO_BIG,
                        "its list of tools is past the limit of %d pages or %zu MiB", MOST_PAGES,
                        LIMIT_RECORD / MIB);
        buf_resize(&params, 0);
        buf_printf(&params, "{\"cursor\":%.*s}", SPAN_ARG(cursor));
    }
    buf_resize(&s->tools, 0);
    buf_add(&s->tools, buf_span(&tools));
    s->listed = true;
    return 0;
}

static bool look_up(const struct server *s, const char *name, struct span *out) {
    for (struct span rest = buf_span(&s->tools), tool; span_split(&rest, '\n', &tool);) {
        if (raw_is(raw_get(tool, "name"), name)) {
            *out = tool;
            return true;
        }
    }
    return false;
}

int tools_find(struct server *s, const char *name, const struct waiter *w, struct span *out,
               struct error *err) {
    if (s->listed && look_up(s, name, out))
        return 0;
    if (tools_list(s, w, NULL, err) < 0)
        return -1;
    if (look_up(s, name, out))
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
