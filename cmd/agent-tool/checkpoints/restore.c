#include "checkpoints/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "os/files.h"

/* Contents past this size are moved out of the store, and not copied. */
#define LARGE (16 * MIB)

enum { PERMISSIONS = 07777 };

struct restore {
    struct plan *plan;
    struct journal *journal;
    struct table names; /* from a file that had several to the first change that has restored it */
};

/* A name in a folder, which is made writable for as long as this lasts. */
struct spot {
    int folder; /* lent by the plan's trail */
    const char *name;
    mode_t mode; /* to put back, or 0 */
};

static struct spot open_spot(struct plan *p, const char *path) {
    struct spot s = { 0 };
    struct stat st;
    s.folder = trail_parent(&p->trail, path, &s.name);
    if (s.folder >= 0 && fstat(s.folder, &st) == 0 && !(st.st_mode & S_IWUSR) &&
        fchmodat(s.folder, ".", (st.st_mode & PERMISSIONS) | S_IWUSR, 0) == 0)
        s.mode = st.st_mode;
    return s;
}

static void close_spot(struct spot *s) {
    if (s->mode)
        (void)!fchmodat(s->folder, ".", s->mode & PERMISSIONS, 0);
}

#define auto_spot __attribute__((cleanup(close_spot)))

static const char *path_at(const struct plan *p, size_t index) {
    return p->step->changes[index].path;
}

/* Writing through a hard link is right only if it is the one that there was. */
static bool is_written_in_place(const struct plan *p, size_t index) {
    const struct state *now = &p->found[index];
    return S_ISREG(now->mode) && now->links > 1 && now->inode == plan_to(p, index)->inode &&
           !plan_removes(p, index);
}

static bool keeps_contents(const struct plan *p, size_t index) {
    const struct state *now = &p->found[index];
    return p->step->changes[index].same_contents && S_ISREG(now->mode) &&
           (now->links == 1 || is_written_in_place(p, index));
}

static int keep_replaced(struct plan *p, struct journal *j, struct error *err) {
    int status = 0;
    journal_lock(j);
    for (size_t i = 0; status == 0 && i < p->step->count; i++) {
        if (p->verdicts[i] != PLAN_CHANGE || !p->found[i].mode || keeps_contents(p, i))
            continue;
        journal_keep_attributes(j, plan_from(p, i), path_at(p, i));
        /* The size of git's index may have changed, though what it says has not. */
        struct state from = *plan_from(p, i);
        if (from.size != p->found[i].size) {
            from = p->found[i];
            journal_set(j, p->step->changes[i].index, side_opposite(p->to), &from);
        }
        status =
            journal_keep(j, side_opposite(p->to), &from, &p->trail, path_at(p, i),
                         is_written_in_place(p, i) ? KEEP_COPY : KEEP_REMOVED, UINT64_MAX, err);
    }
    if (journal_commit(j, err) < 0 || status < 0)
        return fail_context(err,
                            "nothing was changed, since what would be replaced cannot be kept");
    journal_sync(j);
    return 0;
}

/* The caller owns the result, which is NULL for contents that are small. */
static char *file_of(const struct restore *r, const struct state *s) {
    enum side to = r->plan->to;
    if (journal_has(r->journal, to, s))
        return journal_file(r->journal, to, s);
    return journal_file(r->journal, side_opposite(to), s);
}

static bool read_small(const struct restore *r, const struct state *s, struct buf *out) {
    enum side to = r->plan->to;
    return journal_read(r->journal, journal_has(r->journal, to, s) ? to : side_opposite(to), s,
                        out);
}

