#include "calls/job.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/paths.h"
#include "record/call.h"

struct span job_get(const struct job *job, const char *key) {
    return raw_get(buf_span(&job->call), key);
}

static enum reach reach_of(const struct job *job, jv settings) {
    auto_jv jv overrides = settings_get(settings, "tool_exec_overrides");
    struct span override = span_of(json_str(overrides, job->tool->name));
    if (settings_is(settings, "tool_exec_mode", "sequential") || span_is(override, "sequential"))
        return REACH_ANY;
    if (job->tool->reach != REACH_ANY)
        return job->tool->reach;
    bool marked = raw_true(raw_get(job_get(job, "input"), "parallel"));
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

static int admit(struct job *job, jv settings, struct error *err) {
    auto_mem char *name = raw_dup(job_get(job, "name"));
    const struct tool *tool = job->tool = tool_named(name);
    if (!tool || !tool_offered(tool, settings))
        return unknown_tool(name, settings, err);
    job->reach = reach_of(job, settings);
    auto_mem void *args = mem_new(tool->args_size);
    int result = field_parse(tool->fields, job_get(job, "input"), args, err);
    field_free(tool->fields, args);
    return result;
}

struct job *job_new(struct record call, const struct setup *setup) {
    struct job *job = mem_new(sizeof *job);
    struct error err = { 0 };
    call_normalize(&job->call, call.json);
    if (admit(job, setup->settings, &err) < 0)
        job_fail(job, &err);
    return job;
}

void job_free(struct job *job) {
    buf_free(&job->call);
    buf_free(&job->result);
    buf_free(&job->trouble);
    buf_free(&job->quarantined);
    permit_free(&job->permit);
    free(job->identity);
    free(job);
}

/* Only a file that exists and has one name can be told from all others by its path. */
static const char *identity_of(struct job *job, const char *workspace) {
    if (job->identified || job->reach == REACH_READ_ANY)
        return job->identity;
    job->identified = true;
    auto_mem char *typed = raw_dup(raw_get(job_get(job, "input"), "path"));
    auto_mem char *path = paths_resolve(workspace, typed ? typed : "");
    struct stat st;
    if (stat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_nlink == 1)
        job->identity = realpath(path, NULL);
    return job->identity;
}

bool job_conflicts(struct job *a, struct job *b, const char *workspace) {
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

void job_finish(struct job *job, const struct outcome *outcome, struct span denials) {
    enum error_kind kind = outcome->kind.ptr ? error_named(raw_inside(outcome->kind)) : ERR_NONE;
    bool ran = raw_get(outcome->details, "exit_code").ptr != NULL;
    bool blocked = kind == ERR_POLICY || (kind == ERR_IO && denials.len && !ran);

    struct buf *out = &job->result;
    emit_record(out, "tool_result");
    emit_raw(out, "id", job_get(job, "id"));
    emit_raw(out, "name", job_get(job, "name"));
    emit_bool(out, "is_error", kind != ERR_NONE);
    emit_key(out, "content");
    buf_putc(out, '"');
    size_t start = out->len;
    auto_buf struct buf refused = { 0 };
    emit_escaped(&refused, denials);
    emit_escaped(&refused, buf_span(&job->quarantined));
    const struct span parts[] = { raw_inside(job_get(job, "note")), raw_inside(outcome->content),
                                  raw_inside(outcome->error), buf_span(&refused) };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_paragraph(out, start, parts[i]);
    buf_putc(out, '"');
    emit_raw(out, "images", outcome->images);
    emit_object(out, "details");
    emit_members(out, outcome->details, (const char *[]){ NULL });
    if (job->state == JOB_RUNNING)
        emit_int(out, "duration_ms", clock_ms() - job->started);
    if (blocked)
        emit_bool(out, "blocked", true);
    emit_object_end(out);
    if (raw_true(job_get(job, "private")))
        emit_raw(out, "input", job_get(job, "input"));
    emit_end(out);

    if (!ran && kind != ERR_NONE && kind != ERR_CLOSED) {
        raw_text(&job->trouble, outcome->error);
        buf_putc(&job->trouble, '\n');
    }
    buf_add(&job->trouble, denials);
    buf_add(&job->trouble, buf_span(&job->quarantined));
    job->status = status_of(kind, blocked, outcome->details);
    job->state = JOB_DONE;
}

void job_fail(struct job *job, const struct error *cause) {
    auto_buf struct buf error = { 0 }, kind = { 0 };
    emit_str(&error, NULL, cause->message);
    emit_str(&kind, NULL, error_name(cause->kind));
    job_finish(job, &(struct outcome){ buf_span(&error), buf_span(&kind) }, (struct span){ 0 });
}
