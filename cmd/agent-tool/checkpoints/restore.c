#include "checkpoints/restore.h"

#include <errno.h>
#include <sys/statvfs.h>

#include "base/limits.h"
#include "base/mem.h"
#include "files/save.h"
#include "io/file.h"

enum { PERMISSIONS = 07777 };

/* A folder that is made writable for as long as this lasts. */
struct opened {
    char *path;
    mode_t mode; /* to put back, or 0 */
};

static struct opened open_parent(const char *path) {
    struct opened o = { plan_parent(path) };
    struct stat st;
    if (stat(o.path, &st) == 0 && !(st.st_mode & S_IWUSR) &&
        chmod(o.path, (st.st_mode & PERMISSIONS) | S_IWUSR) == 0)
        o.mode = st.st_mode;
    return o;
}

static void close_parent(struct opened *o) {
    if (o->mode)
        chmod(o->path, o->mode & PERMISSIONS);
    free(o->path);
}

#define auto_opened __attribute__((cleanup(close_parent), unused))

static int take_away(const char *path, const struct entry *from, struct error *err) {
    auto_opened struct opened parent = open_parent(path);
    if ((S_ISDIR(from->mode) ? rmdir(path) : unlink(path)) < 0 && errno != ENOENT)
        return fail(err, ERR_IO, "cannot remove '%s': %m", path);
    return 0;
}

static int put_file(const char *path, const struct entry *to, struct span bytes,
                    struct error *err) {
    struct stat st;
    /* Writing through a hard link is right only if it is the one that there was. */
    if (lstat(path, &st) < 0 || (st.st_nlink > 1 && st.st_ino != to->inode) ||
        !(st.st_mode & S_IWUSR))
        return file_replace(path, bytes, to->mode & PERMISSIONS, err);
    return save_file(path, bytes, err);
}

static int put(const struct plan *p, size_t index, struct objects *o, struct error *err) {
    const char *path = step_path(p->step, index);
    const struct entry *to = plan_to(p, index);
    struct entry from = *plan_from(p, index);
    auto_opened struct opened parent = open_parent(path);
    auto_buf struct buf bytes = { 0 };
    struct stat st;
    bool is_new = lstat(path, &st) < 0;
    from.mode = to->mode;
    bool only_mode = !is_new && entry_alike(&from, to) &&
                     (S_ISDIR(to->mode) || st.st_nlink == 1 || st.st_ino == to->inode);
    if (!only_mode && (objects_read(o, to, &bytes, err) < 0 ||
                       (S_ISREG(to->mode) && put_file(path, to, buf_span(&bytes), err) < 0)))
        return -1;
    if ((S_ISLNK(to->mode) && symlink(buf_str(&bytes), path) < 0) ||
        (S_ISDIR(to->mode) && is_new && mkdir(path, to->mode & PERMISSIONS) < 0) ||
        lstat(path, &st) < 0)
        return fail(err, ERR_IO, "cannot make '%s': %m", path);
    /* Only root may give a file away; for anyone else it stays their own. */
    bool given = (st.st_uid != to->owner || st.st_gid != to->group) &&
                 lchown(path, to->owner, to->group) == 0;
    if (!S_ISLNK(to->mode) && (given || st.st_mode != to->mode) &&
        chmod(path, to->mode & PERMISSIONS) < 0)
        return fail(err, ERR_IO, "cannot set the mode of '%s': %m", path);
    return 0;
}

static int check_space(const struct plan *p, struct error *err) {
    int64_t growth = 0, largest = 0;
    for (size_t i = 0; i < step_count(p->step); i++) {
        if (p->verdicts[i] != PLAN_CHANGE)
            continue;
        int64_t from = (int64_t)plan_from(p, i)->size, to = (int64_t)plan_to(p, i)->size;
        growth += to - from;
        largest = to && from > largest ? from : largest; /* it stays until the new one is whole */
    }
    struct statvfs fs;
    if (growth + largest <= 0 || statvfs(".", &fs) < 0 || fs.f_blocks == 0 ||
        (uint64_t)(growth + largest) <= (geteuid() ? fs.f_bavail : fs.f_bfree) * fs.f_frsize)
        return 0;
    return fail(err, ERR_IO, "the disk is too full, so nothing was changed; free %lld KiB",
                (long long)(growth + largest) / (long long)KIB + 1);
}

static int change_all(const struct plan *p, struct objects *o, struct error *err) {
    size_t count = step_count(p->step);
    for (size_t i = count; i-- > 0;)
        if (p->verdicts[i] == PLAN_CHANGE && plan_removes(p, i) &&
            take_away(step_path(p->step, i), plan_from(p, i), err) < 0)
            return -1;
    for (size_t i = 0; i < count; i++)
        if (p->verdicts[i] == PLAN_CHANGE && plan_to(p, i)->mode && put(p, i, o, err) < 0)
            return -1;
    return 0;
}

int restore_run(const struct plan *p, struct objects *o, struct error *err) {
    /* Both sides, so that nothing goes which could not be brought back. */
    if (check_space(p, err) < 0 || objects_check(o, p->step, err) < 0)
        return -1;
    if (change_all(p, o, err) < 0)
        return fail_context(err, "stopped part way; nothing is lost, and trying again goes on");
    return 0;
}
