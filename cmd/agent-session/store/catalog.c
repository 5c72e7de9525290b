#include "store/catalog.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/files.h"
#include "text/text.h"
#include "transcript/transcript.h"

#define LAST "/.last"

/* The name is for people, and the hash tells /a/b from /c/b. */
char *catalog_folder(const char *workspace) {
    auto_buf struct buf name = { 0 };
    buf_puts(&name, "sessions/");
    for (const char *base = basename(workspace), *p = base; *p && p < base + 40; p++)
        buf_add(&name, (struct span){ isalnum((unsigned char)*p) ? p : "_", 1 });
    buf_printf(&name, "_%016" PRIx64, span_hash(span_of(workspace)));
    return paths_in(PLACE_STATE, name.data);
}

char *catalog_path(const char *workspace, const char *id) {
    auto_mem char *folder = catalog_folder(workspace);
    return mem_format("%s/%s" CATALOG_SUFFIX, folder, id);
}

struct id catalog_id(const char *path) {
    struct id id = { "" };
    struct span name = span_of(basename(path));
    size_t len = name.len - strlen(CATALOG_SUFFIX);
    if (span_ends(name, CATALOG_SUFFIX) && len <= ID_MAX)
        memcpy(id.text, name.ptr, len);
    return id_valid(id.text) ? id : (struct id){ "" };
}

int catalog_check_id(const char *id, struct error *err) {
    if (id_valid(id))
        return 0;
    return fail(err, ERR_USAGE,
                "'%s' is not a session id; use up to %d letters, digits, '.', '_' and '-', "
                "with a letter or digit at each end",
                id, ID_MAX);
}

static void drop_dir(DIR **dir) {
    if (*dir)
        closedir(*dir);
}

#define auto_dir __attribute__((cleanup(drop_dir)))

/* The path of the next workspace's folder in root, or NULL. */
static char *next_folder(DIR *dir, const char *root) {
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (entry->d_name[0] != '.')
            return mem_format("%s/%s", root, entry->d_name);
    return NULL;
}

static void each_in(const char *folder, void (*visit)(void *, const struct catalog_file *),
                    void *context) {
    auto_dir DIR *dir = opendir(folder);
    if (!dir)
        return;
    auto_fd int names = os_hold(dirfd(dir), CATALOG_NAMES, O_DIRECTORY);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        struct catalog_file file = { folder, entry->d_name, dirfd(dir), names,
                                     catalog_id(entry->d_name) };
        if (file.id.text[0])
            visit(context, &file);
    }
}

void catalog_each(const char *workspace, void (*visit)(void *, const struct catalog_file *),
                  void *context) {
    auto_mem char *root = workspace ? catalog_folder(workspace) : paths_in(PLACE_STATE, "sessions");
    if (workspace) {
        each_in(root, visit, context);
        return;
    }
    auto_dir DIR *dir = opendir(root);
    for (char *folder; (folder = next_folder(dir, root)); free(folder))
        each_in(folder, visit, context);
}

