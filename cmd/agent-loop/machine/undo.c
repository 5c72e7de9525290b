#include "machine/undo.h"

#include "base/mem.h"
#include "machine/state.h"
#include "record/call.h"
#include "text/text.h"

enum { SHOWN_BYTES = 60 };

#define UNCOVERED "no checkpoint has what its tools did to files"

static struct span wish(const struct machine *m, const char *key) {
    return record_get(m->commands.current->record, key);
}

static bool redoes(const struct machine *m) {
    return raw_is(wish(m, "action"), "redo");
}

static const char *verb(const struct machine *m) {
    return redoes(m) ? "redo" : "undo";
}

static struct span of_prompt(const struct machine *m, const char *key) {
    return raw_get(buf_span(&m->undo.prompt), key);
}

static struct span of_files(const struct machine *m, const char *key) {
    return raw_get(buf_span(&m->undo.moved), key);
}

/* The start of the prompt, in quotes. The caller owns the result. */
static char *quote_prompt(const struct machine *m) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, of_prompt(m, "text"));
    struct span whole = span_trim(buf_span(&text)), rest = whole, line = whole;
    span_split(&rest, '\n', &line);
    line = utf8_head(line, SHOWN_BYTES);
    return mem_format("\"%.*s%s\"", SPAN_ARG(line), line.len < whole.len ? "..." : "");
}

/* Whether the prompt may have changed files, though the tool stage knows nothing of it. */
static bool is_uncovered(const struct machine *m) {
    if (raw_true(of_files(m, "found")))
        return false;
    for (struct raw_walk w = raw_walk(of_prompt(m, "tools")); raw_next(&w);) {
        const char *ours = call_builtin_name(raw_inside(w.value));
        if (checkpoint_is_needed_by(m, ours ? span_of(ours) : raw_inside(w.value)))
            return true;
    }
    return false;
}

static void describe_left(struct buf *out, const struct machine *m) {
    raw_text(out, of_files(m, "left"));
    if (is_uncovered(m))
        buf_puts(out, "not covered: " UNCOVERED "\n");
}

static void finish(struct machine *m, bool moved) {
    bool failed = m->job.error.kind != ERR_NONE;
    m->store.switching = false;
    m->status = 0;
    if (failed)
        job_report(m);
    emit_record(&m->events, "undone");
    emit_raw(&m->events, "action", wish(m, "action"));
    if (failed)
        emit_bool(&m->events, "failed", true);
    if (moved && !redoes(m))
        emit_raw(&m->events, "text", of_prompt(m, "text"));
    emit_end(&m->events);
    undo_free(&m->undo);
}

static void give_up(struct machine *m) {
    finish(m, false);
}

static void announce(struct machine *m) {
    auto_mem char *prompt = quote_prompt(m);
    auto_buf struct buf text = { 0 };
    long long count = raw_int(of_files(m, "count"), 0);
    buf_printf(&text, "%s %s: %lld path%s changed\n", redoes(m) ? "redid" : "undid", prompt, count,
               count == 1 ? "" : "s");
    if (raw_true(wish(m, "yes"))) /* else the question has shown them */
        raw_text(&text, of_files(m, "text"));
    describe_left(&text, m);
    bool partial = is_uncovered(m) || raw_true(of_files(m, "partial"));
    record_notice(&m->events, partial ? "warning" : "info", "%.*s",
                  SPAN_ARG(span_trim(buf_span(&text))));
    finish(m, true);
}

static void move_conversation(struct machine *m) {
    long long turns = raw_int(of_prompt(m, "turns"), 1);
    auto_mem char *aim =
        mem_format("{\"mode\":\"rewind\",\"back\":%lld}", redoes(m) ? -turns : turns);
    store_aim(m, span_of(aim));
    store_open(m, announce);
}

/* Keeps the tool stage's answer, and says whether the job can go on. */
static bool accept_files(struct machine *m) {
    struct error err;
    if (checkpoint_outcome(m, &err) < 0) {
        job_fail(m, &err);
        return false;
    }
    buf_resize(&m->undo.moved, 0);
    buf_add(&m->undo.moved, job_answer(m).json);
    auto_buf struct buf conflicts = { 0 };
    raw_text(&conflicts, of_files(m, "conflicts"));
    if (conflicts.len)
        job_stop(m, ERR_BUSY,
                 "nothing was changed, as that would overwrite later changes; 'agent %s --keep' "
                 "would keep these and %s the rest:\n%.*s",
                 verb(m), verb(m), SPAN_ARG(span_trim(buf_span(&conflicts))));
    return conflicts.len == 0;
}

static void after_files(struct machine *m) {
    if (accept_files(m))
        move_conversation(m);
}

