#include "shell/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "confine/jobs.h"
#include "io/fd.h"
#include "io/waits.h"
#include "os/files.h"
#include "os/process.h"
#include "text/encode.h"
#include "text/text.h"

enum {
    DRAIN_MS = 100, /* for a job that still holds the pipe when the shell has ended */
    STOP_POLL_MS = 10,
    DELTA_MS = 50,
    DELTA_BYTES = 8192,
    CHUNK = 64 * 1024,
    MOST_JOBS = 10,
};

#define FLOOD_BYTES MIB /* the widest pipe that the kernel gives by default */

void shell_free(struct shell *s) {
    if (!s)
        return;
    proc_free(s->proc);
    drop_fd(&s->pipes[OUT]);
    drop_fd(&s->pipes[ERRORS]);
    clip_free(&s->clip);
    spill_free(&s->spill);
    drop_fd(&s->flood[0]);
    drop_fd(&s->flood[1]);
    drop_fd(&s->null);
    buf_free(&s->chunk);
    buf_free(&s->masked);
    buf_free(&s->unsent);
    free(s);
}

static bool keeps_errors_apart(const struct call *call) {
    struct stat out, errors;
    return call->whole && fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           (out.st_dev != errors.st_dev || out.st_ino != errors.st_ino);
}

static int open_pipe(int *ours, int *theirs, struct error *err) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail(err, ERR_IO, "cannot make a pipe: %m");
    *ours = ends[0];
    *theirs = ends[1];
    return 0;
}

/* GPT models expect a command of this name. Where it is all of a call, call_normalize() has made
 * that an edit. It runs within our sandbox, where the config is unreadable. The function is on the
 * first line, so that bash's line numbers stay right. What follows a failed patch is not run. */
static char *with_apply_patch(const struct call *call, const char *command) {
    if (!strstr(command, "apply_patch"))
        return mem_strdup(command);
    auto_mem char *program = proc_sibling("agent-tool");
    auto_buf struct buf full = { 0 };
    buf_puts(&full, "apply_patch() { XDG_CONFIG_HOME=/nonexistent XDG_STATE_HOME=/nonexistent");
    shell_add_word(&full, program);
    buf_printf(&full, " edit -N --sandbox off unseen=%s \"patch=${1:-$(cat)}\" || exit; }; %s",
               call->seen ? "true" : "false", command);
    return buf_take(&full);
}

static int start(struct shell *s, const char *typed, struct error *err) {
    auto_mem char *command = with_apply_patch(s->call, typed);
    auto_fd int out = -1, errors = -1;
    if (open_pipe(&s->pipes[OUT], &out, err) < 0 ||
        (keeps_errors_apart(s->call) && open_pipe(&s->pipes[ERRORS], &errors, err) < 0))
        return -1;
    struct proc_spec spec = { .argv = (char *[]){ "bash", "-c", "--", command, NULL },
                              .in = { PROC_NULL },
                              .out = { PROC_FD, out },
                              .errors = { PROC_FD, errors < 0 ? out : errors },
                              .group = PROC_OWN_SESSION,
                              .death_signal = SIGTERM,
                              .prepare = confine_step_down };
    if ((s->proc = proc_start(&spec, err)))
        return 0;
    if (errno == E2BIG)
        return fail(err, ERR_TOO_BIG, "the command is too long; write it to a file and run that");
    return -1;
}

/* Nobody could leave an editor or a pager. A command can still name an editor of its own. */
static void forbid_interaction(void) {
    static const char *const editors[] = { "EDITOR",     "VISUAL",    "GIT_EDITOR", "HGEDITOR",
                                           "SVN_EDITOR", "JJ_EDITOR", "KUBE_EDITOR" };
    static const char *const pagers[] = { "PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER" };
    for (size_t i = 0; i < COUNT_OF(editors); i++)
        setenv(editors[i], "true", true);
    for (size_t i = 0; i < COUNT_OF(pagers); i++)
        setenv(pagers[i], "cat", true);
    unsetenv("GIT_SEQUENCE_EDITOR");
}

/* The user's sequence.editor outranks GIT_EDITOR. GIT_SEQUENCE_EDITOR would outrank a command's own
 * git -c too, so it is overridden as config. */
static void override_sequence_editor(void) {
    static bool done;
    if (done)
        return;
    const char *given = getenv("GIT_CONFIG_COUNT");
    unsigned long count = given ? strtoul(given, NULL, 10) : 0;
    auto_mem char *key = mem_format("GIT_CONFIG_KEY_%lu", count);
    auto_mem char *value = mem_format("GIT_CONFIG_VALUE_%lu", count);
    auto_mem char *more = mem_format("%lu", count + 1);
    setenv(key, "sequence.editor", true);
    setenv(value, "f() { eval \"$GIT_EDITOR\" '\"$@\"'; }; f", true);
    setenv("GIT_CONFIG_COUNT", more, true);
    done = true;
}

