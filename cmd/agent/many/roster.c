#include "many/roster.h"

#include "base/clock.h"
#include "base/id.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "link/socket.h"
#include "live.h"
#include "many/columns.h"
#include "os/files.h"

enum { PATIENCE_MS = 2000, ID_SHOWN = 18 };

struct roster_entry {
    struct link *link; /* NULL once it has answered, or has gone */
    jv record;
    bool busy, gone;
};

static void copy_member(struct roster_entry *e, struct record r, const char *key) {
    if (record_get(r, key).ptr)
        json_set(&e->record, key, json_of_raw(record_get(r, key)));
}

/* True for the last record of the answer. */
static bool take(struct roster_entry *e, struct record r) {
    auto_jv jv question = json_get(e->record, "question");
    bool asks = json_is(question, JV_KIND_OBJECT);
    if (record_is(r, "session")) {
        copy_member(e, r, "cwd");
    } else if (record_is(r, "status")) {
        struct raw_walk queued = raw_walk(record_get(r, "queued"));
        e->busy = !raw_is(record_get(r, "phase"), "idle") || raw_next(&queued);
        copy_member(e, r, "name");
        copy_member(e, r, "model");
        copy_member(e, r, "cost_usd");
    } else if (record_is(r, "question") && !asks) {
        json_set(&e->record, "question", json_of_raw(r.json));
    } else if (record_is(r, "answer") && asks &&
               raw_is(record_get(r, "id"), json_str(question, "id"))) {
        json_set(&e->record, "question", jv_null());
    } else if (record_is(r, "synced")) {
        copy_member(e, r, "change");
        json_set(&e->record, "state", jv_string(asks ? "waiting" : e->busy ? "working" : "idle"));
        return true;
    }
    return false;
}

static void serve(struct roster_entry *e) {
    struct error ignored;
    struct record r;
    bool answered = false;
    link_serve(e->link, &ignored);
    while (!answered && link_next(e->link, &r, &ignored) > 0)
        answered = take(e, r);
    e->gone = !answered && e->link->in.ended;
    if (answered || e->gone)
        link_free(take_mem(&e->link));
}

static const char *name_of(jv session) {
    return json_str(session, json_str(session, "name") ? "name" : "id");
}

static int by_name(const void *a, const void *b) {
    return strverscmp(name_of(((const struct roster_entry *)a)->record),
                      name_of(((const struct roster_entry *)b)->record));
}

static jv blank_record(const char *id, pid_t pid) {
    jv record = json_of_raw(span_of(
        "{\"type\":\"live\",\"id\":null,\"name\":null,\"state\":\"unresponsive\",\"cwd\":null,"
        "\"question\":null,\"cost_usd\":null,\"change\":{\"files\":0,\"added\":0,\"removed\":0}}"));
    json_set(&record, "id", jv_string(id));
    json_set(&record, "pid", jv_number(pid));
    return record;
}

jv roster_take(const char *id) {
    auto_buf struct buf ids = { 0 };
    auto_mem struct roster_entry *all = NULL;
    auto_waits struct waits w = { 0 };
    size_t count = 0;
    if (id)
        buf_puts(&ids, id);
    else
        live_offer(&ids);
    for (struct span rest = buf_span(&ids), line; span_split(&rest, '\n', &line);) {
        auto_mem char *each = span_dup(line);
        struct link *l = socket_connect(each, &(struct error){ 0 });
        if (!l)
            continue;
        record_bare(&l->out.data, "sync");
        link_send(l);
        all = mem_grow(all, count, sizeof *all);
        all[count++] = (struct roster_entry){ l, blank_record(each, os_peer_pid(l->in.fd)) };
    }
    for (int64_t deadline = clock_ms() + PATIENCE_MS; clock_ms() < deadline;) {
        for (size_t i = 0; i < count; i++)
            if (all[i].link)
                link_watch(all[i].link, &w);
        waits_until(&w, deadline);
        if (!w.count || !waits_wait(&w))
            break;
        for (size_t i = 0; i < count; i++)
            if (all[i].link)
                serve(&all[i]);
    }
    jv sessions = jv_array();
    if (count)
        qsort(all, count, sizeof *all, by_name);
    for (size_t i = 0; i < count; i++) {
        auto_jv jv record = all[i].record;
        link_free(all[i].link);
        if (!all[i].gone)
            json_push(&sessions, take_jv(&record));
    }
    return sessions;
}