/* That all which is to come is whole, and will fit. */
static int check(const struct restore *r, struct error *err) {
    const struct plan *p = r->plan;
    auto_buf struct buf bytes = { 0 };
    uint64_t needed = 0;
    for (size_t i = 0; i < p->step->count; i++) {
        const struct state *to = plan_to(p, i);
        if (p->verdicts[i] != PLAN_CHANGE || !state_has_contents(to) || keeps_contents(p, i))
            continue;
        auto_mem char *file = file_of(r, to);
        if (!file && !read_small(r, to, &bytes))
            return fail(err, ERR_INPUT, "nothing was changed, since the copy of '%s' is damaged",
                        path_at(p, i));
        needed += to->size > LARGE ? 0 : to->size;
    }
    struct statvfs fs;
    if (statvfs(p->step->workspace, &fs) < 0 || fs.f_blocks == 0 ||
        needed <= (geteuid() ? fs.f_bavail : fs.f_bfree) * fs.f_frsize)
        return 0;
    return fail(err, ERR_IO, "the disk is too full, so nothing was changed; free %llu KiB",
                (unsigned long long)(needed / KIB) + 1);
}

static int take_away(struct plan *p, size_t index, struct error *err) {
    auto_spot struct spot s = open_spot(p, path_at(p, index));
    int flags = S_ISDIR(plan_from(p, index)->mode) ? AT_REMOVEDIR : 0;
    if ((s.folder < 0 || unlinkat(s.folder, s.name, flags) < 0) && errno != ENOENT)
        return fail(err, ERR_IO, "cannot remove '%s': %m", path_at(p, index));
    p->found[index] = (struct state){ 0 };
    return 0;
}

/* What was kept by a hard link has the mode that it had in the workspace. */
static int open_kept(const char *file) {
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    return fd < 0 && errno == EACCES && chmod(file, 0600) == 0 ? open(file, O_RDONLY | O_CLOEXEC)
                                                               : fd;
}

/* From the start of fd. These fail with errno. */
static int write_contents(const struct restore *r, const struct state *to, int fd) {
    auto_mem char *file = file_of(r, to);
    auto_buf struct buf bytes = { 0 };
    auto_fd int from = file ? open_kept(file) : -1;
    if (file)
        return from < 0 ? -1 : os_copy_file(from, fd, (off_t)to->size);
    errno = EIO;
    return read_small(r, to, &bytes) ? fd_write(fd, buf_span(&bytes), &(struct error){ 0 }) : -1;
}

/* Only root may give a file away; for anyone else it stays their own. */
static int set_details(const struct restore *r, const struct state *to, int fd) {
    auto_buf struct buf attributes = { 0 };
    if (fchown(fd, to->owner, to->group) < 0)
        (void)!fchown(fd, (uid_t)-1, to->group);
    if (journal_read_attributes(r->journal, to, &attributes))
        os_set_attributes(fd, buf_span(&attributes));
    return fchmod(fd, to->mode & PERMISSIONS);
}

static bool move_back(const struct restore *r, const struct state *to, const struct spot *s) {
    auto_mem char *file = to->size > LARGE ? file_of(r, to) : NULL;
    auto_fd int fd = file ? open_kept(file) : -1;
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || st.st_nlink > 1 || (uint64_t)st.st_size != to->size ||
        renameat(AT_FDCWD, file, s->folder, s->name) < 0)
        return false;
    futimens(fd, NULL);
    set_details(r, to, fd);
    return true;
}

static bool link_to_first_name(const struct restore *r, const struct state *to, int folder,
                               const char *name) {
    auto_trail struct trail t = { 0 };
    uint64_t first;
    const char *source;
    if (to->links < 2 || !table_get(&r->names, state_version(to), &first))
        return false;
    int source_folder = trail_parent(&t, path_at(r->plan, first), &source);
    return source_folder >= 0 && linkat(source_folder, source, folder, name, 0) == 0;
}

