#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/paths.h"
#include "text/text.h"

bool file_exists(const char *path) {
    struct stat st;
    return stat(path, &st) == 0 && !S_ISDIR(st.st_mode);
}

int file_read(const char *path, size_t limit, struct buf *out, struct error *err) {
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail(err, errno == ENOENT || errno == ENOTDIR ? ERR_NOT_FOUND : ERR_IO,
                    "cannot open '%s': %m", path);
    if (fd_read_all(fd, limit, out, err) < 0)
        return fail_context(err, "cannot read '%s'", path);
    return 0;
}

int file_read_text(const char *path, struct buf *out, struct error *err) {
    auto_buf struct buf bytes = { 0 };
    if (file_read(path, LIMIT_TEXT_FILE, &bytes, err) < 0)
        return -1;
    if (saved_decode(buf_span(&bytes), out, err) < 0)
        return fail_context(err, "%s", path);
    return 0;
}

static int make_parent(const char *path, mode_t mode, struct error *err) {
    auto_mem char *copy = mem_strdup(path);
    const char *parent = dirname(copy);
    return strcmp(parent, path) == 0 ? 0 : file_make_folder(parent, mode, err);
}

int file_make_folder(const char *path, mode_t mode, struct error *err) {
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    if (errno == ENOENT) {
        if (make_parent(path, mode, err) < 0)
            return -1;
        if (mkdir(path, mode) == 0 || errno == EEXIST)
            return 0;
    }
    return fail(err, ERR_IO, "cannot make the folder '%s': %m", path);
}

int file_lock_folder(const char *path, struct error *err) {
    if (file_make_folder(path, 0700, err) < 0)
        return -1;
    auto_fd int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX) < 0)
        return fail(err, ERR_IO, "cannot lock '%s': %m", path);
    return take_fd(&fd);
}

/* Adds each name in rest to *at, which is canonical, and empty for the root. */
static void descend(struct buf *at, struct span rest, int *links_left) {
    for (struct span name; span_split(&rest, '/', &name);) {
        size_t parent = at->len;
        if (span_is(name, "..") && at->len)
            buf_resize(at, (size_t)(strrchr(at->data, '/') - at->data));
        if (name.len == 0 || span_is(name, ".") || span_is(name, ".."))
            continue;
        buf_putc(at, '/');
        buf_add(at, name);
        char target[PATH_MAX];
        ssize_t size = at->len < PATH_MAX ? readlink(buf_str(at), target, sizeof target) : -1;
        if (size <= 0 || (*links_left)-- <= 0)
            continue;
        buf_resize(at, target[0] == '/' ? 0 : parent);
        descend(at, (struct span){ target, (size_t)size }, links_left);
    }
}

char *file_canonical(const char *path) {
    struct buf at = { 0 };
    descend(&at, span_of(path), &(int){ 40 }); /* as many links as the kernel follows */
    if (at.len == 0)
        buf_putc(&at, '/');
    return buf_take(&at);
}

void file_sync_folder_of(const char *path) {
    auto_mem char *copy = mem_strdup(path);
    auto_fd int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fsync(folder);
}

int file_remove_synced(const char *path, struct error *err) {
    if (unlink(path) < 0 && errno != ENOENT)
        return fail(err, ERR_IO, "cannot remove '%s': %m", path);
    file_sync_folder_of(path);
    return 0;
}

static int replace(const char *path, struct span bytes, mode_t mode, bool syncs,
                   struct error *err) {
    auto_mem char *resolved = realpath(path, NULL);
    if (!resolved && make_parent(path, 0700, err) < 0)
        return -1;
    const char *target = resolved ? resolved : path;
    /* The target's own name may be as long as a name can be. */
    const char *slash = strrchr(target, '/');
    int kept = (int)(slash ? slash + 1 - target : 0) + NAME_MAX / 2;
    auto_mem char *draft = mem_format("%.*s.XXXXXX", kept, target);
    auto_fd int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot write '%s': %m", path);
    if (fd_write(fd, bytes, err) == 0 && fchmod(fd, mode) == 0 && (!syncs || fd_sync(fd)) &&
        rename(draft, target) == 0) {
        if (syncs)
            file_sync_folder_of(target);
        return 0;
    }
    error_set(err, ERR_IO, "cannot write '%s': %m", path);
    unlink(draft);
    return -1;
}

