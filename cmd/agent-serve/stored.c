#include "stored.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "proc/capture.h"
#include "text/text.h"
#include "json/emit.h"

struct link *stored_open(const struct setup *setup, struct error *err) {
    struct link *l = link_spawn_sibling("agent-session", err);
    if (!l)
        return NULL;
    l->trusted = true;
    setup_emit(&l->out.data, setup);
    emit_end(&l->out.data);
    return l;
}

static int next(struct link *stage, struct record *r, struct error *err) {
    int found = link_read(stage, r, err);
    if (found == 0)
        return fail(err, ERR_STAGE, "agent-session ended before it answered");
    return found < 0 ? -1 : record_is(*r, "error") ? record_to_error(*r, err) : 0;
}

int stored_list(struct link *stage, bool all, const char *prefix, jv *list, struct error *err) {
    emit_record(&stage->out.data, "list_sessions");
    emit_bool(&stage->out.data, "all", all);
    emit_str(&stage->out.data, "prefix", prefix);
    emit_end(&stage->out.data);
    struct record r = { 0 };
    while (!record_is(r, "sessions"))
        if (next(stage, &r, err) < 0)
            return -1;
    *list = json_of_raw(record_get(r, "sessions"));
    return 0;
}

int stored_history(struct link *stage, const char *id, struct buf *records, struct error *err) {
    emit_record(&stage->out.data, "history");
    emit_str(&stage->out.data, "id", id);
    emit_end(&stage->out.data);
    int status = 0;
    for (struct record r = { 0 }; !record_is(r, "history_end");) {
        if (next(stage, &r, err) < 0)
            status = -1;
        if (status < 0 && stage->in.ended)
            break;
        if (record_is(r, "past"))
            record_forward(records, (struct record){ .json = record_get(r, "record") });
    }
    return status;
}

int stored_find(const struct setup *setup, const char *id, bool loose, jv *entry,
                struct error *err) {
    auto_link struct link *stage = stored_open(setup, err);
    auto_jv jv list = jv_invalid();
    if (!stage || stored_list(stage, false, id, &list, err) < 0)
        return -1;
    size_t matches = 0, last = 0;
    for (size_t i = 0; i < json_length(list); i++) {
        auto_jv jv each = json_at(list, i);
        struct span its = span_of(json_str(each, "id"));
        if (!id || span_is(its, id)) {
            *entry = take_jv(&each);
            return 0;
        }
        if (loose && *id && span_starts(its, id))
            matches++, last = i;
    }
    if (matches > 1)
        return fail(err, ERR_USAGE, "%zu sessions start with '%s'; give more of the id", matches,
                    id);
    if (matches == 0)
        return fail(err, ERR_NOT_FOUND, "the server has no session '%s'", id ? id : "");
    *entry = json_at(list, last);
    return 0;
}

int stored_command(const char *const words[], struct buf *out, struct error *err) {
    auto_mem char *program = proc_sibling("agent-session");
    char *argv[8] = { program };
    for (size_t i = 0; words[i] && i + 2 < COUNT_OF(argv); i++)
        argv[i + 1] = (char *)words[i];
    auto_capture struct capture c = { .limit = SIZE_MAX / 2 };
    if (capture_run((struct proc_spec){ .argv = argv }, &c, err) < 0)
        return -1;
    if (c.status != 0)
        return fail(err, c.status == error_status(ERR_USAGE) ? ERR_USAGE : ERR_IO, "%.*s",
                    SPAN_ARG(span_trim(buf_span(&c.errors))));
    buf_add(out, buf_span(&c.out));
    return 0;
}

int stored_export(const struct setup *setup, const char *id, const char *format, struct buf *out,
                  struct error *err) {
    auto_jv jv entry = jv_invalid();
    if (stored_find(setup, id, false, &entry, err) < 0)
        return -1;
    return stored_command((const char *[]){ "export", "--format", format, id, NULL }, out, err);
}

int stored_context(const struct setup *setup, const char *id, struct buf *records,
                   struct error *err) {
    auto_jv jv entry = jv_invalid();
    if (stored_find(setup, id, false, &entry, err) < 0)
        return -1;
    return stored_command((const char *[]){ "context", id, NULL }, records, err);
}

enum { NOTE_VERSION = 1 };

