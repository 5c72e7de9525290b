#include "scheduler/pending.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/paths.h"
#include "record/call.h"

struct span pending_get(const struct pending *call, const char *key) {
    return raw_get(buf_span(&call->record), key);
}

static enum reach reach_of(const struct pending *call, jv settings) {
    auto_jv jv overrides = settings_get(settings, "tool_exec_overrides");
    struct span override = span_of(json_str(overrides, call->tool->name));
    if (settings_is(settings, "tool_exec_mode", "sequential") || span_is(override, "sequential"))
        return REACH_ANY;
    if (call->tool->reach != REACH_ANY)
        return call->tool->reach;
    bool marked =
        call->tool->parallel && raw_true(raw_get(pending_get(call, "input"), call->tool->parallel));
    return marked || span_is(override, "parallel") ? REACH_READ_ANY : REACH_ANY;
}

static int unknown_tool(const char *name, jv settings, struct error *err) {
    auto_buf struct buf names = { 0 };
    for (const struct tool *const *tool = tool_registry; *tool; tool++)
        if (tool_offered(*tool, settings))
            buf_printf(&names, "%s%s", names.len ? ", " : "", (*tool)->name);
    return fail(err, tool_named(name) ? ERR_POLICY : ERR_USAGE,
                "no tool '%.100s' is on offer; the built-in ones are: %s", name ? name : "",
                names.len ? names.data : "none");
}

static int admit(struct pending *call, jv settings, struct error *err) {
    auto_mem char *name = raw_dup(pending_get(call, "name"));
    const struct tool *tool = call->tool = tool_named(name);
    if (!tool || !(tool_offered(tool, settings) || raw_true(pending_get(call, "check"))))
        return unknown_tool(name, settings, err);
    if (call->preview && tool->reach != REACH_WRITE_FILE)
        return fail(err, ERR_USAGE, "only a change of files has a preview");
    call->reach = reach_of(call, settings);
    auto_mem void *args = mem_new(tool->args_size);
    auto_buf struct buf strays = { 0 }; /* the runner deals with those of a tool that only looks */
    int result = field_parse(tool->fields, pending_get(call, "input"), args,
                             call_only_looks(tool->name) ? &strays : NULL, err);
    field_free(tool->fields, args);
    return result;
}

struct pending *pending_new(struct record r, const struct setup *setup) {
    struct pending *call = mem_new(sizeof *call);
    struct error err = { 0 };
    call->preview = record_is(r, "preview");
    call_normalize(&call->record, r.json);
    if (call->preview) {
        auto_mem char *normal = buf_take(&call->record);
        emit_record(&call->record, "preview");
        emit_members(&call->record, span_of(normal), (const char *[]){ "type", NULL });
        emit_end(&call->record);
    }
    if (admit(call, setup->settings, &err) < 0)
        pending_fail(call, &err);
    return call;
}

void pending_free(struct pending *call) {
    buf_free(&call->record);
    buf_free(&call->result);
    buf_free(&call->trouble);
    jv_free(call->git_before);
    jv_free(call->hosts);
    buf_free(&call->news);
    buf_free(&call->asides);
    buf_free(&call->notes);
    permit_free(&call->permit);
    free(call->identity);
    free(call);
}

/* Only a file that exists and has one name can be told from all others by its path. */
static const char *identity_of(struct pending *call, const char *workspace) {
    if (call->identified || call->reach == REACH_READ_ANY)
        return call->identity;
    call->identified = true;
    if (raw_get(pending_get(call, "input"), "patch").ptr) /* its path is only its first file */
        return NULL;
    auto_mem char *typed = raw_dup(raw_get(pending_get(call, "input"), "path"));
    auto_mem char *path = paths_resolve(workspace, typed ? typed : "");
    struct stat st;
    if (stat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_nlink == 1)
        call->identity = realpath(path, NULL);
    return call->identity;
}

bool pending_conflicts(struct pending *a, struct pending *b, const char *workspace) {
    if (a->reach == REACH_ANY || b->reach == REACH_ANY)
        return true;
    if (a->reach != REACH_WRITE_FILE && b->reach != REACH_WRITE_FILE)
        return false;
    const char *first = identity_of(a, workspace), *second = identity_of(b, workspace);
    return !first || !second || strcmp(first, second) == 0;
}

