#include "files/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>

#include "base/id.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "os/files.h"

enum { MOST_LINKS = 40 };

static char *folder_of(const char *path) {
    auto_mem char *copy = mem_strdup(path);
    return mem_strdup(dirname(copy));
}

/* Unlike realpath(), it follows a link to a file that does not exist yet. */
static char *follow_links(const char *path) {
    char *at = mem_strdup(path), target[PATH_MAX];
    ssize_t len;
    for (int i = 0; i < MOST_LINKS && (len = readlink(at, target, sizeof target - 1)) > 0; i++) {
        target[len] = '\0';
        auto_mem char *folder = folder_of(at);
        free(at);
        at = target[0] == '/' ? mem_strdup(target) : mem_format("%s/%s", folder, target);
    }
    return at;
}

static bool copy_metadata(int from, const struct stat *old, int to) {
    struct stat st;
    if (fstat(to, &st) < 0)
        return false;
    bool same_owner = st.st_uid == old->st_uid && st.st_gid == old->st_gid;
    return (same_owner || fchown(to, old->st_uid, old->st_gid) == 0) &&
           os_copy_attributes(from, to) && fchmod(to, old->st_mode & 07777) == 0 &&
           fstat(to, &st) == 0 && st.st_mode == old->st_mode;
}

static char *draft_in(const char *folder) {
    return mem_format("%s/.agent-%.12s.tmp", folder, id_token().text);
}

/* Writes the bytes to a fresh file beside the target, and gives that the old one's metadata.
 * Returns false if they do not fit. If only the metadata does not, it leaves no draft. */
static bool make_draft(struct save *s, const char *folder, mode_t mode) {
    auto_mem char *draft = draft_in(folder);
    auto_fd int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, s->fd < 0 ? mode : 0600);
    if (fd < 0)
        return s->fd >= 0;
    bool written = fd_write(fd, s->bytes, &(struct error){ 0 }) == 0 && fd_sync(fd);
    int cause = errno;
    if (written && (s->fd < 0 || copy_metadata(s->fd, &s->old, fd)))
        s->draft = take_mem(&draft);
    else
        unlink(draft);
    errno = cause;
    return written;
}

static bool overwrite(int fd, const struct stat *old, struct span bytes) {
    off_t size = (off_t)bytes.len;
    /* Grow it first, so that a full disk is met while the old bytes are whole. */
    int cause = size > old->st_size ? posix_fallocate(fd, old->st_size, size - old->st_size) : 0;
    if (cause) {
        errno = ftruncate(fd, old->st_size) < 0 ? errno : cause;
        return false;
    }
    if (fd_write(fd, bytes, &(struct error){ 0 }) < 0 || ftruncate(fd, size) < 0 || !fd_sync(fd))
        return false;
    if (old->st_mode & (S_ISUID | S_ISGID)) /* writing cleared them */
        fchmod(fd, old->st_mode & 07777);
    return true;
}

static int cannot_write(const struct save *s, struct error *err) {
    return fail(err, ERR_IO, "cannot write '%s': %m", s->target);
}

int save_prepare(struct save *s, const char *path, struct span bytes, mode_t mode,
                 struct error *err) {
    if (span_ends(span_of(path), "/") || (s->old.st_mode && !S_ISREG(s->old.st_mode)))
        return fail(err, ERR_INPUT, "'%s' is not a regular file", path);
    s->target = follow_links(path);
    s->bytes = bytes;
    /* Opened even if it is to be replaced: a file that is read-only stays as it is. */
    s->fd = open(s->target, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (s->fd < 0 && errno != ENOENT)
        return cannot_write(s, err);
    auto_mem char *folder = folder_of(s->target);
    if (s->fd < 0 && file_make_folder(folder, 0777, err) < 0)
        return -1;
    bool in_place = s->fd >= 0 && s->old.st_nlink != 1;
    return in_place || make_draft(s, folder, mode) ? 0 : cannot_write(s, err);
}

int save_commit(struct save *s, struct error *err) {
    /* Unlike rename(), link() never replaces a file that has just been made. */
    bool linked = s->fd < 0 && link(s->draft, s->target) == 0;
    if (s->fd < 0 && !linked && errno == EEXIST)
        return fail(err, ERR_BUSY, "another program has just made '%s'", s->target);
    if (linked)
        unlink(s->draft);
    if (linked || (s->draft && rename(s->draft, s->target) == 0))
        free(take_mem(&s->draft));
    else if (s->fd < 0 || !overwrite(s->fd, &s->old, s->bytes))
        return cannot_write(s, err);
    file_sync_folder_of(s->target);
    return 0;
}

int save_set_aside(struct save *s, const char *path, struct error *err) {
    auto_mem char *folder = folder_of(path), *draft = draft_in(folder);
    s->target = mem_strdup(path);
    if (rename(path, draft) < 0)
        return cannot_write(s, err);
    s->draft = take_mem(&draft);
    return 0;
}

bool save_put_back(struct save *s) {
    auto_mem char *draft = take_mem(&s->draft);
    return rename(draft, s->target) == 0;
}

bool save_is_stale(const struct save *s, const char *path) {
    struct stat now = { 0 };
    stat(path, &now);
    return now.st_ino != s->old.st_ino || now.st_size != s->old.st_size ||
           now.st_mtim.tv_sec != s->old.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != s->old.st_mtim.tv_nsec;
}

void save_free(struct save *s) {
    if (s->draft)
        unlink(s->draft);
    free(s->draft);
    free(s->target);
    drop_fd(&s->fd);
}

int save_file(const char *path, struct span bytes, struct error *err) {
    __attribute__((cleanup(save_free))) struct save s = { .fd = -1 };
    stat(path, &s.old);
    return save_prepare(&s, path, bytes, 0666, err) < 0 ? -1 : save_commit(&s, err);
}
