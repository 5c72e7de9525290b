#include "confine/warden.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "confine/broker/asking.h"
#include "confine/broker/interrupts.h"
#include "confine/broker/proxy.h"
#include "confine/broker/yarn.h"
#include "confine/confine.h"
#include "confine/kernel/landlock.h"
#include "confine/kernel/syscalls.h"
#include "confine/plan/environment.h"
#include "confine/runaway.h"
#include "io/fd.h"
#include "io/waits.h"
#include "os/files.h"
#include "os/process.h"

/* From Linux 6.6: the caller and the broker hand one CPU back and forth. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, uint64_t)
enum { SYNC_WAKE_UP = 1 };

struct child {
    pid_t pid;
    int report;
};

struct warden {
    struct policy *policy;
    struct broker broker;
    struct rlimit files; /* as it was before the warden raised it */
    bool nested;         /* another sandbox has the one broker that the kernel allows */
    int signals, requests;
    struct pollfd *watched; /* a place whose fd is -1 is free */
    pid_t *served;          /* for each of those that is a listener, its child; else 0 */
    size_t watched_count;
    struct child *children;
    size_t count;
    struct rlimit processes;
    pid_t runner;     /* a body, which outlasts its commands; or 0 */
    int64_t check_at; /* for runaway_check() */
    int64_t kill_at;  /* CLOCK_NEVER until we are told to end */
};

/* Sets no_new_privs, and keeps only the capabilities that let root write another user's checkout.
 * With the first, exec cannot bring the others back. */
static int drop_privileges(struct error *err) {
    const __u32 kept = 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_CHOWN;
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct had[2] = { 0 };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capget, &header, had) == 0) {
        struct __user_cap_data_struct left[2] = { { had[0].effective & kept,
                                                    had[0].permitted & kept, 0 } };
        if (syscall(SYS_capset, &header, left) == 0)
            return 0;
    }
    return fail(err, ERR_POLICY, "cannot give up privileges: %m");
}

/* In a body: whether it is in a Landlock domain, which it is not with the sandbox off. */
static bool body_confined;

/* What a new child needs in order to confine itself. */
struct launch {
    const struct warden *warden;
    const struct proc_spec *spec;
    char **env;
    int ruleset;
    int channel; /* on which the child sends an errno, and with 0 its listener */
    int failure; /* what it sent */
};

/* The child may share our memory: system calls only. */
static int enter(void *launch) {
    const struct launch *l = launch;
    const struct warden *w = l->warden;
    setrlimit(RLIMIT_NOFILE, &w->files);
    if (w->check_at != CLOCK_NEVER)
        setrlimit(RLIMIT_NPROC, &w->processes);
    if (l->spec->group == PROC_OWN_SESSION)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    if (l->spec->prepare && l->spec->prepare(l->spec->context) < 0)
        return -1;
    if (w->policy->off)
        return 0;
    if (w->policy->sealed)
        landlock_allow_self(l->ruleset);
    struct filter_kind kind = { w->broker.abi,
                                w->policy->sealed,
                                w->nested,
                                l->spec->group == PROC_OUR_GROUP && !l->spec->body,
                                w->policy->unviewable.count > 0,
                                w->broker.serves_yarn };
    int listener = syscalls_enter(kind);
    int failure = listener < 0 || landlock_enter(l->ruleset) < 0 ? errno : 0;
    if (parcel_send(l->channel, &failure, sizeof failure, &listener, listener > 0) < 0 || failure)
        return -1;
    return 0;
}

static int run_body(void *launch) {
    const struct launch *l = launch;
    if (enter(launch) < 0)
        return 127;
    os_close_others(NULL, 0);
    /* /proc/PID/environ shows these bytes, wherever environ points. */
    for (char **variable = environ; *variable; variable++)
        if (environment_withholds(l->warden->policy, *variable))
            explicit_bzero(*variable, strlen(*variable));
    environ = l->env;
    body_confined = !l->warden->policy->off;
    return l->spec->body(l->spec->context);
}

