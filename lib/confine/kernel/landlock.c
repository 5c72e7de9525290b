#include "confine/kernel/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/listing.h"
#include "net/hosts.h"

/* The kernel's values, which distributions' headers are slow to gain. */
enum {
    FS_REFER = 1 << 13,
    FS_TRUNCATE = 1 << 14,
    FS_IOCTL_DEV = 1 << 15,
    FS_RESOLVE_UNIX = 1 << 16,
    NET_CONNECT_TCP = 1 << 1,
    NET_CONNECT_SEND_UDP = 1 << 3,
    RULE_NET_PORT = 2,
    SCOPE_ABSTRACT_UNIX = 1 << 0,
    SCOPE_SIGNAL = 1 << 1,
};

struct ruleset_attributes {
    uint64_t files, network, scopes;
};

struct ruleset {
    int fd;
    uint64_t handled;
    const struct policy *policy;
};

enum {
    FS_FIRST_ABI = FS_REFER - 1,
    FS_READ =
        LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    FS_USE = FS_READ | LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE | FS_IOCTL_DEV,
    FS_OF_FILES = FS_USE & ~LANDLOCK_ACCESS_FS_READ_DIR,
    FS_NODES = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK,
};

static const uint64_t rights_of[] = {
    [ACCESS_READ] = FS_READ,
    [ACCESS_DEVICE] = FS_USE,
    [ACCESS_WRITE] = (FS_FIRST_ABI & ~FS_NODES) | FS_USE | FS_REFER,
};

int landlock_abi(void) {
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    const char *cap = getenv("AGENT_LANDLOCK_ABI");
    if (cap && *cap && strtol(cap, NULL, 10) < abi)
        abi = strtol(cap, NULL, 10);
    return abi < 0 ? 0 : (int)abi;
}

