#include "checkpoints/checkpoints.h"

#include "base/id.h"
#include "base/mem.h"
#include "checkpoints/export.h"
#include "checkpoints/report.h"
#include "checkpoints/restore.h"
#include "checkpoints/store.h"
#include "io/file.h"
#include "io/paths.h"
#include "journal/recorder.h"

/* The run's name becomes a file's. The caller owns the result. */
static char *run_named(struct span raw, struct error *err) {
    auto_mem char *run = raw_dup(raw);
    return run && id_valid(run) ? take_mem(&run)
                                : fail_null(err, ERR_NOT_FOUND, "the prompt has no checkpoint");
}

/* Somebody who starts in their home folder to ask a question does not want it copied. */
static bool is_closed_home(const struct store *s) {
    const struct policy *p = s->scan.policy;
    auto_mem char *home = file_canonical(paths_home());
    return !p->off && policy_rule(p, p->workspace)->access != ACCESS_WRITE &&
           paths_within(home, p->workspace);
}

static int watch(const struct store *s, struct record r, struct buf *out, struct error *err) {
    (void)out;
    auto_mem char *run = run_named(record_get(r, "run"), err);
    return !run ? -1 : is_closed_home(s) ? 0 : store_watch(s, run, err);
}

static int unwatch(const struct store *s, struct record r, struct buf *out, struct error *err) {
    (void)out;
    auto_mem char *run = run_named(record_get(r, "run"), err);
    return run ? store_unwatch(s, run, err) : -1;
}

static int begin(const struct store *s, struct record r, struct buf *out, struct error *err) {
    auto_mem char *run = run_named(record_get(r, "run"), err);
    bool blind = !confine_journals(s->confine);
    if (!run)
        return -1;
    store_prune(s);
    if (store_begin(s, run, err) < 0 || (blind && watch(s, r, out, err) < 0))
        return -1;
    if (blind)
        emit_bool(out, "blind", true);
    return 0;
}

/* A run that has no checkpoint adds nothing. */
static int load(const struct store *s, struct span raw, struct step *step, struct error *err) {
    auto_mem char *run = run_named(raw, err);
    return (run && store_load(s, run, step, err) == 0) || err->kind == ERR_NOT_FOUND ? 0 : -1;
}

/* The runs that a record names, the oldest first. The caller owns the array. */
static struct span *runs_of(struct record r, size_t *count) {
    struct span *runs = mem_grow(NULL, 0, sizeof *runs), one = record_get(r, "run");
    runs[0] = one;
    *count = one.ptr != NULL;
    for (struct raw_walk w = raw_walk(record_get(r, "runs")); !one.ptr && raw_next(&w);) {
        runs[(*count)++] = w.value;
        runs = mem_grow(runs, *count, sizeof *runs);
    }
    return runs;
}

static int load_all(const struct store *s, const struct span *runs, size_t count, struct step *step,
                    struct error *err) {
    for (size_t i = 0; i < count; i++)
        if (load(s, runs[i], step, err) < 0)
            return -1;
    step_list(step);
    return 0;
}

/* Run by run, so that each can afterwards be moved alone. */
static int restore_each(const struct store *s, const struct span *runs, size_t count, enum side to,
                        bool *partial, struct error *err) {
    for (size_t i = 0; i < count; i++) {
        auto_step struct step step = { s->scan.workspace };
        auto_plan struct plan p = { &step, to, s->scan.store };
        auto_buf struct buf left = { 0 };
        if (load_all(s, &runs[to == BEFORE ? count - 1 - i : i], 1, &step, err) < 0)
            return -1;
        plan_make(&p);
        *partial |= report_left(&left, &p);
        if (plan_count(&p, PLAN_CHANGE) && restore_run(&p, err) < 0)
            return -1;
    }
    return 0;
}

static int move(const struct store *s, struct record r, struct buf *out, struct error *err) {
    size_t count;
    auto_mem struct span *runs = runs_of(r, &count);
    auto_step struct step step = { s->scan.workspace };
    if (load_all(s, runs, count, &step, err) < 0)
        return -1;
    enum side to = raw_is(record_get(r, "action"), "undo") ? BEFORE : AFTER;
    auto_plan struct plan p = { &step, to, s->scan.store };
    auto_buf struct buf changes = { 0 }, left = { 0 };
    plan_make(&p);
    report_conflicts(&left, &p);
    if (left.len && !raw_true(record_get(r, "keep"))) {
        emit_text(out, "conflicts", buf_span(&left));
        return 0;
    }
    report_changes(&changes, &p);
    bool partial = report_left(&left, &p);
    if (raw_true(record_get(r, "apply")) && (changes.len || step.runs > 1) &&
        ((step.runs > 1 ? restore_each(s, runs, count, to, &partial, err) : restore_run(&p, err)) <
             0 ||
         store_suspend(s, err) < 0))
        return -1;
    emit_bool(out, "found", step.runs > 0);
    emit_int(out, "count", (int64_t)plan_count(&p, PLAN_CHANGE));
    emit_bool(out, "partial", partial);
    emit_text(out, "text", buf_span(&changes));
    emit_text(out, "left", buf_span(&left));
    return 0;
}