bool roster_is(jv session, const char *state) {
    return span_is(span_of(json_str(session, "state")), state);
}

jv roster_within(const char *folder) {
    auto_jv jv sessions = roster_take(NULL);
    jv found = jv_invalid();
    for (size_t i = 0; i < json_length(sessions); i++) {
        auto_jv jv s = json_at(sessions, i);
        if (json_str(s, "cwd") && paths_within(json_str(s, "cwd"), folder) &&
            (!jv_is_valid(found) || roster_is(found, "idle"))) {
            jv_free(found);
            found = take_jv(&s);
        }
    }
    return found;
}

int roster_answer(jv session, bool allow, bool always, struct error *err) {
    auto_jv jv question = json_get(session, "question");
    if (!roster_is(session, "waiting"))
        return fail(err, ERR_NOT_FOUND, "the session has no question open; see 'agent ps'");
    if (always && !json_str(question, "always"))
        return fail(err, ERR_USAGE, "this question can be answered only for once; drop --always");
    auto_link struct link *loop = socket_connect(json_str(session, "id"), err);
    if (!loop)
        return -1;
    emit_record(&loop->out.data, "answer");
    emit_str(&loop->out.data, "id", json_str(question, "id"));
    emit_str(&loop->out.data, "decision", allow ? "allow" : "deny");
    emit_bool(&loop->out.data, "always", always);
    emit_end(&loop->out.data);
    record_bare(&loop->out.data, "sync");
    for (struct record r; link_read(loop, &r, err) > 0 && !record_is(r, "synced");)
        if (record_is(r, "answer") && raw_is(record_get(r, "id"), json_str(question, "id")))
            return 0;
    return fail(err, ERR_NOT_FOUND, "the question was closed before this answer came");
}

static jv row_of(jv session) {
    const char *own = json_str(session, "cwd"), *home = paths_home();
    auto_mem char *origin = own ? folder_origin(own) : NULL;
    const char *cwd = origin ? origin : own;
    bool at_home = cwd && strlen(home) > 1 && paths_within(cwd, home);
    auto_mem char *folder = mem_format("%s%s%s", at_home ? "~" : "",
                                       at_home ? cwd + strlen(home)
                                       : cwd   ? cwd
                                               : "-",
                                       origin ? " (worktree)" : "");
    auto_jv jv question = json_get(session, "question");
    const char *title = json_str(question, "title"), *detail = json_str(question, "detail");
    auto_mem char *asked = mem_format("%s %s", title ? title : "", detail ? detail : "");
    const char *id = json_str(session, "id");
    jv row = JV_ARRAY(json_str(session, "name") ? columns_cell(name_of(session), 32)
                      : strlen(id) > 32         ? jv_string_sized(id, ID_SHOWN)
                                                : jv_string(id),
                      json_get(session, "state"), columns_cost(session), columns_change(session));
    json_push(&row, columns_cell(folder, SIZE_MAX));
    json_push(&row, columns_cell(asked, 200));
    return row;
}

void roster_table(struct buf *out, jv sessions, size_t width) {
    auto_jv jv rows =
        json_of_raw(span_of("[[\"NAME\",\"STATE\",\"COST\",\"CHANGE\",\"FOLDER\",\"QUESTION\"]]"));
    for (size_t i = 0; i < json_length(sessions); i++) {
        auto_jv jv session = json_at(sessions, i);
        json_push(&rows, row_of(session));
    }
    columns_add(out, rows, width);
}

void roster_offer(struct buf *words) {
    auto_jv jv sessions = roster_take(NULL);
    for (size_t i = 0; i < json_length(sessions); i++) {
        auto_jv jv s = json_at(sessions, i);
        buf_printf(words, "%s\n", id_valid(name_of(s)) ? name_of(s) : json_str(s, "id"));
    }
}
