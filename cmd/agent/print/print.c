#include "print/print.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/fd.h"
#include "link/link.h"
#include "os/process.h"
#include "print/slash.h"
#include "print/view.h"

enum { SILENCE_MS = 1000, FRAME_MS = 250 };

/* A sign of life on stderr while a run has nothing to show. */
struct spinner {
    int64_t began;
    int64_t due;      /* when to call spinner_turn(); CLOCK_NEVER where it cannot be shown */
    int64_t retry_at; /* until then it counts down */
    unsigned turns;
    bool shown;
};

static struct spinner spinner_start(bool wanted) {
    const char *term = getenv("TERM");
    bool able = wanted && term && *term && strcmp(term, "dumb") != 0 && isatty(STDERR_FILENO);
    return (struct spinner){ clock_ms(), able ? clock_ms() + SILENCE_MS : CLOCK_NEVER };
}

/* Draws the next frame, if line_free says that the cursor is at the start of an empty line. */
static void spinner_turn(struct spinner *s, bool line_free) {
    int64_t now = clock_ms();
    s->due = now + FRAME_MS;
    /* A background job draws no spinner, which would overwrite the shell's prompt. */
    s->shown = line_free && tcgetpgrp(STDERR_FILENO) == getpgrp();
    bool waits = now < s->retry_at;
    if (s->shown)
        dprintf(STDERR_FILENO, "\r  %c %s%lld s\033[K", "|/-\\"[s->turns++ % 4],
                waits ? "asking again in " : "",
                (long long)(waits ? s->retry_at - now + 999 : now - s->began) / 1000);
}

/* Call before writing anything else. It comes back after a silence. */
static void spinner_hide(struct spinner *s) {
    if (s->shown)
        dprintf(STDERR_FILENO, "\r\033[K");
    s->shown = false;
    s->due = s->due == CLOCK_NEVER ? CLOCK_NEVER : clock_ms() + SILENCE_MS;
}

/* Longer than the supervisor waits before it kills a stage that will not stop. */
enum { STOP_GRACE_MS = 10000 };

struct print_run {
    struct link *loop;
    struct view view;
    struct spinner spinner;
    int signals;
    int interrupted_by; /* the first signal, or 0 */
    int64_t deadline;   /* for the supervisor to heed a cancel */
    struct buf command; /* the prompt, if it is a slash command, until the catalog has come */
    bool runless;       /* that command starts no run, so the loop gives no result */
    bool to_pipe;
    struct error lost; /* why stdout takes no more */
};

static void run_free(struct print_run *run) {
    link_free(run->loop);
    view_free(&run->view);
    buf_free(&run->command);
    drop_fd(&run->signals);
}

static struct view choose_view(const struct print_flags *flags) {
    struct winsize size = { 0 };
    bool watched = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0;
    enum view_format format = span_is(span_of(flags->output), "json")     ? VIEW_RESULT
                              : span_is(span_of(flags->output), "ndjson") ? VIEW_RECORDS
                              : isatty(STDOUT_FILENO)                     ? VIEW_STREAM
                                                                          : VIEW_ANSWER;
    return (struct view){
        .format = format,
        .activity = flags->verbose || (watched && !flags->quiet && format != VIEW_RECORDS),
        .width = size.ws_col,
    };
}

static void cancel(struct print_run *run) {
    run->deadline = clock_ms() + STOP_GRACE_MS;
    if (!run->loop->finishing)
        record_bare(&run->loop->out.data, "cancel");
    else if (run->runless)
        proc_signal(run->loop->proc, SIGTERM);
}

static void send_command(struct print_run *run, struct record catalog) {
    struct error why;
    int runs = slash_resolve(record_trust(span_trim(buf_span(&run->command))), catalog,
                             &run->loop->out.data, &why);
    buf_free(&run->command);
    if (runs < 0)
        view_abort(&run->view, &why);
    if ((run->runless = runs == 0))
        link_finish(run->loop);
}

/* A pipe is given only what it takes without blocking, so that a reader which has stalled cannot
 * make us deaf to signals. */
static int write_product(struct print_run *run, struct span bytes, struct error *err) {
    if (!run->to_pipe)
        return fd_write(STDOUT_FILENO, bytes, err);
    for (; bytes.len; bytes = span_skip(bytes, PIPE_BUF)) {
        auto_waits struct waits w = { 0 };
        bool writable;
        waits_add(&w, STDOUT_FILENO, POLLOUT, &writable);
        waits_add(&w, run->signals, POLLIN, NULL);
        if (waits_wait(&w) && !writable)
            return fail(err, ERR_CANCELLED, "interrupted while stdout was not being read");
        if (fd_write(STDOUT_FILENO, span_head(bytes, PIPE_BUF), err) < 0)
            return -1;
    }
    return 0;
}

static void flush(struct print_run *run) {
    struct view *v = &run->view;
    if (v->out.len || v->errors.len || v->finished)
        spinner_hide(&run->spinner);
    if (!run->lost.kind && write_product(run, buf_span(&v->out), &run->lost) < 0)
        cancel(run);
    buf_resize(&v->out, 0);
    if (run->lost.kind)
        buf_resize(&v->errors, 0); /* all that follows is about the cancelling */
    fd_flush(STDERR_FILENO, &v->errors, &(struct error){ 0 });
}

