#include "trust/survey.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/paths.h"

static const struct place_row {
    const char *path;
    bool users_at_home; /* in the home folder it is the user's own, and no project's */
} places[] = {
    { ".agent" },
    { SURVEY_MCP },
    { ".agents/skills", true },
    { ".claude/skills", true },
};

struct walk {
    const char *workspace;
    struct survey *survey;
    size_t bytes_left, entries_left;
};

/* The folders being walked, to which a link may lead back. */
struct trail {
    const struct stat *folder;
    const struct trail *parent;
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

char *survey_places(const char *workspace) {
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

static int visit(struct walk *w, const char *name, const struct trail *above, struct buf *listing,
                 struct error *err);

static int visit_folder(struct walk *w, const char *name, const char *path,
                        const struct trail *trail, struct buf *listing, struct error *err) {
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

static int visit(struct walk *w, const char *name, const struct trail *above, struct buf *listing,
                 struct error *err) {
    auto_mem char *path = paths_resolve(w->workspace, name);
    if (w->entries_left-- == 0)
        return fail(err, ERR_TOO_BIG, "'%s' takes the files to be hashed past the limit of %d",
                    path, LIMIT_TRUSTED_FILES);
    struct stat st = { 0 };
    if (stat(path, &st) == 0 && S_ISDIR(st.st_mode)) {
        const struct trail *seen = above;
        while (seen && !same_file(seen->folder, &st))
            seen = seen->parent;
        if (!seen)
            return visit_folder(w, name, path, &(struct trail){ &st, above }, listing, err);
    }
    struct digest content;
    struct buf *copy = strcmp(name, SURVEY_CONFIG) == 0 ? &w->survey->config
                       : strcmp(name, SURVEY_MCP) == 0  ? &w->survey->mcp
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
    struct walk w = { workspace, &made, LIMIT_TRUSTED_BYTES, LIMIT_TRUSTED_FILES };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (is_present(workspace, &places[i]) && visit(&w, places[i].path, NULL, &listing, err) < 0)
            return -1;
    made.digest = digest_of(buf_span(&listing));
    survey_free(out);
    *out = made;
    made = (struct survey){ 0 };
    return 0;
}

void survey_free(struct survey *s) {
    jv_free(s->files);
    buf_free(&s->config);
    buf_free(&s->mcp);
    *s = (struct survey){ 0 };
}
