#include "io/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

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

int signals_next(int fd) {
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == (ssize_t)sizeof info ? (int)info.ssi_signo : 0;
}