static void show_records(struct print_run *run) {
    struct record r;
    struct error bad;
    for (int got; (got = link_next(run->loop, &r, &bad)) != 0;) {
        if (got > 0)
            view_record(&run->view, r);
        if (got > 0 && run->command.len && record_is(r, "catalog") &&
            !raw_true(record_get(r, "pending")))
            send_command(run, r);
        if (run->view.retry_delay_ms)
            run->spinner.retry_at = clock_ms() + run->view.retry_delay_ms;
        run->view.retry_delay_ms = 0;
        if (run->view.errors.len)
            flush(run);
    }
    if (run->view.finished)
        link_finish(run->loop);
    flush(run);
}

/* Shows events until the supervisor has exited, so that its children have ended and the session is
 * unlocked. */
static int relay(struct print_run *run, struct error *err) {
    auto_waits struct waits w = { 0 };
    for (bool signalled, reader_left; !run->loop->in.ended;) {
        link_watch(run->loop, &w);
        waits_add(&w, run->signals, POLLIN, &signalled);
        waits_add(&w, run->to_pipe && !run->lost.kind ? STDOUT_FILENO : -1, 0, &reader_left);
        waits_until(&w, MIN(run->deadline, run->spinner.due));
        bool ready = waits_wait(&w);
        if (clock_ms() >= run->spinner.due)
            spinner_turn(&run->spinner, !run->view.mid_line && !run->view.finished);
        if (!ready && clock_ms() >= run->deadline)
            return fail(err, ERR_CANCELLED, "agent-loop did not stop, and was killed");
        if (!ready)
            continue;
        if (signalled) {
            if (run->interrupted_by || run->view.finished)
                return fail(err, ERR_CANCELLED, "interrupted");
            run->interrupted_by = signals_next(run->signals);
            cancel(run);
        }
        if (reader_left && run->view.finished) {
            run->to_pipe = false; /* the reader left after the result, which is no failure */
        } else if (reader_left) {
            error_set(&run->lost, ERR_CLOSED, "stdout was closed");
            cancel(run);
        }
        if (link_serve(run->loop, err) < 0)
            return -1;
        show_records(run);
    }
    int status = proc_wait(run->loop->proc);
    if (!run->view.finished && run->view.transcript.failure.kind)
        return fail(err, run->view.transcript.failure.kind, "%s",
                    run->view.transcript.failure.message);
    if (!run->view.finished && run->runless && status == 0 && !run->interrupted_by)
        view_abort(&run->view, NULL);
    if (!run->view.finished)
        return fail(
            err, run->interrupted_by ? ERR_CANCELLED : ERR_STAGE,
            "agent-loop ended with status %d before it gave a result; continue with 'agent -c'",
            status);
    return 0;
}

static int start(struct print_run *run, const struct opening *opening, jv flags,
                 struct error *err) {
    char *server = (char *)json_str(flags, "server");
    auto_mem char *program = proc_sibling(server ? "agent-serve" : "agent-loop");
    char *argv[] = { program, server ? "--connect" : NULL, server, NULL };
    run->loop = link_spawn((struct proc_spec){ argv }, err);
    if (!run->loop)
        return -1;
    run->loop->trusted = true;
    struct buf *out = &run->loop->out.data;
    opening_emit(out, opening, flags);
    bool live = run->view.format == VIEW_STREAM || run->view.format == VIEW_RECORDS;
    emit_bool(out, "deltas", live);
    emit_bool(out, "once", true);
    if (!live && !run->view.activity) /* events that we would not show */
        emit_raw(out, "mute",
                 span_of("[\"status\",\"assistant\",\"tool_call\",\"tool_start\","
                         "\"tool_result\"]"));
    emit_end(out);
    /* Sent at once, so that the stages start while stdin is read. relay() reports a dead loop. */
    outbox_send(&run->loop->out, &(struct error){ 0 });
    return 0;
}

int print_run(const struct print_flags *flags, const struct opening *opening,
              const struct cli_args *args, struct error *err) {
    __attribute__((cleanup(run_free))) struct print_run run = { .view = choose_view(flags),
                                                                .signals = -1,
                                                                .deadline = CLOCK_NEVER };
    if (start(&run, opening, args->flags, err) < 0 ||
        message_read(&run.command, args->words, flags->skip_stdin, err) < 0 ||
        (run.signals = signals_open((int[]){ SIGINT, SIGTERM, 0 }, err)) < 0)
        return -1;
    if (!slash_is_command(record_trust(span_trim(buf_span(&run.command))))) {
        buf_add(&run.loop->out.data, buf_span(&run.command));
        buf_free(&run.command);
    }
    struct stat st;
    run.to_pipe = fstat(STDOUT_FILENO, &st) == 0 && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
    /* What reads a pipe may be a pager, which has the screen. */
    run.spinner = spinner_start(run.view.activity && !run.to_pipe);
    run.view.says_created = opening->session_id && !opening->fork;

    struct error why = { 0 };
    if (relay(&run, &why) < 0 && !run.view.finished)
        view_abort(&run.view, &why);
    view_close(&run.view);
    flush(&run);
    if (run.lost.kind)
        return fail(err, run.lost.kind, "%s", run.lost.message);
    return run.interrupted_by ? 128 + run.interrupted_by : run.view.status;
}
