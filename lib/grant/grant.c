#include "grant/grant.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "json/emit.h"

enum { GRANT_VERSION = 1 };

struct grant_file {
    char *workspace, *path;
};

static void drop_store(struct grant_file *s) {
    free(s->workspace);
    free(s->path);
}

#define auto_store __attribute__((cleanup(drop_store)))

/* The hash only picks a file name: the path inside the file is what counts. */
static struct grant_file store_of(const char *workspace) {
    auto_mem char *real = file_canonical(workspace);
    char *canonical = folder_first_origin(real); /* a worktree has its project's */
    auto_mem char *name = mem_format("grants/%016" PRIx64 ".json", span_hash(span_of(canonical)));
    return (struct grant_file){ canonical, paths_in(PLACE_STATE, name) };
}

/* Compared as stored, that is with invalid UTF-8 replaced. */
static bool member_is(jv object, const char *key, const char *text) {
    return jv_equal(json_get(object, key), jv_string(text));
}

static int store_read(const struct grant_file *s, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    if (file_read(s->path, LIMIT_RECORD, &text, err) < 0) {
        if (err->kind != ERR_NOT_FOUND)
            return -1;
        *out = jv_array();
        return 0;
    }
    auto_jv jv stored = jv_invalid();
    bool parsed = json_parse(buf_span(&text), &stored, err) == 0;
    auto_jv jv grants = json_get(stored, "grants");
    if (!parsed || json_int(stored, "version", 0) != GRANT_VERSION ||
        !member_is(stored, "workspace", s->workspace) || !json_is(grants, JV_KIND_ARRAY))
        return fail(err, ERR_CONFIG,
                    "'%s' is not a version %d list of this project's answers; mend it, or run "
                    "'agent-hook revoke --all'",
                    s->path, GRANT_VERSION);
    *out = take_jv(&grants);
    return 0;
}

static int lock_folder(struct error *err) {
    auto_mem char *folder = paths_in(PLACE_STATE, "grants");
    return file_lock_folder(folder, err);
}

static bool is_about(jv grant, const char *kind, const char *value) {
    return member_is(grant, "kind", kind) && member_is(grant, "value", value);
}

int grant_list(const char *workspace, jv *out, struct error *err) {
    auto_store struct grant_file s = store_of(workspace);
    return store_read(&s, out, err);
}

enum grant_answer grant_find(jv grants, const char *kind, const char *value) {
    for (size_t i = 0; i < json_length(grants); i++) {
        auto_jv jv grant = json_at(grants, i);
        if (is_about(grant, kind, value))
            return member_is(grant, "decision", "allow") ? GRANT_ALLOW : GRANT_DENY;
    }
    return GRANT_UNANSWERED;
}

int grant_set(const char *workspace, const char *kind, const char *value, enum grant_answer answer,
              struct error *err) {
    auto_store struct grant_file s = store_of(workspace);
    auto_fd int lock = lock_folder(err);
    auto_jv jv grants = jv_invalid();
    if (lock < 0 || store_read(&s, &grants, err) < 0)
        return -1;

    auto_buf struct buf text = { 0 };
    emit_object(&text, NULL);
    emit_int(&text, "version", GRANT_VERSION);
    emit_str(&text, "workspace", s.workspace);
    emit_array(&text, "grants");
    for (size_t i = 0; i < json_length(grants); i++) {
        auto_jv jv grant = json_at(grants, i);
        if (!is_about(grant, kind, value))
            emit_jv(&text, NULL, grant);
    }
    if (answer != GRANT_UNANSWERED) {
        emit_object(&text, NULL);
        emit_str(&text, "kind", kind);
        emit_str(&text, "value", value);
        emit_str(&text, "decision", answer == GRANT_ALLOW ? "allow" : "deny");
        emit_str(&text, "time", clock_stamp(clock_wall_ms()).text);
        emit_object_end(&text);
    }
    emit_array_end(&text);
    emit_end(&text);
    if (text.len > LIMIT_RECORD)
        return fail(err, ERR_TOO_BIG, "'%s' would pass the limit of %zu MiB", s.path,
                    LIMIT_RECORD / MIB);
    return file_replace_synced(s.path, buf_span(&text), 0600, err);
}

int grant_clear(const char *workspace, struct error *err) {
    auto_store struct grant_file s = store_of(workspace);
    auto_fd int lock = lock_folder(err);
    return lock < 0 ? -1 : file_remove_synced(s.path, err);
}

int grant_migrate(const char *cwd, struct error *err) {
    auto_mem char *root = folder_workspace(cwd), *worktree = folder_worktree(root);
    auto_store struct grant_file old = store_of(cwd);
    auto_jv jv theirs = jv_invalid(), ours = jv_invalid();
    if (span_is(span_of(old.workspace), root) || worktree || access(cwd, F_OK) < 0 ||
        access(old.path, F_OK) < 0)
        return 0;
    if (store_read(&old, &theirs, err) < 0 || grant_list(root, &ours, err) < 0)
        return -1;
    for (size_t i = 0; i < json_length(theirs); i++) {
        auto_jv jv grant = json_at(theirs, i);
        const char *kind = json_str(grant, "kind"), *value = json_str(grant, "value");
        if (kind && value && grant_find(ours, kind, value) != GRANT_DENY &&
            grant_set(root, kind, value, grant_find(theirs, kind, value), err) < 0)
            return -1;
    }
    return grant_clear(cwd, err);
}

const struct grant_kind grant_kinds[GRANT_KINDS] = {
    [GRANT_WRITE] = { "write", "allow_write", "--allow-write ", "write " },
    [GRANT_HOST] = { "host", "allow_host", "--allow-host ", "reach ", GRANT_OF_HOST },
    [GRANT_SSH] = { "ssh", "allow_ssh", "--allow-ssh", "use the SSH agent", GRANT_OF_SWITCH },
    [GRANT_GPG] = { "gpg", "allow_gpg", "--allow-gpg", "sign and decrypt with the GnuPG agent",
                    GRANT_OF_SWITCH },
    [GRANT_READ] = { "read", "allow_read", "--allow-read ", "read " },
    [GRANT_GIT_HOOKS] = { "git_hooks", "allow_git_hooks", "--allow-git-hooks",
                          "set up git hooks, which run outside the sandbox", GRANT_OF_SWITCH },
    [GRANT_REGISTRIES] = { "registries", "allow_registries", "--allow-registries",
                           "reach the package registries", GRANT_OF_SWITCH },
};

const struct grant_kind *grant_kind_named(const char *name) {
    for (const struct grant_kind *w = grant_kinds; name && w < grant_kinds + GRANT_KINDS; w++)
        if (strcmp(w->name, name) == 0)
            return w;
    return NULL;
}

void grant_add(jv *grants, const struct grant_kind *w, const char *value) {
    auto_mem char *now = w->value == GRANT_OF_PATH ? file_canonical(value) : NULL;
    if (now && strcmp(now, value) != 0)
        return;
    auto_jv jv list = json_get(*grants, w->setting);
    json_push(&list, jv_string(value));
    json_set(grants, w->setting, w->value == GRANT_OF_SWITCH ? jv_true() : take_jv(&list));
}

jv grant_allowed(jv stored) {
    jv grants = jv_invalid();
    for (size_t i = 0; i < json_length(stored); i++) {
        auto_jv jv grant = json_at(stored, i);
        const struct grant_kind *w = grant_kind_named(json_str(grant, "kind"));
        const char *value = json_str(grant, "value");
        if (w && value && grant_find(stored, w->name, value) == GRANT_ALLOW)
            grant_add(&grants, w, value);
    }
    return grants;
}
