#include "confine/broker/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/asking.h"
#include "confine/broker/changes.h"
#include "confine/broker/denials.h"
#include "confine/broker/yarn.h"
#include "confine/kernel/syscalls.h"
#include "confine/plan/cache.h"
#include "glob/glob.h"
#include "os/process.h"

/* After a look in /proc: the caller may have died, and its number gone to another. */
static bool still_waits(const struct request *r) {
    return ioctl(r->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &r->call.id) == 0;
}

/* Both ways stop at the first page that is missing. Some containers forbid the quicker. */
static ssize_t read_memory(const struct request *r, int index, void *out, size_t size) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process */
    struct iovec ours = { out, size }, theirs = { (void *)request_arg(r, index), size };
    ssize_t got = process_vm_readv((pid_t)r->call.pid, &ours, 1, &theirs, 1, 0);
    if (got >= 0 || errno == EFAULT)
        return still_waits(r) ? got : -1;
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/mem", r->call.pid);
    auto_fd int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0 || !still_waits(r))
        return -1;
    return pread(memory, out, size, (off_t)request_arg(r, index));
}

int request_bytes(const struct request *r, int index, void *out, size_t size) {
    return size == 0 || read_memory(r, index, out, size) == (ssize_t)size ? 0 : -EFAULT;
}

int request_string(const struct request *r, int index, char *out, size_t room) {
    ssize_t got = read_memory(r, index, out, room);
    if (got > 0 && memchr(out, '\0', (size_t)got))
        return 0;
    return got == (ssize_t)room ? -ENAMETOOLONG : -EFAULT;
}

