#include "confine/broker/interrupts.h"

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/mem.h"
#include "io/listing.h"

/* The kernel's own codes for a call that a signal has ended. It starts again if the handler has
 * SA_RESTART; always; and if there is no handler. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513, ERESTARTNOHAND = 514 };

struct traced {
    pid_t thread;
    bool leaving;              /* it is to be let go at its next stop */
    struct request debugger;   /* whose call waits for that, if its broker is set */
    struct seccomp_data waits; /* the last call that may block */
};

static struct traced *find(const struct broker *b, pid_t thread) {
    for (size_t i = 0; i < b->traced_count; i++)
        if (b->traced[i].thread == thread)
            return &b->traced[i];
    return NULL;
}

static struct traced *add(struct broker *b, pid_t thread) {
    b->traced = mem_resize(b->traced, b->traced_count + 1, sizeof *b->traced);
    b->traced[b->traced_count] = (struct traced){ thread };
    return &b->traced[b->traced_count++];
}

static void forget(struct broker *b, pid_t thread) {
    struct traced *t = find(b, thread);
    if (t && t->debugger.broker)
        request_answer(&t->debugger, REQUEST_PROCEED);
    if (t)
        *t = b->traced[--b->traced_count];
}

bool interrupts_guards(const struct request *r) {
    return find(r->broker, (pid_t)r->call.pid) != NULL;
}

void interrupts_may_block(const struct request *r, bool blocks) {
    struct traced *t = find(r->broker, (pid_t)r->call.pid);
    if (t)
        t->waits = blocks ? r->call.data : (struct seccomp_data){ 0 };
}

#ifdef __x86_64__
enum { CAN_RESTART = true };

/* A traced process is woken even by signals that it ignores, which must not end a wait such as
 * epoll_wait(). close() and connect() cannot be made twice. */
static void restart_call(const struct broker *b, struct traced *t) {
    struct user_regs_struct regs;
    if (ptrace(PTRACE_GETREGS, t->thread, 0, &regs) < 0 || (long)regs.orig_rax < 0)
        return;
    struct seccomp_data call = { (int)regs.orig_rax, .args = { regs.rdi, regs.rsi, regs.rdx } };
    bool blocked = call.nr == t->waits.nr && regs.rip == t->waits.instruction_pointer &&
                   memcmp(call.args, t->waits.args, 3 * sizeof *call.args) == 0;
    if ((long)regs.rax == -ERESTARTSYS && !blocked && broker_serves(b, &call))
        regs.rax = (uint64_t)-ERESTARTNOINTR;
    else if ((long)regs.rax == -EINTR && call.nr != SCMP_SYS(close) && call.nr != SCMP_SYS(connect))
        regs.rax = (uint64_t)-ERESTARTNOHAND;
    else
        return;
    ptrace(PTRACE_SETREGS, t->thread, 0, &regs);
}
#else
enum { CAN_RESTART = false };

static void restart_call(const struct broker *b, struct traced *t) {
    (void)b, (void)t;
}
#endif

static bool seize(struct broker *b, pid_t thread) {
    long options =
        PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
    if (find(b, thread) || ptrace(PTRACE_SEIZE, thread, 0, options) < 0)
        return false;
    add(b, thread);
    return true;
}

long broker_signal_action(struct request *r) {
    struct {
        uintptr_t handler;
        unsigned long flags;
    } action;
    pid_t caller = (pid_t)r->call.pid;
    if (!CAN_RESTART || find(r->broker, caller) ||
        request_bytes(r, 1, &action, sizeof action) < 0 || action.handler <= (uintptr_t)SIG_IGN ||
        action.flags & SA_RESTART)
        return REQUEST_PROCEED;
    auto_mem char *threads = mem_format("/proc/%d/task", caller);
    /* Again while there is news: a thread may have started another before it was seized. */
    for (bool news = true; news;) {
        auto_listing struct listing listing;
        listing_open(&listing, AT_FDCWD, threads, 0);
        news = false;
        for (const struct dirent *entry; (entry = listing_next(&listing));)
            news |= seize(r->broker, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    return REQUEST_PROCEED;
}

/* A thread can have one tracer, so we make way for a debugger. */
long broker_trace(struct request *r) {
    pid_t thread = request_int(r, 0) == PTRACE_TRACEME ? (pid_t)r->call.pid : request_int(r, 1);
    if (ptrace(PTRACE_INTERRUPT, thread, 0, 0) < 0)
        return REQUEST_PROCEED;
    struct traced *t = find(r->broker, thread);
    t = t ? t : add(r->broker, thread);
    t->leaving = true;
    if (thread == (pid_t)r->call.pid) /* it cannot stop while it waits for us, and will ask again */
        return -ERESTARTNOINTR;
    if (t->debugger.broker)
        return -EPERM;
    t->debugger = *r;
    return REQUEST_ANSWERED;
}

void interrupts_event(struct broker *b, pid_t pid, int status) {
    if (!WIFSTOPPED(status)) {
        forget(b, pid);
        return;
    }
    int event = status >> 16;
    long signal = event ? 0 : WSTOPSIG(status);
    unsigned long former = 0;
    if (event == PTRACE_EVENT_EXEC && ptrace(PTRACE_GETEVENTMSG, pid, 0, &former) == 0 &&
        (pid_t)former != pid)
        forget(b, (pid_t)former); /* the thread has taken its process's number */
    struct traced *t = find(b, pid);
    t = t ? t : add(b, pid);
    if (!event || event == PTRACE_EVENT_STOP)
        restart_call(b, t);
    if (t->leaving || event == PTRACE_EVENT_EXEC) {
        ptrace(PTRACE_DETACH, pid, 0, signal);
        forget(b, pid);
    } else if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
        ptrace(PTRACE_LISTEN, pid, 0, 0); /* job control has stopped it */
    } else {
        ptrace(PTRACE_CONT, pid, 0, signal);
    }
}
