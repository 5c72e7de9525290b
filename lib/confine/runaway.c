#include "confine/runaway.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/denials.h"
#include "io/file.h"
#include "os/process.h"

enum { REST_FACTOR = 20, MOST_PASSES = 64, THREADS_PER_PROCESS = 2 };

/* The number after label in a file of /proc, or 0. */
static int64_t figure(const char *file, const char *label) {
    auto_buf struct buf text = { 0 };
    file_read(file, MIB, &text, &(struct error){ 0 });
    const char *at = strstr(buf_str(&text), label);
    return at ? strtoll(at + strlen(label), NULL, 10) : 0;
}

static int64_t machine_threads(void) {
    return figure("/proc/loadavg", "/");
}

struct rlimit runaway_process_limit(const struct policy *p) {
    struct rlimit limit;
    getrlimit(RLIMIT_NPROC, &limit);
    /* It counts all of the user's threads, so it leaves room for others' to grow. */
    rlim_t most = (rlim_t)(THREADS_PER_PROCESS * (machine_threads() + p->most_processes));
    if (p->most_processes && most < limit.rlim_cur)
        limit.rlim_cur = most;
    return limit;
}

void runaway_volunteer(pid_t pid) {
    auto_mem char *path = mem_format("/proc/%d/oom_score_adj", pid);
    auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
    (void)!write(fd, "1000", 4);
}

/* In KiB. Pages that forks share are counted once. */
static int64_t memory_of(pid_t pid) {
    auto_mem char *file = mem_format("/proc/%d/smaps_rollup", pid);
    return figure(file, "\nPss_Anon:");
}

/* group 0 is all of them. They are stopped first, or a bomb would fill each place that we free. */
static void end_group(pid_t group, pid_t spared) {
    size_t before = 0;
    for (int pass = 1;; pass++) {
        auto_mem struct kin *below = tree_descendants(getpid());
        size_t count = 0;
        for (const struct kin *k = below; k->pid; k++)
            count += k->pid != spared && (!group || k->group == group) && !kill(k->pid, SIGSTOP);
        bool settled = count == before || pass == MOST_PASSES;
        for (const struct kin *k = below; settled && k->pid; k++)
            if (k->pid != spared && (!group || k->group == group))
                kill(k->pid, SIGKILL);
        if (settled)
            return;
        before = count;
    }
}

/* The child that we started, from which pid descends unless it is an orphan. */
static pid_t child_above(const struct broker *b, pid_t pid) {
    struct kin kin = { .parent = pid };
    while (b->domains > 1 && tree_look_up(kin.parent, &kin))
        if (kin.parent == getpid())
            return kin.pid;
    return b->first_child;
}

static int compare_groups(const void *a, const void *b) {
    return ((const struct kin *)a)->group - ((const struct kin *)b)->group;
}

/* weigh is NULL to count processes. True if they were past most. */
static bool enforce(const struct broker *b, pid_t spared, int64_t (*weigh)(pid_t), int64_t most,
                    const char *sentence) {
    auto_mem struct kin *below = tree_descendants(getpid());
    size_t count = 0;
    while (below[count].pid)
        count++;
    qsort(below, count, sizeof *below, compare_groups);
    int64_t total = 0, heaviest = 0, sum = 0;
    const struct kin *culprit = NULL;
    for (const struct kin *k = below; k->pid; k++) {
        int64_t weight = k->zombie || k->pid == spared ? 0 : weigh ? weigh(k->pid) : 1;
        sum = weight + (k > below && k[-1].group == k->group ? sum : 0);
        total += weight;
        if (sum > heaviest)
            heaviest = sum, culprit = k;
    }
    if (total <= most || !culprit)
        return false;
    denials_note(b->denials, child_above(b, culprit->pid), DENIED_LIMIT, sentence);
    /* A runaway whose processes each lead a group has no heaviest one. */
    end_group(total - heaviest > most ? 0 : culprit->group, spared);
    return true;
}

/* Our descendants are looked at only if the whole machine is past the limit. */
int64_t runaway_check(const struct broker *b, pid_t spared) {
    const struct policy *p = b->policy;
    int64_t start = clock_ms(), all = figure("/proc/meminfo", "MemTotal:");
    int64_t memory = p->most_memory < 0 ? all / 4 * 3 : p->most_memory * (int64_t)KIB;
    auto_mem char *many = mem_format("ended a command, since tools had more than %" PRId64
                                     " processes; --tool-processes raises that",
                                     p->most_processes);
    auto_mem char *much = mem_format("ended a command, since tools held more than %" PRId64
                                     " MiB of memory; --tool-memory raises that",
                                     memory / (int64_t)KIB);
    bool ended = p->most_processes && machine_threads() > p->most_processes &&
                 enforce(b, spared, NULL, p->most_processes, many);
    if (!ended && memory && figure("/proc/meminfo", "AnonPages:") > memory)
        ended = enforce(b, spared, memory_of, memory, much);
    int64_t now = clock_ms(), rest = ended ? 0 : (now - start) * REST_FACTOR;
    return now + (rest < RUNAWAY_CHECK_MS       ? RUNAWAY_CHECK_MS
                  : rest > 8 * RUNAWAY_CHECK_MS ? 8 * RUNAWAY_CHECK_MS
                                                : rest);
}
