#include "trust/trust.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"

enum { VERSION = 1 };

char *store_path(const char *workspace, const char *name) {
    auto_mem char *within = mem_format("trust/%s/%s", digest_of(span_of(workspace)).hex, name);
    return paths_in(PLACE_STATE, within);
}

jv store_read(const char *path) {
    jv fact;
    struct error why;
    if (json_file_read(path, VERSION, &fact, &why) < 0)
        return why.kind == ERR_NOT_FOUND ? jv_invalid() : jv_null();
    return fact;
}

int store_write(const char *path, jv fact, struct error *err) {
    return json_file_write(path, VERSION, fact, err);
}

static const struct place_row {
    const char *path;
    bool users_at_home; /* in the home folder it is the user's own, and no project's */
} places[] = {
    { ".agent" },
    { SURVEY_MCP },
    { ".agents/skills", true },
    { ".claude/skills", true },
    { SURVEY_CLAUDE, true },
    { SURVEY_CLAUDE_LOCAL },
    { SURVEY_COMMANDS, true },
    { SURVEY_SUBAGENTS, true },
    { SURVEY_CODEX_SKILLS, true },
    { SURVEY_CODEX_HOOKS, true },
    { SURVEY_CODEX_RULES, true },
};

struct survey_walk {
    const char *workspace;
    struct survey *survey;
    size_t bytes_left, entries_left;
};

/* The folders being walked, to which a link may lead back. */
struct ancestor {
    const struct stat *folder;
    const struct ancestor *parent;
};

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_home(const char *folder) {
    struct stat ours, home;
    return stat(folder, &ours) == 0 && stat(paths_home(), &home) == 0 && same_file(&ours, &home);
}

static bool is_present(const char *workspace, const struct place_row *place) {
    auto_mem char *path = paths_resolve(workspace, place->path);
    return access(path, F_OK) == 0 && !(place->users_at_home && is_home(workspace));
}

/* Which of those places exist, as in ".agent, .mcp.json", for a few stats and without reading any.
 * The caller owns the result; NULL if there is none. workspace is canonical. */
static char *survey_places(const char *workspace) {
    auto_buf struct buf found = { 0 };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (is_present(workspace, &places[i]))
            buf_printf(&found, "%s%s", found.len ? ", " : "", places[i].path);
    return found.len ? buf_take(&found) : NULL;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int visit(struct survey_walk *w, const char *name, const struct ancestor *above,
                 struct buf *listing, struct error *err);

static int visit_folder(struct survey_walk *w, const char *name, const char *path,
                        const struct ancestor *trail, struct buf *listing, struct error *err) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_child, by_bytes), result = 0;
    /* One that cannot be listed may still be entered, so what it holds would go unhashed. */
    if (count < 0)
        return fail(err, ERR_IO, "cannot list '%s': %m", path);
    for (int i = 0; i < count; i++) {
        auto_mem char *child = mem_format("%s/%s", name, entries[i]->d_name);
        result = result < 0 ? -1 : visit(w, child, trail, listing, err);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int visit(struct survey_walk *w, const char *name, const struct ancestor *above,
                 struct buf *listing, struct error *err) {
    auto_mem char *path = paths_resolve(w->workspace, name);
    if (w->entries_left-- == 0)
        return fail(err, ERR_TOO_BIG, "'%s' takes the files to be hashed past the limit of %d",
                    path, LIMIT_TRUSTED_FILES);
    struct stat st = { 0 };
    if (stat(path, &st) == 0 && S_ISDIR(st.st_mode)) {
        const struct ancestor *seen = above;
        while (seen && !same_file(seen->folder, &st))
            seen = seen->parent;
        if (!seen)
            return visit_folder(w, name, path, &(struct ancestor){ &st, above }, listing, err);
    }
    struct digest content;
    struct buf *copy = strcmp(name, SURVEY_CONFIG) == 0         ? &w->survey->config
                       : strcmp(name, SURVEY_MCP) == 0          ? &w->survey->mcp
                       : strcmp(name, SURVEY_CLAUDE) == 0       ? &w->survey->claude
                       : strcmp(name, SURVEY_CLAUDE_LOCAL) == 0 ? &w->survey->claude_local
                                                                : NULL;
    if (digest_file(path, &w->bytes_left, copy, &content, err) < 0)
        return -1;
    auto_mem char *state =
        mem_format("%s%s", content.hex, S_ISREG(st.st_mode) && st.st_mode & S_IXUSR ? " +x" : "");
    json_set(&w->survey->files, name, jv_string(state));
    buf_printf(listing, "%s%c%s%c", name, '\0', state, '\0');
    return 0;
}

int survey_take(const char *workspace, struct survey *out, struct error *err) {
    auto_survey struct survey made = { .files = jv_object() };
    auto_buf struct buf listing = { 0 };
    struct survey_walk w = { workspace, &made, LIMIT_TRUSTED_BYTES, LIMIT_TRUSTED_FILES };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (strcmp(places[i].path, SURVEY_CLAUDE) == 0)
            made.own_digest = digest_of(buf_span(&listing));
        if (is_present(workspace, &places[i]) && visit(&w, places[i].path, NULL, &listing, err) < 0)
            return -1;
    }
    made.digest = digest_of(buf_span(&listing));
    survey_free(out);
    *out = made;
    made = (struct survey){ 0 };
    return 0;
}

