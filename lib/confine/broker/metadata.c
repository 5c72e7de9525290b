/* Modes, owners, times and extended attributes change only where files may be written. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/limits.h>
#include <seccomp.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <utime.h>

#include "base/mem.h"
#include "confine/broker/changes.h"
#include "confine/broker/denials.h"
#include "confine/kernel/landlock.h"
#include "confine/kernel/syscalls.h"

/* Each acts on file, a name under /proc/self/fd, with the arguments from index on. Such a name
 * leads to the very file that was opened, even if that is a symbolic link. */
typedef long setter(const struct request *r, const char *file, int index);

static long outcome(int result) {
    return result < 0 ? -errno : 0;
}

static long set_mode(const struct request *r, const char *file, int index) {
    struct stat info;
    if (stat(file, &info) == 0 && S_ISLNK(info.st_mode))
        return -EOPNOTSUPP;
    return outcome(chmod(file, (mode_t)request_arg(r, index)));
}

static long set_owner(const struct request *r, const char *file, int index) {
    return outcome(chown(file, (uid_t)request_arg(r, index), (gid_t)request_arg(r, index + 1)));
}

static long set_size(const struct request *r, const char *file, int index) {
    return outcome(truncate(file, (off_t)request_arg(r, index)));
}

static long set_times(const struct request *r, const char *file, int index) {
    struct timespec times[2];
    if (!request_arg(r, index))
        return outcome(utimensat(AT_FDCWD, file, NULL, 0));
    int failed;
    if (r->call.data.nr == SCMP_SYS(utimensat)) {
        failed = request_bytes(r, index, times, sizeof times);
    } else if (r->call.data.nr == SCMP_SYS(utime)) {
        struct utimbuf seconds = { 0 };
        failed = request_bytes(r, index, &seconds, sizeof seconds);
        times[0] = (struct timespec){ seconds.actime };
        times[1] = (struct timespec){ seconds.modtime };
    } else {
        struct timeval micro[2] = { 0 };
        failed = request_bytes(r, index, micro, sizeof micro);
        for (int i = 0; i < 2; i++) {
            if (micro[i].tv_usec < 0 || micro[i].tv_usec >= 1000000)
                return -EINVAL;
            times[i] = (struct timespec){ micro[i].tv_sec, micro[i].tv_usec * 1000 };
        }
    }
    return failed ? failed : outcome(utimensat(AT_FDCWD, file, times, 0));
}

static long set_attribute(const struct request *r, const char *file, int index) {
    char name[XATTR_NAME_MAX + 1];
    size_t size = request_arg(r, index + 2);
    if (size > XATTR_SIZE_MAX)
        return -E2BIG;
    auto_mem void *value = mem_new(size);
    int failed = request_string(r, index, name, sizeof name);
    if (!failed)
        failed = request_bytes(r, index + 1, value, size);
    return failed ? failed : outcome(setxattr(file, name, value, size, request_int(r, index + 3)));
}

static long remove_attribute(const struct request *r, const char *file, int index) {
    char name[XATTR_NAME_MAX + 1];
    int failed = request_string(r, index, name, sizeof name);
    return failed ? failed : outcome(removexattr(file, name));
}

static const struct form {
    int call;
    enum { BY_PATH, BY_LINK, BY_FD, BY_FOLDER } naming;
    setter *change;
    int flags; /* which argument holds AT_ flags; 0: none */
} forms[] = {
    { SCMP_SYS(chmod), BY_PATH, set_mode },
    { SCMP_SYS(fchmod), BY_FD, set_mode },
    { SCMP_SYS(fchmodat), BY_FOLDER, set_mode },
    { NR_FCHMODAT2, BY_FOLDER, set_mode, 3 },
    { SCMP_SYS(chown), BY_PATH, set_owner },
    { SCMP_SYS(lchown), BY_LINK, set_owner },
    { SCMP_SYS(fchown), BY_FD, set_owner },
    { SCMP_SYS(fchownat), BY_FOLDER, set_owner, 4 },
    { SCMP_SYS(utime), BY_PATH, set_times },
    { SCMP_SYS(utimes), BY_PATH, set_times },
    { SCMP_SYS(futimesat), BY_FOLDER, set_times },
    { SCMP_SYS(utimensat), BY_FOLDER, set_times, 3 },
    { SCMP_SYS(setxattr), BY_PATH, set_attribute },
    { SCMP_SYS(lsetxattr), BY_LINK, set_attribute },
    { SCMP_SYS(fsetxattr), BY_FD, set_attribute },
    { SCMP_SYS(removexattr), BY_PATH, remove_attribute },
    { SCMP_SYS(lremovexattr), BY_LINK, remove_attribute },
    { SCMP_SYS(fremovexattr), BY_FD, remove_attribute },
    { SCMP_SYS(truncate), BY_PATH, set_size },
};

