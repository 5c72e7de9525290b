#include "checkpoints/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/vfs.h>

#include "base/limits.h"
#include "base/mem.h"
#include "checkpoints/ignore.h"
#include "checkpoints/objects.h"
#include "checkpoints/preload.h"
#include "io/fd.h"

enum { MOST_DEPTH = 200, CHUNK = 32 * 1024 };

struct walk {
    const struct manifest *known;
    size_t cursor; /* in known */
    bool same_rules;
    struct manifest *out;
    struct entry *preloaded; /* or NULL */
    size_t listed;           /* names so far */
    struct buf path;         /* absolute */
    size_t root;             /* the length of the workspace's part, with its slash */
    struct ignore ignore;
    struct stat ours[WALK_OURS];
};

/* A folder that is being read. */
struct level {
    int fd, depth;
    dev_t device;
    struct object_id rules; /* stands for all that are in force */
    bool verdicts_hold;     /* known was made under the same */
};

static void walk_free(struct walk *w) {
    free(w->preloaded);
    buf_free(&w->path);
    ignore_free(&w->ignore);
}

static void read_rules(struct walk *w, struct level *l, const char *file, size_t base) {
    auto_fd int fd = openat(l->fd, file, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    auto_buf struct buf text = { 0 };
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) ||
        fd_read_all(fd, LIMIT_TEXT_FILE, &text, &(struct error){ 0 }) < 0)
        return;
    ignore_add(&w->ignore, base, buf_span(&text));
    buf_add(&text, (struct span){ (const char *)&l->rules, sizeof l->rules });
    buf_printf(&text, "%zu", base);
    l->rules = objects_name(buf_span(&text));
}

/* Those of the repository that the workspace is in, from its top down to the workspace's parent. */
static void read_outer_rules(struct walk *w, struct level *l) {
    size_t top = w->root;
    for (; top > 0; top--) {
        auto_mem char *git =
            w->path.data[top - 1] == '/' ? mem_format("%.*s.git", (int)top, w->path.data) : NULL;
        if (git && access(git, F_OK) == 0)
            break;
    }
    if (top == 0)
        return;
    auto_mem char *exclude = mem_format("%.*s.git/info/exclude", (int)top, w->path.data);
    read_rules(w, l, exclude, top);
    for (size_t end = top; end < w->root; end += strcspn(w->path.data + end, "/") + 1) {
        auto_mem char *file = mem_format("%.*s.gitignore", (int)end, w->path.data);
        read_rules(w, l, file, end);
    }
}

/* Paths are asked for in their order. */
static const struct entry *recall(struct walk *w, const char *path) {
    for (int order; w->cursor < manifest_count(w->known); w->cursor++)
        if ((order = manifest_order(manifest_path(w->known, w->cursor), path)) >= 0)
            return order == 0 ? manifest_at(w->known, w->cursor++) : NULL;
    return NULL;
}

static bool is_ours(const struct walk *w, const struct stat *st) {
    for (size_t i = 0; i < COUNT_OF(w->ours); i++)
        if (w->ours[i].st_ino == st->st_ino && w->ours[i].st_dev == st->st_dev)
            return true;
    return false;
}

static enum gap judge(const struct walk *w, const struct level *l, const char *name,
                      const struct stat *st, const struct entry *old) {
    bool is_folder = S_ISDIR(st->st_mode);
    if (strcmp(name, ".git") == 0)
        return GAP_REPOSITORY;
    if (is_folder && is_ours(w, st))
        return GAP_OURS;
    if (old && (l->verdicts_hold || w->same_rules) && S_ISDIR(old->mode) == is_folder
            ? old->gap == GAP_IGNORED
            : ignore_matches(&w->ignore, buf_str(&w->path), is_folder))
        return GAP_IGNORED;
    if (!is_folder && !S_ISREG(st->st_mode) && !S_ISLNK(st->st_mode))
        return GAP_SPECIAL;
    if (is_folder && (l->depth >= MOST_DEPTH || w->path.len + NAME_MAX + 16 >= PATH_MAX))
        return GAP_NO_ROOM;
    return GAP_NONE;
}

static enum gap read_folder(struct walk *w, struct level l, const struct entry *old);

