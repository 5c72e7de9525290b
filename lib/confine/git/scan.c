#include "confine/git/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/repository.h"
#include "io/fd.h"
#include "io/listing.h"
#include "io/paths.h"

enum { MOST_DEPTH = 16 };

/* commondir sends git to another folder for the others. */
static const char *const names[] = { "config", "config.worktree", "commondir", "hooks" };

const struct git_file *gitscan_find(const struct gitscan *s, const struct git_file *like) {
    for (const struct git_file *f = s->files; f < s->files + s->count; f++)
        if (f->inode == like->inode && f->device == like->device &&
            strcmp(f->name, like->name) == 0)
            return f;
    return NULL;
}

bool gitscan_concerns(const char *workspace, const char *path) {
    auto_mem char *real = policy_canonical(workspace, path);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(real, names[i]))
            return true;
    return strstr(real, "/.git") || span_ends(span_of(real), "/HEAD");
}

/* Git runs a hook from a folder that cannot be listed, so such a folder is opened up. */
static bool list(struct listing *l, int at, const char *name) {
    return listing_open(l, at, name, O_NOFOLLOW) ||
           (errno == EACCES && fchmodat(at, name, 0700, AT_SYMLINK_NOFOLLOW) == 0 &&
            listing_open(l, at, name, O_NOFOLLOW));
}

static void read_contents(struct git_file *f, int at, const char *leaf, const struct stat *info) {
    struct error ignored;
    if (S_ISLNK(f->mode)) {
        ssize_t len = readlinkat(at, leaf, buf_room(&f->bytes, PATH_MAX), PATH_MAX);
        buf_resize(&f->bytes, len < 0 ? 0 : (size_t)len);
        f->whole = len > 0;
    } else if (S_ISREG(f->mode) && (size_t)info->st_size <= LIMIT_TEXT_FILE) {
        auto_fd int fd = openat(at, leaf, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        f->whole = fd >= 0 && fd_read_all(fd, LIMIT_TEXT_FILE, &f->bytes, &ignored) == 0;
    }
    if (!f->whole)
        buf_printf(&f->bytes, "%ld.%ld", (long)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
}

/* repository has its folder, device and inode. leaf is in at, which is that folder or its hooks. */
static void add(struct gitscan *s, struct git_file repository, int at, const char *within,
                const char *leaf) {
    struct stat info;
    if (span_ends(span_of(leaf), ".sample") || fstatat(at, leaf, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if (S_ISDIR(info.st_mode)) {
        if (*within || strcmp(leaf, "hooks") != 0)
            return;
        auto_listing struct listing hooks;
        list(&hooks, at, leaf);
        for (const struct dirent *hook; (hook = listing_next(&hooks));)
            add(s, repository, hooks.fd, "hooks/", hook->d_name);
        return;
    }
    struct git_file f = repository;
    f.path = mem_format("%s/%s%s", f.folder, within, leaf);
    f.name = f.path + strlen(f.folder) + 1;
    if (gitscan_find(s, &f)) {
        free(f.path);
        return;
    }
    f.folder = mem_strdup(f.folder);
    f.mode = info.st_mode;
    f.changed = info.st_ctim;
    read_contents(&f, at, leaf, &info);
    s->files = mem_grow(s->files, s->count, sizeof f);
    s->files[s->count++] = f;
}

static void scan_children(struct gitscan *s, int at, const char *parent, const char *name,
                          int depth);

static void scan_folder(struct gitscan *s, int at, const char *name, char *path, int depth) {
    auto_listing struct listing folder;
    struct stat info;
    if (!list(&folder, at, name))
        return;
    int fd = folder.fd;
    /* A submodule's name may hold slashes, so not every folder in modules is a repository. */
    if (depth && faccessat(fd, "HEAD", F_OK, AT_SYMLINK_NOFOLLOW) < 0) {
        scan_children(s, fd, path, ".", depth);
    } else if (fstat(fd, &info) == 0) {
        struct git_file repository = { path, .device = info.st_dev, .inode = info.st_ino };
        for (size_t i = 0; i < COUNT_OF(names); i++)
            add(s, repository, fd, "", names[i]);
        scan_children(s, fd, path, "modules", depth);
        scan_children(s, fd, path, "worktrees", depth);
    }
}

static void scan_children(struct gitscan *s, int at, const char *parent, const char *name,
                          int depth) {
    if (depth >= MOST_DEPTH)
        return;
    auto_listing struct listing listing;
    list(&listing, at, name);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        const char *child = entry->d_name;
        if (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN)
            continue;
        auto_mem char *path = name[0] == '.' ? mem_format("%s/%s", parent, child)
                                             : mem_format("%s/%s/%s", parent, name, child);
        scan_folder(s, listing.fd, child, path, depth + 1);
    }
}

static void scan_git(struct gitscan *s, const struct policy *p, const char *dot_git) {
    struct stat info;
    if (stat(dot_git, &info) < 0)
        return;
    auto_mem char *git =
        S_ISDIR(info.st_mode) ? realpath(dot_git, NULL) : repository_pointer(dot_git, "gitdir:");
    if (git && policy_rule(p, git)->access == ACCESS_WRITE)
        scan_folder(s, AT_FDCWD, git, git, 0);
}

void gitscan_take(struct gitscan *s, const struct policy *p, struct span found) {
    for (const struct rule *r = p->rules; r < p->rules + p->count; r++) {
        if (r->holds == HOLDS_GIT)
            scan_git(s, p, r->path);
        auto_mem char *dot_git = r->holds == HOLDS_WORK ? paths_resolve(r->path, ".git") : NULL;
        if (dot_git)
            scan_git(s, p, dot_git);
    }
    for (struct span dot_git; span_split(&found, '\0', &dot_git);)
        scan_git(s, p, dot_git.ptr);
}

void gitscan_free(struct gitscan *s) {
    for (size_t i = 0; i < s->count; i++) {
        free(s->files[i].folder);
        free(s->files[i].path);
        buf_free(&s->files[i].bytes);
    }
    free(s->files);
    *s = (struct gitscan){ 0 };
}
