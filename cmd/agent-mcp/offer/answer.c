#include "offer/answer.h"

#include "base/clock.h"
#include "base/mem.h"
#include "client/tools.h"
#include "offer/content.h"
#include "offer/search.h"
#include "output/clip.h"
#include "record/call.h"

bool answer_is_ours(struct span call) {
    struct span name = raw_get(call, "name");
    return raw_is(name, SEARCH_TOOL) || raw_is(name, CALL_MCP) ||
           span_starts(raw_inside(name), CALL_MCP_PREFIX);
}

/* Appends the raw result. */
static int call_server(struct pool *p, const char *name, struct span input, const struct waiter *w,
                       struct buf *result, struct error *err) {
    const char *server =
        span_starts(span_of(name), CALL_MCP_PREFIX) ? name + strlen(CALL_MCP_PREFIX) : "";
    const char *gap = strstr(server, "__");
    if (!gap || raw_kind(input) != RAW_OBJECT)
        return fail(
            err, ERR_INPUT,
            CALL_MCP
            " takes 'server' and 'tool' as strings, and 'arguments' as an object; " SEARCH_TOOL
            " finds them");
    auto_mem char *server_name = span_dup(span_between(server, gap));
    struct server *s = pool_find(p, server_name, err);
    if (!s)
        return -1;
    struct span tool;
    if (tools_find(s, gap + 2, w, &tool, err) < 0)
        return fail_context(err, "MCP server '%s'", s->name);
    if (!tools_is_allowed(s, tool))
        return fail(err, ERR_POLICY,
                    "not run: this run is read-only, and the server '%s' does not say that '%s' "
                    "changes nothing; if so, the user can list it under 'read_only' in its entry",
                    s->name, gap + 2);
    return tools_call(s, gap + 2, input, w, result, err) < 0
               ? fail_context(err, "MCP server '%s'", s->name)
               : 0;
}

/* Returns the path of a file with the whole of it, which the caller owns, or NULL. */
static char *add_clipped(struct buf *content, struct span text, bool may_spill) {
    auto_clip struct clip clip = { 0 };
    __attribute__((cleanup(spill_free))) struct spill spill = { .fd = -1 };
    clip_add(&clip, text);
    if (clip_render(&clip, content) && may_spill)
        spill_add(&spill, text);
    if (spill.path)
        buf_printf(content, "\n[%s is in %s]\n",
                   spill.stopped ? "the first part" : "the whole output", spill.path);
    return take_mem(&spill.path);
}

void answer_call(struct pool *p, struct span call, const struct waiter *w, struct buf *out) {
    auto_buf struct buf result = { 0 }, text = { 0 }, images = { 0 }, content = { 0 };
    auto_mem char *name = raw_dup(raw_get(call, "name"));
    struct span input = raw_get(call, "input");
    bool private = raw_true(raw_get(call, "private"));
    int64_t began = clock_ms();
    struct error err = { 0 };
    bool failed =
        w->watch->check(w->watch->context, false, &err) < 0 ||
        (span_is(span_of(name), SEARCH_TOOL) ? search_run(p, input, w, &text, &err)
                                             : call_server(p, name, input, w, &result, &err)) < 0;
    emit_array(&images, NULL);
    content_render(buf_span(&result), &text, &images);
    emit_array_end(&images);
    buf_puts(&text, failed ? err.message : text.len ? "" : "[no output]");
    raw_text(&content, raw_get(call, "note"));
    buf_puts(&content, content.len ? "\n" : "");
    auto_mem char *spill = add_clipped(&content, buf_span(&text), !private);

    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_str(out, "name", name);
    emit_bool(out, "is_error", failed || raw_true(raw_get(buf_span(&result), "isError")));
    emit_text(out, "content", buf_span(&content));
    if (images.len > strlen("[]"))
        emit_raw(out, "images", buf_span(&images));
    if (private)
        emit_raw(out, "input", input);
    emit_object(out, "details");
    emit_int(out, "duration_ms", clock_ms() - began);
    emit_str(out, "spill", spill);
    emit_object_end(out);
    emit_end(out);
}