/* Adds to the JSON string that is open in out, from start on, on a line of its own. */
static void add_paragraph(struct buf *out, size_t start, struct span escaped) {
    if (escaped.len && out->len > start && !span_ends(buf_span(out), "\\n"))
        buf_puts(out, "\\n");
    buf_add(out, escaped);
}

static int status_of(enum error_kind kind, bool blocked, struct span details) {
    if (kind == ERR_CLOSED)
        return 141;
    if (kind == ERR_TIMEOUT)
        return 124;
    int status = kind == ERR_NONE ? 0 : error_status(blocked ? ERR_POLICY : kind);
    return (int)raw_int(raw_get(details, "exit_code"), status);
}

void pending_finish(struct pending *call, const struct outcome *outcome, struct span denials) {
    enum error_kind kind = outcome->kind.ptr ? error_named(raw_inside(outcome->kind)) : ERR_NONE;
    bool ran = raw_get(outcome->details, "exit_code").ptr != NULL;
    bool blocked = kind == ERR_POLICY || (kind == ERR_IO && denials.len + call->news.len && !ran);

    struct buf *out = &call->result;
    if (call->preview) {
        emit_record(out, "previewed");
        emit_raw(out, "id", pending_get(call, "id"));
        if (raw_inside(raw_get(outcome->details, "diff")).len)
            emit_raw(out, "text", raw_get(outcome->details, "diff"));
        emit_end(out);
        call->state = PENDING_DONE;
        return;
    }
    emit_record(out, "tool_result");
    emit_raw(out, "id", pending_get(call, "id"));
    emit_raw(out, "name", pending_get(call, "name"));
    emit_bool(out, "is_error", kind != ERR_NONE);
    emit_key(out, "content");
    buf_putc(out, '"');
    size_t start = out->len;
    auto_buf struct buf refused = { 0 };
    emit_escaped(&refused, denials);
    emit_escaped(&refused, buf_span(&call->news));
    emit_escaped(&refused, buf_span(&call->asides));
    const struct span parts[] = { raw_inside(pending_get(call, "note")),
                                  raw_inside(outcome->content), raw_inside(outcome->error),
                                  buf_span(&refused) };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_paragraph(out, start, parts[i]);
    buf_putc(out, '"');
    emit_raw(out, "images", outcome->images);
    emit_object(out, "details");
    emit_members(out, outcome->details, (const char *[]){ "seen", NULL });
    for (struct raw_walk w = raw_walk(raw_get(outcome->details, "seen")); raw_next(&w);)
        emit_raw(&call->notes, NULL, w.value);
    emit_elements(out, "seen", &call->notes);
    if (call->state == PENDING_RUNNING)
        emit_int(out, "duration_ms", clock_ms() - call->started);
    if (blocked)
        emit_bool(out, "blocked", true);
    if (call->instructs)
        emit_bool(out, "keep", true);
    emit_str(out, "needs", call->permit.needs);
    emit_jv(out, "hosts", call->hosts);
    emit_object_end(out);
    if (raw_true(pending_get(call, "private")))
        emit_raw(out, "input", pending_get(call, "input"));
    emit_end(out);

    if (!ran && kind != ERR_NONE && kind != ERR_CLOSED) {
        raw_text(&call->trouble, outcome->error);
        buf_putc(&call->trouble, '\n');
    }
    buf_add(&call->trouble, denials);
    buf_add(&call->trouble, buf_span(&call->news));
    call->failed = kind != ERR_NONE;
    call->status = status_of(kind, blocked, outcome->details);
    call->state = PENDING_DONE;
}

void pending_fail(struct pending *call, const struct error *cause) {
    auto_buf struct buf error = { 0 }, kind = { 0 };
    emit_str(&error, NULL, cause->message);
    emit_str(&kind, NULL, error_name(cause->kind));
    pending_finish(call, &(struct outcome){ buf_span(&error), buf_span(&kind) },
                   (struct span){ 0 });
}
