#include "files/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "files/place.h"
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

enum attempt { DONE, UNFIT, FAILED };

/* old_fd is -1 for a new file. errno says why it was not done. */
static enum attempt swap_in(const char *target, int old_fd, const struct stat *old,
                            struct span bytes) {
    auto_mem char *folder = folder_of(target);
    auto_mem char *draft = mem_format("%s/.agent-%.12s.tmp", folder, id_token().text);
    auto_fd int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old_fd < 0 ? 0666 : 0600);
    if (fd < 0)
        return UNFIT;
    enum attempt attempt = UNFIT;
    if (fd_write(fd, bytes, &(struct error){ 0 }) < 0 || !fd_sync(fd))
        attempt = FAILED;
    else if ((old_fd < 0 || copy_metadata(old_fd, old, fd)) && rename(draft, target) == 0)
        return DONE;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return attempt;
}

static enum attempt overwrite(int fd, const struct stat *old, struct span bytes) {
    off_t size = (off_t)bytes.len;
    /* Grow it first, so that a full disk is met while the old bytes are whole. */
    int cause = size > old->st_size ? posix_fallocate(fd, old->st_size, size - old->st_size) : 0;
    if (cause) {
        errno = ftruncate(fd, old->st_size) < 0 ? errno : cause;
        return FAILED;
    }
    if (fd_write(fd, bytes, &(struct error){ 0 }) < 0 || ftruncate(fd, size) < 0 || !fd_sync(fd))
        return FAILED;
    if (old->st_mode & (S_ISUID | S_ISGID)) /* writing cleared them */
        fchmod(fd, old->st_mode & 07777);
    return DONE;
}

int save_file(const char *path, struct span bytes, struct error *err) {
    auto_mem char *target = follow_links(path);
    struct stat old = { 0 };
    if (span_ends(span_of(path), "/") || (stat(target, &old) == 0 && !S_ISREG(old.st_mode)))
        return fail(err, ERR_INPUT, "'%s' is not a regular file", path);
    /* Opened even if it is to be replaced: a file that is read-only stays as it is. */
    auto_fd int fd = open(target, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    enum attempt attempt = FAILED;
    if (fd >= 0) {
        attempt = old.st_nlink == 1 ? swap_in(target, fd, &old, bytes) : UNFIT;
        if (attempt == UNFIT)
            attempt = overwrite(fd, &old, bytes);
    } else if (errno == ENOENT) {
        auto_mem char *folder = folder_of(target);
        if (file_make_folder(folder, 0777, err) < 0)
            return -1;
        attempt = swap_in(target, -1, NULL, bytes);
    }
    if (attempt != DONE)
        return fail(err, ERR_IO, "cannot write '%s': %m", target);
    file_sync_folder_of(target);
    return 0;
}

struct diff_count save_diff(struct call *call, const char *path, struct span before,
                            struct span after) {
    auto_buf struct buf diff = { 0 };
    struct diff_count count =
        diff_unified(place_shown(call->setup->cwd, path), before, after, 256 * KIB, &diff);
    emit_text(&call->details, "diff", buf_span(&diff));
    return count;
}
