#include "plugins/launch.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "confine/confine.h"
#include "confine/plan/environment.h"
#include "io/paths.h"
#include "trust/pins.h"
#include "unconfined/unconfined.h"

enum { MOST_FILES = 64 };

/* A project that is not trusted must not be able to stand in for one of the user's plugins. */
static char *locate(const struct setup *setup, const char *path) {
    auto_mem char *in_project = paths_resolve(setup->project, path);
    if (settings_true(setup->settings, "trusted") && access(in_project, F_OK) == 0)
        return take_mem(&in_project);
    auto_mem char *config = paths_in(PLACE_CONFIG, NULL);
    return paths_resolve(config, path);
}

static jv describe(const char *path, const struct stat *st, jv grants) {
    jv found = jv_object();
    json_set(&found, "path", jv_string(path));
    json_set(&found, "stamp",
             jv_string_fmt("%lld.%ld", (long long)st->st_ctim.tv_sec, st->st_ctim.tv_nsec));
    json_set(&found, "grants", jv_copy(grants));
    return found;
}

static int list_folder(const char *folder, jv grants, jv *found, struct error *err) {
    struct dirent **names;
    int count = scandir(folder, &names, NULL, alphasort);
    if (count < 0)
        return fail(err, ERR_IO, "cannot list '%s': %m", folder);
    auto_jv jv files = jv_array();
    for (int i = 0; i < count; i++) {
        auto_mem struct dirent *entry = names[i];
        auto_mem char *path = paths_resolve(folder, entry->d_name);
        struct stat st;
        if (entry->d_name[0] != '.' && !span_ends(span_of(path), "~") && stat(path, &st) == 0 &&
            S_ISREG(st.st_mode) && (st.st_mode & 0111 || span_ends(span_of(path), ".wasm")))
            json_push(&files, describe(path, &st, grants));
    }
    free(names);
    int64_t most = json_int(grants, "max_files", MOST_FILES);
    if ((int64_t)json_length(files) > most)
        return fail(err, ERR_TOO_BIG, "'%s' holds %zu plugins; raise max_files from %lld", folder,
                    json_length(files), (long long)most);
    *found = jv_array_concat(*found, take_jv(&files));
    return 0;
}

static int find_entry(const struct setup *setup, jv entry, jv *found, struct error *err) {
    auto_mem char *path = locate(setup, json_str(entry, "path") ? json_str(entry, "path") : "?");
    struct stat st;
    if (stat(path, &st) < 0)
        return fail(err, ERR_NOT_FOUND, "cannot find '%s': %m", path);
    if (S_ISDIR(st.st_mode))
        return list_folder(path, entry, found, err);
    json_push(found, describe(path, &st, entry));
    return 0;
}

jv find_plugins(const struct setup *setup, jv *faults) {
    auto_jv jv entries = settings_get(setup->settings, "plugins");
    jv found = jv_array();
    for (size_t i = 0; i < json_length(entries); i++) {
        auto_jv jv entry = json_at(entries, i);
        struct error err = { 0 };
        if (find_entry(setup, entry, &found, &err) < 0)
            json_push(faults, jv_string(err.message));
    }
    return found;
}

/* Neither gives a module any folder or socket unless told to. Their caches cannot be written. */
static const struct {
    const char *program, *flag;
} runtimes[] = {
    { "wasmtime", "-Ccache=n" },
    { "wasmer", "--disable-cache" },
};

/* A runtime gets the plugin's grants, so it is never taken from where tools can write. */
static char *find_runtime(char *const variables[], const char *program) {
    auto_mem char *path = unconfined_find(variables, program, &(struct error){ 0 });
    return path ? realpath(path, NULL) : NULL;
}

static int start(struct plugin *p, char *const argv[], const char *const readable[],
                 struct error *err) {
    p->confine = confine_new_sealed(readable);
    struct proc_spec spec = {
        .argv = argv, .cwd = "/", .errors.mode = PROC_PIPE, .group = PROC_OWN_SESSION
    };
    p->link = link_spawn(confine_spec(p->confine, spec), err);
    return p->link ? 0 : -1;
}

static int start_module(struct plugin *p, char *module, struct error *err) {
    auto_environment char **variables = unconfined_own_environment(&p->context->setup);
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        auto_mem char *runtime = find_runtime(variables, runtimes[i].program);
        if (!runtime)
            continue;
        /* One that was installed under a prefix of its own has its libraries there. */
        auto_mem char *libraries =
            mem_format("%.*s/../lib", SPAN_ARG(span_between(runtime, strrchr(runtime, '/'))));
        /* wasmer will not start without a folder of its own, though it needs nothing from it. */
        char *argv[] = { "env", "WASMER_DIR=/", runtime, "run", (char *)runtimes[i].flag, module,
                         NULL };
        return start(p, argv, (const char *[]){ module, runtime, libraries, NULL }, err);
    }
    return fail(
        err, ERR_NOT_FOUND,
        "a .wasm module needs wasmtime or wasmer; put one on PATH, where tools cannot write");
}

int launch_plugin(struct plugin *p, struct error *err) {
    const struct setup *setup = &p->context->setup;
    auto_mem char *file = realpath(p->path, NULL);
    if (!file)
        return fail(err, ERR_NOT_FOUND, "cannot find '%s': %m", p->path);
    /* Its grants reach further than a tool's, so a tool must not be able to replace it. */
    auto_jv jv command = jv_array_append(jv_array(), jv_string(p->path));
    auto_jv jv writable = settings_get(setup->settings, "allow_write");
    if (pins_check(command, setup->project, writable, err) < 0)
        return -1;
    if (span_ends(span_of(p->path), ".wasm"))
        return start_module(p, file, err);
    if (access(file, X_OK) < 0)
        return fail(err, ERR_CONFIG, "'%s' is not executable; run chmod +x on it", p->path);
    if (start(p, (char *[]){ file, NULL }, (const char *[]){ file, NULL }, err) == 0)
        return 0;
    return err->kind != ERR_NOT_FOUND
               ? -1
               : fail(err, ERR_NOT_FOUND,
                      "the interpreter of '%s' was not found; check its #! line, and that its "
                      "lines end in LF alone",
                      p->path);
}

void launch_stop(struct plugin *p) {
    link_free(take_mem(&p->link));
    confine_free(take_mem(&p->confine));
}