static int add_rule(int ruleset, int fd, uint64_t rights) {
    struct landlock_path_beneath_attr rule = { rights, fd };
    return (int)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

int landlock_enter(int ruleset) {
    return (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
}

/* What cannot be granted stays refused, so there is no failure to report. */
static void allow(const struct ruleset *r, int fd, uint64_t rights) {
    if (add_rule(r->fd, fd, rights & r->handled) < 0 && errno == EINVAL)
        add_rule(r->fd, fd, rights & r->handled & FS_OF_FILES);
}

/* A policy's paths hold no links, so a link that is there now was put there by a tool. */
static int open_unlinked(int folder, const char *path) {
    struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
    int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
        return fd;
    /* Under another sandbox of ours, on a kernel where that has to refuse openat2. */
    auto_mem char *real = path[0] == '/' ? realpath(path, NULL) : mem_strdup(path);
    return real && strcmp(real, path) == 0 ? openat(folder, path, O_PATH | O_CLOEXEC | O_NOFOLLOW)
                                           : -1;
}

/* Of the holes below a folder, one that is its entry name, or else one below that entry. */
static const struct rule *hole_through(const struct rule *const holes[], size_t folder_len,
                                       const char *name) {
    const struct rule *through = NULL;
    for (size_t len = strlen(name); *holes; holes++) {
        const char *rest = (*holes)->path + folder_len + 1;
        if (*rest != *name || strncmp(rest, name, len) != 0)
            continue;
        if (!rest[len])
            return *holes;
        if (rest[len] == '/')
            through = *holes;
    }
    return through;
}

/* Grants all of path, which is empty for the root, but its holes. fd is path, opened. */
static void allow_around(const struct ruleset *r, int fd, struct span path, enum access access) {
    const struct policy *p = r->policy;
    const struct rule *holes[p->count + 1];
    size_t count = 0;
    for (const struct rule *each = p->rules; each < p->rules + p->count; each++)
        if (each->access < access && strncmp(each->path, path.ptr, path.len) == 0 &&
            each->path[path.len] == '/' && each->path[path.len + 1])
            holes[count++] = each;
    holes[count] = NULL;
    if (!count) {
        allow(r, fd, rights_of[access] & (access == ACCESS_DEVICE ? FS_OF_FILES : UINT64_MAX));
        return;
    }
    auto_listing struct listing listing;
    listing_open(&listing, fd, ".", 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        const struct rule *hole = hole_through(holes, path.len, entry->d_name);
        size_t len = path.len + 1 + strlen(entry->d_name);
        if (entry->d_type == DT_LNK || (hole && !hole->path[len]))
            continue;
        auto_fd int child = open_unlinked(fd, entry->d_name);
        if (child >= 0 && hole && entry->d_type != DT_REG)
            allow_around(r, child, (struct span){ hole->path, len }, access);
        else if (child >= 0)
            allow(r, child,
                  rights_of[access] & (entry->d_type == DT_REG ? FS_OF_FILES : UINT64_MAX));
    }
}

static void allow_path(const struct ruleset *r, const char *path, enum access access) {
    auto_fd int fd = open_unlinked(AT_FDCWD, path);
    if (fd < 0)
        return;
    bool is_root = strcmp(path, "/") == 0;
    allow_around(r, fd, span_of(is_root ? "" : path), access);
    /* Names are not hidden: without this, no folder above a key could be listed. */
    if (!r->policy->sealed && is_root)
        allow(r, fd, LANDLOCK_ACCESS_FS_READ_DIR);
}

static void make_folders(const struct policy *p) {
    struct error ignored;
    if (p->private_tmp)
        file_make_folder(p->private_tmp, 0700, &ignored);
    for (size_t i = p->count; i-- > 0;) {
        if (p->rules[i].access != ACCESS_WRITE)
            continue;
        auto_fd int fd = open_unlinked(AT_FDCWD, p->rules[i].path);
        if (fd < 0 && errno == ENOENT)
            file_make_folder(p->rules[i].path, 0777, &ignored);
    }
}

static void allow_stream(const struct ruleset *r, int fd) {
    struct stat info;
    if (fstat(fd, &info) < 0 || !(S_ISREG(info.st_mode) || S_ISFIFO(info.st_mode) || isatty(fd)))
        return;
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    allow(r, fd,
          (mode == O_WRONLY ? 0 : LANDLOCK_ACCESS_FS_READ_FILE) |
              (mode == O_RDONLY ? 0 : LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE | FS_IOCTL_DEV));
}

int landlock_build(const struct policy *p, int abi, const int streams[3], struct error *err) {
    /* The filter already keeps connect() from the child; this holds if the filter has a gap. */
    struct ruleset_attributes handled = {
        .files = FS_FIRST_ABI | (abi >= ABI_REFER ? FS_REFER : 0U) |
                 (abi >= ABI_TRUNCATE ? FS_TRUNCATE : 0U) | (abi >= ABI_IOCTL ? FS_IOCTL_DEV : 0U) |
                 (abi >= ABI_UNIX ? FS_RESOLVE_UNIX : 0U),
        .network =
            (abi >= ABI_TCP ? NET_CONNECT_TCP : 0U) | (abi >= ABI_UDP ? NET_CONNECT_SEND_UDP : 0U),
        .scopes = abi >= ABI_SCOPES ? SCOPE_ABSTRACT_UNIX | SCOPE_SIGNAL : 0,
    };
    struct ruleset r = { (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
                         handled.files, p };
    if (r.fd < 0)
        return fail(err, ERR_POLICY, "cannot make a Landlock ruleset: %m");
    make_folders(p); /* before their parents are listed */
    for (const struct rule *each = p->rules; each < p->rules + p->count; each++)
        if (each->access != ACCESS_NONE)
            allow_path(&r, each->path, each->access);
    for (int i = 0; i < 3; i++)
        allow_stream(&r, streams[i]);
    return r.fd;
}

/* Each line after the heading is "N: ADDRESS:PORT ADDRESS:PORT STATE ...", in hex. */
static void drop_listeners(const char *table, bool open[]) {
    auto_buf struct buf text = { 0 };
    file_read(table, 64 * MIB, &text, &(struct error){ 0 });
    for (const char *at = buf_str(&text); (at = strstr(at, ":0000 0A ")); at++) {
        const char *gap = memrchr(text.data, ' ', (size_t)(at - text.data));
        open[(uint16_t)strtoul(gap - strlen("PORT"), NULL, 16)] = false;
    }
}

void landlock_allow_ports(int ruleset, const struct policy *p, int proxy_port) {
    auto_mem bool *open = mem_new(UINT16_MAX + 1);
    auto_buf struct buf range = { 0 };
    file_read("/proc/sys/net/ipv4/ip_local_port_range", KIB, &range, &(struct error){ 0 });
    char *second;
    long first = strtol(buf_str(&range), &second, 10), last = strtol(second, NULL, 10);
    for (long port = first; port <= last; port++)
        open[(uint16_t)port] = true;
    drop_listeners("/proc/net/tcp", open);
    drop_listeners("/proc/net/tcp6", open);
    const char *text;
    struct host host;
    for (size_t i = 0; (text = json_str_at(p->hosts, i)); i++)
        if (host_parse(span_of(text), &host, &(struct error){ 0 }) == 0 &&
            strcmp(host.name, "localhost") == 0 && host.port)
            open[host.port] = true;
    open[proxy_port] = true;
    for (uint64_t port = 1; port <= UINT16_MAX; port++)
        if (open[port])
            syscall(SYS_landlock_add_rule, ruleset, RULE_NET_PORT,
                    (uint64_t[]){ NET_CONNECT_TCP, port }, 0);
}

int landlock_allow_self(int ruleset) {
    auto_fd int self = open("/proc/self", O_PATH | O_CLOEXEC);
    return add_rule(ruleset, self, FS_READ);
}

int landlock_step_down(void) {
    /* Each layer refuses renames across folders unless it grants them. */
    uint64_t rights = landlock_abi() >= ABI_REFER ? FS_REFER : LANDLOCK_ACCESS_FS_MAKE_BLOCK;
    auto_fd int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    auto_fd int root = open("/", O_PATH | O_CLOEXEC);
    return add_rule(ruleset, root, rights) < 0 ? -1 : landlock_enter(ruleset);
}
