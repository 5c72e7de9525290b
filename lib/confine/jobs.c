#include "confine/jobs.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "os/process.h"
#include "text/text.h"

enum { MOST_PROBES = 64, COMMAND_WIDTH = 16384 };

static pid_t newest_pid(void) {
    auto_buf struct buf load = { 0 };
    struct error ignored;
    file_read("/proc/loadavg", KIB, &load, &ignored);
    const char *last_field = strrchr(buf_str(&load), ' ');
    return last_field ? (pid_t)strtol(last_field, NULL, 10) : 0;
}

void jobs_command(pid_t pid, struct buf *out) {
    auto_mem char *path = mem_format("/proc/%d/cmdline", pid);
    file_read(path, 8 * MIB, out, &(struct error){ 0 });
    for (size_t i = 0; i < out->len; i++)
        if (out->data[i] == '\0' || out->data[i] == '\n')
            out->data[i] = ' ';
}

static void describe(const struct kin *k, struct buf *out) {
    auto_buf struct buf words = { 0 };
    jobs_command(k->pid, &words);
    if (k->zombie)
        return;
    buf_printf(out, "%d ", k->pid);
    plain_add(out, span_trim(utf8_head(buf_span(&words), COMMAND_WIDTH)));
    buf_putc(out, '\n');
}

void jobs_list(pid_t first, struct buf *out) {
    pid_t newest = newest_pid(), warden = getppid();
    bool wrapped = newest < first;
    bool any = wrapped || newest - first > MOST_PROBES;
    for (pid_t pid = first + 1; !any && pid <= newest; pid++)
        any = tree_below(pid, warden);
    if (!any)
        return;
    auto_mem struct kin *below = tree_descendants(warden);
    for (const struct kin *k = below; k->pid; k++)
        if (k->pid != getpid() && (k->pid > first || (wrapped && k->pid <= newest)))
            describe(k, out);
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
