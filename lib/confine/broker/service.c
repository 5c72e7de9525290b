#include "confine/broker/service.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/mem.h"

/* An abstract name has the same reach as a loopback port, and goes with its owner. */
static socklen_t name_for(int port, struct sockaddr_un *name) {
    *name = (struct sockaddr_un){ .sun_family = AF_UNIX };
    int len = snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "agent/service/%d", port);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)len);
}

int service_mark(int port) {
    struct sockaddr_un name;
    socklen_t size = name_for(port, &name);
    auto_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return bind(fd, (struct sockaddr *)&name, size) == 0 ? take_fd(&fd) : -1;
}

bool service_marked(int port) {
    struct sockaddr_un name;
    socklen_t size = name_for(port, &name);
    auto_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return connect(fd, (struct sockaddr *)&name, size) == 0 || errno != ECONNREFUSED;
}
