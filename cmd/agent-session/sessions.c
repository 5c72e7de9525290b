#include "sessions.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "import/import.h"
#include "io/paths.h"
#include "store/catalog.h"

char *sessions_workspace(const char *folder, struct error *err) {
    char *path = realpath(folder ? folder : ".", NULL);
    if (path || folder) /* a workspace may be on another machine */
        return path ? path : mem_strdup(folder);
    return fail_null(err, ERR_IO, "cannot find the current folder: %m; change to one that exists");
}

static bool is_open(const struct sessions *all, const char *id) {
    return all->session && id && strcmp(all->session->head.id.text, id) == 0;
}

static int replace(struct sessions *all, struct session *s) {
    if (!s)
        return -1;
    session_free(all->session);
    all->session = s;
    return 0;
}

static void read_history(struct sessions *all, struct mapping *m, struct history *h) {
    history_read(h, m->text, &m->damage);
    if (m->label)
        mapping_report(m, &all->notices);
    if (h->state.of[RECORD_NAME].len == 0)
        emit_str(&h->state.of[RECORD_NAME], NULL, m->head.name);
}

int sessions_read(struct sessions *all, const char *id, struct mapping *m, struct history *h,
                  struct error *err) {
    if (all->session && (!id || is_open(all, id))) {
        m->head.id = all->session->head.id;
        if (session_map(all->session, m, err) < 0)
            return -1;
    } else {
        auto_mem char *path = catalog_find(all->workspace, id, err);
        if (!path || mapping_open(m, path, err) < 0)
            return -1;
    }
    read_history(all, m, h);
    return 0;
}

static int check_unused(const struct sessions *all, const char *id, struct error *err) {
    if (!id)
        return 0;
    if (catalog_check_id(id, err) < 0)
        return -1;
    auto_mem char *path = catalog_exact(all->workspace, id);
    if (path || is_open(all, id))
        return fail(err, ERR_USAGE, "there is a session '%s' already; choose another id", id);
    return 0;
}

static int open_copy(struct sessions *all, const char *id, const char *parent,
                     const struct history *h, struct error *err) {
    auto_session struct session *s = session_new(all->workspace, id, !all->unsaved);
    s->head.audited = false;
    s->head.parent_id = parent ? mem_strdup(parent) : NULL;
    return session_fill(s, h, err) < 0 ? -1 : replace(all, take_mem(&s));
}

static int open_file(struct sessions *all, const char *path, struct error *err) {
    struct id id = catalog_id(path);
    if (is_open(all, id.text))
        return 0;
    if (!all->unsaved)
        return replace(all, session_resume(all->workspace, path, &all->notices, err));
    auto_mapping struct mapping m = { 0 };
    auto_history struct history h = { 0 };
    if (sessions_read(all, id.text, &m, &h, err) < 0 ||
        open_copy(all, id.text, m.head.parent_id, &h, err) < 0)
        return -1;
    all->session->created = false;
    return 0;
}

static int open_new(struct sessions *all, const struct opening *o, struct error *err) {
    if (check_unused(all, o->id, err) < 0)
        return -1;
    return replace(all, session_new(all->workspace, o->id, !all->unsaved));
}

static int open_last(struct sessions *all, const struct opening *o, struct error *err) {
    (void)o;
    auto_mem char *path = catalog_last(all->workspace);
    if (path)
        return open_file(all, path, err);
    auto_mem char *gone = NULL, *stranded = catalog_stranded(&gone);
    if (stranded)
        record_notice(&all->notices, "warning",
                      "this folder has no session, so a new one begins. If it was once %s, go on "
                      "with 'agent --resume %s'",
                      gone, catalog_id(stranded).text);
    else
        record_notice(&all->notices, "info", "this folder has no session, so a new one begins");
    return open_new(all, &(struct opening){ 0 }, err);
}

static int open_existing(struct sessions *all, const struct opening *o, struct error *err) {
    if (is_open(all, o->id))
        return 0;
    auto_mem char *path = catalog_find(all->workspace, o->id, err);
    return path ? open_file(all, path, err) : -1;
}

static int open_named(struct sessions *all, const struct opening *o, struct error *err) {
    if (is_open(all, o->id))
        return 0;
    if (catalog_check_id(o->id ? o->id : "", err) < 0)
        return -1;
    auto_mem char *path = catalog_exact(all->workspace, o->id);
    auto_mem char *folder = catalog_folder(all->workspace);
    if (path && !paths_within(path, folder))
        return fail(err, ERR_USAGE,
                    "session '%s' belongs to another folder; choose another id, or open it here "
                    "with 'agent --session %s'",
                    o->id, o->id);
    return path ? open_file(all, path, err) : open_new(all, o, err);
}

