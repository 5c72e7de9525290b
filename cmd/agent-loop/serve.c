#include "serve.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "config/credentials.h"
#include "link/socket.h"
#include "os/files.h"
#include "os/process.h"

/* Memory is bounded by making the stages wait for a client that is this far behind. One that has
 * stopped reading altogether is dropped instead, unless it is the script on stdio. */
#define BACKLOG (4 * MIB)

enum { STALL_MS = 1000 };

struct driver {
    struct machine *machine;
    int signals, listener;
    char *address; /* the session that was last listened for, with or without success */
    bool lingers;
    bool paused;                 /* the stages are not read */
    int64_t born, now, deadline; /* the last two count from the first */
    int stopped_by;              /* a signal */
    int stdout_fault;            /* an errno */
    struct waits waits;
};

struct link *serve_stdio(void) {
    /* Opening a pipe again gives flags that no other process shares. */
    struct stat st;
    int out = fstat(STDOUT_FILENO, &st) == 0 && S_ISFIFO(st.st_mode)
                  ? os_reopen(STDOUT_FILENO, O_WRONLY | O_NONBLOCK)
                  : -1;
    if (out >= 0) {
        dup2(out, STDOUT_FILENO);
        close(out);
    }
    return link_adopt(STDIN_FILENO, STDOUT_FILENO);
}

static struct link *start_peer(const struct peer *p, struct error *err) {
    size_t count = json_length(p->command);
    auto_mem char *ours = count ? NULL : proc_sibling(p->program);
    auto_mem char **argv = mem_new((count + 2) * sizeof *argv);
    argv[0] = ours;
    for (size_t i = 0; i < count; i++)
        argv[i] = (char *)(json_str_at(p->command, i) ? json_str_at(p->command, i) : "");
    /* A child loop needs the keys for a stream stage of its own. */
    bool needs_keys = p->role == PEER_CHILD || strcmp(p->program, "agent-stream") == 0;
    auto_mem char **env = needs_keys ? NULL : credentials_stripped_environment();
    struct link *l = link_spawn((struct proc_spec){ argv, env }, err);
    if (l)
        l->trusted = count == 0;
    return l;
}

/* Descriptors 0 to 2 stay taken, so that no pipe is given their numbers. */
static void release_stdio(struct link *l, bool stderr_too) {
    auto_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= (stderr_too ? STDERR_FILENO : STDOUT_FILENO); fd++)
        dup2(null, fd);
    l->in.fd = l->out.fd = -1;
}

static void part_with(struct driver *s, struct peer *p) {
    struct link *l = p->link;
    auto_mem char *how = NULL;
    if (l && l->proc) {
        bool lives = p->fate == PEER_KEEP && !proc_ends_within(l->proc, STALL_MS);
        proc_signal(l->proc, SIGKILL);
        int status = proc_wait(l->proc);
        how = lives          ? mem_strdup("closed its output")
              : status > 128 ? mem_format("was ended by signal %d", status - 128)
                             : mem_format("exited with status %d", status);
    }
    if (l && p->stdio)
        s->stdout_fault = l->fault;
    if (l && p->stdio && machine_status(s->machine) < 0)
        release_stdio(l, s->lingers);
    link_free(l);
    machine_gone(s->machine, p, how ? how : "has gone");
}

static void hand_over(struct buf *from, struct outbox *to) {
    if (to->data.len == 0) {
        struct buf empty = to->data;
        to->data = *from;
        *from = empty;
    } else {
        buf_add(&to->data, buf_span(from));
        buf_clear(from);
    }
}

static bool is_finished(const struct driver *s, const struct peer *p, const struct link *l) {
    if (p->role != PEER_CLIENT)
        return l->in.ended;
    /* What a client sent just before it left still counts. */
    return (l->deaf && (l->in.ended || (p->stdio && !s->lingers))) || p->fate == PEER_KILL ||
           (p->fate == PEER_FINISH && !outbox_waiting(&l->out));
}

/* waiting is what it had yet to be sent, before the last try. */
static void mind_backlog(struct driver *s, struct peer *client, size_t waiting) {
    size_t left = outbox_waiting(&((struct link *)client->link)->out);
    if (left == 0 || left < waiting)
        client->read_at = s->now;
    if (left <= BACKLOG)
        return;
    s->paused = true;
    if (client->stdio && !s->lingers)
        return;
    int64_t stalled = client->read_at + STALL_MS;
    s->deadline = stalled < s->deadline ? stalled : s->deadline;
    if (s->now >= stalled)
        client->fate = PEER_KILL;
}

