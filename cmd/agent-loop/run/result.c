#include "run/result.h"

#include "schema/schema.h"

void result_take_reply(struct result *r, struct record reply) {
    buf_resize(&r->answer, 0);
    r->fits = r->is_plan = false;
    record_reply_text(&r->answer, reply);
    buf_set(&r->stop, record_get(reply, "stop"));
}

/* Models put JSON in a code block however they are asked. */
static struct span unfenced(struct span text) {
    text = span_trim(text);
    struct span opening;
    if (span_starts(text, "```") && span_ends(text, "\n```") && span_split(&text, '\n', &opening) &&
        text.len >= strlen("```"))
        text.len -= strlen("```");
    return text;
}

int result_fit(struct result *r, jv schema, struct error *err) {
    if (!jv_is_valid(schema))
        return 0;
    auto_buf struct buf scratch = { 0 };
    struct span text = unfenced(buf_span(&r->answer));
    if (check_json_within(1, &text, &scratch, err) < 0)
        return fail_context(err, "it is not JSON");
    auto_jv jv value = json_of_raw(text);
    if (schema_validate(schema, value, err) < 0)
        return -1;
    struct buf bare = { 0 }; /* its own text, as libjq would round large numbers */
    buf_add(&bare, text);
    buf_free(&r->answer);
    r->answer = bare;
    r->fits = true;
    return 0;
}

const char *result_check_command(const struct core *core) {
    const char *command = json_str(core->setup.settings, "until");
    return !core->is_child && span_trim(span_of(command)).len ? command : NULL;
}

static void emit_check(struct buf *out, const struct check *check, const char *command) {
    emit_object(out, "check");
    emit_str(out, "command", command);
    emit_bool(out, "passed", check->passed);
    emit_int(out, "runs", check->runs);
    if (check->runs && check->exit_code >= 0)
        emit_int(out, "exit_code", check->exit_code);
    emit_object_end(out);
}

void result_emit(struct buf *out, const struct result *r, const struct core *core,
                 const struct budget *budget, const char *model, const struct refusals *refusals) {
    const struct error *err = &core->failure;
    bool failed = core_failed(core), cancelled = err->kind == ERR_CANCELLED;
    emit_record(out, "result");
    emit_str(out, "subtype",
             !failed                 ? "success"
             : cancelled             ? "cancelled"
             : core->failure_subtype ? core->failure_subtype
                                     : "error_during_execution");
    emit_bool(out, "is_error", failed);
    emit_int(out, "status", failed ? error_status(err->kind) : 0);
    emit_text(out, "result",
              jv_is_valid(core->schema) && !r->fits ? span_of("") : buf_span(&r->answer));
    if (r->fits)
        emit_raw(out, "structured_output", buf_span(&r->answer));
    emit_str(out, "session_id", core->setup.session_id ? core->setup.session_id : "");
    emit_str(out, "model", model);
    if (cancelled || r->stop.len == 0)
        emit_str(out, "finish_reason", cancelled ? "cancelled" : "error");
    else
        emit_raw(out, "finish_reason", buf_span(&r->stop));
    emit_int(out, "num_turns", budget->turns);
    emit_int(out, "duration_ms", core->now - r->began);
    spend_emit(out, "total_cost_usd", budget->spend);
    emit_elements(out, "refusals", &refusals->list);
    if (result_check_command(core))
        emit_check(out, &r->check, result_check_command(core));
    if (r->is_plan)
        emit_bool(out, "plan", true);
    if (r->open_todos)
        emit_int(out, "open_todos", (int64_t)r->open_todos);
    if (failed) {
        emit_object(out, "error");
        emit_str(out, "kind", error_name(err->kind));
        emit_str(out, "message", err->message);
        emit_object_end(out);
    }
    emit_end(out);
}

void result_emit_unstarted(struct buf *out, const struct error *why) {
    result_emit(out, &(struct result){ 0 }, &(struct core){ .failure = *why },
                &(struct budget){ 0 }, "", &(struct refusals){ 0 });
}

void result_free(struct result *r) {
    buf_free(&r->answer);
    buf_free(&r->stop);
    *r = (struct result){ 0 };
}
