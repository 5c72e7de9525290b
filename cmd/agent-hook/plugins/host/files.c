/* fs_read: a text file of the workspace's. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "hidden.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/files.h"
#include "plugins/host/calls.h"
#include "text/text.h"

static bool lies_in(const char *path, const char *folder) {
    auto_mem char *real = file_canonical(folder);
    return paths_within(path, real);
}

/* A workspace may hold the home folder, where keys that we do not know are kept in dotfiles. */
static bool is_dotfile_at_home(const char *path, const char *workspace) {
    auto_mem char *home = file_canonical(paths_home());
    return lies_in(home, workspace) && paths_within(path, home) &&
           span_starts(span_of(path + strlen(home)), "/.");
}

int host_fs_read(struct plugin *p, jv call, struct buf *value, struct error *err) {
    const char *given = json_str(call, "path"), *workspace = p->context->setup.workspace;
    auto_mem char *path = paths_resolve(p->context->setup.cwd, given);
    /* The file is held first and judged after, so that a link cannot be swapped in between. */
    auto_fd int held = os_hold(AT_FDCWD, path, 0);
    int failure = errno;
    auto_mem char *handle = os_path_of(held);
    auto_mem char *real = file_canonical(held < 0 ? path : handle);
    if (!lies_in(real, workspace))
        return fail(err, ERR_POLICY, "'%s' is outside the workspace", given);
    if (is_dotfile_at_home(real, workspace) || hidden_from_tools(&p->context->setup, real))
        return fail(err, ERR_POLICY, "'%s' may hold keys, so no plugin can read it", given);
    if (held < 0)
        return fail(err, ERR_IO, "cannot open '%s': %s", given, strerror(failure));
    struct stat st;
    if (fstat(held, &st) < 0 || !S_ISREG(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' is not a regular file", given);
    auto_fd int fd = open(handle, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot open '%s': %m", given);
    if (fd_read_all(fd, MIB, value, err) < 0)
        return fail_context(err, "'%s'", given);
    if (utf8_valid_length(buf_span(value)) != value->len)
        return fail(err, ERR_INPUT, "'%s' is not UTF-8 text", given);
    return HOST_DONE;
}
