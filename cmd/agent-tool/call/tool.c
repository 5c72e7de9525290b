#include "call/tool.h"

#include <unistd.h>

#include "io/fd.h"
#include "record/builtin.h"
#include "record/call.h"

#define DECLARATION(name, ...) extern const struct tool tool_##name;
#define ADDRESS(name, ...) &tool_##name,
BUILTIN_TOOLS(DECLARATION)
const struct tool *const tool_registry[] = { BUILTIN_TOOLS(ADDRESS) NULL };

const struct tool *tool_named(const char *name) {
    const struct tool *const *tool = tool_registry;
    while (*tool && !span_is(span_of(name), (*tool)->name))
        tool++;
    return *tool;
}

bool tool_offered(const struct tool *tool, jv settings) {
    auto_jv jv only = settings_get(settings, "tools");
    for (size_t i = 0; i < json_length(only); i++)
        if (span_is(span_of(call_builtin_name(span_of(json_str_at(only, i)))), tool->name))
            return true;
    return !json_is(only, JV_KIND_ARRAY) || json_includes(only, tool->name);
}

void tool_announce(struct buf *out, jv settings) {
    for (const struct tool *const *row = tool_registry; *row; row++) {
        const struct tool *tool = *row;
        if (!tool_offered(tool, settings))
            continue;
        emit_record(out, "tool");
        emit_str(out, "name", tool->name);
        emit_str(out, "description", tool->summary);
        field_schema(out, "parameters", tool->fields);
        emit_str(out, "source", "builtin");
        if (tool->reach == REACH_READ_FILE || tool->reach == REACH_READ_ANY)
            emit_bool(out, "read_only", true);
        emit_str(out, "parallel", tool->parallel);
        emit_end(out);
    }
}

int64_t tool_seconds(int64_t given, bool whole) {
    return !whole && given >= 5000 && given % 500 == 0 ? given / 1000 : given;
}

int tool_print(struct call *call, struct span text, struct error *err) {
    if (call->whole)
        return fd_write(STDOUT_FILENO, text, err);
    buf_add(&call->content, text);
    return 0;
}

void tool_remark(struct call *call, const char *format, ...) {
    struct buf *content = &call->content;
    buf_puts(content, content->len && !span_ends(buf_span(content), "\n") ? "\n[" : "[");
    va_list args;
    va_start(args, format);
    buf_vprintf(content, format, args);
    va_end(args);
    buf_puts(content, "]\n");
}

void tool_delta(struct call *call, struct span text) {
    if (!call->deltas || text.len == 0)
        return;
    auto_buf struct buf line = { 0 };
    emit_record(&line, "tool_delta");
    emit_text(&line, "text", text);
    emit_end(&line);
    fd_flush(call->reply_fd, &line, &(struct error){ 0 });
}

void listing_add(struct listing *l, struct span first, struct span second) {
    bool fits = l->shown == l->total && l->shown < l->most &&
                l->text.len + first.len + second.len < l->call->room;
    l->total++;
    if (!fits && !l->call->whole)
        return;
    buf_add(&l->text, first);
    buf_add(&l->text, second);
    buf_putc(&l->text, '\n');
    l->shown++;
}

int listing_end(struct listing *l, const char *none, const char *advice, struct error *err) {
    int result = tool_print(l->call, buf_span(&l->text), err);
    buf_free(&l->text);
    if (l->total == 0)
        tool_remark(l->call, "%s", none);
    if (l->shown < l->total)
        tool_remark(l->call, "the first %zu of %zu; %s", l->shown, l->total, advice);
    return result;
}
