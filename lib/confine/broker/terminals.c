/* /dev/pts holds the user's terminals too, so Landlock keeps it closed: a child gets the other end
 * of a pseudo-terminal only if one of the warden's processes holds the master. */
#include <errno.h>
#include <fcntl.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/broker.h"
#include "io/file.h"
#include "io/listing.h"
#include "os/process.h"

/* -1 unless that descriptor is a master. */
static long index_of(pid_t pid, int fd) {
    auto_mem char *about = mem_format("/proc/%d/fdinfo/%d", pid, fd);
    auto_buf struct buf text = { 0 };
    struct error ignored;
    const char *line =
        file_read(about, MIB, &text, &ignored) < 0 ? NULL : strstr(buf_str(&text), "\ntty-index:");
    return line ? strtol(strchr(line, ':') + 1, NULL, 10) : -1;
}

static bool holds_master(pid_t pid, long index) {
    auto_mem char *path = mem_format("/proc/%d/fd", pid);
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, path, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));)
        if (index_of(pid, (int)strtol(entry->d_name, NULL, 10)) == index)
            return true;
    return false;
}

static bool is_ours(const struct request *r, long index) {
    if (holds_master((pid_t)r->call.pid, index))
        return true;
    auto_mem struct kin *below = tree_descendants(getpid());
    for (const struct kin *k = below; k->pid; k++)
        if (holds_master(k->pid, index))
            return true;
    return false;
}

static long give_peer(const struct request *r, long index, int flags) {
    auto_mem char *path = mem_format("/dev/pts/%ld", index);
    auto_fd int peer = open(path, (flags & (O_ACCMODE | O_NONBLOCK)) | O_NOCTTY | O_CLOEXEC);
    if (peer < 0)
        return -errno;
    /* Meanwhile the master may have been closed, and its number gone to the user. */
    int number = is_ours(r, index) ? request_give(r, peer, flags & O_CLOEXEC) : -EACCES;
    return number < 0 ? number : REQUEST_ANSWERED;
}

long broker_terminal_peer(struct request *r) {
    long index = index_of((pid_t)r->call.pid, request_int(r, 0));
    return index < 0 ? -ENOTTY : give_peer(r, index, request_int(r, 2));
}

/* Nothing is allowed by letting the call through: Landlock judges it then, as it does any other. */
long broker_terminal_name(struct request *r, const char *path, int flags) {
    char *end;
    if (!span_starts(span_of(path), "/dev/pts/"))
        return REQUEST_PROCEED;
    const char *digits = path + strlen("/dev/pts/");
    long index = strtol(digits, &end, 10);
    if (*end || end == digits || index < 0 || !is_ours(r, index))
        return REQUEST_PROCEED;
    return give_peer(r, index, flags);
}
