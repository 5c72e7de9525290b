#include "term/client.h"

#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "link/socket.h"

int term_lock(struct error *err) {
    auto_mem char *folder = paths_in(PLACE_RUNTIME, TERM_SOCKET);
    return file_lock_folder(folder, err);
}

/* The service is handed a socket that listens already, so there is nothing to wait for. */
static int start_service(struct error *err) {
    auto_fd int listener = socket_listen(TERM_SOCKET, err);
    if (listener < 0)
        return -1;
    auto_mem char *program = proc_sibling("agent-term");
    struct proc *service =
        proc_start(&(struct proc_spec){ (char *[]){ program, "service", NULL }, .cwd = "/",
                                        .in = { PROC_FD, listener }, .out = { PROC_NULL },
                                        .errors = { PROC_NULL }, .group = PROC_OWN_SESSION,
                                        .death_signal = PROC_OUTLIVES },
                   err);
    if (!service)
        return -1;
    proc_abandon(service);
    return 0;
}

struct link *term_connect(bool start, const int shell[2], struct error *err) {
    auto_fd int lock = term_lock(err);
    if (lock < 0)
        return NULL;
    auto_link struct link *l = socket_connect(TERM_SOCKET, err);
    if (!l && err->kind == ERR_NOT_FOUND && !start)
        return fail_null(err, ERR_NOT_FOUND, "there are no terminals");
    if (!l && err->kind == ERR_NOT_FOUND && start_service(err) == 0)
        l = socket_connect(TERM_SOCKET, err);
    if (l && parcel_send(l->out.fd, "\n", 1, shell, shell ? 2 : 0) < 0)
        return fail_null(err, ERR_IO, "cannot reach the terminal service: %m");
    return take_mem(&l);
}

int term_await(struct link *l, int cancel_fd, struct span *data, struct error *err) {
    struct record reply;
    int found;
    while ((found = link_next(l, &reply, err)) == 0) {
        if (l->in.ended)
            return fail(err, ERR_IO, "the terminal service has ended, and its terminals with it");
        auto_waits struct waits w = { 0 };
        bool cancelled;
        waits_add(&w, cancel_fd, POLLIN, &cancelled);
        link_watch(l, &w);
        waits_wait(&w);
        if (cancelled)
            return fail(err, ERR_CANCELLED, "cancelled; the terminal keeps running");
        if (link_serve(l, err) < 0)
            return -1;
    }
    if (found < 0)
        return -1;
    if (record_is(reply, "error"))
        return record_to_error(reply, err);
    *data = record_get(reply, "data");
    return 0;
}