struct shell *shell_run(struct call *call, const char *command, struct error *err) {
    struct shell *s = mem_new(sizeof *s);
    *s = (struct shell){ call, .pipes = { -1, -1 }, .spill = { -1 }, .flood = { -1, -1 },
                         .null = -1 };
    forbid_interaction();
    if (strstr(command, "rebase"))
        override_sequence_editor();
    if (start(s, command, err) == 0)
        return s;
    shell_free(s);
    return NULL;
}

static bool may_spill(const struct shell *s) {
    return !s->call->private && !s->call->whole;
}

static void send_delta(struct shell *s) {
    struct span text = utf8_complete(buf_span(&s->unsent));
    tool_delta(s->call, utf8_tail(text, DELTA_BYTES));
    buf_drop(&s->unsent, text.len);
    s->next_delta = clock_ms() + DELTA_MS;
}

static int keep(struct shell *s, int which, struct span bytes, struct error *err) {
    if (may_spill(s) && s->clip.total + bytes.len > CLIP_BYTES) {
        if (s->clip.total <= CLIP_BYTES)
            spill_add(&s->spill, buf_span(&s->clip.head));
        spill_add(&s->spill, bytes);
    }
    clip_add(&s->clip, bytes);
    if (s->call->deltas) {
        if (s->unsent.len + bytes.len > 16 * DELTA_BYTES)
            buf_drop(&s->unsent, bytes.len > DELTA_BYTES ? s->unsent.len : s->unsent.len / 2);
        buf_add(&s->unsent, utf8_tail(bytes, 2 * DELTA_BYTES));
    }
    if (which == ERRORS)
        return fd_write(STDERR_FILENO, bytes, err);
    return s->call->whole ? tool_print(s->call, bytes, err) : 0;
}

static size_t move_bytes(int from, int to, size_t count) {
    ssize_t moved = os_move_bytes(from, to, count);
    return moved < 0 ? 0 : (size_t)moved;
}

/* A read() holds the pipe's lock while it copies, which stalls the writer. So a flood's pages first
 * move to a pipe of our own. Once nothing more is spilled, they are dropped from there, but for the
 * end that may be shown. Returns how much is left to read from s->flood. */
static size_t skim(struct shell *s, int pipe, bool *dropped) {
    if (s->clip.total <= CLIP_BYTES)
        return 0;
    if (s->flood[0] < 0 && pipe2(s->flood, O_CLOEXEC) == 0) {
        s->null = open("/dev/null", O_WRONLY | O_CLOEXEC);
        os_widen_pipe(pipe, FLOOD_BYTES);
        os_widen_pipe(s->flood[1], FLOOD_BYTES);
    }
    size_t held = move_bytes(pipe, s->flood[1], FLOOD_BYTES);
    if (s->call->whole || held <= CHUNK || (may_spill(s) && !s->spill.stopped))
        return held;
    size_t count = move_bytes(s->flood[0], s->null, held - CHUNK);
    s->taken += count;
    clip_skip(&s->clip, count + s->chunk.len);
    buf_resize(&s->chunk, 0);
    *dropped = true;
    return held - count;
}

static int take_output(struct shell *s, int which, struct error *err) {
    bool dropped = false;
    size_t held = skim(s, s->pipes[which], &dropped);
    int result = 0;
    do {
        ssize_t got = read(held ? s->flood[0] : s->pipes[which], buf_room(&s->chunk, CHUNK), CHUNK);
        if (got <= 0) {
            drop_fd(&s->pipes[which]);
            break;
        }
        held -= held ? (size_t)got : 0;
        s->taken += (size_t)got;
        buf_resize(&s->chunk, s->chunk.len + (size_t)got);
        struct span rest = buf_span(&s->chunk);
        struct span text = masks_hide_start(s->call->masks, &rest, &s->masked);
        /* After a gap, the first bytes may be the second half of a secret. */
        struct span torn = span_head(text, dropped ? s->call->masks->longest : 0);
        if (dropped)
            clip_skip(&s->clip, torn.len);
        dropped = false;
        result |= keep(s, which, span_skip(text, torn.len), err);
        buf_drop(&s->chunk, s->chunk.len - rest.len);
    } while (held);
    return result;
}