int survey_read(const struct survey *s, const char *workspace, const char *name, struct buf *out,
                struct error *err) {
    auto_mem char *path = paths_resolve(workspace, name);
    auto_buf struct buf bytes = { 0 };
    size_t bytes_left = LIMIT_TEXT_FILE;
    struct digest now;
    if (digest_file(path, &bytes_left, &bytes, &now, err) < 0)
        return -1;
    if (!span_starts(span_of(json_str(s->files, name)), now.hex))
        return fail(err, ERR_POLICY, "it has changed since it was trusted");
    buf_add(out, buf_span(&bytes));
    return 0;
}

void survey_free(struct survey *s) {
    jv_free(s->files);
    buf_free(&s->config);
    buf_free(&s->mcp);
    buf_free(&s->claude);
    buf_free(&s->claude_local);
    *s = (struct survey){ 0 };
}

#define DECISION "decision.json"

/* A worktree has its origin's decision until it has its own. A grant still needs the same content.
 */
static char *decision_path(const char *project) {
    char *path = store_path(project, DECISION);
    auto_mem char *origin = folder_first_origin(project);
    if (strcmp(origin, project) == 0 || access(path, F_OK) == 0)
        return path;
    free(path);
    return store_path(origin, DECISION);
}

static void recall(struct trust *t) {
    auto_mem char *path = decision_path(t->project);
    auto_jv jv saved = store_read(path);
    t->state = !json_is(saved, JV_KIND_OBJECT) ? TRUST_UNDECIDED
               : json_true(saved, "granted")   ? TRUST_CHANGED
                                               : TRUST_REFUSED;
    t->granted_files = json_get(saved, "files");
    /* Files that can no longer be hashed have changed; whoever needs more asks again. */
    if (t->state != TRUST_CHANGED || trust_survey(t, &(struct error){ 0 }) < 0)
        return;
    const char *digest = json_str(saved, "digest"), *own = json_str(saved, "own_digest");
    if (span_is(span_of(digest), t->survey.digest.hex))
        t->state = TRUST_GRANTED;
    else
        t->own_files_granted = span_is(span_of(own ? own : digest), t->survey.own_digest.hex);
}

static bool is_decided(const char *folder) {
    auto_mem char *path = decision_path(folder);
    return access(path, F_OK) == 0;
}

static char *find_project(const char *cwd, char **passed_over) {
    auto_mem char *root = folder_workspace(cwd), *folder = realpath(cwd, NULL), *nearest = NULL;
    if (!folder || strcmp(folder, root) == 0)
        return take_mem(&root);
    auto_mem char *at_root = survey_places(root);
    for (; strlen(folder) > strlen(root); *strrchr(folder, '/') = '\0') {
        auto_mem char *found = survey_places(folder);
        if (found && is_decided(folder)) {
            *passed_over = nearest ? take_mem(&nearest) : at_root ? take_mem(&root) : NULL;
            return take_mem(&folder);
        }
        if (found && !nearest)
            nearest = mem_strdup(folder);
    }
    if (nearest && !at_root)
        return take_mem(&nearest);
    *passed_over = take_mem(&nearest);
    return take_mem(&root);
}

char *trust_project(const char *cwd) {
    auto_mem char *passed_over = NULL;
    return find_project(cwd, &passed_over);
}

int trust_look(const char *cwd, struct trust *out, struct error *err) {
    auto_mem char *real = realpath(cwd, NULL);
    if (!real && errno != ENOENT) /* one that is missing may be on a replaced stage's machine */
        return fail(err, ERR_IO, "cannot find the folder '%s': %m", cwd);
    struct trust made = { 0 };
    made.project = find_project(cwd, &made.passed_over);
    if ((made.places = survey_places(made.project)))
        recall(&made);
    trust_free(out);
    *out = made;
    return 0;
}

int trust_survey(struct trust *t, struct error *err) {
    return jv_is_valid(t->survey.files) ? 0 : survey_take(t->project, &t->survey, err);
}

static void add_line(struct buf *out, const char *word, const char *name) {
    buf_printf(out, "  %-8s ", word);
    size_t start = out->len;
    plain_add(out, span_of(name));
    for (size_t i = start; i < out->len; i++)
        if (out->data[i] == '\n')
            out->data[i] = ' ';
    buf_putc(out, '\n');
}

void trust_describe(const struct trust *t, bool only_changes, struct buf *out) {
    for (struct json_walk w = json_walk(t->survey.files); json_next(&w);) {
        const char *before = json_str(t->granted_files, w.key);
        bool same = before && span_is(json_span(w.value), before);
        if (!same || !only_changes)
            add_line(out, same ? "same" : before ? "changed" : "new", w.key);
    }
    for (struct json_walk w = json_walk(t->granted_files); json_next(&w);)
        if (!json_str(t->survey.files, w.key))
            add_line(out, "removed", w.key);
}

int trust_decide(struct trust *t, bool granted, struct error *err) {
    if (granted && trust_survey(t, err) < 0)
        return -1;
    jv fact = jv_object();
    json_set(&fact, "workspace", jv_string(t->project));
    json_set(&fact, "granted", jv_bool(granted));
    if (granted) {
        json_set(&fact, "digest", jv_string(t->survey.digest.hex));
        json_set(&fact, "own_digest", jv_string(t->survey.own_digest.hex));
        json_set(&fact, "files", jv_copy(t->survey.files));
    }
    auto_mem char *path = store_path(t->project, DECISION);
    return store_write(path, fact, err);
}

int trust_forget(const struct trust *t, struct error *err) {
    auto_mem char *path = store_path(t->project, DECISION);
    return file_remove_synced(path, err);
}

void trust_free(struct trust *t) {
    free(t->project);
    free(t->passed_over);
    free(t->places);
    jv_free(t->granted_files);
    survey_free(&t->survey);
    *t = (struct trust){ 0 };
}
