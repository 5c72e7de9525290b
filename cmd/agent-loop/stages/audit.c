#include "stages/audit.h"

#include "base/mem.h"
#include "record/call.h"

void audit_adopt(struct session *s, struct record audit) {
    if (s->core->is_child)
        record_forward(&s->core->events, audit);
    else if (s->open && session_saves(s))
        session_add(s, audit.json);
}

static void open_audit(struct buf *line, const char *kind) {
    emit_record(line, "audit");
    emit_str(line, "kind", kind);
}

static void store(struct session *s, struct buf *line) {
    emit_end(line);
    audit_adopt(s, record_in(line));
}

void audit_call(struct session *s, const char *by, struct span call, struct span result) {
    struct span details = raw_get(result, "details");
    auto_buf struct buf line = { 0 }, content = { 0 }, kept = { 0 };
    raw_text(&content, raw_get(result, "content"));
    bool blocked = raw_true(raw_get(details, "blocked"));
    for (struct span rest = buf_span(&content), each; span_split(&rest, '\n', &each);)
        if (blocked || span_starts(each, "[sandbox] "))
            buf_printf(&kept, "%.*s\n", SPAN_ARG(each));
    const char *builtin = call_builtin_name(raw_inside(raw_get(call, "name")));
    if (!kept.len && builtin && call_only_looks(builtin) && !raw_get(details, "hosts").ptr)
        return;
    open_audit(&line, "call");
    emit_str(&line, "by", by);
    emit_raw(&line, "name", raw_get(call, "name"));
    emit_raw(&line, "subject", call_subject(raw_get(call, "input")));
    emit_raw(&line, "is_error", raw_get(result, "is_error"));
    emit_text(&line, "content", buf_span(&kept));
    emit_object(&line, "details");
    emit_members(&line, details, (const char *[]){ "diff", "seen", "spill", NULL });
    emit_object_end(&line);
    store(s, &line);
}

void audit_answer(struct session *s, struct record question, struct record answer) {
    if (raw_is(record_get(question, "kind"), "undo"))
        return;
    auto_buf struct buf line = { 0 };
    open_audit(&line, "answer");
    emit_raw(&line, "about", record_get(question, "kind"));
    emit_raw(&line, "title", record_get(question, "title"));
    emit_raw(&line, "subject", call_subject(record_get(question, "input")));
    emit_raw(&line, "values", record_get(question, "values"));
    emit_bool(&line, "allowed", raw_is(record_get(answer, "decision"), "allow"));
    emit_bool(&line, "always", raw_true(record_get(answer, "always")));
    store(s, &line);
}

void audit_access(struct session *s) {
    auto_jv jv access = access_of(s->core->setup.settings), wider = jv_object();
    for (struct json_walk w = json_walk(access); json_next(&w);)
        if (span_starts(span_of(w.key), "allow_") || span_is(json_span(w.value), "off"))
            json_set(&wider, w.key, jv_copy(w.value));
    auto_buf struct buf line = { 0 };
    open_audit(&line, "access");
    emit_jv(&line, "access", wider);
    if (s->core->is_child || !json_length(wider) || span_hash(buf_span(&line)) == s->audited)
        return;
    s->audited = span_hash(buf_span(&line));
    store(s, &line);
}

void audit_failure(struct session *s) {
    if (!core_failed(s->core) || !s->core->is_background || !s->has_file)
        return;
    auto_buf struct buf line = { 0 };
    open_audit(&line, "failure");
    emit_str(&line, "error", error_name(s->core->failure.kind));
    emit_str(&line, "message", s->core->failure.message);
    store(s, &line);
}