static int open_for(const struct request *r, int folder, const char *path, bool follow) {
    auto_fd int fd = openat(folder, path, O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
    if (fd < 0)
        return -errno;
    return still_waits(r) ? take_fd(&fd) : -ESRCH;
}

int request_descriptor(const struct request *r, int fd) {
    char path[64];
    if (fd == AT_FDCWD)
        snprintf(path, sizeof path, "/proc/%u/cwd", r->call.pid);
    else
        snprintf(path, sizeof path, "/proc/%u/fd/%d", r->call.pid, fd);
    int opened = open_for(r, AT_FDCWD, path, true);
    return opened == -ENOENT ? -EBADF : opened;
}

int request_copy(const struct request *r, int fd) {
    struct broker *b = r->broker;
    if (b->last_caller != (pid_t)r->call.pid) {
        if (b->last_caller)
            drop_fd(&b->last_caller_fd);
        b->last_caller_fd = os_exit_fd(b->last_caller = (pid_t)r->call.pid);
    }
    auto_fd int copy = (int)syscall(SYS_pidfd_getfd, b->last_caller_fd, fd, 0);
    return copy >= 0 && still_waits(r) ? take_fd(&copy) : -EPERM;
}

int request_path(const struct request *r, int folder, const char *path, bool follow) {
    static const char *const selves[][2] = { { "/proc/self/", "" },
                                             { "/proc/thread-self/", "" },
                                             { "/dev/fd/", "fd/" } };
    for (size_t i = 0; i < COUNT_OF(selves); i++) {
        if (span_starts(span_of(path), selves[i][0])) {
            auto_mem char *theirs =
                mem_format("/proc/%u/%s%s", r->call.pid, selves[i][1], path + strlen(selves[i][0]));
            return open_for(r, AT_FDCWD, theirs, follow);
        }
    }
    if (path[0] == '/')
        return open_for(r, AT_FDCWD, path, follow);
    char whole[PATH_MAX];
    int len = folder == AT_FDCWD
                  ? snprintf(whole, sizeof whole, "/proc/%u/cwd/%s", r->call.pid, path)
                  : snprintf(whole, sizeof whole, "/proc/%u/fd/%d/%s", r->call.pid, folder, path);
    int opened = path[0] && len < PATH_MAX ? open_for(r, AT_FDCWD, whole, follow) : -1;
    if (opened >= 0)
        return opened;
    /* In two steps, which give the error that the caller would have had. */
    auto_fd int base = request_descriptor(r, folder);
    return base < 0 ? base : open_for(r, base, path, follow);
}

char *request_program(const struct request *r) {
    auto_mem char *link = mem_format("/proc/%u/exe", r->call.pid);
    return realpath(link, NULL);
}

int request_give(const struct request *r, int fd, bool close_on_exec) {
    struct seccomp_notif_addfd add = { .id = r->call.id,
                                       .flags = SECCOMP_ADDFD_FLAG_SEND,
                                       .srcfd = (uint32_t)fd,
                                       .newfd_flags = close_on_exec ? O_CLOEXEC : 0 };
    int number = ioctl(r->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &add);
    return number < 0 ? -errno : number;
}

void request_answer(const struct request *r, long result) {
    struct seccomp_notif_resp answer = { .id = r->call.id };
    if (result == REQUEST_PROCEED)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0)
        answer.error = (int)result;
    else
        answer.val = result;
    syscall(SYS_ioctl, r->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

struct fd_name fd_name(int fd) {
    struct fd_name name;
    snprintf(name.text, sizeof name.text, "/proc/self/fd/%d", fd);
    return name;
}

char *fd_path(int fd) {
    char path[PATH_MAX];
    ssize_t len = readlink(fd_name(fd).text, path, sizeof path);
    return span_dup((struct span){ path, len < 0 ? 0 : (size_t)len });
}

bool broker_detach(void *(*job)(void *), void *argument) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, MIB);
    bool started = pthread_create(&thread, &attributes, job, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* As they start, Go's programs take SIGURG and Java's SIGUSR2: that is where we first hear of them.
 */
static long on_signal_action(struct request *r) {
    auto_buf struct buf words = { 0 };
    if (request_int(r, 0) == SIGURG || request_int(r, 0) == SIGUSR2)
        tree_command_line((pid_t)r->call.pid, &words);
    if (words.len)
        cache_seed(r->broker->policy, NULL, words.data, &r->broker->seeded);
    return broker_signal_action(r);
}

static long on_control(struct request *r) {
    return request_int(r, 0) == PR_CALL_MARK ? broker_call_mark(r) : (long)asking_waited_ms();
}

static long on_forbidden(struct request *r) {
    int call = r->call.data.nr;
    denials_note(r->broker->denials, r->child, DENIED_CALL,
                 call == SCMP_SYS(perf_event_open) ? "perf events"
                 : call == SCMP_SYS(bpf)
                     ? "BPF"
                     : "a user namespace, as bwrap, podman and a browser's own sandbox need "
                       "(Chromium does without under --no-sandbox)");
    return -EPERM;
}

typedef long handler(struct request *r);

static const struct {
    int call;
    handler *handle;
} handlers[] = {
    { SCMP_SYS(socket), broker_socket },
    { SCMP_SYS(bind), broker_bind },
    { SCMP_SYS(listen), broker_listen },
    { SCMP_SYS(connect), broker_connect },
    { SCMP_SYS(sendto), broker_send },
    { SCMP_SYS(sendmsg), broker_send },
    { SCMP_SYS(sendmmsg), broker_send },
    { SCMP_SYS(access), yarn_look },
    { SCMP_SYS(faccessat), yarn_look },
    { SCMP_SYS(clone), on_forbidden },
    { SCMP_SYS(unshare), on_forbidden },
    { SCMP_SYS(perf_event_open), on_forbidden },
    { SCMP_SYS(bpf), on_forbidden },
    { SCMP_SYS(kill), broker_kill },
    { SCMP_SYS(tkill), broker_own_process },
    { SCMP_SYS(tgkill), broker_own_process },
    { SCMP_SYS(rt_sigqueueinfo), broker_own_process },
    { SCMP_SYS(rt_tgsigqueueinfo), broker_own_process },
    { SCMP_SYS(prlimit64), broker_own_process },
    { SCMP_SYS(fcntl), broker_signal_owner },
    { SCMP_SYS(ioctl), broker_terminal_peer },
    { SCMP_SYS(rt_sigaction), on_signal_action },
    { SCMP_SYS(ptrace), broker_trace },
    { SCMP_SYS(prctl), on_control },
};

static handler *handler_of(const struct broker *b, const struct seccomp_data *call) {
    if (changes_include(b, call))
        return broker_change;
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (handlers[i].call == call->nr)
            return handlers[i].handle;
    return broker_is_metadata(call->nr) ? broker_metadata : NULL;
}

bool broker_serves(const struct broker *b, const struct seccomp_data *call) {
    if (call->nr == SCMP_SYS(fcntl) || call->nr == SCMP_SYS(ioctl))
        return (uint32_t)call->args[1] == (call->nr == SCMP_SYS(fcntl) ? F_SETOWN : TIOCGPTPEER);
    handler *handle = handler_of(b, call);
    return handle && handle != broker_send && handle != on_forbidden;
}

void broker_handle(struct request *r) {
    if (r->broker->unchecked)
        broker_git_check(r->broker, false);
    handler *handle = handler_of(r->broker, &r->call.data);
    long result = handle ? handle(r) : -ENOSYS;
    if (result != REQUEST_ANSWERED)
        request_answer(r, result);
}

void broker_serve(struct broker *b, int listener, pid_t child) {
    struct request r = { b, listener, child };
    if (syscall(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_RECV, &r.call) == 0)
        broker_handle(&r);
}
