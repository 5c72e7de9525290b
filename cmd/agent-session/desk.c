#include "desk.h"

#include "base/mem.h"
#include "import/import.h"
#include "io/paths.h"
#include "store/catalog.h"

char *desk_workspace(const char *folder, struct error *err) {
    char *path = realpath(folder ? folder : ".", NULL);
    if (path || folder) /* a workspace may be on another machine */
        return path ? path : mem_strdup(folder);
    return fail_null(err, ERR_IO, "cannot find the current folder: %m; change to one that exists");
}

static bool is_open(const struct desk *d, const char *id) {
    return d->session && id && strcmp(d->session->head.id.text, id) == 0;
}

static int replace(struct desk *d, struct session *s) {
    if (!s)
        return -1;
    session_free(d->session);
    d->session = s;
    return 0;
}

static void read_history(struct desk *d, struct view *v, struct history *h) {
    history_read(h, v->text, &v->damage);
    if (v->label)
        view_report(v, &d->notices);
    if (h->state.of[RECORD_NAME].len == 0)
        emit_str(&h->state.of[RECORD_NAME], NULL, v->head.name);
}

int desk_read(struct desk *d, const char *id, struct view *v, struct history *h,
              struct error *err) {
    if (d->session && (!id || is_open(d, id))) {
        v->head.id = d->session->head.id;
        if (session_view(d->session, v, err) < 0)
            return -1;
    } else {
        auto_mem char *path = catalog_find(d->workspace, id, err);
        if (!path || view_open(v, path, err) < 0)
            return -1;
    }
    read_history(d, v, h);
    return 0;
}

static int check_unused(const struct desk *d, const char *id, struct error *err) {
    if (!id)
        return 0;
    if (catalog_check_id(id, err) < 0)
        return -1;
    auto_mem char *path = catalog_exact(d->workspace, id);
    if (path || is_open(d, id))
        return fail(err, ERR_USAGE, "there is a session '%s' already; choose another id", id);
    return 0;
}

static int open_copy(struct desk *d, const char *id, const char *parent, const struct history *h,
                     struct error *err) {
    auto_session struct session *s = session_new(d->workspace, id, !d->unsaved);
    s->head.parent_id = parent ? mem_strdup(parent) : NULL;
    return session_fill(s, h, err) < 0 ? -1 : replace(d, take_mem(&s));
}

static int open_file(struct desk *d, const char *path, struct error *err) {
    struct id id = catalog_id(path);
    if (is_open(d, id.text))
        return 0;
    if (!d->unsaved)
        return replace(d, session_resume(d->workspace, path, &d->notices, err));
    auto_view struct view v = { 0 };
    auto_history struct history h = { 0 };
    if (desk_read(d, id.text, &v, &h, err) < 0 ||
        open_copy(d, id.text, v.head.parent_id, &h, err) < 0)
        return -1;
    d->session->created = false;
    return 0;
}

static int open_new(struct desk *d, const struct opening *o, struct error *err) {
    if (check_unused(d, o->id, err) < 0)
        return -1;
    return replace(d, session_new(d->workspace, o->id, !d->unsaved));
}

static int open_last(struct desk *d, const struct opening *o, struct error *err) {
    (void)o;
    auto_mem char *path = catalog_last(d->workspace);
    return path ? open_file(d, path, err) : open_new(d, &(struct opening){ 0 }, err);
}

static int open_existing(struct desk *d, const struct opening *o, struct error *err) {
    if (is_open(d, o->id))
        return 0;
    auto_mem char *path = catalog_find(d->workspace, o->id, err);
    return path ? open_file(d, path, err) : -1;
}

static int open_named(struct desk *d, const struct opening *o, struct error *err) {
    if (is_open(d, o->id))
        return 0;
    if (catalog_check_id(o->id ? o->id : "", err) < 0)
        return -1;
    auto_mem char *path = catalog_exact(d->workspace, o->id);
    auto_mem char *folder = catalog_folder(d->workspace);
    if (path && !paths_within(path, folder))
        return fail(err, ERR_USAGE,
                    "session '%s' belongs to another folder; choose another id, or open it here "
                    "with 'agent --session %s'",
                    o->id, o->id);
    return path ? open_file(d, path, err) : open_new(d, o, err);
}