/* Takes output until deadline, or until the shell ends or, if it has, the pipes do. */
int shell_follow(struct shell *s, int64_t deadline, int cancel_fd, struct error *err) {
    bool running = s->proc->status < 0;
    auto_waits struct waits w = { 0 };
    while (running || s->pipes[OUT] >= 0 || s->pipes[ERRORS] >= 0) {
        bool readable[PIPES], ended, cancelled;
        for (int i = 0; i < PIPES; i++)
            waits_add(&w, s->pipes[i], POLLIN, &readable[i]);
        waits_add(&w, running ? s->proc->exit_fd : -1, POLLIN, &ended);
        waits_add(&w, cancel_fd, POLLIN, &cancelled);
        bool owed = utf8_complete(buf_span(&s->unsent)).len > 0 && s->next_delta < deadline;
        waits_until(&w, owed ? s->next_delta : deadline);
        waits_wait(&w);
        for (int i = 0; i < PIPES; i++)
            if (readable[i] && take_output(s, i, err) < 0)
                return -1;
        int64_t now = clock_ms();
        if (s->unsent.len && now >= s->next_delta)
            send_delta(s);
        if (ended)
            return 0;
        if (cancelled)
            return fail(err, ERR_CANCELLED, "cancelled; the command was stopped");
        if (now >= deadline)
            return fail(err, ERR_TIMEOUT, "timed out");
    }
    return 0;
}

/* All that the shell wrote counts, however slowly it is taken. Its jobs get only a moment. */
int shell_wait(struct shell *s) {
    struct error ignored;
    int status = proc_wait(s->proc);
    for (int i = 0; i < PIPES; i++) {
        int waiting = 0;
        if (s->pipes[i] >= 0)
            ioctl(s->pipes[i], FIONREAD, &waiting);
        for (uint64_t end = s->taken + (uint64_t)waiting; s->pipes[i] >= 0 && s->taken < end;)
            take_output(s, i, &ignored);
    }
    shell_follow(s, clock_ms() + DRAIN_MS, -1, &ignored);
    keep(s, OUT, masks_hide(s->call->masks, buf_span(&s->chunk), &s->masked), &ignored);
    return status;
}

void shell_stop(struct shell *s) {
    proc_signal(s->proc, SIGTERM);
    int64_t deadline = clock_ms() + CONFINE_GRACE_MS;
    if (shell_follow(s, deadline, -1, &(struct error){ 0 }) == 0)
        proc_wait(s->proc);
    /* The shell's children get the same time. A group keeps its number while it has members. */
    while (kill(-s->proc->pid, 0) == 0 && clock_ms() < deadline) {
        shell_follow(s, clock_ms() + STOP_POLL_MS, -1, &(struct error){ 0 });
        waits_one(-1, 0, STOP_POLL_MS);
    }
    kill(-s->proc->pid, SIGKILL);
}

struct job_log {
    const struct masks *masks;
    struct spill spill;
};

static int log_jobs(void *context) {
    struct job_log *log = context;
    auto_buf struct buf held = { 0 }, masked = { 0 };
    os_close_others((int[]){ log->spill.fd }, log->spill.fd >= 0);
    signal(SIGTERM, SIG_IGN); /* a job may print as it ends */
    for (ssize_t got; (got = read(STDIN_FILENO, buf_room(&held, CHUNK), CHUNK)) > 0;) {
        if (log->spill.stopped)
            continue;
        buf_resize(&held, held.len + (size_t)got);
        struct span rest = buf_span(&held);
        spill_add(&log->spill, masks_hide_start(log->masks, &rest, &masked));
        buf_drop(&held, held.len - rest.len);
    }
    spill_add(&log->spill, masks_hide(log->masks, buf_span(&held), &masked));
    return 0;
}

/* Jobs that hold the pipe get a reader, or they would die of SIGPIPE at their next line. */
static void follow_jobs(struct shell *s) {
    struct job_log log = { s->call->masks, { .fd = -1, .stopped = !may_spill(s) } };
    spill_add(&log.spill, span_of(""));
    struct proc_spec spec = { .body = log_jobs,
                              .context = &log,
                              .in = { PROC_FD, s->pipes[OUT] },
                              .out = { PROC_NULL },
                              .errors = { PROC_NULL },
                              .death_signal = PROC_OUTLIVES };
    struct proc *reader = proc_start(&spec, &(struct error){ 0 });
    if (reader)
        proc_abandon(reader);
    if (reader && log.spill.path) {
        tool_remark(s->call, "what jobs print from now on goes to %s", log.spill.path);
        emit_str(&s->call->details, "log", log.spill.path);
    }
    spill_free(&log.spill);
}