static int open_fork(struct sessions *all, const struct opening *o, struct error *err) {
    auto_mapping struct mapping m = { 0 };
    auto_history struct history h = { 0 };
    if (check_unused(all, o->id, err) < 0 || sessions_read(all, o->from, &m, &h, err) < 0)
        return -1;
    size_t turns = history_turns(&h, h.count);
    if (o->to.before < 0 || (size_t)o->to.before > turns + 1)
        return fail(err, ERR_INPUT, "there is no turn %lld; the session has %zu",
                    (long long)o->to.before, turns);
    if (o->to.before)
        h.count = history_before(&h, (size_t)o->to.before);
    return open_copy(all, o->id, m.head.id.text, &h, err);
}

static int open_import(struct sessions *all, const struct opening *o, struct error *err) {
    if (!o->path)
        return fail(err, ERR_USAGE, "name the file to import");
    auto_mem char *path = paths_resolve(all->workspace, o->path);
    auto_buf struct buf text = { 0 };
    auto_history struct history h = { .imported = true };
    if (check_unused(all, o->id, err) < 0 || import_read(path, &text, &h, &all->notices, err) < 0)
        return -1;
    return open_copy(all, o->id, NULL, &h, err);
}

static int open_rewound(struct sessions *all, const struct opening *o, struct error *err) {
    if (!all->session || (o->id && !is_open(all, o->id)))
        return fail(err, ERR_USAGE, "only the open session can be rewound; open it first");
    auto_mapping struct mapping m = { 0 };
    auto_buf struct buf line = { 0 };
    auto_buf struct buf scratch = { 0 };
    if (session_map(all->session, &m, err) < 0 || rewind_emit(&line, m.text, o->to, err) < 0)
        return -1;
    if (line.len == 0)
        return 0;
    struct record r;
    if (record_parse(buf_span(&line), &scratch, &r, err) < 0 || record_check(r, err) < 0)
        return fail(
            err, ERR_TOO_BIG,
            "what this would bring back is too much for one record; fork the session instead");
    return session_append(all->session, r, err);
}

int sessions_open(struct sessions *all, const struct opening *o, struct error *err) {
    static const struct {
        const char *name;
        int (*open)(struct sessions *all, const struct opening *o, struct error *err);
    } modes[] = {
        { "new", open_new },        { "continue", open_last }, { "resume", open_existing },
        { "create", open_named },   { "fork", open_fork },     { "import", open_import },
        { "rewind", open_rewound },
    };
    const char *mode = o->mode ? o->mode : "new";
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(modes[i].name, mode) == 0)
            return modes[i].open(all, o, err);
    return fail(err, ERR_USAGE, "open has no mode '%s'; see agent-protocol(7)", mode);
}

int sessions_load(struct sessions *all, struct sink *out, struct error *err) {
    struct session *s = all->session;
    auto_mapping struct mapping m = { 0 };
    auto_selection struct selection c = { 0 };
    if (session_map(s, &m, err) < 0)
        return -1;
    if (m.label)
        selection_read(&c, m.text, &m.damage);
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        state_set(&s->state, type, state_get(&c.state, type));
    if (s->path && s->state.of[RECORD_NAME].len)
        catalog_note_name(s->path, state_get(&s->state, RECORD_NAME));
    if (out) {
        head_emit(&out->data, &s->head, &s->state);
        emit_str(&out->data, "path", s->path);
        emit_bool(&out->data, "created", s->created);
        struct stat st;
        if (!s->created && fstat(s->fd, &st) == 0)
            emit_int(&out->data, "idle_seconds", clock_wall_ms() / 1000 - st.st_mtime);
        if (s->state.of[RECORD_SETTINGS].len)
            emit_raw(&out->data, "settings", state_get(&s->state, RECORD_SETTINGS));
        emit_end(&out->data);
        if (selection_write(&c, out, &m.damage, err) < 0)
            return -1;
    }
    s->created = false;
    if (m.label)
        mapping_report(&m, &all->notices);
    return 0;
}

void sessions_free(struct sessions *all) {
    session_free(all->session);
    free(all->workspace);
    buf_free(&all->notices);
    *all = (struct sessions){ 0 };
}