static pid_t start_confined(struct launch *l, const int streams[3], int *listener,
                            struct error *err) {
    const struct warden *w = l->warden;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail(err, ERR_IO, "cannot make a socket pair: %m");
    auto_fd int ours = pair[0];
    l->channel = pair[1];
    l->env = environment_for(w->policy, l->spec->env ? l->spec->env : environ,
                             w->nested && w->broker.abi < ABI_TCP ? 0 : w->broker.proxy_port);
    struct proc_spec spec = { .argv = l->spec->argv,
                              .env = l->env,
                              .cwd = l->spec->cwd,
                              .in = { PROC_FD, streams[0] },
                              .out = { PROC_FD, streams[1] },
                              .errors = { PROC_FD, streams[2] },
                              .group = l->spec->group,
                              .prepare = l->spec->body ? NULL : enter,
                              .body = l->spec->body ? run_body : NULL,
                              .context = l };
    auto_proc struct proc *child = proc_start(&spec, err);
    environment_free(l->env);
    drop_fd(&l->channel);
    int failure = 0, fds[PARCEL_FDS] = { -1 };
    bool heard = w->policy->off || parcel_receive(ours, &failure, sizeof failure, fds) > 0;
    auto_fd int received = fds[0];
    errno = l->failure = failure;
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

int confine_step_down(void *unused) {
    (void)unused;
    return body_confined ? landlock_step_down() : 0;
}

static size_t place_of(const struct warden *w, int fd) {
    size_t at = 0;
    while (at < w->watched_count && w->watched[at].fd != fd)
        at++;
    return at;
}

static void watch(struct warden *w, int fd, pid_t child) {
    size_t at = place_of(w, -1);
    if (at == w->watched_count) {
        w->watched = mem_resize(w->watched, ++w->watched_count, sizeof *w->watched);
        w->served = mem_resize(w->served, w->watched_count, sizeof *w->served);
    }
    w->watched[at] = (struct pollfd){ fd, POLLIN };
    w->served[at] = child;
}

static void unwatch(struct warden *w, int fd) {
    w->watched[place_of(w, fd)] = (struct pollfd){ -1 };
    close(fd);
}

/* Failure is no error: the reader of the report may have left. */
static void tell(int report, const void *bytes, size_t size) {
    while (write(report, bytes, size) < 0 && errno == EINTR)
        ;
}

static pid_t start(struct warden *w, const struct proc_spec *spec, const int streams[3], int report,
                   struct error *err) {
    int listener = -1;
    auto_fd int ruleset = -1;
    w->broker.serves_yarn |= yarn_meets_closed_file(w->policy);
    if (!w->policy->off && (ruleset = landlock_build(w->policy, w->broker.abi, streams, err)) < 0)
        return -1;
    struct launch launch = { w, spec, .ruleset = ruleset };
    pid_t pid = w->nested ? -1 : start_confined(&launch, streams, &listener, err);
    if (w->nested || (pid < 0 && launch.failure == EBUSY)) {
        w->nested = w->broker.unbrokered = true;
        if (!w->policy->sealed && w->broker.abi >= ABI_TCP)
            landlock_allow_ports(ruleset, w->policy, w->broker.proxy_port);
        pid = start_confined(&launch, streams, &listener, err);
    }
    if (pid < 0)
        return -1;
    w->children = mem_resize(w->children, w->count + 1, sizeof *w->children);
    w->children[w->count++] = (struct child){ pid, report };
    w->broker.domains++;
    w->broker.first_child = w->broker.first_child ? w->broker.first_child : pid;
    w->runner = spec->body ? pid : 0;
    if (w->check_at != CLOCK_NEVER)
        runaway_volunteer(pid);
    if (listener >= 0) {
        ioctl(listener, SET_LISTENER_FLAGS, SYNC_WAKE_UP);
        watch(w, listener, pid);
    }
    return pid;
}

/* Takes report. */
static void start_and_tell(struct warden *w, const struct proc_spec *spec, const int streams[3],
                           int report) {
    struct started started = { 0 };
    started.pid = start(w, spec, streams, report, &started.err);
    tell(report, &started, sizeof started);
    if (started.pid < 0)
        close(report);
}

/* Moves count strings, each with its NUL, from *text to an array that ends with NULL. */
static char **unpack(char **text, size_t count) {
    char **strings = mem_new((count + 1) * sizeof *strings);
    for (size_t i = 0; i < count; i++, *text += strlen(*text) + 1)
        strings[i] = *text;
    return strings;
}

static void take_request(struct warden *w) {
    auto_mem struct child_request *request = mem_resize(NULL, 1, WARDEN_REQUEST_MAX);
    int fds[PARCEL_FDS];
    if (parcel_receive(w->requests, request, WARDEN_REQUEST_MAX, fds) <= 0) {
        unwatch(w, take_fd(&w->requests));
        return;
    }
    char *text = request->text;
    auto_mem char **argv = unpack(&text, request->words);
    auto_mem char **env = unpack(&text, request->variables);
    struct proc_spec spec = { argv, env, text,
                              .group = request->own_session ? PROC_OWN_SESSION : PROC_OWN_GROUP };
    policy_refresh(w->policy);
    start_and_tell(w, &spec, fds, fds[3]);
    for (int i = 0; i < 3; i++)
        drop_fd(&fds[i]);
}

/* False once there are no descendants. */
static bool reap(struct warden *w) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        interrupts_event(&w->broker, pid, status);
        for (struct child *c = w->children; c < w->children + w->count; c++) {
            if (c->pid != pid || WIFSTOPPED(status))
                continue;
            tell(c->report, &(int){ proc_status_of(status) }, sizeof(int));
            drop_fd(&c->report);
            *c = w->children[--w->count];
            break;
        }
    }
    return pid == 0;
}