/* A folder's name does not tell where its sessions began, but the head of any of them does. */
static void read_origin(void *context, const struct catalog_file *file) {
    char **cwd = context;
    auto_fd int fd =
        *cwd ? -1 : openat(file->folder_fd, file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char head[2 * PATH_MAX];
    ssize_t got = fd < 0 ? -1 : read(fd, head, sizeof head);
    const char *end = got > 0 ? memchr(head, '\n', (size_t)got) : NULL;
    if (end)
        *cwd = raw_dup(raw_get(span_between(head, end), "cwd"));
}

/* The same for the sessions that began in cwd or elsewhere in its git work tree. */
static void catalog_each_in_tree(const char *cwd,
                                 void (*visit)(void *, const struct catalog_file *),
                                 void *context) {
    auto_mem char *tree = folder_workspace(cwd), *git = paths_resolve(tree, ".git");
    auto_mem char *root = paths_in(PLACE_STATE, "sessions"), *own = catalog_folder(cwd);
    each_in(own, visit, context);
    auto_dir DIR *dir = access(git, F_OK) == 0 ? opendir(root) : NULL;
    for (char *folder; (folder = next_folder(dir, root)); free(folder)) {
        auto_mem char *origin = NULL;
        if (strcmp(folder, own) != 0)
            each_in(folder, read_origin, &origin);
        auto_mem char *its = origin && paths_within(origin, tree) ? folder_workspace(origin) : NULL;
        if (span_is(span_of(its), tree))
            each_in(folder, visit, context);
    }
}

char *catalog_exact(const char *workspace, const char *id) {
    auto_mem char *own = catalog_path(workspace, id);
    if (access(own, F_OK) == 0)
        return take_mem(&own);
    auto_mem char *root = paths_in(PLACE_STATE, "sessions");
    auto_dir DIR *dir = opendir(root);
    for (;;) {
        auto_mem char *folder = next_folder(dir, root);
        if (!folder)
            return NULL;
        auto_mem char *path = mem_format("%s/%s" CATALOG_SUFFIX, folder, id);
        if (access(path, F_OK) == 0)
            return take_mem(&path);
    }
}

/* A search for the newest file, or for those whose ids start with prefix. */
struct pick {
    const char *prefix;
    char *path;
    int64_t written_ns;
    size_t count;
    struct id other;
};

static void choose(struct pick *p, const struct catalog_file *file) {
    if (p->path)
        p->other = catalog_id(p->path);
    free(p->path);
    p->path = mem_format("%s/%s", file->folder, file->name);
    p->count++;
}

static void pick_newest(void *context, const struct catalog_file *file) {
    struct pick *p = context;
    struct stat st;
    if (fstatat(file->folder_fd, file->name, &st, 0) < 0)
        return;
    int64_t written_ns = (int64_t)st.st_mtim.tv_sec * 1000000000 + st.st_mtim.tv_nsec;
    if (!p->path || written_ns > p->written_ns) {
        p->written_ns = written_ns;
        choose(p, file);
    }
}

static void pick_prefixed(void *context, const struct catalog_file *file) {
    struct pick *p = context;
    if (span_starts(span_of(file->id.text), p->prefix))
        choose(p, file);
}

static char *last_link(const char *workspace) {
    auto_mem char *folder = catalog_folder(workspace);
    return mem_format("%s" LAST, folder);
}

static struct id linked_id(const char *link) {
    char target[PATH_MAX];
    ssize_t len = readlink(link, target, sizeof target - 1);
    target[len < 0 ? 0 : len] = '\0';
    return catalog_id(target);
}

char *catalog_last(const char *workspace) {
    auto_mem char *link = last_link(workspace);
    struct id id = linked_id(link);
    struct pick p = { .path = id.text[0] ? catalog_exact(workspace, id.text) : NULL };
    if (!p.path)
        catalog_each(workspace, pick_newest, &p);
    if (!p.path)
        catalog_each_in_tree(workspace, pick_newest, &p);
    return p.path;
}

/* The newest session of that name in the workspace or, given NULL, anywhere; or NULL. */
static char *find_named(const char *workspace, const char *name) {
    auto_listing struct listing l = { .named = true };
    listing_read(&l, workspace);
    for (size_t i = 0; i < l.count; i++)
        if (l.sessions[i].head.name && strcasecmp(l.sessions[i].head.name, name) == 0)
            return take_mem(&l.sessions[i].path);
    return NULL;
}

char *catalog_find(const char *workspace, const char *id, struct error *err) {
    if (!id) {
        char *last = catalog_last(workspace);
        return last ? last
                    : fail_null(err, ERR_NOT_FOUND,
                                "%s has no session yet; name one from 'agent-session list --all'",
                                workspace);
    }
    auto_mem char *completed = mem_format("%s0", id); /* a prefix may end in a dash */
    bool may_be_id = id[0] && (id_valid(completed) || id_valid(id));
    struct pick p = { .prefix = id, .path = may_be_id ? catalog_exact(workspace, id) : NULL };
    const char *const places[] = { workspace, NULL };
    for (size_t i = 0; !p.path && id[0] && i < COUNT_OF(places); i++)
        if (!(p.path = find_named(places[i], id)) && may_be_id)
            catalog_each(places[i], pick_prefixed, &p);
    if (!p.path && !may_be_id)
        return fail_null(
            err, ERR_USAGE,
            "'%s' is not a session id, nor a session's name; see 'agent-session list --all'", id);
    auto_mem char *path = p.path;
    if (!path)
        return fail_null(err, ERR_NOT_FOUND, "no session '%s'; see 'agent-session list --all'", id);
    if (p.count > 1)
        return fail_null(err, ERR_USAGE,
                         "%zu sessions start with '%s', such as %s and %s; give more", p.count, id,
                         p.other.text, catalog_id(path).text);
    return take_mem(&path);
}

char *catalog_stranded(char **cwd) {
    auto_mem char *root = paths_in(PLACE_STATE, "sessions");
    auto_dir DIR *dir = opendir(root);
    struct pick p = { 0 };
    for (char *folder; (folder = next_folder(dir, root)); free(folder)) {
        auto_mem char *origin = NULL;
        int64_t newest = p.written_ns;
        each_in(folder, read_origin, &origin);
        if (origin && access(origin, F_OK) < 0 && errno == ENOENT)
            each_in(folder, pick_newest, &p);
        if (p.written_ns != newest) {
            free(*cwd);
            *cwd = take_mem(&origin);
        }
    }
    return p.path;
}

void catalog_note_use(const char *workspace, const char *path) {
    auto_mem char *link = last_link(workspace);
    struct id linked = linked_id(link);
    if (strcmp(linked.text, catalog_id(path).text) == 0)
        return;
    if (linked.text[0])
        unlink(link); /* without the link, a reader searches the folder */
    /* A short link takes no block of the disk. */
    if (strncmp(path, link, (size_t)(basename(link) - link)) == 0)
        path = basename(path);
    if (symlink(path, link) == 0 || errno != ENOENT)
        return;
    auto_mem char *folder = catalog_folder(workspace);
    if (file_make_folder(folder, 0700, &(struct error){ 0 }) == 0 && symlink(path, link) < 0)
        return;
}

void catalog_note_name(const char *path, struct span raw_name) {
    auto_mem char *note = mem_format("%.*s" CATALOG_NAMES "/%s", (int)(basename(path) - path), path,
                                     catalog_id(path).text);
    if (raw_name.len == 0) {
        unlink(note); /* left by a deleted session of the same id */
        return;
    }
    auto_buf struct buf wanted = { 0 };
    auto_buf struct buf found = { 0 };
    struct error ignored;
    emit_record(&wanted, "name");
    emit_int(&wanted, "version", SESSION_VERSION);
    emit_raw(&wanted, "name", raw_name);
    emit_end(&wanted);
    if (file_read(note, LIMIT_RECORD, &found, &ignored) < 0 ||
        !span_equal(buf_span(&found), buf_span(&wanted)))
        file_replace(note, buf_span(&wanted), 0600, &ignored);
}

enum { PAGE = 4096, TITLE = 100 };

void listing_excerpt(struct buf *out, struct span text, size_t most) {
    size_t start = out->len, end = start;
    text = span_trim(text);
    plain_add(out, utf8_head(text, most));
    for (size_t i = start; i < out->len; i++) {
        if ((unsigned char)out->data[i] > ' ')
            out->data[end++] = out->data[i];
        else if (end > start && out->data[end - 1] != ' ')
            out->data[end++] = ' ';
    }
    buf_resize(out, end);
    if (text.len > most)
        buf_puts(out, "…");
}

/* The page may end within a string. This closes it, past any backslash. */
static struct span read_page(int fd, char page[static PAGE + 3]) {
    ssize_t got = read(fd, page, PAGE);
    if (got < PAGE)
        return (struct span){ page, got < 0 ? 0 : (size_t)got };
    page[PAGE] = ' ';
    page[PAGE + 1] = '"';
    page[PAGE + 2] = '}';
    return (struct span){ page, PAGE + 3 };
}

static char *title_in(struct span page) {
    struct buf title = { 0 };
    for (struct span line; title.len == 0 && span_split(&page, '\n', &line);) {
        auto_buf struct buf text = { 0 };
        if (record_is(record_trust(line), "user"))
            transcript_words(&text, record_trust(line));
        listing_excerpt(&title, buf_span(&text), TITLE);
    }
    return buf_take(&title);
}

static void add(void *context, const struct catalog_file *file) {
    struct listing *l = context;
    if (l->prefix && !span_starts(span_of(file->id.text), l->prefix))
        return;
    if (l->named && (file->names < 0 || faccessat(file->names, file->id.text, F_OK, 0) < 0))
        return;
    auto_fd int fd = openat(file->folder_fd, file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
        return;
    char bytes[PAGE + 3];
    struct span page = read_page(fd, bytes);
    struct listed s = {
        .head.id = file->id,
        .path = mem_format("%s/%s", file->folder, file->name),
        .title = title_in(page),
        .updated_ns = (int64_t)st.st_mtim.tv_sec * 1000000000 + st.st_mtim.tv_nsec,
    };
    struct error ignored;
    head_read(&s.head, page, &ignored); /* a file that cannot be loaded is still listed */
    auto_fd int note =
        file->names < 0 ? -1 : openat(file->names, file->id.text, O_RDONLY | O_CLOEXEC);
    if (note >= 0) {
        free(s.head.name);
        s.head.name = raw_dup(raw_get(read_page(note, bytes), "name"));
    }
    l->sessions = mem_grow(l->sessions, l->count, sizeof *l->sessions);
    l->sessions[l->count++] = s;
}

static int newest_first(const void *left, const void *right) {
    const struct listed *a = left, *b = right;
    if (a->updated_ns != b->updated_ns)
        return a->updated_ns < b->updated_ns ? 1 : -1;
    return strcmp(b->head.id.text, a->head.id.text);
}

void listing_read(struct listing *l, const char *workspace) {
    (workspace ? catalog_each_in_tree : catalog_each)(workspace, add, l);
    if (l->count)
        qsort(l->sessions, l->count, sizeof *l->sessions, newest_first);
}

void listed_emit(struct buf *out, const struct listed *s) {
    emit_str(out, "id", s->head.id.text);
    emit_str(out, "cwd", s->head.cwd);
    emit_str(out, "time", s->head.time);
    emit_str(out, "updated", clock_stamp(s->updated_ns / 1000000).text);
    emit_str(out, "title", s->title);
    emit_str(out, "name", s->head.name);
    emit_str(out, "parent_id", s->head.parent_id);
    emit_str(out, "path", s->path);
}

void listing_free(struct listing *l) {
    for (size_t i = 0; i < l->count; i++) {
        head_free(&l->sessions[i].head);
        free(l->sessions[i].path);
        free(l->sessions[i].title);
    }
    free(l->sessions);
    *l = (struct listing){ 0 };
}
