#include "scheduler/jobs.h"

#include <signal.h>

#include "base/mem.h"
#include "confine/jobs.h"
#include "os/process.h"
#include "text/text.h"

enum { LONGEST_COMMAND = 200 };

/* Wardens and runners are forks of this process, and so have its command line. */
static bool is_ours(pid_t pid) {
    auto_buf struct buf own = { 0 }, its = { 0 };
    jobs_command(getpid(), &own);
    jobs_command(pid, &its);
    return span_equal(buf_span(&own), buf_span(&its));
}

/* A busy runner's command is the newest of its children that leads a group. */
static bool is_call_under_way(const struct scheduler *d, const struct kin *k) {
    bool busy = false;
    for (size_t i = 0; i < d->slot_count; i++)
        busy = busy || (d->slots[i].call && d->slots[i].runner->proc->pid == k->parent);
    if (!busy || k->group != k->pid)
        return false;
    auto_mem struct kin *below = tree_descendants(k->parent);
    for (const struct kin *other = below; other->pid; other++)
        if (other->parent == k->parent && other->group == other->pid && other->pid > k->pid)
            return false;
    return true;
}

/* Appends its command line, if it is a job. Our own children are helpers, and a bare cat is what
 * bash leaves to drain a job's output. */
static bool is_job(const struct scheduler *d, const struct kin *k, struct buf *command) {
    if (k->zombie || k->parent == getpid() || is_call_under_way(d, k) || is_ours(k->pid) ||
        !is_ours(k->parent))
        return false;
    jobs_command(k->pid, command);
    return command->len && !span_is(buf_span(command), "cat ");
}

void scheduler_list_jobs(struct scheduler *d) {
    auto_mem struct kin *all = tree_descendants(getpid());
    emit_record(&d->out, "jobs");
    emit_array(&d->out, "jobs");
    for (const struct kin *k = all; k->pid; k++) {
        auto_buf struct buf command = { 0 }, masked = { 0 };
        if (!is_job(d, k, &command))
            continue;
        struct span shown = masks_hide(&d->masks, buf_span(&command), &masked);
        emit_object(&d->out, NULL);
        emit_int(&d->out, "id", k->pid);
        emit_text(&d->out, "command", span_trim(utf8_head(shown, LONGEST_COMMAND)));
        emit_object_end(&d->out);
    }
    emit_array_end(&d->out);
    emit_end(&d->out);
}

void scheduler_stop_job(struct scheduler *d, int64_t id) {
    auto_buf struct buf command = { 0 };
    struct kin job;
    if (id <= 0 || id > INT32_MAX || !tree_below((pid_t)id, getpid()) ||
        !tree_look_up((pid_t)id, &job) || !is_job(d, &job, &command)) {
        record_notice(&d->out, "warning", "there is no job %lld; it may have ended", (long long)id);
        return;
    }
    bool again = d->stopped_job == job.pid;
    auto_mem struct kin *below = tree_descendants(job.pid);
    kill(job.pid, again ? SIGKILL : SIGTERM);
    for (const struct kin *k = below; k->pid; k++)
        kill(k->pid, again ? SIGKILL : SIGTERM);
    d->stopped_job = job.pid;
    record_notice(&d->out, "info",
                  again ? "Killed job %d." : "Told job %d to end; stop it again to kill it.",
                  job.pid);
}