static void visit(struct walk *w, const struct level *l, const char *name) {
    const char *path = w->path.data + w->root;
    const struct entry *old = recall(w, path);
    struct entry e = old && w->preloaded ? w->preloaded[w->cursor - 1] : (struct entry){ 0 };
    struct stat st = { .st_mode = e.mode };
    if (!e.mode) {
        if (fstatat(l->fd, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
            return;
        e = entry_of(&st);
    }
    e.gap = (uint16_t)judge(w, l, name, &st, old);
    if (!e.gap && !S_ISDIR(e.mode)) {
        bool same = old && entry_untouched(old, &e);
        if (old && !old->gap && !S_ISDIR(old->mode))
            e.id = old->id;
        if (same && old->gap == GAP_NO_ROOM)
            e.gap = GAP_NO_ROOM; /* or each checkpoint would be as slow as the first */
        else
            e.racy = !same || old->racy || old->gap;
    }
    size_t index = manifest_count(w->out);
    manifest_add(w->out, path, e);
    if (e.gap || !S_ISDIR(e.mode))
        return;
    auto_fd int fd = openat(l->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct statfs fs;
    enum gap gap = GAP_UNREADABLE;
    buf_putc(&w->path, '/');
    if (fd >= 0 && st.st_dev != l->device && fstatfs(fd, &fs) == 0 && fs.f_blocks == 0)
        gap = GAP_SPECIAL; /* such as /proc */
    else if (fd >= 0)
        gap = read_folder(w, (struct level){ fd, l->depth + 1, st.st_dev, l->rules }, old);
    manifest_at(w->out, index)->gap = (uint16_t)gap;
}

/* Appends the names, each with its NUL. */
static enum gap list_names(const struct walk *w, int fd, struct buf *names, size_t *count) {
    auto_mem char *chunk = mem_resize(NULL, CHUNK, 1);
    for (ssize_t got; (got = getdents64(fd, chunk, CHUNK)) != 0;) {
        if (got < 0)
            return GAP_UNREADABLE;
        for (const char *at = chunk; at < chunk + got;) {
            const struct dirent64 *d = (const void *)at;
            at += d->d_reclen;
            if (strcmp(d->d_name, ".") == 0 || strcmp(d->d_name, "..") == 0)
                continue;
            if (w->listed + ++*count > WALK_MOST_ENTRIES)
                return GAP_NO_ROOM;
            buf_add(names, (struct span){ d->d_name, strlen(d->d_name) + 1 });
        }
    }
    /* A folder that can be listed but not entered would seem to be empty. */
    return fstatat(fd, ".", &(struct stat){ 0 }, 0) < 0 ? GAP_UNREADABLE : GAP_NONE;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Its own entry is the last in w->out, and its path ends with a slash. */
static enum gap read_folder(struct walk *w, struct level l, const struct entry *old) {
    auto_buf struct buf text = { 0 };
    size_t count = 0, base = w->path.len, outer_rules = w->ignore.count;
    enum gap gap = list_names(w, l.fd, &text, &count);
    if (gap)
        return gap;
    w->listed += count;
    auto_mem const char **names = mem_new((count + 1) * sizeof *names);
    for (size_t i = 0, at = 0; i < count; at += strlen(names[i++]) + 1)
        if (strcmp(names[i] = text.data + at, ".gitignore") == 0)
            read_rules(w, &l, names[i], base);
    qsort(names, count, sizeof *names, by_name);

    l.verdicts_hold = old && memcmp(&old->id, &l.rules, sizeof l.rules) == 0;
    struct entry *own = manifest_at(w->out, manifest_count(w->out) - 1);
    own->id = l.rules;
    own->id.bytes[0] ^= old && w->same_rules && !l.verdicts_hold; /* the next walk judges afresh */
    for (size_t i = 0; i < count; i++) {
        buf_resize(&w->path, base);
        buf_puts(&w->path, names[i]);
        visit(w, &l, names[i]);
    }
    ignore_cut(&w->ignore, outer_rules);
    return GAP_NONE;
}

int walk_workspace(struct walk_spec spec, struct manifest *out, struct error *err) {
    __attribute__((cleanup(walk_free))) struct walk w = { spec.known, 0, spec.same_rules, out };
    auto_mem char *here = getcwd(NULL, 0);
    auto_fd int fd = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat st;
    if (!here || fd < 0 || fstat(fd, &st) < 0)
        return fail(err, ERR_IO, "cannot read the workspace: %m");
    for (size_t i = 0; i < WALK_OURS; i++)
        stat(spec.ours[i], &w.ours[i]);
    buf_printf(&w.path, "%s/", here[1] ? here : "");
    w.root = w.path.len;
    w.preloaded = preload_stat(spec.known);
    buf_room(&out->entries, spec.known->entries.len);
    buf_room(&out->paths, spec.known->paths.len);
    manifest_add(out, "", (struct entry){ .mode = S_IFDIR });
    struct level top = { fd, 0, st.st_dev };
    read_outer_rules(&w, &top);
    enum gap gap = read_folder(&w, top, recall(&w, ""));
    if (gap == GAP_NO_ROOM)
        return fail(err, ERR_TOO_BIG, "the workspace has over %d files at its top",
                    WALK_MOST_ENTRIES);
    return gap ? fail(err, ERR_IO, "cannot read the workspace: %m") : 0;
}
