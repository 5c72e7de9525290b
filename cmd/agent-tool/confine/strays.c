#include "confine/strays.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "os/process.h"

void strays_adopt(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static long filters_of(pid_t pid) {
    static const char label[] = "\nSeccomp_filters:";
    auto_mem char *path = mem_format("/proc/%d/status", pid);
    auto_buf struct buf status = { 0 };
    file_read(path, MIB, &status, &(struct error){ 0 });
    const char *at = strstr(buf_str(&status), label);
    return at ? strtol(at + strlen(label), NULL, 10) : 0;
}

void strays_end(void) {
    bool found = true;
    while (found && waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT) == 0) {
        auto_mem struct kin *all = tree_all();
        long ours = filters_of(getpid());
        found = false;
        for (const struct kin *k = all; k->pid; k++)
            if (k->parent == getpid() && filters_of(k->pid) > ours && kill(k->pid, SIGKILL) == 0)
                found |= waitpid(k->pid, NULL, __WALL) > 0;
    }
}
