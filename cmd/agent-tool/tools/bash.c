#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "files/place.h"
#include "files/seen.h"
#include "io/paths.h"
#include "io/waits.h"
#include "os/process.h"
#include "record/call.h"
#include "shell/shell.h"
#include "text/text.h"

enum {
    DEFAULT_SECONDS = 120,
    BACKGROUND_MS = 500, /* in which a command that cannot start fails as a call */
    NEWS_BYTES = 2000,   /* of a job's output, where its end is told with another result */
    MOST_WORDS = 32,     /* of a command, that are tried as names of files */
};

struct bash_args {
    const char *command;
    int64_t timeout;
    bool parallel, background;
    struct span allow_read, allow_write, allow_host; /* settled by confine/permit.c before we run */
    bool allow_ssh, allow_git_hooks, allow_gpg, allow_registries, unconfined;
};

static const struct field fields[] = {
    { "command", FIELD_STRING, offsetof(struct bash_args, command), REQUIRED },
    { "timeout", FIELD_COUNT, offsetof(struct bash_args, timeout), OPTIONAL,
      "Seconds, default 120" },
    { "parallel", FIELD_BOOL, offsetof(struct bash_args, parallel), OPTIONAL,
      "May overlap other calls" },
    { "background", FIELD_BOOL, offsetof(struct bash_args, background), UNLISTED },
    { "allow_write", FIELD_STRINGS, offsetof(struct bash_args, allow_write), OPTIONAL,
      "Ask for folders that were refused" },
    { "allow_host", FIELD_STRINGS, offsetof(struct bash_args, allow_host), OPTIONAL,
      "Likewise, HOST[:PORT]" },
    { "allow_ssh", FIELD_BOOL, offsetof(struct bash_args, allow_ssh), OPTIONAL },
    { "allow_read", FIELD_STRINGS, offsetof(struct bash_args, allow_read), OPTIONAL },
    { "allow_git_hooks", FIELD_BOOL, offsetof(struct bash_args, allow_git_hooks), OPTIONAL },
    /* A refusal names these when they would help. */
    { "allow_gpg", FIELD_BOOL, offsetof(struct bash_args, allow_gpg), UNLISTED },
    { "allow_registries", FIELD_BOOL, offsetof(struct bash_args, allow_registries), UNLISTED },
    { "unconfined", FIELD_BOOL, offsetof(struct bash_args, unconfined), UNLISTED },
    { 0 },
};

/* A file that the command names, and whose whole text it printed, has been seen as well as by read.
 */
static void note_printed_files(struct call *call, const char *command) {
    auto_mem char *copy = mem_strdup(command);
    char *rest = copy, *word;
    for (int i = 0; i < MOST_WORDS && (word = strtok_r(i ? NULL : copy, " \t\n'\";&|<>()", &rest));
         i++) {
        auto_mem char *folder = mem_strdup(call->setup->cwd);
        call_follow_cd(span_head(span_of(command), (size_t)(word - copy)), &folder);
        auto_mem char *path = paths_resolve(folder, word);
        auto_buf struct buf bytes = { 0 }, masked = { 0 };
        struct stat st;
        if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || st.st_size == 0 ||
            (size_t)st.st_size > CLIP_BYTES ||
            place_read(path, CLIP_BYTES, &bytes, &(struct error){ 0 }) < 0)
            continue;
        struct span text = masks_hide(call->masks, buf_span(&bytes), &masked);
        if (memmem(call->content.data, call->content.len, text.ptr, text.len))
            seen_note(&call->notes, call->setup->workspace, path, buf_span(&bytes), 1, SEEN_TO_END);
    }
}

/* The command that this runner is following, and its first line. Between calls it is a job. */
static struct shell *shell;
static char *title;
static int last_status; /* of the command that ended last */

/* It is said at the first move, before a model can rely on it, and whenever one seems to have. */
static void name_folder(struct call *call, const char *command, int status) {
    static bool moved_before, said;
    auto_mem char *folder = mem_strdup(call->setup->cwd);
    call_follow_cd(span_of(command), &folder);
    const char *last = command;
    for (const char *at = command; (at = strpbrk(at, ";&\n")) && at[strspn(at, ";& \n")];)
        last = at += strspn(at, ";& \n");
    bool moves = strstr(command, "cd "), lost = strstr(buf_str(&call->content), "No such file");
    if (span_starts(span_of(last), "cd ") || (!said && strcmp(folder, call->setup->cwd) != 0) ||
        (!moves && (status ? lost || moved_before : lost && said))) {
        tool_remark(call, "each command starts in %s; cd does not carry over", call->setup->cwd);
        said = true;
    }
    moved_before = moves;
}

/* The shell has ended or, if result is -1, is to be stopped. command is NULL for a job. */
static int conclude(struct call *call, const char *command, int result, struct error *err) {
    if (result < 0)
        shell_stop(shell);
    int status = last_status = shell_wait(shell);
    bool printed = shell->clip.total > 0;
    shell_report(shell);
    if (command && call->seen && printed)
        note_printed_files(call, command);
    if (command && result == 0)
        name_folder(call, command, status);
    shell_leave_jobs(shell, result == 0);
    shell_free(take_mem(&shell));
    call->attend = NULL;
    if (result < 0)
        return -1;
    emit_int(&call->details, "exit_code", status);
    if (status == 0 && !command)
        tool_remark(call, "exit code 0");
    return status ? fail(err, ERR_INPUT, "[exit code %d]", status) : 0;
}

static int attend(struct call *call, struct error *err) {
    if (shell_follow(shell, CLOCK_NEVER, call->cancel_fd, err) < 0)
        return 0;
    call->room = NEWS_BYTES;
    tool_remark(call, "job %d has ended: %s", shell->proc->pid, title);
    return conclude(call, NULL, 0, err);
}