/* *held says whether the caller gave a descriptor rather than a path. */
static int open_subject(const struct request *r, const struct form *f, bool *held) {
    int flags = f->flags ? request_int(r, f->flags) : 0, at = f->naming == BY_FOLDER;
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    char path[PATH_MAX];
    *held = f->naming == BY_FD || (at && f->change == set_times && !request_arg(r, 1));
    int failed = *held ? 0 : request_string(r, at, path, sizeof path);
    if (failed)
        return failed;
    if (*held && request_int(r, 0) < 0)
        return -EBADF;
    if (*held || (!path[0] && flags & AT_EMPTY_PATH))
        return request_descriptor(r, request_int(r, 0));
    return request_path(r, at ? request_int(r, 0) : AT_FDCWD, path,
                        f->naming != BY_LINK && !(flags & AT_SYMLINK_NOFOLLOW));
}

static const struct form *form_of(int call) {
    for (const struct form *f = forms; f < forms + COUNT_OF(forms); f++)
        if (f->call == call)
            return f;
    return NULL;
}

bool broker_is_metadata(int call) {
    return form_of(call) != NULL;
}

static long apply(struct request *r, const struct form *f, int file) {
    /* Landlock can judge it, and then it is the caller's own limit on sizes that applies. */
    if (f->change == set_size && r->broker->abi >= ABI_TRUNCATE)
        return REQUEST_PROCEED;
    return f->change(r, fd_name(file).text, f->naming == BY_FOLDER ? 2 : 1);
}

/* Unpacking an archive makes these three for each file. copy is the caller's own descriptor. */
static long apply_to_copy(struct request *r, const struct form *f, int copy) {
    struct timespec times[2];
    if (f->call == SCMP_SYS(fchmod))
        return outcome(fchmod(copy, (mode_t)request_arg(r, 1)));
    if (f->call == SCMP_SYS(fchown))
        return outcome(fchown(copy, (uid_t)request_arg(r, 1), (gid_t)request_arg(r, 2)));
    if (f->call == SCMP_SYS(utimensat) && request_bytes(r, 2, times, sizeof times) == 0)
        return outcome(futimens(copy, times));
    return apply(r, f, copy);
}

static enum change_kind kind_of(const struct form *f) {
    return f->change == set_mode    ? CHANGE_MODE
           : f->change == set_owner ? CHANGE_OWNER
           : f->change == set_size  ? CHANGE_WRITE
                                    : CHANGE_DETAILS;
}

long broker_metadata(struct request *r) {
    const struct form *f = form_of(r->call.data.nr);
    bool by_fd = f->naming == BY_FD ||
                 (f->call == SCMP_SYS(utimensat) && !request_arg(r, 1) && !request_int(r, 3));
    int copy = by_fd ? request_copy(r, request_int(r, 0)) : -1;
    bool held = copy >= 0;
    auto_fd int file = held ? copy : open_subject(r, f, &held);
    if (file < 0)
        return file;
    auto_mem char *path = fd_path(file);
    struct stat info;
    if (held &&
        (span_starts(span_of(path), "pipe:") || span_starts(span_of(path), "socket:") ||
         (span_ends(span_of(path), " (deleted)") && fstat(file, &info) == 0 && info.st_nlink == 0)))
        return apply(r, f, file);
    const struct rule *rule = policy_rule(r->broker->policy, path);
    if (path[0] == '/' && rule->access == ACCESS_WRITE) {
        long refusal = changes_admit(r, &(struct change){ kind_of(f), path });
        return refusal ? refusal : copy >= 0 ? apply_to_copy(r, f, copy) : apply(r, f, file);
    }
    if (rule->access == ACCESS_DEVICE && f->change == set_times)
        return 0; /* touch /dev/null */
    denials_note(r->broker->denials, r->child, DENIED_WRITE, path);
    return f->change == set_size ? -EACCES : -EPERM;
}