static void ask_files(struct machine *m, bool apply, step *next) {
    struct buf *out = checkpoint_ask(m, verb(m), next);
    emit_raw(out, "run", of_prompt(m, "run"));
    emit_bool(out, "apply", apply);
    emit_bool(out, "keep", raw_true(wish(m, "keep")));
    emit_end(out);
}

static void move_files(struct machine *m) {
    if (m->checkpoint.offered)
        ask_files(m, true, after_files);
    else
        move_conversation(m);
}

static void after_question(struct machine *m) {
    if (raw_is(record_get(job_answer(m), "decision"), "allow")) {
        move_files(m);
    } else if (m->setup.can_ask) {
        record_notice(&m->events, "info", "nothing was changed");
        job_stop(m, ERR_CANCELLED, "declined");
    } else {
        job_stop(m, ERR_USAGE, "nothing was changed, as nobody could be asked; pass --yes");
    }
}

static void confirm(struct machine *m) {
    if (raw_int(of_files(m, "count"), 0) == 0 && !raw_true(of_files(m, "partial")) &&
        !is_uncovered(m)) {
        move_conversation(m);
        return;
    }
    auto_mem char *prompt = quote_prompt(m);
    auto_mem char *title = mem_format("%s %s?", redoes(m) ? "Redo" : "Undo", prompt);
    auto_buf struct buf detail = { 0 }, question = { 0 };
    raw_text(&detail, of_files(m, "text"));
    describe_left(&detail, m);
    emit_record(&question, "question");
    emit_str(&question, "id", id_token().text);
    emit_str(&question, "kind", "undo");
    emit_str(&question, "title", title);
    emit_text(&question, "detail", span_trim(buf_span(&detail)));
    emit_end(&question);
    questions_put(m, buf_span(&question), after_question);
}

static void after_preview(struct machine *m) {
    if (accept_files(m))
        confirm(m);
}

static void show_diff(struct machine *m) {
    if (m->checkpoint.offered && !accept_files(m))
        return;
    auto_buf struct buf left = { 0 };
    emit_record(&m->events, "diff");
    emit_quoted(&m->events, "text", raw_inside(of_files(m, "text")));
    emit_end(&m->events);
    describe_left(&left, m);
    if (left.len)
        record_notice(&m->events, "warning", "%.*s", SPAN_ARG(span_trim(buf_span(&left))));
    finish(m, false);
}

static void ask_diff(struct machine *m, struct span all_runs) {
    auto_mem char *runs = span_dup(all_runs); /* the next question frees the last answer */
    struct buf *out = checkpoint_ask(m, "diff", show_diff);
    if (raw_true(wish(m, "all"))) {
        emit_raw(out, "runs", span_of(*runs ? runs : "[]"));
    } else {
        emit_array(out, "runs");
        emit_raw(out, NULL, of_prompt(m, "run"));
        emit_array_end(out);
    }
    emit_end(out);
}

static void choose_prompt(struct machine *m) {
    struct record prompts = job_answer(m);
    bool diffs = raw_is(wish(m, "action"), "diff");
    buf_add(&m->undo.prompt, record_get(prompts, redoes(m) ? "next" : "last"));
    if (!prompts.json.ptr)
        job_stop(m, ERR_STAGE, "the session stage died");
    else if (m->undo.prompt.len == 0 && !diffs)
        job_stop(m, ERR_NOT_FOUND, "there is nothing to %s", verb(m));
    else if (diffs && m->checkpoint.offered)
        ask_diff(m, record_get(prompts, "runs"));
    else if (diffs)
        show_diff(m);
    else if (raw_true(wish(m, "yes")))
        move_files(m);
    else if (m->checkpoint.offered)
        ask_files(m, false, after_preview);
    else
        confirm(m);
}

static void find_prompts(struct machine *m) {
    struct span action = wish(m, "action");
    if (!raw_is(action, "undo") && !raw_is(action, "redo") && !raw_is(action, "diff")) {
        job_stop(m, ERR_USAGE, "the \"action\" of an undo command is undo, redo or diff");
    } else if (!store_saves(m)) {
        job_stop(m, ERR_USAGE, "a session that is not saved has no checkpoints");
    } else if (!m->store.open) {
        store_open(m, find_prompts);
    } else if (!stages_ensure(m)) {
        job_then(m, WAIT_NONE, find_prompts);
    } else {
        record_bare(stage_out(m, STAGE_SESSION), "prompts");
        job_await(m, STAGE_SESSION, "prompts", choose_prompt);
    }
}

void undo_begin(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    job_begin(m, find_prompts, give_up);
}

void undo_free(struct undo *u) {
    buf_free(&u->prompt);
    buf_free(&u->moved);
}