/* Time spent waiting for the user's answer does not count. waited is its total at the start. */
static int follow_command(struct call *call, int64_t deadline, int64_t waited, struct error *err) {
    enum { RECHECK_MS = 200 };
    for (int64_t until = deadline;;) {
        int result = shell_follow(shell, until, call->cancel_fd, err);
        int64_t now = clock_ms(), total = result < 0 ? confine_waited_ms() : waited;
        if (total == waited || err->kind != ERR_TIMEOUT)
            return result;
        deadline += total - waited;
        waited = total;
        until = deadline > now + RECHECK_MS ? deadline : now + RECHECK_MS;
    }
}

static int keep_as_job(struct call *call) {
    pid_t id = shell->proc->pid;
    shell_report(shell);
    tool_remark(call,
                "still running, as job %d; a later result will tell its end. The command "
                "`wait %d` waits for that, and `kill %d` stops it",
                id, id, id);
    emit_int(&call->details, "job", id);
    emit_bool(&call->details, "left_jobs", true);
    call->attend = attend;
    return 0;
}

/* A job that was started with & is no child of ours, so its status is not known. Returns 1 if it
 * has ended. */
static int await_other(struct call *call, pid_t id, int64_t deadline, struct error *err) {
    auto_fd int exit_fd = os_exit_fd(id);
    auto_waits struct waits w = { 0 };
    bool ended = exit_fd < 0, cancelled = false;
    while (!ended && !cancelled && clock_ms() < deadline) {
        waits_add(&w, exit_fd, POLLIN, &ended);
        waits_add(&w, call->cancel_fd, POLLIN, &cancelled);
        waits_until(&w, deadline);
        waits_wait(&w);
    }
    if (cancelled)
        return fail(err, ERR_CANCELLED, "cancelled; the job goes on");
    tool_remark(call, "job %d is %s running", id, ended ? "no longer" : "still");
    return ended;
}

/* The scheduler sends a runner that has a job only the orders for that job. */
static int obey(struct call *call, struct job_order order, int64_t deadline, struct error *err) {
    if (order.verb == ORDER_KILL) {
        tool_remark(call, "stopped job %d", shell->proc->pid);
        conclude(call, NULL, -1, err);
        return 0;
    }
    if (shell_follow(shell, deadline, call->cancel_fd, err) == 0)
        return conclude(call, NULL, 0, err);
    keep_as_job(call);
    return err->kind == ERR_TIMEOUT ? 0 : fail(err, ERR_CANCELLED, "cancelled; the job goes on");
}

/* Carries out the order that a command starts with. Sets *rest, which the caller then owns, if
 * commands follow that are now to be run. */
static int run_order(struct call *call, struct job_order order, int64_t deadline, char **rest,
                     struct error *err) {
    enum { UNKNOWN_STATUS = 127 }; /* as bash has it */
    size_t details = call->details.len;
    int status = UNKNOWN_STATUS;
    if (shell) {
        int result = obey(call, order, deadline, err);
        if (!order.rest || (result < 0 && err->kind == ERR_CANCELLED))
            return result;
        status = shell ? -1 : order.verb == ORDER_KILL ? 0 : last_status;
        if (status > 0)
            tool_remark(call, "exit code %d", status);
    } else {
        int ended = await_other(call, order.id, deadline, err);
        if (ended < 0 || !order.rest)
            return ended < 0 ? -1 : 0;
        status = ended && strchr(";\n", *order.rest) ? status : -1;
        if (ended && status < 0)
            tool_remark(call, "this shell cannot know its status");
    }
    if (status < 0) {
        tool_remark(call, "the commands after the wait were not run");
        return 0;
    }
    buf_resize(&call->details, details); /* they are to be those of the rest */
    *rest = mem_format("(exit %d) %s", status, order.rest);
    return 0;
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct bash_args *args = input;
    bool unlimited =
        (call->whole || call->check) && !args->timeout; /* a CI job has a limit of its own */
    int64_t seconds = args->timeout ? tool_seconds(args->timeout, call->whole) : DEFAULT_SECONDS;
    int64_t deadline = unlimited ? CLOCK_NEVER : clock_ms() + seconds * 1000;
    struct job_order order = job_order_of(args->command);
    auto_mem char *rest = NULL;
    if (shell || (order.verb == ORDER_WAIT && order.id && !call->whole)) {
        int result = run_order(call, order, deadline, &rest, err);
        if (!rest)
            return result;
    }

    int64_t waited = confine_waited_ms();
    if (!(shell = shell_run(call, rest ? rest : args->command, err)))
        return -1;
    bool leaves = args->background && call->may_keep_job;
    int result = follow_command(call, leaves ? clock_ms() + BACKGROUND_MS : deadline, waited, err);
    bool slow = result < 0 && err->kind == ERR_TIMEOUT;
    if (slow && call->may_keep_job) {
        free(title);
        title = span_dup(
            utf8_head(span_head(span_of(args->command), strcspn(args->command, "\n")), 100));
        return keep_as_job(call);
    }
    if (slow)
        error_set(err, ERR_TIMEOUT,
                  "stopped after %" PRId64 " s; give a longer timeout, or run it in the background",
                  seconds);
    return conclude(call, args->command, result, err);
}

const struct tool tool_bash = {
    .name = "bash",
    .summary = "Run a command in a fresh bash, with no stdin or terminal. With & or past its "
               "timeout it goes on as a job.",
    .fields = fields,
    .args_size = sizeof(struct bash_args),
    .run = run,
    .reach = REACH_ANY,
    .parallel = "parallel",
    .seconds = DEFAULT_SECONDS,
};
