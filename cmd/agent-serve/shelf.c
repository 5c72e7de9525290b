#include "shelf.h"

#include "base/mem.h"
#include "proc/capture.h"

struct link *shelf_open(const struct setup *setup, struct error *err) {
    auto_mem char *program = proc_sibling("agent-session");
    struct link *l = link_spawn((struct proc_spec){ .argv = (char *[]){ program, NULL } }, err);
    if (!l)
        return NULL;
    l->trusted = true;
    setup_emit(&l->out.data, setup);
    emit_end(&l->out.data);
    return l;
}

static int next(struct link *shelf, struct record *r, struct error *err) {
    int found = link_read(shelf, r, err);
    if (found == 0)
        return fail(err, ERR_STAGE, "agent-session ended before it answered");
    return found < 0 ? -1 : record_is(*r, "error") ? record_to_error(*r, err) : 0;
}

int shelf_list(struct link *shelf, bool all, const char *prefix, jv *list, struct error *err) {
    emit_record(&shelf->out.data, "list_sessions");
    emit_bool(&shelf->out.data, "all", all);
    emit_str(&shelf->out.data, "prefix", prefix);
    emit_end(&shelf->out.data);
    struct record r = { 0 };
    while (!record_is(r, "sessions"))
        if (next(shelf, &r, err) < 0)
            return -1;
    *list = json_of_raw(record_get(r, "sessions"));
    return 0;
}

int shelf_history(struct link *shelf, const char *id, struct buf *records, struct error *err) {
    emit_record(&shelf->out.data, "history");
    emit_str(&shelf->out.data, "id", id);
    emit_end(&shelf->out.data);
    int status = 0;
    for (struct record r = { 0 }; !record_is(r, "history_end");) {
        if (next(shelf, &r, err) < 0)
            status = -1;
        if (status < 0 && shelf->in.ended)
            break;
        if (record_is(r, "past"))
            record_forward(records, (struct record){ .json = record_get(r, "record") });
    }
    return status;
}

int shelf_find(const struct setup *setup, const char *id, bool loose, jv *entry,
               struct error *err) {
    auto_link struct link *shelf = shelf_open(setup, err);
    auto_jv jv list = jv_invalid();
    if (!shelf || shelf_list(shelf, false, id, &list, err) < 0)
        return -1;
    size_t matches = 0, last = 0;
    for (size_t i = 0; i < json_length(list); i++) {
        auto_jv jv each = json_at(list, i);
        struct span its = span_of(json_str(each, "id"));
        if (!id || span_is(its, id)) {
            *entry = take_jv(&each);
            return 0;
        }
        if (loose && *id && span_starts(its, id))
            matches++, last = i;
    }
    if (matches > 1)
        return fail(err, ERR_USAGE, "%zu sessions start with '%s'; give more of the id", matches,
                    id);
    if (matches == 0)
        return fail(err, ERR_NOT_FOUND, "the server has no session '%s'", id ? id : "");
    *entry = json_at(list, last);
    return 0;
}

int shelf_command(const char *const words[], struct buf *out, struct error *err) {
    auto_mem char *program = proc_sibling("agent-session");
    char *argv[8] = { program };
    for (size_t i = 0; words[i] && i + 2 < COUNT_OF(argv); i++)
        argv[i + 1] = (char *)words[i];
    auto_capture struct capture c = { .limit = SIZE_MAX / 2 };
    if (capture_run((struct proc_spec){ .argv = argv }, &c, err) < 0)
        return -1;
    if (c.status != 0)
        return fail(err, c.status == error_status(ERR_USAGE) ? ERR_USAGE : ERR_IO, "%.*s",
                    SPAN_ARG(span_trim(buf_span(&c.errors))));
    buf_add(out, buf_span(&c.out));
    return 0;
}

int shelf_export(const struct setup *setup, const char *id, const char *format, struct buf *out,
                 struct error *err) {
    auto_jv jv entry = jv_invalid();
    if (shelf_find(setup, id, false, &entry, err) < 0)
        return -1;
    return shelf_command((const char *[]){ "export", "--format", format, id, NULL }, out, err);
}

int shelf_context(const struct setup *setup, const char *id, struct buf *records,
                  struct error *err) {
    auto_jv jv entry = jv_invalid();
    if (shelf_find(setup, id, false, &entry, err) < 0)
        return -1;
    return shelf_command((const char *[]){ "context", id, NULL }, records, err);
}
