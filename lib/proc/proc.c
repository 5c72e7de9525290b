#include "proc/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/mem.h"
#include "io/fd.h"
#include "io/waits.h"
#include "os/process.h"

/* The child's ends of its streams, by number; -1 to inherit. */
struct ends {
    int fd[3];
};

static void drop_ends(struct ends *ends) {
    for (int i = 0; i < 3; i++)
        drop_fd(&ends->fd[i]);
}

static int open_stream(struct proc_stream stream, bool child_reads, int *ours, int *theirs) {
    int pair[2];
    switch (stream.mode) {
    case PROC_INHERIT:
        return 0;
    case PROC_NULL:
        return *theirs = open("/dev/null", (child_reads ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
    case PROC_FD:
        return *theirs = fcntl(stream.fd, F_DUPFD_CLOEXEC, 3);
    case PROC_PIPE:
        if (pipe2(pair, O_CLOEXEC) < 0)
            return -1;
        *ours = pair[child_reads];
        *theirs = pair[!child_reads];
        fd_nonblocking(*ours);
        break;
    }
    return 0;
}

static int set_up_child(const struct proc_spec *spec, const struct ends *ends, pid_t parent) {
    if (spec->death_signal != PROC_OUTLIVES) {
        os_set_death_signal(spec->death_signal ? spec->death_signal : SIGKILL);
        if (getppid() != parent)
            _exit(1);
    }
    if (spec->group == PROC_OWN_SESSION)
        setsid();
    else if (spec->group == PROC_OWN_GROUP)
        setpgid(0, 0);
    for (int i = 0; i < 3; i++)
        if (ends->fd[i] >= 0 && dup2(ends->fd[i], i) < 0)
            return -1;
    if (spec->cwd && chdir(spec->cwd) < 0)
        return -1;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return spec->prepare ? spec->prepare(spec->context) : 0;
}

__attribute__((noreturn)) static void become(const struct proc_spec *spec, const struct ends *ends,
                                             pid_t parent, volatile int *failure) {
    /* What we or our caller ignore would stay ignored across exec. */
    static const int restored[] = { SIGPIPE, SIGXFSZ, SIGINT, SIGQUIT };
    for (size_t i = 0; i < COUNT_OF(restored); i++)
        signal(restored[i], SIG_DFL);
    if (set_up_child(spec, ends, parent) == 0)
        execvpe(spec->argv[0], spec->argv, spec->env ? spec->env : environ);
    *failure = errno;
    _exit(127);
}

/* vfork, because fork costs time in proportion to our memory, and posix_spawn can neither set a
 * death signal nor run prepare. */
static pid_t start_program(const struct proc_spec *spec, const struct ends *ends) {
    volatile int failure = 0;
    pid_t parent = getpid();
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become(spec, ends, parent, &failure); /* NOLINT(clang-analyzer-unix.Vfork) */
    if (pid < 0 || !failure)
        return pid;
    waitpid(pid, NULL, 0);
    errno = failure;
    return -1;
}

static pid_t start_copy(const struct proc_spec *spec, struct ends *ends, struct proc *p) {
    pid_t parent = getpid(), pid = fork();
    if (pid > 0 && spec->group == PROC_OWN_GROUP)
        setpgid(pid, pid); /* too, so that the group is there when proc_start() returns */
    if (pid != 0)
        return pid;
    if (set_up_child(spec, ends, parent) < 0)
        _exit(127);
    drop_ends(ends);
    proc_abandon(p);
    _exit(spec->body(spec->context));
}

struct proc *proc_start(const struct proc_spec *spec, struct error *err) {
    __attribute__((cleanup(drop_ends))) struct ends ends = { { -1, -1, -1 } };
    struct proc *p = mem_new(sizeof *p);
    *p = (struct proc){ .pid = -1,
                        .in = -1,
                        .out = -1,
                        .errors = -1,
                        .exit_fd = -1,
                        .status = -1,
                        .leads_group = spec->group != PROC_OUR_GROUP };
    bool opened = open_stream(spec->in, true, &p->in, &ends.fd[0]) >= 0 &&
                  open_stream(spec->out, false, &p->out, &ends.fd[1]) >= 0 &&
                  open_stream(spec->errors, false, &p->errors, &ends.fd[2]) >= 0;
    if (opened && spec->launch) {
        p->launched = true;
        if (spec->launch(spec, ends.fd, p, err) == 0)
            return p;
        proc_abandon(p);
        return NULL;
    }
    if (opened)
        p->pid = spec->body ? start_copy(spec, &ends, p) : start_program(spec, &ends);
    if (p->pid > 0 && (p->exit_fd = os_exit_fd(p->pid)) >= 0)
        return p;
    error_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "cannot start '%s': %m",
              spec->body ? program_invocation_short_name : spec->argv[0]);
    proc_free(p);
    return NULL;
}

struct proc *proc_adopt(pid_t pid, int exit_fd) {
    struct proc *p = mem_new(sizeof *p);
    *p = (struct proc){ pid, -1, -1, -1, exit_fd, -1, .leads_group = true, .launched = true };
    return p;
}

bool proc_ends_within(const struct proc *p, int timeout_ms) {
    return waits_one(p->exit_fd, POLLIN, timeout_ms);
}

void proc_signal(struct proc *p, int signal) {
    /* A launched child is reaped as soon as it ends, and then its number may be another's. */
    if (p->launched && proc_ends_within(p, 0))
        return;
    if (p->pid > 0 && p->status < 0 && (!p->leads_group || kill(-p->pid, signal) < 0))
        kill(p->pid, signal);
}

int proc_status_of(int waited) {
    return WIFSIGNALED(waited) ? 128 + WTERMSIG(waited) : WEXITSTATUS(waited);
}

int proc_wait(struct proc *p) {
    int status = 0;
    if (p->status < 0 && p->launched)
        p->status = read(p->exit_fd, &status, sizeof status) > 0 ? status : 128 + SIGKILL;
    if (p->status < 0 && p->pid > 0) {
        while (waitpid(p->pid, &status, 0) < 0 && errno == EINTR)
            ;
        p->status = proc_status_of(status);
    }
    return p->status;
}

void proc_abandon(struct proc *p) {
    drop_fd(&p->in);
    drop_fd(&p->out);
    drop_fd(&p->errors);
    drop_fd(&p->exit_fd);
    free(p);
}

void proc_free(struct proc *p) {
    if (!p)
        return;
    proc_signal(p, SIGKILL);
    proc_wait(p);
    proc_abandon(p);
}

char *proc_sibling(const char *name) {
    auto_mem char *self = os_own_program();
    if (self) {
        auto_mem char *beside = mem_format("%s/%s", dirname(self), name);
        if (access(beside, X_OK) == 0)
            return take_mem(&beside);
    }
    return mem_strdup(name);
}