/* Starts the peer if it is new, and sends to it. False if it has gone. */
static bool tend(struct driver *s, struct peer *p) {
    struct error err;
    if (!p->link && p->fate != PEER_KEEP) {
        part_with(s, p);
        return false;
    }
    if (!p->link && !(p->link = start_peer(p, &err))) {
        auto_mem char *how =
            mem_format("%s: %s", err.kind == ERR_NOT_FOUND ? "is missing" : "failed", err.message);
        machine_gone(s->machine, p, how);
        return false;
    }
    struct link *l = p->link;
    if (p->out.len)
        hand_over(&p->out, &l->out);
    if (l->proc && p->fate == PEER_KILL)
        proc_signal(l->proc, SIGKILL);
    l->finishing = l->proc && p->fate == PEER_FINISH;
    size_t waiting = outbox_waiting(&l->out);
    link_send(l);
    if (p->role == PEER_CLIENT)
        mind_backlog(s, p, waiting);
    if (!is_finished(s, p, l))
        return true;
    part_with(s, p);
    return false;
}

static void stop_listening(struct driver *s) {
    if (s->listener >= 0) {
        auto_mem char *path = socket_path(s->address);
        unlink(path);
    }
    drop_fd(&s->listener);
    free(take_mem(&s->address));
}

/* A session works without its socket: it just cannot be attached to. */
static void follow_address(struct driver *s) {
    const char *address = machine_address(s->machine);
    if (address && s->address && strcmp(address, s->address) == 0)
        return;
    stop_listening(s);
    if (address) {
        s->address = mem_strdup(address);
        s->listener = socket_listen(address, &(struct error){ 0 });
    }
}

/* False if a peer went and the machine must advance. Processes come first, since a turn waits for
 * them. */
static bool tend_all(struct driver *s) {
    for (int clients = 0; clients <= 1; clients++) {
        if (clients)
            follow_address(s); /* so that whoever hears of a session can connect to it */
        for (struct peer *p = machine_peers(s->machine); p; p = p->next)
            if ((p->role == PEER_CLIENT) == clients && !tend(s, p))
                return false;
    }
    return true;
}

static void deliver(struct driver *s, struct peer *p) {
    struct link *l = p->link;
    struct error err;
    struct record r;
    for (int found; (found = link_next(l, &r, &err)) != 0;) {
        if (found > 0)
            machine_record(s->machine, p, r);
        else
            machine_garbled(s->machine, p, &err);
    }
    if (l->in.ended && p->role == PEER_CLIENT && !p->hung_up)
        machine_hung_up(s->machine, p);
}

static void take_signal(struct driver *s, int number) {
    for (struct peer *p = machine_peers(s->machine); p; p = p->next)
        if (p->stdio && (number == SIGHUP ? s->lingers : s->stopped_by != 0))
            p->fate = PEER_KILL;
    if (number == SIGHUP && s->lingers)
        return;
    s->stopped_by = number;
    machine_quit(s->machine);
}

static void wait_for_events(struct driver *s) {
    bool signalled, connecting, paused = s->paused && machine_status(s->machine) < 0;
    size_t count = 0;
    for (struct peer *p = machine_peers(s->machine); p; p = p->next, count++) {
        struct link *l = p->link;
        if (l->proc)
            l->paused = (paused || p->unheard) && p->fate == PEER_KEEP;
        link_watch(l, &s->waits);
    }
    waits_add(&s->waits, s->signals, POLLIN, &signalled);
    waits_add(&s->waits, s->listener, POLLIN, &connecting);
    waits_until(&s->waits, s->deadline == CLOCK_NEVER ? CLOCK_NEVER : s->born + s->deadline);
    bool ready = waits_wait(&s->waits);
    s->now = clock_ms() - s->born;
    machine_set_time(s->machine, s->now);
    if (s->paused)
        machine_excuse_silence(s->machine);
    for (struct peer *p = machine_peers(s->machine); ready && count--; p = p->next) {
        struct error err;
        if (link_serve(p->link, &err) < 0)
            machine_garbled(s->machine, p, &err);
        deliver(s, p);
    }
    for (int number; signalled && (number = signals_next(s->signals));)
        take_signal(s, number);
    for (struct link *l; connecting && (l = socket_accept(s->listener));)
        machine_connect(s->machine)->link = l;
}

int serve(struct machine *m, struct link *stdio, struct record first, struct error *err) {
    struct driver s = { .machine = m, .listener = -1, .born = clock_ms() };
    machine_peers(m)->link = stdio;
    if ((s.signals = signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err)) < 0)
        return -1;
    if (first.json.ptr)
        machine_record(m, machine_peers(m), first);
    deliver(&s, machine_peers(m));
    while (machine_status(m) < 0 || machine_peers(m)) {
        machine_advance(m);
        s.deadline = machine_deadline(m);
        s.paused = false;
        if (machine_lingers(m) && !s.lingers)
            os_set_death_signal(0);
        s.lingers = machine_lingers(m);
        if (tend_all(&s) && (machine_status(m) < 0 || machine_peers(m)))
            wait_for_events(&s);
    }
    stop_listening(&s);
    drop_fd(&s.signals);
    waits_free(&s.waits);
    if (s.stdout_fault)
        return fail(err, ERR_IO, "cannot write: %s", strerror(s.stdout_fault));
    return s.stopped_by ? 128 + s.stopped_by : machine_status(m);
}
