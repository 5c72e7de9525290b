#include "commands/undo.h"

#include "base/mem.h"
#include "record/call.h"
#include "stages/checkpoint.h"
#include "text/text.h"

enum { SHOWN_BYTES = 60 };

/* Each step returns the next state. After a failure, which that is does not matter. */
enum state {
    FIND_PROMPTS,
    CHOOSE_PROMPT,
    SHOW_DIFF,
    SHOW_LIST,
    CONFIRM,
    READ_ANSWER,
    REWIND,
    ANNOUNCE,
    OVER
};

static struct span option(const struct undo *u, const char *key) {
    return record_get(u->command, key);
}

static bool redoes(const struct undo *u) {
    return raw_is(option(u, "action"), "redo");
}

static bool moves(const struct undo *u) {
    return redoes(u) || raw_is(option(u, "action"), "undo");
}

static bool moves_files(const struct undo *u) {
    return !moves(u) || !raw_is(option(u, "only"), "conversation");
}

static const char *verb(const struct undo *u) {
    return redoes(u) ? "redo" : "undo";
}

static struct span of_prompt(const struct undo *u, const char *key) {
    return raw_get(buf_span(&u->prompt), key);
}

static struct span of_files(const struct undo *u, const char *key) {
    return raw_get(buf_span(&u->files), key);
}

/* The start of the prompt, in quotes. The caller owns the result. */
static char *quote_prompt(const struct undo *u) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, of_prompt(u, "text"));
    struct span whole = span_trim(buf_span(&text)), rest = whole, line = whole;
    span_split(&rest, '\n', &line);
    line = utf8_head(line, SHOWN_BYTES);
    return mem_format("\"%.*s%s\"", SPAN_ARG(line), line.len < whole.len ? "..." : "");
}

/* Whether the prompt may have changed files, though the tool stage knows nothing of it. */
static bool is_uncovered(const struct undo *u) {
    if (raw_true(of_files(u, "found")) || !moves_files(u))
        return false;
    for (struct raw_walk w = raw_walk(of_prompt(u, "tools")); raw_next(&w);) {
        const char *ours = call_builtin_name(raw_inside(w.value));
        if (catalog_may_change_files(u->catalog, ours ? span_of(ours) : raw_inside(w.value)))
            return true;
    }
    return false;
}

static void describe_left(struct buf *out, const struct undo *u) {
    raw_text(out, of_files(u, "left"));
    if (is_uncovered(u))
        buf_puts(out, "not covered: no checkpoint has what its tools did to files\n");
}

static bool is_partial(const struct undo *u) {
    return is_uncovered(u) || raw_true(of_files(u, "partial"));
}

static enum state find_prompts(struct undo *u) {
    struct span action = option(u, "action");
    struct span only = option(u, "only");
    if (!moves(u) && !raw_is(action, "diff") && !raw_is(action, "list")) {
        core_fail(u->core, ERR_USAGE,
                  "the \"action\" of an undo command is undo, redo, diff or list");
    } else if (only.ptr && !raw_is(only, "files") && !raw_is(only, "conversation")) {
        core_fail(u->core, ERR_USAGE, "the \"only\" of an undo command is files or conversation");
    } else if (!session_saves(u->session)) {
        core_fail(u->core, ERR_USAGE, "a session that is not saved has no checkpoints");
    } else if (!u->session->open) {
        session_open(u->session);
    } else if (stages_ensure(u->stages)) {
        record_bare(stage_ask(u->stages, STAGE_SESSION, "prompts"), "prompts");
        return CHOOSE_PROMPT;
    }
    return FIND_PROMPTS;
}

/* Asks the tool stage what would change or, with apply, to change it. */
static enum state ask_files(struct undo *u, bool apply) {
    if (checkpoints_offered(u->stages) && moves_files(u)) {
        struct buf *out = checkpoint_ask(u->stages, verb(u));
        emit_raw(out, "run", of_prompt(u, "run"));
        emit_raw(out, "runs", of_prompt(u, "runs"));
        emit_bool(out, "apply", apply);
        emit_bool(out, "keep", raw_true(option(u, "keep")));
        emit_end(out);
    }
    return apply ? REWIND : CONFIRM;
}