static void kill_all(struct warden *w) {
    /* Mostly there are only the children, and then /proc need not be read. */
    for (size_t i = 0; i < w->count; i++)
        kill(w->children[i].pid, SIGKILL);
    /* A process that is traced has not ended until we have reaped its threads. */
    for (size_t i = 0; i < w->count && !w->broker.traced_count; i++)
        waitid(P_PID, (id_t)w->children[i].pid, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
    while (reap(w)) {
        auto_mem struct kin *below = tree_descendants(getpid());
        pid_t dying = 0;
        for (const struct kin *k = below; k->pid; k++)
            if (kill(k->pid, SIGKILL) == 0 && k->parent == getpid())
                dying = k->pid;
        if (!dying)
            return; /* with the sandbox off, sudo may have put the rest beyond us */
        waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOWAIT | __WALL);
    }
}

/* Becomes a reader of that stream, for good, if it is a pipe. Its reader may end first, and then a
 * job that logs as it shuts down would die of SIGPIPE. */
static void hold_pipe(pid_t pid, int stream) {
    auto_mem char *path = mem_format("/proc/%d/fd/%d", pid, stream);
    struct stat info;
    if (stat(path, &info) == 0 && S_ISFIFO(info.st_mode))
        open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static void ask_all_to_end(struct warden *w) {
    w->kill_at = clock_ms() + CONFINE_GRACE_MS;
    auto_mem struct kin *below = tree_descendants(getpid());
    for (const struct kin *k = below; k->pid; k++) {
        hold_pipe(k->pid, STDOUT_FILENO);
        hold_pipe(k->pid, STDERR_FILENO);
    }
    for (const struct kin *k = below; k->pid; k++) {
        kill(k->pid, SIGTERM);
        kill(k->pid, SIGCONT);
    }
}

/* False once it is time to leave. */
static bool on_signal(struct warden *w, int signal) {
    broker_git_check(&w->broker, false);
    bool any = reap(w), ending = w->kill_at != CLOCK_NEVER;
    if (signal == SIGTERM && w->policy->sealed)
        return false; /* a plugin has nothing to save */
    if (signal == SIGTERM && any && !ending)
        ask_all_to_end(w);
    return any || (w->requests >= 0 && signal != SIGTERM && !ending);
}

/* False once it is time to leave. */
static bool on_ready(struct warden *w, struct pollfd ready, pid_t child) {
    if (ready.fd == w->signals)
        return on_signal(w, signals_next(ready.fd));
    if (child && ready.revents & POLLIN)
        broker_serve(&w->broker, ready.fd, child);
    else if (child)
        unwatch(w, ready.fd);
    else if (ready.fd == w->requests)
        take_request(w);
    else if (ready.fd == w->broker.resumed[0])
        asking_resume(&w->broker);
    else
        proxy_accept(&w->broker);
    return true;
}

/* The wait must be a poll(), since epoll does not pass on SYNC_WAKE_UP. Its revents tell a listener
 * that has a call from one whose callers have all gone. */
static void serve(struct warden *w) {
    /* Out of the parent's group and name, so that what kills the parent leaves us to clear up. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, "warden");
    for (bool going = on_signal(w, SIGCHLD); going && clock_ms() < w->kill_at;) {
        broker_journal_tick(&w->broker);
        int64_t deadline = w->broker.stamp_at < w->kill_at ? w->broker.stamp_at : w->kill_at;
        if (clock_ms() >= w->check_at) {
            w->check_at = runaway_check(&w->broker, w->runner);
            broker_release_ports(&w->broker);
        }
        deadline = w->check_at < deadline ? w->check_at : deadline;
        if (!waits_among(w->watched, w->watched_count, deadline))
            continue;
        for (size_t i = 0; going && i < w->watched_count; i++)
            if (w->watched[i].revents)
                going = on_ready(w, w->watched[i], w->served[i]);
    }
    kill_all(w);
    broker_git_check(&w->broker, true);
    recorder_finish(&w->broker.recorder);
}

/* Until we have picked up a call, any signal to the caller can make it fail with EINTR. From Linux
 * 6.12 a short time slice has us run before whatever else is waiting, with no larger share. */
static void shorten_time_slice(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } how = { 0 };
    if (syscall(SYS_sched_getattr, 0, &how, sizeof how, 0) < 0 || how.policy != SCHED_OTHER ||
        how.nice < 0)
        return;
    how.flags = SCHED_FLAG_RESET_ON_FORK;
    how.runtime = 100 * 1000;
    syscall(SYS_sched_setattr, 0, &how, 0);
}

static int set_up(struct warden *w, const struct warden_spec *o, struct error *err) {
    w->policy = o->policy;
    w->broker = (struct broker){ o->policy,  o->ledger,           o->abi,
                                 o->denials, .asking = o->asking, .resumed = { -1, -1 } };
    broker_journal_open(&w->broker, o->journal);
    w->requests = o->requests;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    /* The parent's pipes must close when it closes them. */
    os_close_others((int[]){ o->ledger.fd, o->denials, o->report, o->requests, o->asking }, 5);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    getrlimit(RLIMIT_NOFILE, &w->files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ w->files.rlim_max, w->files.rlim_max });
    if ((w->signals = signals_open((int[]){ SIGCHLD, SIGTERM, SIGIO, 0 }, err)) < 0)
        return -1;
    watch(w, w->signals, 0);
    if (w->requests >= 0)
        watch(w, w->requests, 0);
    if (o->policy->off)
        return 0;
    if (o->asking >= 0 && pipe2(w->broker.resumed, O_CLOEXEC) < 0)
        return fail(err, ERR_IO, "cannot make a pipe: %m");
    if (o->asking >= 0)
        watch(w, w->broker.resumed[0], 0);
    shorten_time_slice();
    ledger_enter(&o->ledger, LEDGER_WARDEN, (uint64_t)getpid());
    if (!o->policy->sealed) {
        proxy_open(&w->broker);
        w->processes = runaway_process_limit(o->policy);
        w->check_at = clock_ms() + RUNAWAY_CHECK_MS;
    }
    if (w->broker.proxy_port)
        watch(w, w->broker.proxy, 0);
    /* The broker acts for the child, so it must be able to do no more than the child could. */
    return drop_privileges(err);
}

int warden_run(void *spec) {
    const struct warden_spec *o = spec;
    struct warden w = { .kill_at = CLOCK_NEVER, .check_at = CLOCK_NEVER };
    struct started failed = { -1 };
    if (set_up(&w, o, &failed.err) < 0) {
        tell(o->report, &failed, sizeof failed);
        return 1;
    }
    start_and_tell(&w, o->first, (int[]){ 0, 1, 2 }, o->report);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int i = 0; i < 3; i++)
        dup2(null, i);
    serve(&w);
    return 0;
}
