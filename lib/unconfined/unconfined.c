#include "unconfined/unconfined.h"

#include <libgen.h>
#include <paths.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "confine/plan/environment.h"
#include "grant/grant.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/process.h"
#include "trust/named.h"
#include "trust/pins.h"

static const char *const search_paths[] = { "PATH",      "LD_LIBRARY_PATH", "PYTHONPATH",
                                            "NODE_PATH", "PERL5LIB",        "RUBYLIB",
                                            "CLASSPATH", "VIRTUAL_ENV" };

/* Where tools write. */
struct writable_places {
    char *workspace;
    bool holds_home; /* then it is read-only, and ~/.local/bin must not be lost */
    jv folders;
};

static struct writable_places reach_of(const struct setup *setup) {
    auto_jv jv granted = settings_get(setup->settings, "allow_write"), stored = jv_invalid();
    auto_mem char *cache = paths_in(PLACE_CACHE, "tools"), *home = file_canonical(paths_home());
    json_push(&granted, jv_string(cache));
    grant_list(setup->workspace, &stored, &(struct error){ 0 }); /* if damaged, no tool runs */
    auto_jv jv grants = grant_allowed(stored), always = json_get(grants, "allow_write");
    for (size_t i = 0; i < json_length(always); i++)
        json_push(&granted, json_at(always, i));
    char *workspace = file_canonical(setup->workspace);
    return (struct writable_places){ workspace, paths_within(home, workspace),
                                     pins_folders(setup->cwd, granted) };
}

static void reach_free(struct writable_places *r) {
    free(r->workspace);
    jv_free(r->folders);
}

#define auto_reach __attribute__((cleanup(reach_free)))

static bool is_within(const struct writable_places *r, const char *path) {
    return pins_writable(path, r->holds_home ? NULL : r->workspace, r->folders);
}

static int check(const struct unconfined *u, const struct writable_places *r, jv *files,
                 struct error *err) {
    auto_mem char *folder = file_canonical(u->folder);
    auto_mem char *project = file_canonical(u->setup->project);
    *files = pins_files(u->command, project, folder);
    return pins_check_files(*files, r->workspace, r->folders, err);
}

int unconfined_check(const struct unconfined *u, struct error *err) {
    auto_reach struct writable_places r = reach_of(u->setup);
    auto_jv jv files = jv_invalid();
    return check(u, &r, &files, err);
}

int unconfined_before_grant(const struct setup *setup, const char *granted, struct error *err) {
    auto_reach struct writable_places r = reach_of(setup);
    auto_jv jv searched = jv_object();
    for (size_t i = 0; i < COUNT_OF(search_paths); i++)
        for (struct span rest = span_of(getenv(search_paths[i])), entry;
             span_split(&rest, ':', &entry);) {
            auto_mem char *folder = span_dup(entry), *tree = mem_format("%s" NAMED_TREE, folder);
            /* A virtual environment is too large to hash before each hook; its bin is on PATH. */
            if (folder[0] == '/' && !is_within(&r, folder) &&
                strcmp(search_paths[i], "VIRTUAL_ENV") != 0)
                json_set(&searched, tree, jv_true());
        }
    if (pins_before_grant(r.workspace, granted, searched, err) < 0)
        return fail_context(err, "not run: what hooks and servers use in %s cannot be pinned",
                            granted);
    return 0;
}

static bool holds_our_programs(const char *folder) {
    auto_mem char *program = os_own_program(),
                  *real = folder[0] == '/' ? realpath(folder, NULL) : NULL;
    return program && real && strcmp(dirname(program), real) == 0;
}

/* An empty or relative entry is looked for in the current folder. Our own folder stays, since the
 * stages run from it anyway; if tools can write it, it goes last, where it can shadow nothing. */
static void narrow(jv *variables, const char *name, const struct writable_places *r) {
    auto_buf struct buf kept = { 0 };
    auto_mem char *ours = NULL;
    for (struct span rest = span_of(json_str(*variables, name)), entry;
         span_split(&rest, ':', &entry);) {
        auto_mem char *folder = span_dup(entry), *tree = mem_format("%s" NAMED_TREE, folder);
        if (folder[0] == '/' && !is_within(r, folder) && !pins_changed(tree, r->workspace))
            buf_printf(&kept, "%s%s", kept.len ? ":" : "", folder);
        else if (!ours && strcmp(name, "PATH") == 0 && holds_our_programs(folder))
            ours = take_mem(&folder);
    }
    if (ours)
        buf_printf(&kept, "%s:%s", kept.len ? "" : _PATH_DEFPATH, ours);
    json_set(variables, name, kept.len ? jv_string(kept.data) : jv_invalid());
}

/* Python puts its folder, or its script's, before its own library. It is told not to, and given
 * back only those that have been pinned. Caches there are not, so it keeps them elsewhere. */