/* For a diff or a list. */
static enum state ask_about_all(struct undo *u, struct span all_runs) {
    bool lists = raw_is(option(u, "action"), "list");
    if (checkpoints_offered(u->stages)) {
        /* A copy, since the next question frees the last answer. */
        auto_mem char *runs = span_dup(all_runs.ptr ? all_runs : span_of("[]"));
        struct buf *out = checkpoint_ask(u->stages, lists ? "list" : "diff");
        emit_raw(out, "runs", span_of(runs));
        emit_bool(out, "last", !lists && !raw_true(option(u, "all")));
        emit_end(out);
    }
    return lists ? SHOW_LIST : SHOW_DIFF;
}

/* Keeps the tool stage's answer to either, and says whether the command can go on. */
static bool accept_files(struct undo *u) {
    struct error err;
    if (!checkpoints_offered(u->stages) || !moves_files(u))
        return true;
    if (checkpoint_outcome(u->stages, &err) < 0) {
        core_fail_with(u->core, &err);
        return false;
    }
    buf_set(&u->files, stages_answer(u->stages).json);
    auto_buf struct buf conflicts = { 0 };
    raw_text(&conflicts, of_files(u, "conflicts"));
    if (conflicts.len)
        core_fail(u->core, ERR_BUSY,
                  "nothing was changed, as that would overwrite later changes; 'agent %s --keep' "
                  "would keep these and %s the rest:\n%.*s",
                  verb(u), verb(u), SPAN_ARG(span_trim(buf_span(&conflicts))));
    return conflicts.len == 0;
}

/* Appends the last count prompts as one, with the text of the first. Nothing if there are fewer. */
static void join_prompts(struct buf *out, struct span all, int64_t count) {
    int64_t skipped = -count, turns = 0;
    for (struct raw_walk w = raw_walk(all); raw_next(&w);)
        skipped++;
    if (skipped < 0 || count < 1)
        return;
    auto_buf struct buf runs = { 0 }, tools = { 0 };
    emit_object(out, NULL);
    for (struct raw_walk w = raw_walk(all); raw_next(&w); skipped--) {
        if (skipped == 0)
            emit_raw(out, "text", raw_get(w.value, "text"));
        if (skipped > 0)
            continue;
        turns += raw_int(raw_get(w.value, "turns"), 1);
        emit_raw(&runs, NULL, raw_get(w.value, "run"));
        for (struct raw_walk t = raw_walk(raw_get(w.value, "tools")); raw_next(&t);)
            emit_raw(&tools, NULL, t.value);
    }
    emit_int(out, "turns", turns);
    emit_elements(out, "runs", &runs);
    emit_elements(out, "tools", &tools);
    emit_object_end(out);
}

static enum state choose_prompt(struct undo *u) {
    struct record prompts = stages_answer(u->stages);
    int64_t count = raw_is(option(u, "action"), "undo") ? raw_int(option(u, "prompts"), 1) : 1;
    if (count == 1)
        buf_add(&u->prompt, record_get(prompts, redoes(u) ? "next" : "last"));
    else
        join_prompts(&u->prompt, record_get(prompts, "all"), count);
    buf_set(&u->listed, record_get(prompts, "all"));
    if (!prompts.json.ptr)
        core_fail(u->core, ERR_STAGE, "the session stage died");
    else if (!moves(u))
        return ask_about_all(u, record_get(prompts, "runs"));
    else if (u->prompt.len == 0 && count != 1)
        core_fail(u->core, ERR_NOT_FOUND, "there are not %lld prompts to undo", (long long)count);
    else if (u->prompt.len == 0)
        core_fail(u->core, ERR_NOT_FOUND, "there is nothing to %s", verb(u));
    else
        return ask_files(u, raw_true(option(u, "yes")));
    return OVER;
}

static enum state show_diff(struct undo *u) {
    if (!accept_files(u))
        return OVER;
    auto_buf struct buf left = { 0 };
    emit_record(&u->core->events, "diff");
    emit_quoted(&u->core->events, "text", raw_inside(of_files(u, "text")));
    emit_end(&u->core->events);
    describe_left(&left, u);
    if (left.len)
        record_notice(&u->core->events, "warning", "%.*s", SPAN_ARG(span_trim(buf_span(&left))));
    return OVER;
}

