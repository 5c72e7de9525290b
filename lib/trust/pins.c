#include "trust/pins.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"
#include "trust/digest.h"
#include "trust/named.h"
#include "trust/trust.h"

jv pins_folders(const char *workspace, jv allow_write) {
    jv folders = jv_array();
    for (size_t i = 0; json_str_at(allow_write, i); i++) {
        auto_mem char *given = paths_resolve(workspace, json_str_at(allow_write, i));
        auto_mem char *folder = file_canonical(given);
        json_push(&folders, jv_string(folder));
    }
    return folders;
}

static bool is_writable(const char *path, const char *workspace, jv folders) {
    for (size_t i = 0; json_str_at(folders, i); i++)
        if (paths_within(path, json_str_at(folders, i)))
            return true;
    bool shared = paths_within(path, "/tmp") && !paths_within(paths_home(), "/tmp");
    return shared || (workspace && paths_within(path, workspace)) || paths_within(path, "/dev/shm");
}

bool pins_writable(const char *path, const char *workspace, jv folders) {
    auto_mem char *real = file_canonical(path);
    return is_writable(path, workspace, folders) || is_writable(real, workspace, folders);
}

static int hash(const char *path, struct digest *out, struct error *err) {
    if (sets_is_one(path))
        return sets_digest(path, out, err);
    return digest_file(path, &(size_t){ LIMIT_TRUSTED_BYTES }, NULL, out, err);
}

static int save(const char *pin_path, const char *path, const struct digest *content,
                struct error *err) {
    jv pin = jv_object();
    json_set(&pin, "path", jv_string(path));
    json_set(&pin, "digest", jv_string(content->hex));
    return store_write(pin_path, pin, err);
}

static char *pin_path_of(const char *path, const char *workspace) {
    auto_mem char *name = mem_format("pins/%s.json", digest_of(span_of(path)).hex);
    return store_path(workspace, name);
}

static bool is_pinned(const char *path, const char *workspace) {
    auto_mem char *pin_path = pin_path_of(path, workspace);
    return access(pin_path, F_OK) == 0;
}

static int check_file(const char *path, bool is_program, const char *workspace, struct error *err) {
    auto_mem char *pin_path = pin_path_of(path, workspace);
    auto_jv jv pin = store_read(pin_path);
    struct stat st;
    bool exists =
        (is_program && sets_is_one(path)) || (stat(path, &st) == 0 && S_ISREG(st.st_mode));
    if (!exists && (jv_is_valid(pin) || !is_program) && access(path, F_OK) < 0)
        return 0; /* nothing is there to run */
    if (!exists && !is_program && !jv_is_valid(pin))
        return 0; /* a folder, say */
    struct digest content;
    if (hash(path, &content, err) < 0)
        return -1;
    if (!jv_is_valid(pin))
        return save(pin_path, path, &content, err);
    if (span_is(span_of(json_str(pin, "digest")), content.hex))
        return 0;
    return fail(err, ERR_POLICY,
                "'%s' has changed since it was pinned, and a tool may have written it; review it, "
                "then run 'agent trust'",
                path);
}

jv pins_files(jv command, const char *workspace, const char *folder) {
    jv files = named_files(command, workspace, folder);
    sets_add_modules(&files);
    return files;
}

/* For pins_before_grant(), which runs in a process that knows no commands. */
static void note_unpinned(jv files, const char *workspace) {
    auto_buf struct buf names = { 0 };
    for (struct json_walk w = json_walk(files); json_next(&w);)
        buf_printf(&names, "%s\n", w.key);
    auto_mem char *name = mem_format("unpinned/%s.json", digest_of(buf_span(&names)).hex);
    auto_mem char *path = store_path(workspace, name);
    if (access(path, F_OK) < 0)
        store_write(path, JV_OBJECT(jv_string("files"), jv_copy(files)), &(struct error){ 0 });
}

int pins_check_files(jv files, const char *workspace, jv folders, struct error *err) {
    auto_jv jv unpinned = jv_object();
    int result = 0;
    /* One changed file must not leave the others unpinned. The first is the one to name. */
    for (struct json_walk w = json_walk(files); json_next(&w);) {
        bool is_program = json_is(w.value, JV_KIND_TRUE);
        if (pins_writable(w.key, workspace, folders) || is_pinned(w.key, workspace)) {
            if (check_file(w.key, is_program, workspace, result ? &(struct error){ 0 } : err) < 0)
                result = -1;
        } else if (is_program || access(w.key, F_OK) == 0) { /* any other word may be a secret */
            json_set(&unpinned, w.key, jv_bool(is_program));
        }
    }
    note_unpinned(unpinned, workspace);
    return result;
}