static void guard_python(jv *variables, jv files, const struct unconfined *u,
                         const struct writable_places *r) {
    auto_buf struct buf path = { 0 };
    bool pinned = false;
    for (struct json_walk w = json_walk(files); json_next(&w);) {
        if (!span_ends(span_of(w.key), NAMED_MODULES))
            continue;
        auto_mem char *folder =
            mem_format("%.*s", (int)(strlen(w.key) - strlen(NAMED_MODULES)), w.key);
        pinned |= is_within(r, folder);
        if (!strchr(folder, ':'))
            buf_printf(&path, "%s%s", path.len ? ":" : "", folder);
    }
    auto_mem char *caches = paths_in(PLACE_STATE, "pycache");
    if (pinned)
        json_set(variables, "PYTHONPYCACHEPREFIX", jv_string(caches));
    if (!is_within(r, u->folder) || json_str(*variables, "PYTHONSAFEPATH"))
        return;
    json_set(variables, "PYTHONSAFEPATH", jv_string("1"));
    if (path.len && json_str(*variables, "PYTHONPATH"))
        buf_printf(&path, ":%s", json_str(*variables, "PYTHONPATH"));
    if (path.len)
        json_set(variables, "PYTHONPATH", jv_string(path.data));
}

static void append(char ***list, size_t *count, char *variable) {
    *list = mem_grow(*list, *count, sizeof **list);
    (*list)[(*count)++] = variable;
}

static jv narrowed_paths(const struct writable_places *r) {
    jv paths = jv_object();
    for (size_t i = 0; i < COUNT_OF(search_paths); i++) {
        if (getenv(search_paths[i]))
            json_set(&paths, search_paths[i], jv_string(getenv(search_paths[i])));
        narrow(&paths, search_paths[i], r);
        if (!json_str(paths, search_paths[i])) /* bash's own PATH would hold "." */
            json_set(&paths, search_paths[i], i == 0 ? jv_string(_PATH_DEFPATH) : jv_null());
    }
    return paths;
}

/* Our environment with those changes, and without what the policy, if not NULL, withholds. */
static char **variables_with(jv changed, const struct policy *p) {
    char **made = NULL;
    size_t count = 0;
    for (char **variable = environ; *variable; variable++) {
        auto_mem char *name = span_dup((struct span){ *variable, strcspn(*variable, "=") });
        auto_jv jv instead = json_get(changed, name);
        if (!jv_is_valid(instead) && !(p && environment_withholds(p, *variable)))
            append(&made, &count, mem_strdup(*variable));
    }
    for (struct json_walk w = json_walk(changed); json_next(&w);)
        if (json_span(w.value).ptr)
            append(&made, &count, mem_format("%s=%s", w.key, json_span(w.value).ptr));
    append(&made, &count, NULL);
    return made;
}

char **unconfined_environment(const struct unconfined *u, jv given, struct error *err) {
    auto_reach struct writable_places r = reach_of(u->setup);
    auto_jv jv files = jv_invalid(), pass = settings_get(u->setup->settings, "env.pass");
    if (check(u, &r, &files, err) < 0)
        return NULL;
    auto_jv jv changed = narrowed_paths(&r);
    json_set(&changed, "PWD", jv_string(u->folder));
    for (struct json_walk w = json_walk(given); json_next(&w);)
        json_set(&changed, w.key, jv_copy(w.value));
    guard_python(&changed, files, u, &r);
    return variables_with(changed, &(struct policy){ .pass = pass });
}

char **unconfined_own_environment(const struct setup *setup) {
    auto_reach struct writable_places r = reach_of(setup);
    auto_jv jv changed = narrowed_paths(&r);
    return variables_with(changed, NULL);
}

static char *search(const char *path, const char *program) {
    for (struct span rest = span_of(path), folder; span_split(&rest, ':', &folder);) {
        auto_mem char *file = mem_format("%.*s/%s", SPAN_ARG(folder), program);
        struct stat st;
        if (stat(file, &st) == 0 && S_ISREG(st.st_mode) && access(file, X_OK) == 0)
            return take_mem(&file);
    }
    return NULL;
}

char *unconfined_find(char *const variables[], const char *program, struct error *err) {
    if (strchr(program, '/'))
        return mem_strdup(program);
    while (*variables && !span_starts(span_of(*variables), "PATH="))
        variables++;
    char *found = search(*variables ? *variables + strlen("PATH=") : NULL, program);
    auto_mem char *shunned = found ? NULL : search(getenv("PATH"), program);
    if (shunned)
        return fail_null(
            err, ERR_POLICY,
            "'%s' is only in a part of PATH that tools can write; give its path, '%s', "
            "so that it is pinned, or run 'agent trust' if a grant let them",
            program, shunned);
    return found ? found : fail_null(err, ERR_NOT_FOUND, "'%s' is not on PATH", program);
}
