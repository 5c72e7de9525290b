#include "plugins/find.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "io/paths.h"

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
