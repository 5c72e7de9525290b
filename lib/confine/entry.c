#include "confine/entry.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/mem.h"
#include "confine/confine.h"
#include "confine/floor/landlock.h"
#include "confine/floor/syscalls.h"
#include "confine/plan/environment.h"
#include "io/fd.h"
#include "os/files.h"

/* In a body: whether it is in a Landlock domain, which it is not with the sandbox off. */
static bool body_confined;

struct passage {
    const struct entry *entry;
    const struct proc_spec *spec;
    char **env;
    struct ruleset *ruleset;
    int channel; /* on which the child sends an errno, and with 0 its listener */
    int failure; /* what it sent */
};

/* The child may share our memory: system calls only. */
static int enter(const struct passage *p) {
    const struct entry *e = p->entry;
    setrlimit(RLIMIT_NOFILE, &e->files);
    if (p->spec->group == PROC_OWN_SESSION)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    if (p->spec->prepare && p->spec->prepare(p->spec->context) < 0)
        return -1;
    if (e->policy->off)
        return 0;
    if (e->policy->sealed)
        landlock_allow_self(p->ruleset);
    struct filter_kind kind = { e->abi, e->policy->sealed, e->nested,
                                p->spec->group == PROC_OUR_GROUP && !p->spec->body };
    int listener = syscalls_enter(kind);
    int failure = listener < 0 || landlock_enter(p->ruleset) < 0 ? errno : 0;
    if (parcel_send(p->channel, &failure, sizeof failure, &listener, listener > 0) < 0 || failure)
        return -1;
    return 0;
}

static int prepare_program(void *passage) {
    return enter(passage);
}

static int run_body(void *passage) {
    const struct passage *p = passage;
    if (enter(p) < 0)
        return 127;
    os_close_others(NULL, 0);
    /* /proc/PID/environ shows these bytes, wherever environ points. */
    for (char **variable = environ; *variable; variable++)
        if (environment_withholds(p->entry->policy, *variable))
            explicit_bzero(*variable, strlen(*variable));
    environ = p->env;
    body_confined = !p->entry->policy->off;
    return p->spec->body(p->spec->context);
}

static pid_t attempt(struct entry *e, struct passage *p, const int streams[3], int *listener,
                     struct error *err) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail(err, ERR_IO, "cannot make a socket pair: %m");
    auto_fd int ours = pair[0];
    p->channel = pair[1];
    p->env = environment_for(e->policy, p->spec->env ? p->spec->env : environ,
                             e->nested ? 0 : e->proxy_port);
    struct proc_spec spec = { .argv = p->spec->argv,
                              .env = p->env,
                              .cwd = p->spec->cwd,
                              .in = { PROC_FD, streams[0] },
                              .out = { PROC_FD, streams[1] },
                              .errors = { PROC_FD, streams[2] },
                              .group = p->spec->group,
                              .prepare = p->spec->body ? NULL : prepare_program,
                              .body = p->spec->body ? run_body : NULL,
                              .context = p };
    auto_proc struct proc *child = proc_start(&spec, err);
    environment_free(p->env);
    drop_fd(&p->channel);
    int failure = 0, fds[PARCEL_FDS] = { -1 };
    bool heard = e->policy->off || parcel_receive(ours, &failure, sizeof failure, fds) > 0;
    auto_fd int received = fds[0];
    errno = p->failure = failure;
    if (failure)
        return fail(err, ERR_POLICY,
                    "cannot confine a command here: %m; pass --sandbox off to run it unconfined");
    if (!child)
        return -1;
    if (!heard)
        return fail(err, ERR_IO, "cannot start in '%s'", spec.cwd ? spec.cwd : ".");
    *listener = take_fd(&received);
    pid_t pid = child->pid;
    proc_abandon(take_mem(&child));
    return pid;
}

pid_t entry_start(struct entry *e, const struct proc_spec *spec, const int streams[3],
                  int *listener, struct error *err) {
    auto_ruleset struct ruleset ruleset = { .fd = -1 };
    if (!e->policy->off && landlock_build(&ruleset, e->policy, e->abi, streams, err) < 0)
        return -1;
    if (spec->body)
        landlock_settle(&ruleset);
    struct passage p = { e, spec, .ruleset = &ruleset };
    pid_t pid = attempt(e, &p, streams, listener, err);
    if (pid < 0 && p.failure == EBUSY && !e->nested) {
        e->nested = true;
        pid = attempt(e, &p, streams, listener, err);
    }
    return pid;
}

int confine_step_down(void *unused) {
    (void)unused;
    return body_confined ? landlock_step_down() : 0;
}
