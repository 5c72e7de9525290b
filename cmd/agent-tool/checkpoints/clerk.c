#include "checkpoints/clerk.h"

#include "base/id.h"
#include "base/mem.h"
#include "checkpoints/prune.h"
#include "checkpoints/report.h"
#include "checkpoints/restore.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/lines.h"
#include "io/waits.h"
#include "record/record.h"

/* The run's name becomes a file's. The caller owns the result. */
static char *run_named(struct span raw, struct error *err) {
    auto_mem char *run = raw_dup(raw);
    return run && id_valid(run) ? take_mem(&run)
                                : fail_null(err, ERR_NOT_FOUND, "the prompt has no checkpoint");
}

static int begin(struct store *s, struct record r, struct buf *out, struct error *err) {
    (void)out;
    auto_mem char *run = run_named(record_get(r, "run"), err);
    return run ? store_begin(s, run, err) : -1;
}

static int end(struct store *s, struct record r, struct buf *out, struct error *err) {
    (void)out;
    auto_mem char *run = run_named(record_get(r, "run"), err);
    return run ? store_end(s, run, err) : -1;
}

/* 0, and an empty step, if the run has none. */
static int load(struct store *s, struct span raw, struct manifest *step, struct error *err) {
    auto_mem char *run = run_named(raw, err);
    if (run && store_step(s, run, step, err) == 0)
        return 1;
    return err->kind == ERR_NOT_FOUND ? 0 : -1;
}

static int move(struct store *s, struct record r, struct buf *out, struct error *err) {
    auto_manifest struct manifest step = { 0 };
    int found = load(s, record_get(r, "run"), &step, err);
    if (found < 0)
        return -1;
    auto_plan struct plan p = { &step, raw_is(record_get(r, "action"), "undo") ? BEFORE : AFTER };
    auto_objects struct objects o = { s->folder, -1 };
    auto_buf struct buf changes = { 0 }, left = { 0 };
    plan_make(&p);
    report_conflicts(&left, &p);
    if (left.len && !raw_true(record_get(r, "keep"))) {
        emit_text(out, "conflicts", buf_span(&left));
        return 0;
    }
    report_changes(&changes, &p);
    report_left(&left, &p);
    if (raw_true(record_get(r, "apply")) && changes.len && restore_run(&p, &o, err) < 0)
        return -1;
    emit_bool(out, "found", found);
    emit_int(out, "count", (int64_t)plan_count(&p, PLAN_CHANGE));
    emit_bool(out, "partial", report_left_matters(&p) || plan_count(&p, PLAN_CONFLICT));
    emit_text(out, "text", buf_span(&changes));
    emit_text(out, "left", buf_span(&left));
    return 0;
}

static int diff(struct store *s, struct record r, struct buf *out, struct error *err) {
    auto_manifest struct manifest all = { 0 };
    bool any = false;
    for (struct raw_walk w = raw_walk(record_get(r, "runs")); raw_next(&w);) {
        auto_manifest struct manifest step = { 0 };
        int found = load(s, w.value, &step, err);
        if (found < 0)
            return -1;
        any = any || found;
        step_extend(&all, &step);
    }
    auto_objects struct objects o = { s->folder, -1 };
    auto_buf struct buf patch = { 0 }, left = { 0 };
    if (report_patch(&patch, &left, &all, &o, err) < 0)
        return -1;
    emit_bool(out, "found", any);
    emit_text(out, "text", buf_span(&patch));
    emit_text(out, "left", buf_span(&left));
    return 0;
}

static const struct action {
    const char *name;
    /* Appends members of the answer, unless it fails. */
    int (*serve)(struct store *s, struct record r, struct buf *out, struct error *err);
} actions[] = {
    { "begin", begin }, { "end", end }, { "undo", move }, { "redo", move }, { "diff", diff },
};

static int act(struct store *s, struct record r, struct buf *out, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (raw_is(record_get(r, "action"), actions[i].name))
            return actions[i].serve(s, r, out, err);
    return fail(err, ERR_INPUT, "a checkpoint's action is begin, end, undo, redo or diff");
}

/* Pruning follows the answer to a begin, so that it overlaps the run. Its trouble is told with the
 * next answer. */
static int serve(struct store *s, struct record r, struct buf *out, struct error *err) {
    auto_fd int lock = file_lock_folder(s->folder, err);
    emit_record(out, "checkpointed");
    bool failed = lock < 0 || act(s, r, out, err) < 0;
    if (failed) {
        emit_str(out, "kind", error_name(err->kind));
        emit_str(out, "error", err->message);
    }
    emit_end(out);
    if (fd_flush(STDOUT_FILENO, out, err) < 0)
        return -1;
    if (!failed && raw_is(record_get(r, "action"), "begin") && prune_store(s, err) < 0)
        record_notice(out, "warning", "cannot tidy the checkpoints: %s", err->message);
    return 0;
}

int clerk_run(void *store) {
    struct store s = *(struct store *)store;
    auto_lines struct lines in = { .fd = STDIN_FILENO };
    auto_buf struct buf out = { 0 };
    struct error err = { 0 };
    while (!in.ended) {
        if (!waits_one(in.fd, POLLIN, s.alive < 0 ? -1 : STORE_PULSE_MS)) {
            store_pulse(&s);
            continue;
        }
        if (lines_fill(&in, &err) < 0)
            return 1;
        for (struct span line; lines_next(&in, &line);)
            if (serve(&s, record_trust(line), &out, &err) < 0)
                return 1;
    }
    return 0;
}