static int diff(const struct store *s, struct record r, struct buf *out, struct error *err) {
    size_t count;
    auto_mem struct span *runs = runs_of(r, &count);
    auto_buf struct buf patch = { 0 }, left = { 0 };
    bool found = false;
    /* With "last", it is of the newest run alone that has anything to show. */
    for (size_t end = count, taken = raw_true(record_get(r, "last")) ? 1 : count;
         end > 0 && !patch.len; end -= taken) {
        auto_step struct step step = { s->scan.workspace };
        auto_buf struct buf notes = { 0 };
        if (load_all(s, runs + end - taken, taken, &step, err) < 0)
            return -1;
        report_patch(&patch, &notes, &step);
        found |= end == count && step.runs > 0;
        if (end == count || patch.len)
            buf_add(&left, buf_span(&notes));
    }
    emit_bool(out, "found", found);
    emit_text(out, "text", buf_span(&patch));
    emit_text(out, "left", buf_span(&left));
    return 0;
}

static int list(const struct store *s, struct record r, struct buf *out, struct error *err) {
    enum { MOST_FILES = 100 };
    size_t count;
    auto_mem struct span *runs = runs_of(r, &count);
    (void)err; /* a run whose checkpoint cannot be read has no files to show */
    emit_array(out, "files");
    for (size_t i = 0; i < count; i++) {
        auto_step struct step step = { s->scan.workspace };
        size_t shown = 0;
        load_all(s, &runs[i], 1, &step, &(struct error){ 0 });
        emit_array(out, NULL);
        for (const struct step_change *c = step.changes; c < step.changes + step.count; c++)
            if (!c->group && !c->gap &&
                !S_ISDIR(c->side[c->side[AFTER].mode ? AFTER : BEFORE].mode) &&
                shown++ < MOST_FILES)
                emit_str(out, NULL, step_shown(&step, c->path));
        emit_array_end(out);
    }
    emit_array_end(out);
    return 0;
}

static int files(const struct store *s, struct record r, struct buf *out, struct error *err) {
    size_t count;
    auto_mem struct span *runs = runs_of(r, &count);
    auto_step struct step step = { s->scan.workspace };
    if (load_all(s, runs, count, &step, err) < 0)
        return -1;
    bool scanned = false;
    for (size_t i = 0; i < step.runs; i++)
        scanned |= step.journals[i]->last[MARK_WATCH] != 0;
    export_files(out, &step);
    emit_int(out, "found", (int64_t)step.runs);
    emit_bool(out, "incomplete", step.incomplete);
    emit_bool(out, "scanned", scanned);
    return 0;
}

static int end(const struct store *s, struct record r, struct buf *out, struct error *err) {
    auto_mem char *run = run_named(record_get(r, "run"), err);
    if (!run || store_end(s, run, err) < 0)
        return -1;
    return raw_true(record_get(r, "files")) ? files(s, r, out, err) : 0;
}

static int export(const struct store *s, struct record r, struct buf *out, struct error *err) {
    size_t count;
    auto_mem struct span *runs = runs_of(r, &count);
    auto_mem char *named = raw_dup(record_get(r, "into")), *data = paths_in(PLACE_DATA, NULL);
    auto_mem char *copy = named ? realpath(named, NULL) : NULL, *ours = file_canonical(data);
    auto_step struct step step = { s->scan.workspace };
    auto_buf struct buf lost = { 0 };
    if (!copy || !paths_within(copy, ours) || paths_within(copy, s->scan.workspace))
        return fail(err, ERR_INPUT, "the copy must be a folder in '%s', on the tools' machine",
                    ours);
    if (load_all(s, runs, count, &step, err) < 0 || export_before(&step, copy, &lost, err) < 0)
        return -1;
    emit_text(out, "left", buf_span(&lost));
    emit_bool(out, "incomplete", step.incomplete);
    return 0;
}

static const struct action {
    const char *name;
    /* Appends members of the answer, unless it fails. */
    int (*serve)(const struct store *s, struct record r, struct buf *out, struct error *err);
} actions[] = {
    { "begin", begin }, { "end", end },       { "watch", watch }, { "unwatch", unwatch },
    { "undo", move },   { "redo", move },     { "diff", diff },   { "list", list },
    { "files", files }, { "export", export },
};

static int act(const struct store *s, struct record r, struct buf *out, struct error *err) {
    auto_fd int lock = file_lock_folder(s->scan.store, err);
    if (lock < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (raw_is(record_get(r, "action"), actions[i].name))
            return actions[i].serve(s, r, out, err);
    return fail(err, ERR_INPUT,
                "a checkpoint's action is begin, end, watch, unwatch, undo, redo, diff, list, "
                "files or export");
}

void checkpoints_serve(const struct setup *setup, struct confine *confine, struct record r,
                       struct buf *out) {
    const struct policy *policy = confine_policy(confine);
    auto_mem char *folder = journal_store(policy->workspace), *current = recorder_current(setup);
    struct store s = {
        { folder, policy->workspace, policy, recorder_limit(setup) }, current, policy->cwd, confine
    };
    struct error err = { 0 };
    emit_record(out, "checkpointed");
    if (act(&s, r, out, &err) < 0) {
        emit_str(out, "kind", error_name(err.kind));
        emit_str(out, "error", err.message);
    }
    emit_end(out);
}