static int replace_file(struct restore *r, const struct state *to, const struct spot *s) {
    auto_mem char *draft = mem_format(".agent-%.12s.tmp", id_token().text);
    bool made = link_to_first_name(r, to, s->folder, draft);
    if (!made && move_back(r, to, s))
        return 0;
    auto_fd int fd =
        made ? -1 : openat(s->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    made = made || (fd >= 0 && write_contents(r, to, fd) == 0 && set_details(r, to, fd) == 0);
    int status = made ? renameat(s->folder, draft, s->folder, s->name) : -1, cause = errno;
    unlinkat(s->folder, draft, 0);
    errno = cause;
    return status;
}

static int overwrite_file(const struct restore *r, const struct state *to, const struct spot *s) {
    (void)!fchmodat(s->folder, s->name, S_IRUSR | S_IWUSR, AT_SYMLINK_NOFOLLOW);
    auto_fd int fd =
        openat(s->folder, s->name, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 || write_contents(r, to, fd) < 0 ? -1 : set_details(r, to, fd);
}

/* A folder stays open to us until all that it holds is in place. */
static int set_mode(const struct state *to, const struct spot *s, mode_t extra) {
    if (fchownat(s->folder, s->name, to->owner, to->group, AT_SYMLINK_NOFOLLOW) < 0)
        (void)!fchownat(s->folder, s->name, (uid_t)-1, to->group, AT_SYMLINK_NOFOLLOW);
    return S_ISLNK(to->mode) ? 0
                             : fchmodat(s->folder, s->name, (to->mode & PERMISSIONS) | extra,
                                        AT_SYMLINK_NOFOLLOW);
}

static int make_other(const struct restore *r, const struct state *to, const struct spot *s) {
    auto_buf struct buf bytes = { 0 };
    if (S_ISFIFO(to->mode))
        return mkfifoat(s->folder, s->name, 0600);
    if (S_ISLNK(to->mode))
        return read_small(r, to, &bytes) ? symlinkat(buf_str(&bytes), s->folder, s->name) : -1;
    if (mkdirat(s->folder, s->name, 0700) < 0)
        return -1;
    if (journal_read_attributes(r->journal, to, &bytes)) {
        auto_fd int fd = openat(s->folder, s->name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        os_set_attributes(fd, buf_span(&bytes));
    }
    return 0;
}

static int put(struct restore *r, size_t index, struct error *err) {
    struct plan *p = r->plan;
    const struct state *to = plan_to(p, index);
    auto_spot struct spot s = open_spot(p, path_at(p, index));
    bool writes = S_ISREG(to->mode) && !keeps_contents(p, index);
    int status = s.folder < 0 ? -1 : 0;
    if (status == 0 && writes)
        status =
            is_written_in_place(p, index) ? overwrite_file(r, to, &s) : replace_file(r, to, &s);
    else if (status == 0 && !p->found[index].mode)
        status = make_other(r, to, &s);
    if (status < 0 || (!writes && set_mode(to, &s, S_ISDIR(to->mode) ? S_IRWXU : 0) < 0))
        return fail(err, ERR_IO, "cannot restore '%s': %m", path_at(p, index));
    if (writes && to->links > 1)
        table_put(&r->names, state_version(to), index);
    return 0;
}

static int change_all(struct restore *r, struct error *err) {
    struct plan *p = r->plan;
    size_t count = p->step->count, done = 0;
    for (size_t i = count; i-- > 0;)
        if (p->verdicts[i] == PLAN_CHANGE && plan_removes(p, i) && take_away(p, i, err) < 0)
            return -1;
    trail_free(&p->trail);
    while (done < count &&
           (p->verdicts[done] != PLAN_CHANGE || !plan_to(p, done)->mode || put(r, done, err) == 0))
        done++;
    for (size_t i = done; i-- > 0;) {
        const struct state *to = plan_to(p, i);
        struct spot s = { 0 };
        struct state now;
        if (p->verdicts[i] != PLAN_CHANGE)
            continue;
        if (state_has_contents(to) && trail_look(&p->trail, path_at(p, i), &now) == GAP_NONE)
            plan_note_restored(p, &now, to);
        if (S_ISDIR(to->mode) && (to->mode & S_IRWXU) != S_IRWXU &&
            (s.folder = trail_parent(&p->trail, path_at(p, i), &s.name)) >= 0)
            set_mode(to, &s, 0);
    }
    return done == count ? 0 : -1;
}

int restore_run(struct plan *p, struct error *err) {
    struct restore r = { p, p->step->journals[0] };
    int status = keep_replaced(p, r.journal, err) < 0 ? -1 : check(&r, err);
    if (status == 0 && change_all(&r, err) < 0)
        status = fail_context(err, "stopped part way; nothing is lost, and trying again goes on");
    journal_unshare(r.journal);
    table_free(&r.names);
    return status;
}
