
#include "base/mem.h"
#include "commands/commands.h"
#include "config/setup.h"
#include "io/lines.h"
#include "io/waits.h"
#include "store/catalog.h"
#include "store/history.h"

enum { LULL_MS = 250 };

struct stage {
    struct sessions sessions;
    struct sink out;
};

static void stage_free(struct stage *s) {
    sessions_free(&s->sessions);
    sink_free(&s->out);
}

/* Tells the asker of a failure, after any notices. The stage itself goes on. */
static void report(struct stage *s, int status, const struct error *err) {
    buf_add(&s->out.data, buf_span(&s->sessions.notices));
    buf_free(&s->sessions.notices);
    if (status < 0)
        record_error(&s->out.data, err);
}

static int settle(struct stage *s, const struct setup *setup, struct error *err) {
    auto_jv jv save = json_get(setup->settings, "save");
    s->sessions.unsaved = json_is(save, JV_KIND_FALSE);
    free(s->sessions.workspace);
    s->sessions.workspace = sessions_workspace(setup->cwd, err);
    return 0;
}

static int on_configure(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    auto_setup struct setup setup = { 0 };
    if (setup_configure_untrusting(&setup, r, err) < 0)
        return -1;
    record_bare(&s->out.data, "ready");
    return settle(s, &setup, err);
}

static int on_open(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    auto_mem char *mode = raw_dup(record_get(r, "mode"));
    auto_mem char *id = raw_dup(record_get(r, "id"));
    auto_mem char *from = raw_dup(record_get(r, "from"));
    auto_mem char *path = raw_dup(record_get(r, "path"));
    struct opening o = { mode, id, from, path,
                         .to = { raw_int(record_get(r, "before"), 0),
                                 raw_int(record_get(r, "back"), 0) } };
    int status = sessions_open(&s->sessions, &o, err);
    if (status == 0 && sessions_load(&s->sessions, &s->out, err) < 0)
        return -1;
    report(s, status, err);
    emit_record(&s->out.data, "opened");
    if (status < 0)
        emit_bool(&s->out.data, "failed", true);
    emit_end(&s->out.data);
    return 0;
}

static void emit_past(struct buf *out, struct span record) {
    emit_record(out, "past");
    emit_raw(out, "record", record);
    emit_end(out);
}

static int on_history(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    auto_mem char *id = raw_dup(record_get(r, "id"));
    auto_mapping struct mapping m = { 0 };
    auto_history struct history h = { 0 };
    report(s, sessions_read(&s->sessions, id, &m, &h, err), err);
    for (size_t i = 0; i < h.count; i++) {
        emit_past(&s->out.data, h.records[i].json);
        if (sink_spill(&s->out, err) < 0)
            return -1;
    }
    auto_buf struct buf newer = { 0 };
    history_emit_lasting(&newer, &h);
    for (struct span rest = buf_span(&newer), line; span_split(&rest, '\n', &line);)
        emit_past(&s->out.data, line);
    record_bare(&s->out.data, "history_end");
    return 0;
}

static int on_prompts(void *context, struct record r, struct error *err) {
    (void)r;
    struct stage *s = context;
    auto_mapping struct mapping m = { 0 };
    auto_history struct history h = { 0 };
    report(s, sessions_read(&s->sessions, NULL, &m, &h, err), err);
    prompts_emit(&s->out.data, &h);
    return 0;
}

static int on_list(void *context, struct record r, struct error *err) {
    (void)err;
    struct stage *s = context;
    struct buf *out = &s->out.data;
    auto_mem char *prefix = raw_dup(record_get(r, "prefix"));
    auto_listing struct listing l = { .prefix = prefix };
    listing_read(&l, raw_true(record_get(r, "all")) ? NULL : s->sessions.workspace);
    emit_record(out, "sessions");
    emit_array(out, "sessions");
    for (size_t i = 0; i < l.count; i++) {
        emit_object(out, NULL);
        listed_emit(out, &l.sessions[i]);
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_end(out);
    return 0;
}

static int on_other(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    if (!record_has(r, TRAIT_STORED))
        return 0;
    if (!s->sessions.session)
        s->sessions.session = session_new(s->sessions.workspace, NULL, !s->sessions.unsaved);
    if (session_append(s->sessions.session, r, err) < 0)
        record_error(&s->out.data, err);
    else
        record_bare(&s->out.data, "stored");
    return 0;
}

static const struct record_handler handlers[] = {
    { "configure", on_configure }, { "open", on_open },       { "history", on_history },
    { "list_sessions", on_list },  { "prompts", on_prompts }, { NULL, on_other },
};

static int handle(struct stage *s, struct span line, jv flags, struct error *err) {
    auto_buf struct buf scratch = { 0 };
    struct record r;
    int found = record_parse(line, &scratch, &r, err);
    if (found <= 0) {
        report(s, found, err);
        return 0;
    }
    if (!s->sessions.workspace && !record_is(r, "configure")) {
        auto_setup struct setup setup = { 0 };
        if (setup_alone(&setup, flags, err) < 0 || settle(s, &setup, err) < 0)
            return -1;
    }
    return record_dispatch(handlers, s, r, err);
}

/* Syncs the file once input has paused, so that no turn waits for the disk. */
static void sync_in_lull(struct stage *s, const struct lines *in) {
    struct session *session = s->sessions.session;
    struct error err;
    if (!session || !session->unsynced || in->start < in->data.len ||
        waits_one(in->fd, POLLIN, LULL_MS) || session_sync(session, &err) == 0)
        return;
    record_notice(&s->out.data, "warning", "%s", err.message);
    sink_flush(&s->out, &err);
}

int stage_run(const struct cli_args *args, struct error *err) {
    if (isatty(STDIN_FILENO))
        return fail(err, ERR_USAGE, "name a command, such as 'list'; see 'agent-session --help'");
    __attribute__((cleanup(stage_free))) struct stage s = { .out.fd = STDOUT_FILENO };
    auto_lines struct lines in = { .fd = STDIN_FILENO };
    struct span line;
    int status;
    while ((status = lines_read(&in, &line, err)) > 0) {
        if ((status = handle(&s, line, args->flags, err)) < 0)
            break;
        if (sink_flush(&s.out, err) < 0)
            return -1;
        sync_in_lull(&s, &in);
    }
    if (status < 0 && err->kind != ERR_CLOSED) {
        record_error(&s.out.data, err);
        sink_flush(&s.out, &(struct error){ 0 });
    }
    return status;
}