static int open_fork(struct desk *d, const struct opening *o, struct error *err) {
    auto_view struct view v = { 0 };
    auto_history struct history h = { 0 };
    if (check_unused(d, o->id, err) < 0 || desk_read(d, o->from, &v, &h, err) < 0)
        return -1;
    size_t turns = history_turns(&h, h.count);
    if (o->to.before < 0 || (size_t)o->to.before > turns + 1)
        return fail(err, ERR_INPUT, "there is no turn %lld; the session has %zu",
                    (long long)o->to.before, turns);
    if (o->to.before)
        h.count = history_before(&h, (size_t)o->to.before);
    return open_copy(d, o->id, v.head.id.text, &h, err);
}

static int open_import(struct desk *d, const struct opening *o, struct error *err) {
    if (!o->path)
        return fail(err, ERR_USAGE, "name the file to import");
    auto_mem char *path = paths_resolve(d->workspace, o->path);
    auto_buf struct buf text = { 0 };
    auto_history struct history h = { .imported = true };
    if (check_unused(d, o->id, err) < 0 || import_read(path, &text, &h, &d->notices, err) < 0)
        return -1;
    return open_copy(d, o->id, NULL, &h, err);
}

static int open_rewound(struct desk *d, const struct opening *o, struct error *err) {
    if (!d->session || (o->id && !is_open(d, o->id)))
        return fail(err, ERR_USAGE, "only the open session can be rewound; open it first");
    auto_view struct view v = { 0 };
    auto_buf struct buf line = { 0 };
    auto_buf struct buf scratch = { 0 };
    if (session_view(d->session, &v, err) < 0 || rewind_emit(&line, v.text, o->to, err) < 0)
        return -1;
    if (line.len == 0)
        return 0;
    struct record r;
    if (record_parse(buf_span(&line), &scratch, &r, err) < 0 || record_check(r, err) < 0)
        return fail(
            err, ERR_TOO_BIG,
            "what this would bring back is too much for one record; fork the session instead");
    return session_append(d->session, r, err);
}

int desk_open(struct desk *d, const struct opening *o, struct error *err) {
    static const struct {
        const char *name;
        int (*open)(struct desk *d, const struct opening *o, struct error *err);
    } modes[] = {
        { "new", open_new },        { "continue", open_last }, { "resume", open_existing },
        { "create", open_named },   { "fork", open_fork },     { "import", open_import },
        { "rewind", open_rewound },
    };
    const char *mode = o->mode ? o->mode : "new";
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(modes[i].name, mode) == 0)
            return modes[i].open(d, o, err);
    return fail(err, ERR_USAGE, "open has no mode '%s'; see agent-protocol(7)", mode);
}

int desk_load(struct desk *d, struct sink *out, struct error *err) {
    struct session *s = d->session;
    auto_view struct view v = { 0 };
    auto_selection struct selection c = { 0 };
    if (session_view(s, &v, err) < 0)
        return -1;
    if (v.label)
        selection_read(&c, v.text, &v.damage);
    for (enum record_type type = 0; type < RECORD_TYPE_COUNT; type++)
        state_set(&s->state, type, state_get(&c.state, type));
    if (s->path && s->state.of[RECORD_NAME].len)
        catalog_note_name(s->path, state_get(&s->state, RECORD_NAME));
    if (out) {
        head_emit(&out->data, &s->head, &s->state);
        emit_str(&out->data, "path", s->path);
        emit_bool(&out->data, "created", s->created);
        emit_end(&out->data);
        if (selection_write(&c, out, &v.damage, err) < 0)
            return -1;
    }
    s->created = false;
    if (v.label)
        view_report(&v, &d->notices);
    return 0;
}

void desk_free(struct desk *d) {
    session_free(d->session);
    free(d->workspace);
    buf_free(&d->notices);
    *d = (struct desk){ 0 };
}
