#include "proc/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/limits.h"
#include "base/mem.h"
#include "os/process.h"
#include "proc/proc.h"

struct heir {
    int (*body)(void *context);
    void *context;
    pid_t parent;
};

static int inherit(void *heir) {
    const struct heir *h = heir;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    _exit(getppid() == h->parent ? h->body(h->context) : 1);
}

/* Even errno is the child's now: so only bare system calls, and none that can fail. */
static int stand_by(pid_t child, int signals) {
    int status = 0;
    for (struct signalfd_siginfo got; syscall(SYS_read, signals, &got, sizeof got) > 0;) {
        bool typed = got.ssi_code == SI_KERNEL && got.ssi_signo != SIGHUP;
        if (got.ssi_signo != SIGCHLD && !typed)
            syscall(SYS_kill, child, got.ssi_signo);
        else if (syscall(SYS_wait4, child, &status, WNOHANG, NULL) == child)
            break;
    }
    if (WIFEXITED(status))
        syscall(SYS_exit_group, WEXITSTATUS(status));
    return status;
}

int handover_run(int (*body)(void *context), void *context, struct error *err) {
    auto_fd int signals =
        signals_open((int[]){ SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0 }, err);
    if (signals < 0)
        return -1;
    fcntl(signals, F_SETFL, 0);
    struct heir heir = { body, context, getpid() };
    /* It has the rest of our stack too, but for what we take meanwhile and afterwards. */
    char *stack = (char *)__builtin_frame_address(0) - 256 * KIB;
    pid_t child = clone(inherit, stack, CLONE_VM | SIGCHLD, &heir);
    if (child < 0 && errno == EINVAL) /* an emulator, which can only copy */
        child = clone(inherit, stack, SIGCHLD, &heir);
    if (child < 0)
        return fail(err, ERR_IO, "cannot start a process: %m");
    return proc_status_of(stand_by(child, signals));
}
