#include "confine/broker/asking.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/fd.h"

/* Each takes a thread and a descriptor or two. Any more are refused. */
enum { MOST_OPEN = 256 };

static struct {
    pthread_mutex_t lock;
    int open;
    int64_t since, total;
} waiting = { PTHREAD_MUTEX_INITIALIZER };

/* Changes the number of open questions, and returns it. */
static int count_open(int change, int64_t *total) {
    pthread_mutex_lock(&waiting.lock);
    int64_t now = clock_ms();
    *total = waiting.total += waiting.open ? now - waiting.since : 0;
    waiting.since = now;
    int open = waiting.open += change;
    pthread_mutex_unlock(&waiting.lock);
    return open;
}

int64_t asking_waited_ms(void) {
    int64_t total;
    count_open(0, &total);
    return total;
}

/* A runner gives each command a session. A terminal's shell leads one, and gives each a group. */
struct need asking_need(pid_t child, pid_t caller, int kind, const char *value) {
    pid_t session = getsid(caller);
    struct need need = { child, session == child ? getpgid(caller) : session, caller, kind };
    snprintf(need.value, sizeof need.value, "%s", value);
    return need;
}

bool asking_wait(int channel, const struct need *need) {
    int pair[2];
    if (channel < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return false;
    auto_fd int ours = pair[0], theirs = pair[1];
    int64_t unused;
    bool sent = count_open(1, &unused) <= MOST_OPEN &&
                parcel_send(channel, need, sizeof *need, &theirs, 1) == 0;
    drop_fd(&theirs);
    bool allowed = sent && read(ours, &(char){ 0 }, 1) == 1;
    count_open(-1, &unused);
    return allowed;
}

/* Goes to a thread, and comes back through the pipe b->resumed. It owns its request's listener. */
struct held_call {
    struct request request;
    struct need need;
    bool allowed;
};

static void *ask(void *argument) {
    struct held_call *held = argument;
    const struct broker *b = held->request.broker;
    held->allowed = asking_wait(b->asking, &held->need);
    fd_write(b->resumed[1], (struct span){ (char *)&argument, sizeof argument },
             &(struct error){ 0 });
    return NULL;
}

long asking_hold(const struct request *r, int kind, const char *value) {
    struct need need = asking_need(r->child, (pid_t)r->call.pid, kind, value);
    /* The caller may have changed its arguments while it waited. */
    if (r->held && r->held->need.kind == kind && strcmp(r->held->need.value, need.value) == 0)
        return r->held->allowed ? 0 : -EACCES;
    if (r->broker->asking < 0 || r->held)
        return -EACCES;
    struct held_call *held = mem_new(sizeof *held);
    *held = (struct held_call){ *r, need };
    held->request.held = held;
    held->request.listener = fcntl(r->listener, F_DUPFD_CLOEXEC, 0);
    if (held->request.listener >= 0 && broker_detach(ask, held))
        return REQUEST_ANSWERED;
    drop_fd(&held->request.listener);
    free(held);
    return -EACCES;
}

void asking_resume(struct broker *b) {
    void *sent;
    if (read(b->resumed[0], (void *)&sent, sizeof sent) != sizeof sent)
        return;
    auto_mem struct held_call *held = sent;
    broker_handle(&held->request);
    drop_fd(&held->request.listener);
}

bool asking_was_allowed(const struct request *r, int kind) {
    return r->held && r->held->need.kind == kind && r->held->allowed;
}
