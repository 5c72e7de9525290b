#include "confine/broker/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"

static int open_shared(void) {
    auto_mem char *folder = paths_in(PLACE_RUNTIME, NULL), *path = paths_resolve(folder, "ledger");
    struct error ignored;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 && errno == ENOENT && file_make_folder(folder, 0700, &ignored) == 0)
        fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return fd;
}

struct ledger ledger_open(const char *session_id) {
    struct ledger l = { session_id ? open_shared() : -1, span_hash(span_of(session_id)) };
    if (l.fd < 0)
        l.fd = memfd_create("ledger", MFD_CLOEXEC);
    return l;
}

static struct flock entry(const struct ledger *l, enum ledger_kind kind, uint64_t number,
                          short type) {
    uint64_t place = (l->session * 0x9e3779b97f4a7c15U + number * 4 + kind) & (UINT64_MAX >> 2);
    return (struct flock){ .l_type = type, .l_start = (off_t)place, .l_len = 1 };
}

void ledger_enter(const struct ledger *l, enum ledger_kind kind, uint64_t number) {
    struct flock lock = entry(l, kind, number, F_RDLCK);
    fcntl(l->fd, F_SETLK, &lock);
}

void ledger_leave(const struct ledger *l, enum ledger_kind kind, uint64_t number) {
    struct flock lock = entry(l, kind, number, F_UNLCK);
    fcntl(l->fd, F_SETLK, &lock);
}

bool ledger_has(const struct ledger *l, enum ledger_kind kind, uint64_t number) {
    /* Asked as a different kind of owner, the kernel reports this process's own locks too. */
    struct flock lock = entry(l, kind, number, F_WRLCK);
    return fcntl(l->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
