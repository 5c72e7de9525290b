#include "record/record.h"

#include "base/limits.h"
#include "base/mem.h"
#include "record/types.h"
#include "text/text.h"
#include "json/raw.h"

int record_parse(struct span line, struct buf *scratch, struct record *out, struct error *err) {
    line = utf8_without_bom(line);
    if (span_trim(line).len == 0)
        return 0;
    if (span_trim(line).len > LIMIT_RECORD)
        return fail(err, ERR_TOO_BIG, "it is past the limit of %zu MiB for a record",
                    LIMIT_RECORD / MIB);
    if (check_json(&line, scratch, err) < 0)
        return fail(err, err->kind, "%s; a record is one JSON object on one line, as from 'jq -c'",
                    err->message);
    struct record r = record_trust(line);
    if (!r.type.ptr)
        return fail(err, ERR_INPUT,
                    "a record needs a \"type\", as in {\"type\":\"user\",\"text\":\"hi\"}");
    *out = r;
    return 1;
}

struct record record_trust(struct span line) {
    return (struct record){ line, raw_inside(raw_get(line, "type")) };
}

#define ROW(name, ...) [RECORD_##name] = { __VA_ARGS__ },
const struct record_row record_rows[RECORD_TYPE_COUNT] = { RECORD_TYPES(ROW) };

enum record_type record_type(struct record r) {
    for (enum record_type type = RECORD_OTHER + 1; r.type.len && type < RECORD_TYPE_COUNT; type++)
        if (r.type.ptr[0] == record_rows[type].type[0] && record_is(r, record_rows[type].type))
            return type;
    return RECORD_OTHER;
}

bool record_is_message(struct record r) {
    return record_has(r, TRAIT_MESSAGE);
}

int record_check(struct record r, struct error *err) {
    static const char *const kinds[] = {
        [RAW_BOOL] = "true or false", [RAW_NUMBER] = "a number",  [RAW_STRING] = "a string",
        [RAW_ARRAY] = "a list",       [RAW_OBJECT] = "an object",
    };
    if (r.json.len > LIMIT_RECORD)
        return fail(err, ERR_TOO_BIG, "a record is past the limit of %zu MiB", LIMIT_RECORD / MIB);
    const struct record_row *row = &record_rows[record_type(r)];
    for (const struct record_need *need = row->needs; need->member; need++)
        if (raw_kind(record_get(r, need->member)) != need->kind)
            return fail(err, ERR_INPUT, "a %s record needs \"%s\", %s; see agent-protocol(7)",
                        row->type, need->member, kinds[need->kind]);
    return 0;
}

int record_dispatch(const struct record_handler table[], void *context, struct record r,
                    struct error *err) {
    while (table->type && !record_is(r, table->type))
        table++;
    return table->handle ? table->handle(context, r, err) : 0;
}

void record_forward(struct buf *out, struct record r) {
    buf_add(out, r.json);
    buf_putc(out, '\n');
}

void record_bare(struct buf *out, const char *type) {
    emit_record(out, type);
    emit_end(out);
}

void record_error(struct buf *out, const struct error *err) {
    emit_record(out, "error");
    emit_str(out, "kind", error_name(err->kind));
    emit_str(out, "message", err->message);
    emit_end(out);
}

void record_notice(struct buf *out, const char *level, const char *format, ...) {
    auto_buf struct buf message = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    emit_record(out, "notice");
    emit_str(out, "level", level);
    emit_text(out, "message", buf_span(&message));
    emit_end(out);
}

void record_bare_result(struct buf *out, const char *session_id, struct span answer,
                        const struct error *why) {
    bool cancelled = why && why->kind == ERR_CANCELLED;
    emit_record(out, "result");
    emit_str(out, "subtype", !why ? "success" : cancelled ? "cancelled" : "error_during_execution");
    emit_bool(out, "is_error", why != NULL);
    emit_int(out, "status", why ? error_status(why->kind) : 0);
    emit_text(out, "result", answer);
    emit_str(out, "session_id", session_id);
    emit_str(out, "finish_reason", !why ? "end" : cancelled ? "cancelled" : "error");
    if (why) {
        emit_object(out, "error");
        emit_str(out, "kind", error_name(why->kind));
        emit_str(out, "message", why->message);
        emit_object_end(out);
    }
    emit_end(out);
}

void record_failed_call(struct buf *out, struct span call, const char *message) {
    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_raw(out, "name", raw_get(call, "name"));
    emit_bool(out, "is_error", true);
    emit_str(out, "content", message);
    emit_end(out);
}

int record_to_error(struct record r, struct error *err) {
    auto_mem char *message = raw_dup(record_get(r, "message"));
    return fail(err, error_named(raw_inside(record_get(r, "kind"))), "%s",
                message ? message : "an error with no message");
}

void record_reply_sources(struct buf *out, struct record assistant) {
    struct span found[2];
    raw_pick(assistant.json, (const char *[]){ "searches", "sources", NULL }, found);
    const char *lead = "searched the web for: ";
    for (struct raw_walk w = raw_walk(found[0]); raw_next(&w); lead = "; ") {
        buf_puts(out, lead);
        raw_text(out, w.value);
    }
    buf_puts(out, found[1].ptr && !found[0].ptr ? "sources:" : "");
    for (struct raw_walk w = raw_walk(found[1]); raw_next(&w);) {
        buf_puts(out, "\n  ");
        raw_text(out, raw_get(w.value, "url"));
        buf_puts(out, raw_blank(raw_get(w.value, "title")) ? "" : "  ");
        raw_text(out, raw_get(w.value, "title"));
    }
}

void record_reply_text(struct buf *out, struct record assistant) {
    for (struct raw_walk w = raw_walk(record_get(assistant, "content")); raw_next(&w);)
        if (raw_is(raw_get(w.value, "type"), "text"))
            raw_text(out, raw_get(w.value, "text"));
}