/* Appends text without escape sequences. A carriage return starts a new line, but a progress bar
 * keeps only its last frame. */
static void add_plain(struct buf *out, struct span text) {
    while (text.len) {
        const char *lf = memchr(text.ptr, '\n', text.len);
        struct span line = lf ? span_between(text.ptr, lf + 1) : text;
        text = span_skip(text, line.len);
        for (const char *cr; (cr = memchr(line.ptr, '\r', line.len));) {
            struct span frame = span_between(line.ptr, cr), rest = span_skip(line, frame.len + 1);
            if (span_trim(rest).len == 0)
                break;
            if (span_trim(frame).len && !memchr(frame.ptr, '%', frame.len)) {
                plain_add(out, frame);
                buf_putc(out, '\n');
            }
            line = rest;
        }
        if (memchr(line.ptr, '\033', line.len))
            plain_add_document(out, line);
        else
            buf_add(out, line);
    }
}

static void report_output(struct shell *s) {
    struct call *call = s->call;
    auto_buf struct buf shown = { 0 }, plain = { 0 };
    s->clip.room = call->room;
    bool cut = clip_render(&s->clip, &shown);
    add_plain(&plain, buf_span(&shown));
    clip_repeats(&call->content, buf_span(&plain));
    if (s->clip.total == 0)
        tool_remark(call, "no output");
    if (!cut || !may_spill(s))
        return;
    if (s->clip.total <= CLIP_BYTES)
        spill_add(&s->spill, buf_span(&s->clip.head));
    if (!s->spill.path)
        return;
    if (s->spill.stopped)
        tool_remark(call, "the first %zu bytes are in %s", s->spill.size, s->spill.path);
    else
        tool_remark(call, "the whole output is in %s", s->spill.path);
    emit_str(&call->details, "spill", s->spill.path);
}

void shell_report(struct shell *s) {
    send_delta(s);
    report_output(s);
    clip_free(&s->clip);
    spill_free(&s->spill);
    s->clip = (struct clip){ 0 };
    s->spill = (struct spill){ .fd = -1 };
}

static void report_jobs(struct shell *s) {
    auto_buf struct buf jobs = { 0 }, orphans = { 0 };
    jobs_list(s->proc->pid, &jobs);
    if (jobs.len)
        emit_bool(&s->call->details, "left_jobs", true);
    struct span rest = masks_hide(s->call->masks, buf_span(&jobs), &s->masked), job;
    for (int i = 0; i < MOST_JOBS && span_split(&rest, '\n', &job); i++) {
        tool_remark(s->call, "still running: %.*s", SPAN_ARG(utf8_head(job, 100)));
        struct kin k;
        if (tree_look_up((pid_t)strtol(job.ptr, NULL, 10), &k) && k.parent == getppid())
            emit_text(&orphans, NULL, utf8_head(job, 100));
    }
    emit_elements(&s->call->details, "started", &orphans);
    if (rest.len)
        tool_remark(s->call, "and %zu more", span_count_lines(rest));
}

void shell_leave_jobs(struct shell *s, bool list) {
    if (list)
        report_jobs(s);
    if (s->pipes[OUT] >= 0 && !s->call->whole)
        follow_jobs(s);
}

struct job_order job_order_of(const char *command) {
    struct span all = span_trim(span_of(command)), verb, word;
    const char *more = all.ptr;
    while (more < all.ptr + all.len && !strchr(";\n", *more) && strncmp(more, "&&", 2) != 0 &&
           strncmp(more, "||", 2) != 0)
        more++;
    struct span rest = span_between(all.ptr, more);
    if (!span_split(&rest, ' ', &verb) || !(span_is(verb, "wait") || span_is(verb, "kill")))
        return (struct job_order){ 0 };
    struct job_order order = { span_is(verb, "wait") ? ORDER_WAIT : ORDER_KILL };
    order.rest = more < all.ptr + all.len ? more : NULL;
    while (span_split(&rest, ' ', &word)) {
        auto_mem char *text = span_dup(word);
        if (!*text || word_among(text, "-- -9 -15 -KILL -TERM -SIGKILL -SIGTERM 2>/dev/null"))
            continue;
        char *end;
        long id = strtol(text + strspn(text, "%-"), &end, 10);
        if (*end || id <= 0 || id > INT32_MAX || order.id)
            return (struct job_order){ 0 };
        /* %1 is a shell's own numbering, and no process to wait for. */
        order.id = *text == '%' && id < 100 && order.verb == ORDER_WAIT ? 0 : (pid_t)id;
    }
    return order.id || (order.verb == ORDER_WAIT && !order.rest) ? order : (struct job_order){ 0 };
}