static char *path_of(const char *id) {
    auto_mem char *name = mem_format("serve/sessions/%s.json", id);
    return paths_in(PLACE_STATE, name);
}

int note_read(const char *id, jv *out, struct error *err) {
    auto_mem char *path = path_of(id);
    auto_buf struct buf text = { 0 };
    auto_jv jv note = jv_invalid();
    if (file_read(path, LIMIT_TEXT_FILE, &text, err) < 0) {
        if (err->kind != ERR_NOT_FOUND)
            return -1;
        *out = jv_object();
        return 0;
    }
    json_parse(buf_span(&text), &note, err);
    if (json_int(note, "version", 0) > NOTE_VERSION)
        return fail(err, ERR_IO, "'%s' was written by a newer release; update agent-serve", path);
    if (json_int(note, "version", 0) != NOTE_VERSION)
        return fail(err, ERR_IO, "'%s' is damaged; remove it, and choose the profile again", path);
    *out = take_jv(&note);
    return 0;
}

int note_set(const char *id, const char *key, jv value, struct error *err) {
    auto_mem char *path = path_of(id);
    auto_jv jv note = jv_invalid();
    if (note_read(id, &note, err) < 0) {
        jv_free(value);
        return -1;
    }
    json_set(&note, key, value);
    return json_file_write(path, NOTE_VERSION, take_jv(&note), err);
}

void note_remove(const char *id) {
    auto_mem char *path = path_of(id);
    unlink(path);
}

enum { LONGEST_NAME = 200 };

/* Only what lies above it is resolved: the folder itself is never followed as a link. */
static char *folder_of(const char *session_id) {
    auto_mem char *named = paths_in(PLACE_CACHE, "uploads"), *all = file_canonical(named);
    return mem_format("%s/%s", all, session_id);
}

void uploads_prepare(const char *session_id) {
    auto_mem char *folder = folder_of(session_id);
    file_make_folder(folder, 0700, &(struct error){ 0 }); /* an upload will report it */
}

static int open_folder(const char *folder) {
    return open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_name(const char *name) {
    auto_buf struct buf plain = { 0 };
    plain_add(&plain, span_of(name));
    return *name && strlen(name) <= LONGEST_NAME && !strpbrk(name, "/\\\n\t") &&
           strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, buf_str(&plain)) == 0;
}

char *uploads_store(const char *session_id, const char *name, struct span bytes,
                    struct error *err) {
    if (!is_name(name))
        return fail_null(err, ERR_INPUT,
                         "give the file a name of up to %d bytes, with no folder and no control "
                         "characters",
                         LONGEST_NAME);
    auto_mem char *folder = folder_of(session_id);
    if (file_make_folder(folder, 0700, err) < 0)
        return NULL;
    auto_fd int within = open_folder(folder);
    const char *dot = strrchr(name + 1, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    for (unsigned number = 1; within >= 0; number++) {
        auto_mem char *chosen = number == 1
                                    ? mem_strdup(name)
                                    : mem_format("%.*s-%u%s", stem, name, number, name + stem);
        auto_fd int fd = openat(within, chosen, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd < 0 && errno == EEXIST)
            continue;
        if (fd < 0)
            break;
        if (fd_write(fd, bytes, err) == 0)
            return mem_format("%s/%s", folder, chosen);
        unlinkat(within, chosen, 0);
        error_prefix(err, "in '%s'", folder);
        return NULL;
    }
    return fail_null(err, ERR_IO, "cannot store a file in '%s': %m", folder);
}

char *uploads_find(const char *session_id, const char *given, struct error *err) {
    auto_mem char *folder = folder_of(session_id), *named = paths_resolve(folder, given);
    auto_mem char *path = realpath(named, NULL);
    struct stat st;
    if (path && paths_within(path, folder) && stat(path, &st) == 0 && S_ISREG(st.st_mode))
        return take_mem(&path);
    return fail_null(err, ERR_POLICY,
                     "'%s' is not one of this session's uploads; POST the file to "
                     "/sessions/%s/files, and give the path in the answer",
                     given, session_id);
}

void uploads_remove(const char *session_id) {
    auto_mem char *folder = folder_of(session_id);
    int within = open_folder(folder);
    DIR *listing = within < 0 ? NULL : fdopendir(within);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));)
        unlinkat(within, entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}