bool pins_changed(const char *path, const char *workspace) {
    return is_pinned(path, workspace) &&
           check_file(path, true, workspace, &(struct error){ 0 }) < 0;
}

static bool is_touched(const char *path, const char *granted) {
    auto_mem char *named = sets_folder(path), *real = file_canonical(named);
    return paths_within(named, granted) || paths_within(real, granted) ||
           (sets_is_one(path) && paths_within(granted, real));
}

static int pin_touched(jv files, const char *workspace, const char *granted, struct error *err) {
    for (struct json_walk w = json_walk(files); json_next(&w);)
        if (is_touched(w.key, granted) && !is_pinned(w.key, workspace) &&
            check_file(w.key, json_is(w.value, JV_KIND_TRUE), workspace, err) < 0)
            return -1;
    return 0;
}

int pins_before_grant(const char *workspace, const char *granted, jv more, struct error *err) {
    auto_mem char *root = file_canonical(workspace), *folder = store_path(root, "unpinned");
    auto_folder struct folder notes = { 0 };
    folder_read(folder, false, &notes, &(struct error){ 0 });
    for (size_t i = 0; i < notes.count; i++) {
        auto_mem char *path = paths_resolve(folder, notes.entries[i].name);
        auto_jv jv note = store_read(path), files = json_get(note, "files");
        if (pin_touched(files, root, granted, err) < 0)
            return -1;
    }
    return notes.count ? pin_touched(more, root, granted, err) : 0;
}

int pins_check(jv command, const char *folder, jv allow_write, struct error *err) {
    auto_mem char *start = file_canonical(folder), *root = folder_workspace(start);
    auto_jv jv files = pins_files(command, start, start);
    auto_jv jv folders = pins_folders(start, allow_write);
    return pins_check_files(files, root, folders, err);
}

int pins_migrate(const char *cwd, struct error *err) {
    auto_mem char *start = realpath(cwd, NULL), *root = folder_workspace(cwd);
    if (!start || strcmp(start, root) == 0)
        return 0;
    auto_mem char *from = store_path(start, "pins"), *to = store_path(root, "pins");
    auto_folder struct folder pins = { 0 };
    folder_read(from, false, &pins, &(struct error){ 0 });
    if (pins.count && file_make_folder(to, 0700, err) < 0)
        return -1;
    for (size_t i = 0; i < pins.count; i++) {
        auto_mem char *old = paths_resolve(from, pins.entries[i].name);
        auto_mem char *new = paths_resolve(to, pins.entries[i].name);
        if (rename(old, new) < 0 && errno != ENOENT) /* another agent may have been quicker */
            return fail(err, ERR_IO, "cannot move '%s' to '%s': %m", old, to);
    }
    return 0;
}

static int accept_pin(const char *pin_path, bool dry_run, struct buf *changed, struct error *err) {
    auto_jv jv pin = store_read(pin_path);
    const char *path = json_str(pin, "path");
    struct digest content;
    if (!path) /* damaged: the file is pinned afresh when it is next named */
        return dry_run || unlink(pin_path) == 0
                   ? 0
                   : fail(err, ERR_IO, "cannot remove '%s': %m", pin_path);
    if (hash(path, &content, err) < 0)
        return -1;
    if (span_is(span_of(json_str(pin, "digest")), content.hex))
        return 0;
    if (changed) {
        buf_puts(changed, "  changed  ");
        plain_add(changed, span_of(path));
        buf_putc(changed, '\n');
    }
    return dry_run ? 0 : save(pin_path, path, &content, err);
}

int pins_accept(const char *cwd, bool dry_run, struct buf *changed, struct error *err) {
    if (pins_migrate(cwd, err) < 0)
        return -1;
    auto_mem char *root = folder_workspace(cwd);
    auto_mem char *folder = store_path(root, "pins");
    auto_folder struct folder pins = { 0 };
    folder_read(folder, false, &pins, &(struct error){ 0 });
    for (size_t i = 0; i < pins.count; i++) {
        auto_mem char *pin_path = paths_resolve(folder, pins.entries[i].name);
        if (span_ends(span_of(pin_path), ".json") &&
            accept_pin(pin_path, dry_run, changed, err) < 0)
            return -1;
    }
    return 0;
}
