#include "service/service.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/waits.h"
#include "link/socket.h"
#include "os/files.h"
#include "os/process.h"
#include "service/client.h"
#include "term/client.h"

void service_add(struct service *s, struct terminal *t, int master) {
    struct terminal **end = &s->terminals;
    while (*end)
        end = &(*end)->next;
    *end = t;
    t->id = id_uuid_random();
    t->loop = s->loop;
    t->everyone = &s->observers;
    struct limits limits = t->holder ? DEFAULT_LIMITS : s->limits;
    t->recording.limit = limits.lines;
    t->idle_ms = limits.idle_ms;
    terminal_open(t, master);
    terminal_notify(t, CHANGE_CREATED);
}

void service_remove(struct terminal *t, int signal) {
    if (t->removed)
        return;
    t->removed = true;
    terminal_end(t, signal);
    terminal_notify(t, CHANGE_REMOVED);
}

bool service_release(struct service *s, const void *holder) {
    bool remains = false;
    for (struct terminal *t = s->terminals; t; t = t->next)
        if (t->holder == holder) {
            service_remove(t, SIGTERM);
            remains = true;
        }
    return remains;
}

void service_tidy(struct service *s) {
    http_timer(s->loop, &s->tidy, clock_ms());
}

static void on_change(void *context, struct terminal *t, enum change change) {
    (void)t;
    if (change != CHANGE_OUTPUT && change != CHANGE_SIZE)
        service_tidy(context);
}

/* 0 if there is none. */
static ino_t socket_inode(void) {
    auto_mem char *path = socket_path(TERM_SOCKET);
    struct stat found;
    return stat(path, &found) == 0 ? found.st_ino : 0;
}

/* False once the socket's folder has been removed, as at a logout. The name may then be a later
 * service's, and the folder is not ours to make again. */
static bool is_reachable(const struct service *s) {
    return s->socket_inode && socket_inode() == s->socket_inode;
}

static void stop_listening(struct service *s) {
    auto_mem char *path = socket_path(TERM_SOCKET);
    if (is_reachable(s))
        unlink(path);
    http_watch(s->loop, &s->listener, 0);
    drop_fd(&s->listener.fd);
    s->stopping = true;
}

static void resume_listening(void *context) {
    struct service *s = context;
    if (!s->stopping)
        http_watch(s->loop, &s->listener, POLLIN);
}

static void leave_if_unwanted(struct service *s) {
    if (!s->stopping && !s->terminals && !s->clients && !s->page_port) {
        auto_fd int lock = is_reachable(s) ? term_lock(&(struct error){ 0 }) : -1;
        if (!waits_one(s->listener.fd, POLLIN, 0))
            stop_listening(s);
    }
    if (s->stopping && !s->terminals)
        http_stop(s->loop);
}

static void tidy(void *context) {
    struct service *s = context;
    int64_t deadline = CLOCK_NEVER;
    for (struct terminal **at = &s->terminals, *t; (t = *at);) {
        int64_t due = t->idle_ms ? t->used_at + t->idle_ms : CLOCK_NEVER;
        if (due <= clock_ms() || s->stopping)
            service_remove(t, SIGTERM);
        if (!t->removed && due < deadline)
            deadline = due;
        if (!t->removed || !terminal_finished(t)) {
            at = &t->next;
            continue;
        }
        *at = t->next;
        terminal_free(t);
    }
    sandboxes_tidy(&s->sandboxes);
    http_timer(s->loop, &s->tidy, deadline);
    clients_tidy(s);
    leave_if_unwanted(s);
}

static void on_signal(void *context) {
    struct service *s = context;
    if (signals_next(s->signals.fd) && !s->stopping)
        stop_listening(s);
    service_tidy(s);
}

int service_run(int listener, const struct site *site, struct error *err) {
    static struct service s;
    os_close_others(NULL, 0); /* whoever started us may be waiting for a pipe to close */
    signal(SIGHUP, SIG_DFL);  /* after nohup, every shell would inherit that it is ignored */
    s = (struct service){ .site = site,
                          .own = { on_change, &s },
                          .listener = { listener, clients_accept, &s },
                          .signals = { signals_open((int[]){ SIGTERM, SIGINT, SIGHUP, 0 }, err),
                                       on_signal, &s },
                          .tidy = { tidy, &s },
                          .pause = { resume_listening, &s },
                          .socket_inode = socket_inode(),
                          .limits = DEFAULT_LIMITS,
                          .started = clock_ms() };
    if (s.signals.fd < 0)
        return -1;
    s.loop = http_new();
    observer_join(&s.observers, &s.own);
    http_watch(s.loop, &s.listener, POLLIN);
    http_watch(s.loop, &s.signals, POLLIN);
    service_tidy(&s);
    http_run(s.loop);
    return 0;
}
