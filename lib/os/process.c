#include "os/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/mem.h"

void os_set_death_signal(int signal) {
    prctl(PR_SET_PDEATHSIG, signal);
}

void os_adopt_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int os_exit_fd(pid_t pid) {
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

char *os_own_program(void) {
    char path[PATH_MAX] = "";
    return readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? mem_strdup(path) : NULL;
}

void os_tune_memory(void) {
#ifdef __GLIBC__ /* which would raise the threshold as it went */
    mallopt(M_MMAP_THRESHOLD, BUF_KEPT);
    mallopt(M_TRIM_THRESHOLD, 2 * BUF_KEPT);
#endif
}

void os_release_memory(struct buf *b) {
    if (b->len < 40 << 10) {
        buf_resize(b, 0);
        return;
    }
    buf_free(b);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

int signals_open(const int numbers[], struct error *err) {
    sigset_t set;
    sigemptyset(&set);
    while (*numbers)
        sigaddset(&set, *numbers++);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot watch for signals: %m");
    sigprocmask(SIG_BLOCK, &set, NULL);
    return fd;
}

int signals_next_sent(int fd) {
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return 0;
    return info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP ? 0 : (int)info.ssi_signo;
}

int signals_next(int fd) {
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == (ssize_t)sizeof info ? (int)info.ssi_signo : 0;
}

bool tree_look_up(pid_t pid, struct kin *out) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    auto_fd int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    /* "PID (NAME) STATE PARENT GROUP ...", where the name may hold anything. */
    char *rest = got > 0 ? memrchr(text, ')', (size_t)got) : NULL;
    if (!rest || rest + 4 > text + got)
        return false;
    text[got] = '\0';
    *out = (struct kin){ .pid = pid,
                         .zombie = rest[2] == 'Z',
                         .busy = rest[2] == 'R' || rest[2] == 'D' };
    out->parent = (pid_t)strtol(rest + 3, &rest, 10);
    out->group = (pid_t)strtol(rest, NULL, 10);
    return true;
}

void tree_command_line(pid_t pid, struct buf *out) {
    auto_mem char *path = mem_format("/proc/%d/cmdline", pid);
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t start = out->len;
    for (ssize_t got; (got = read(fd, buf_room(out, BUFSIZ), BUFSIZ)) > 0;)
        buf_resize(out, out->len + (size_t)got);
    buf_resize(out, out->len);
    for (size_t i = start; i < out->len; i++)
        if (!out->data[i])
            out->data[i] = ' ';
}

bool tree_below(pid_t pid, pid_t ancestor) {
    for (struct kin kin = { .parent = pid }; kin.parent > 1 && tree_look_up(kin.parent, &kin);)
        if (kin.parent == ancestor)
            return true;
    return false;
}

struct kin *tree_all(void) {
    struct kin *all = mem_grow(NULL, 0, sizeof *all), kin;
    size_t count = 0;
    DIR *proc = opendir("/proc");
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && tree_look_up(pid, &kin)) {
            all[count++] = kin;
            all = mem_grow(all, count, sizeof *all);
        }
    }
    if (proc)
        closedir(proc);
    return all;
}

struct kin *tree_descendants(pid_t ancestor) {
    struct kin *all = tree_all();
    size_t found = 0;
    /* Those found so far gather at the front, and each in turn draws its children there. */
    for (size_t next = 0; next <= found; next++) {
        pid_t parent = next ? all[next - 1].pid : ancestor;
        for (size_t i = found; all[i].pid; i++) {
            if (all[i].parent == parent) {
                struct kin child = all[i];
                all[i] = all[found];
                all[found++] = child;
            }
        }
    }
    all[found].pid = 0;
    return all;
}

pid_t *tree_session(pid_t leader) {
    size_t count = 0;
    pid_t *members = mem_grow(NULL, 0, sizeof *members);
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && getsid(pid) == leader) {
            members[count++] = pid;
            members = mem_grow(members, count, sizeof *members);
        }
    }
    if (folder)
        closedir(folder);
    return members;
}