int file_replace(const char *path, struct span bytes, mode_t mode, struct error *err) {
    return replace(path, bytes, mode, false, err);
}

int file_replace_synced(const char *path, struct span bytes, mode_t mode, struct error *err) {
    return replace(path, bytes, mode, true, err);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const struct folder_entry *)a)->name, ((const struct folder_entry *)b)->name);
}

static bool is_folder(DIR *dir, const struct dirent *entry) {
    struct stat st;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(dir), entry->d_name, &st, 0) == 0 && S_ISDIR(st.st_mode);
}

int folder_read(const char *path, bool hidden, struct folder *out, struct error *err) {
    DIR *dir = opendir(path);
    if (!dir)
        return fail(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "cannot list '%s': %m", path);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        const char *name = entry->d_name;
        if (name[0] == '.' && (!hidden || !name[1] || strcmp(name, "..") == 0))
            continue;
        out->entries = mem_grow(out->entries, out->count, sizeof *out->entries);
        out->entries[out->count++] =
            (struct folder_entry){ mem_strdup(name), is_folder(dir, entry) };
    }
    closedir(dir);
    if (out->count)
        qsort(out->entries, out->count, sizeof *out->entries, by_name);
    return 0;
}

void folder_free(struct folder *f) {
    for (size_t i = 0; i < f->count; i++)
        free(f->entries[i].name);
    free(f->entries);
    *f = (struct folder){ 0 };
}

/* A linked worktree or a submodule has a file in place of the folder. */
static bool has_git(const char *folder) {
    auto_mem char *git = paths_resolve(folder, ".git"), *head = paths_resolve(git, "HEAD");
    struct stat st;
    return stat(git, &st) == 0 && (S_ISREG(st.st_mode) || lstat(head, &st) == 0);
}

static bool is_git_ceiling(const char *folder) {
    for (struct span rest = span_of(getenv("GIT_CEILING_DIRECTORIES")), entry;
         span_split(&rest, ':', &entry);) {
        auto_mem char *given = span_dup(entry), *real = realpath(given, NULL);
        if (given[0] == '/' && span_is(span_of(real), folder))
            return true;
    }
    return false;
}

char *folder_workspace(const char *folder) {
    auto_mem char *start = realpath(folder, NULL), *home = file_canonical(paths_home());
    struct stat first, st;
    if (!start || stat(start, &first) < 0)
        return mem_strdup(folder); /* it may be on the machine of a replaced stage */
    auto_mem char *root = mem_strdup(start);
    while (*root && !has_git(root)) {
        *strrchr(root, '/') = '\0';
        /* git's own search ends at a ceiling and at a mount point. */
        if (!*root || paths_within(home, root) || is_git_ceiling(root) || stat(root, &st) < 0 ||
            st.st_dev != first.st_dev || st.st_mode & S_ISVTX)
            return take_mem(&start);
    }
    return take_mem(&root);
}

char *folder_worktree(const char *path) {
    if (!strstr(path, "/worktrees/"))
        return NULL;
    auto_mem char *named = paths_in(PLACE_DATA, "worktrees"), *all = file_canonical(named);
    if (!paths_within(path, all) || !path[strlen(all)])
        return NULL;
    const char *name = strchr(path + strlen(all) + 1, '/');
    return name ? span_dup(span_between(path, strchrnul(name + 1, '/'))) : NULL;
}

char *folder_origin(const char *path) {
    auto_mem char *root = folder_worktree(path);
    if (!root)
        return NULL;
    auto_mem char *link = mem_format("%.*s/.origin", (int)(strrchr(root, '/') - root), root);
    char target[PATH_MAX];
    ssize_t len = readlink(link, target, sizeof target);
    return len > 0 ? mem_format("%.*s%s", (int)len, target, path + strlen(root)) : NULL;
}

char *folder_first_origin(const char *path) {
    enum { MOST_NESTED = 8 };
    char *found = mem_strdup(path), *next;
    for (int i = 0; i < MOST_NESTED && (next = folder_origin(found)); i++) {
        free(found);
        found = next;
    }
    return found;
}