static enum state show_list(struct undo *u) {
    if (!accept_files(u))
        return OVER;
    struct buf *out = &u->core->events;
    struct raw_walk files = raw_walk(of_files(u, "files"));
    emit_record(out, "prompts");
    emit_array(out, "prompts");
    for (struct raw_walk w = raw_walk(buf_span(&u->listed)); raw_next(&w);) {
        bool has_files = raw_get(w.value, "run").ptr && raw_next(&files);
        emit_object(out, NULL);
        emit_raw(out, "text", raw_get(w.value, "text"));
        emit_raw(out, "run", raw_get(w.value, "run"));
        emit_raw(out, "files", has_files ? files.value : span_of("[]"));
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_end(out);
    return OVER;
}

static enum state confirm(struct undo *u) {
    if (!accept_files(u))
        return OVER;
    if (raw_int(of_files(u, "count"), 0) == 0 && !is_partial(u))
        return REWIND;
    auto_mem char *prompt = quote_prompt(u);
    auto_mem char *title = mem_format("%s %s?", redoes(u) ? "Redo" : "Undo", prompt);
    auto_buf struct buf detail = { 0 }, question = { 0 };
    raw_text(&detail, of_files(u, "text"));
    describe_left(&detail, u);
    emit_record(&question, "question");
    emit_str(&question, "id", id_token().text);
    emit_str(&question, "kind", "undo");
    emit_str(&question, "title", title);
    emit_text(&question, "detail", span_trim(buf_span(&detail)));
    emit_end(&question);
    questions_ask(u->questions, NULL, record_in(&question));
    return READ_ANSWER;
}

static enum state read_answer(struct undo *u) {
    if (u->questions->allowed)
        return ask_files(u, true);
    if (u->core->setup.can_ask) {
        record_notice(&u->core->events, "info", "nothing was changed");
        core_fail(u->core, ERR_CANCELLED, "declined");
    } else {
        core_fail(u->core, ERR_USAGE, "nothing was changed, as nobody could be asked; pass --yes");
    }
    return OVER;
}

static enum state rewind_session(struct undo *u) {
    if (!accept_files(u))
        return OVER;
    if (raw_is(option(u, "only"), "files"))
        return ANNOUNCE;
    long long turns = raw_int(of_prompt(u, "turns"), 1);
    auto_mem char *fields =
        mem_format("{\"mode\":\"rewind\",\"back\":%lld}", redoes(u) ? -turns : turns);
    session_choose(u->session, span_of(fields));
    session_open(u->session);
    return ANNOUNCE;
}

static enum state announce(struct undo *u) {
    auto_mem char *prompt = quote_prompt(u);
    auto_buf struct buf text = { 0 };
    long long count = raw_int(of_files(u, "count"), 0);
    buf_printf(&text, "%s %s: %lld path%s changed\n", redoes(u) ? "redid" : "undid", prompt, count,
               count == 1 ? "" : "s");
    if (raw_true(option(u, "yes"))) /* else the question has shown them */
        raw_text(&text, of_files(u, "text"));
    describe_left(&text, u);
    record_notice(&u->core->events, is_partial(u) ? "warning" : "info", "%.*s",
                  SPAN_ARG(span_trim(buf_span(&text))));
    return OVER;
}

static enum state (*const steps[])(struct undo *u) = {
    [FIND_PROMPTS] = find_prompts, [CHOOSE_PROMPT] = choose_prompt, [SHOW_DIFF] = show_diff,
    [CONFIRM] = confirm,           [READ_ANSWER] = read_answer,     [REWIND] = rewind_session,
    [ANNOUNCE] = announce,         [SHOW_LIST] = show_list,
};

void undo_begin(struct undo *u, struct record command) {
    u->command = command;
    u->state = FIND_PROMPTS;
}

enum progress undo_step(struct undo *u) {
    if (questions_open(u->questions, ASKED_BY_LOOP))
        return BLOCKED;
    u->state = (int)steps[u->state](u);
    return u->state == OVER ? DONE : AGAIN;
}

void undo_finish(struct undo *u) {
    struct buf *out = &u->core->events;
    emit_record(out, "undone");
    emit_raw(out, "action", option(u, "action"));
    if (core_failed(u->core))
        emit_bool(out, "failed", true);
    else if (raw_is(option(u, "action"), "undo") && !raw_is(option(u, "only"), "files"))
        emit_raw(out, "text", of_prompt(u, "text"));
    if (!core_failed(u->core) && moves(u) && is_partial(u))
        emit_bool(out, "partial", true);
    emit_end(out);
    undo_free(u);
}

void undo_free(struct undo *u) {
    buf_free(&u->prompt);
    buf_free(&u->listed);
    buf_free(&u->files);
}
