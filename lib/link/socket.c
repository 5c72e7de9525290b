#include "link/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/id.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/files.h"

char *socket_path(const char *session_id) {
    auto_mem char *name = mem_format("%s.sock", session_id);
    return paths_in(PLACE_RUNTIME, name);
}

/* A new socket, bound or connected; -1 with errno. A long path goes through its open folder. */
static int reach(const char *path, bool binding) {
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    auto_fd int folder = -1;
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) >=
        (int)sizeof address.sun_path) {
        const char *name = strrchr(path, '/');
        auto_mem char *parent = span_dup(span_between(path, name));
        if ((folder = os_hold(AT_FDCWD, parent, O_DIRECTORY)) < 0)
            return -1;
        auto_mem char *held = os_path_of(folder);
        snprintf(address.sun_path, sizeof address.sun_path, "%s%s", held, name);
    }
    auto_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    /* The file takes its mode from the socket. */
    if (fd < 0 || (binding ? fchmod(fd, 0600) < 0 || bind(fd, generic, sizeof address) < 0
                           : connect(fd, generic, sizeof address) < 0))
        return -1;
    return take_fd(&fd);
}

static int check_id(const char *session_id, struct error *err) {
    if (!id_valid(session_id))
        return fail(err, ERR_USAGE, "'%s' is not a session id; see 'agent-session list'",
                    session_id);
    return 0;
}

struct link *socket_connect_path(const char *path, struct error *err) {
    int fd = reach(path, false);
    if (fd < 0)
        return fail_null(err, errno == ENOENT || errno == ECONNREFUSED ? ERR_NOT_FOUND : ERR_IO,
                         "cannot connect to '%s': %m", path);
    struct link *l = link_adopt(fd, fd);
    l->trusted = true;
    return l;
}

struct link *socket_connect(const char *session_id, struct error *err) {
    if (check_id(session_id, err) < 0)
        return NULL;
    auto_mem char *path = socket_path(session_id);
    struct link *l = socket_connect_path(path, err);
    if (!l && err->kind == ERR_NOT_FOUND)
        return fail_null(err, ERR_NOT_FOUND,
                         "session '%s' is not running; resume it with 'agent --session %s'",
                         session_id, session_id);
    return l;
}

int socket_listen(const char *session_id, struct error *err) {
    if (check_id(session_id, err) < 0)
        return -1;
    auto_mem char *path = socket_path(session_id);
    auto_fd int fd = reach(path, true);
    if (fd < 0 && errno == ENOENT) {
        auto_mem char *folder = paths_in(PLACE_RUNTIME, NULL);
        if (file_make_folder(folder, 0700, err) < 0)
            return -1;
        fd = reach(path, true);
    } else if (fd < 0 && errno == EADDRINUSE) {
        auto_fd int probe = reach(path, false);
        if (probe >= 0 || errno == EAGAIN)
            return fail(err, ERR_BUSY, "another agent listens on '%s'", path);
        unlink(path);
        fd = reach(path, true);
    }
    if (fd < 0 || listen(fd, SOMAXCONN) < 0)
        return fail(err, ERR_IO, "cannot listen on '%s': %m", path);
    return take_fd(&fd);
}

struct link *socket_accept(int listener) {
    auto_fd int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 || !os_peer_is_us(fd))
        return NULL;
    int taken = take_fd(&fd);
    return link_adopt(taken, taken);
}
