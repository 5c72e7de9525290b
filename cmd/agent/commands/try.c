/* agent try: one prompt, several times, and the smallest change that passes a check. */
#include <signal.h>

#include "ask.h"
#include "base/id.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "many/attempt.h"
#include "many/columns.h"
#include "many/merge.h"
#include "opening.h"
#include "os/process.h"

enum { DEFAULT_COUNT = 3, MOST_ATTEMPTS = 64 };

static struct {
    int64_t count, seconds;
    const char *models, *check, *ssh;
    jv hosts;
    bool first, escalate, no_apply, as_json, skip_stdin;
} flags = { .count = -1, .seconds = CHECK_DEFAULT_SECONDS, .ssh = "ssh -oBatchMode=yes" };

struct race {
    struct trial trial;
    jv models;
    struct attempt *attempts;
    size_t count;
    int signals, interrupted_by;
};

static void race_free(struct race *r) {
    for (size_t i = 0; i < r->count; i++)
        attempt_free(&r->attempts[i]);
    free(r->attempts);
    worktrees_close(&r->trial.all);
    setup_free(&r->trial.setup);
    buf_free(&r->trial.message);
    jv_free(r->models);
    jv_free(take_jv(&flags.hosts));
    drop_fd(&r->signals);
}

static int plan(struct race *r, struct error *err) {
    for (struct span rest = span_of(flags.models), model; span_split(&rest, ',', &model);)
        if (span_trim(model).len)
            json_push(&r->models, json_of_text(span_trim(model)));
    size_t models = json_length(r->models), hosts = json_length(flags.hosts);
    size_t each = flags.count >= 0 ? (size_t)flags.count : models ? 1 : DEFAULT_COUNT;
    if (flags.first && flags.escalate)
        return fail(err, ERR_USAGE, "give one of --first and --escalate");
    if (span_trim(span_of(flags.check)).len == 0 && (flags.check || !flags.no_apply))
        return fail(err, ERR_USAGE,
                    "give --check COMMAND, by which to choose; or --no-apply, to choose yourself");
    if (each < 1 || each > MOST_ATTEMPTS || each * models > MOST_ATTEMPTS ||
        (flags.models && !models))
        return fail(err, ERR_USAGE, "-n and --models must make from 1 to %d attempts",
                    MOST_ATTEMPTS);
    size_t count = each * (models ? models : 1);
    struct id tag = id_token();
    r->attempts = mem_new(count * sizeof *r->attempts);
    for (; r->count < count; r->count++) {
        struct attempt *a = &r->attempts[r->count];
        *a = (struct attempt)ATTEMPT_NONE;
        a->name = mem_format("try-%.6s-%zu", tag.text, r->count + 1);
        a->model = json_str_at(r->models, r->count / each);
        a->remote =
            (struct remote){ flags.ssh, hosts ? json_str_at(flags.hosts, r->count % hosts) : NULL };
    }
    return 0;
}

static bool ended_as(const struct attempt *a, const char *result) {
    return span_is(span_of(a->result), result);
}

static int64_t size_of(const struct attempt *a) {
    return json_int(a->change, "added", 0) + json_int(a->change, "removed", 0) +
           json_int(a->change, "files", 0);
}

/* The smallest that passed, of those that have or have not changed tests; or NULL. */
static struct attempt *best(const struct race *r, bool marked) {
    struct attempt *found = NULL;
    for (struct attempt *a = r->attempts; a < r->attempts + r->count; a++)
        if (ended_as(a, "pass") && (json_length(a->tests) > 0) == marked &&
            (!found || size_of(a) < size_of(found)))
            found = a;
    return found;
}

static bool is_spent(const struct trial *t) {
    return t->most > 0 && t->spent >= t->most;
}

/* Stops or starts attempts, as the flags say. False once none is under way. */
static bool direct(struct race *r) {
    bool under_way = false;
    for (struct attempt *a = r->attempts; a < r->attempts + r->count; a++) {
        r->interrupted_by = r->interrupted_by ? r->interrupted_by : signals_next(r->signals);
        if (r->interrupted_by || ((flags.first || flags.escalate) && best(r, false)))
            attempt_stop(a, &r->trial);
        else if (a->state == ATTEMPT_UNSTARTED && !(flags.escalate && under_way) &&
                 !is_spent(&r->trial))
            attempt_start(a, &r->trial, &(struct error){ 0 });
        attempt_meter(a, &r->trial);
        under_way |= attempt_is_under_way(a);
    }
    return under_way;
}

static void run_race(struct race *r) {
    auto_waits struct waits w = { 0 };
    while (direct(r)) {
        for (size_t i = 0; i < r->count; i++)
            attempt_watch(&r->attempts[i], &w);
        waits_add(&w, r->interrupted_by ? -1 : r->signals, POLLIN, NULL);
        waits_wait(&w);
        for (struct attempt *a = r->attempts; a < r->attempts + r->count; a++) {
            bool was_under_way = attempt_is_under_way(a);
            attempt_serve(a, &r->trial);
            if (was_under_way && a->result && isatty(STDERR_FILENO))
                cli_say("%s: %s", a->name, a->result);
        }
    }
}

static jv row_of(jv record) {
    auto_jv jv tests = json_get(record, "changed_tests");
    auto_mem char *mark = json_length(tests)
                              ? mem_format("changed tests: %s%s", json_str_at(tests, 0),
                                           json_length(tests) > 1 ? ", ..." : "")
                              : NULL;
    return JV_ARRAY(json_get(record, "name"), columns_cell(json_str(record, "model"), 40),
                    json_get(record, "result"), columns_change(record), columns_cost(record),
                    jv_string_fmt("%.1f s", json_number(record, "duration_ms", 0) / 1000),
                    columns_cell(json_true(record, "chosen") ? "chosen" : mark, 80));
}

static int report(const struct race *r, const struct attempt *chosen, struct error *err) {
    auto_jv jv rows =
        json_of_raw(span_of("[[\"NAME\",\"MODEL\",\"RESULT\",\"CHANGE\",\"COST\",\"TIME\",\"\"]]"));
    auto_buf struct buf out = { 0 };
    for (size_t i = 0; i < r->count; i++) {
        const struct attempt *a = &r->attempts[i];
        auto_jv jv record = attempt_record(a);
        auto_buf struct buf line = { 0 };
        json_set(&record, "chosen", jv_bool(chosen && a == chosen));
        json_push(&rows, row_of(record));
        emit_jv(&line, NULL, record);
        if (flags.as_json)
            buf_printf(&out, "%s\n", buf_str(&line));
        else if (a->trouble.len && (!chosen || !ended_as(a, "fail")))
            cli_tell("%s:\n%s", a->name, buf_str(&a->trouble));
    }
    if (!flags.as_json)
        columns_add(&out, rows, 0);
    return fd_flush(STDOUT_FILENO, &out, err);
}

static int apply(struct race *r, struct attempt *a, struct error *err) {
    if (json_int(a->change, "files", 0) == 0) {
        cli_say("the check passes with no change, so there is nothing to apply");
        return 0;
    }
    return worktrees_lock(&r->trial.all, err) < 0
               ? -1
               : merge_apply(&a->tree, false, false, r->trial.setup.flags, err);
}

static int decide(struct race *r, struct error *err) {
    struct attempt *chosen = r->interrupted_by ? NULL : best(r, false), *marked = best(r, true);
    if (report(r, chosen, err) < 0)
        return -1;
    if (r->interrupted_by)
        return 128 + r->interrupted_by;
    if (!chosen && marked && !flags.no_apply && isatty(STDIN_FILENO)) {
        auto_mem char *question =
            mem_format("%s passes, but it changed tests. Apply it?", marked->name);
        chosen =
            ask_choice(question, (const char *[]){ "no", "yes", NULL }, err) == 1 ? marked : NULL;
    }
    if (chosen)
        return flags.no_apply ? 0 : apply(r, chosen, err);
    for (size_t i = 0; i < r->count; i++)
        if (ended_as(&r->attempts[i], "done"))
            return 0;
    if (marked)
        return fail(
            err, ERR_INPUT,
            "nothing was applied, as what passed has changed tests; read 'agent apply --diff %s'",
            marked->name);
    if (is_spent(&r->trial))
        return fail(err, ERR_LIMIT, "the attempts together reached --max-cost %g before one passed",
                    r->trial.most);
    return fail(err, ERR_INPUT,
                "no attempt passed, and nothing was changed; 'agent apply' lists their work");
}

static int run(const struct cli_args *args, struct error *err) {
    __attribute__((cleanup(race_free))) struct race r = { { WORKTREES_NONE }, .signals = -1 };
    struct trial *t = &r.trial;
    sigset_t mask;
    if (plan(&r, err) < 0 || setup_alone(&t->setup, args->flags, err) < 0 ||
        message_read(&t->message, args->words, flags.skip_stdin, err) < 0 ||
        merge_open(&t->all, true, err) < 0)
        return -1;
    if (worktrees_snapshot(&t->all, &t->base, err) < 0)
        return fail_context(err, "nothing was changed");
    worktrees_unlock(&t->all);
    if (t->setup.notice)
        cli_say("%s", t->setup.notice);
    t->check = flags.check;
    t->seconds = flags.seconds;
    t->most = settings_number(t->setup.settings, "max_cost");
    sigprocmask(SIG_BLOCK, NULL, &mask);
    if ((r.signals = signals_open((int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err)) < 0)
        return -1;
    run_race(&r);
    while (signals_next(r.signals))
        continue;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return decide(&r, err);
}

static const struct cli_option options[] = {
    { "count", "how many attempts, of each model; 3 without --models", .letter = 'n', .arg = "N",
      .count = &flags.count },
    { "models", "an attempt with each of these", .arg = "A,B", .text = &flags.models },
    { "check", "the command that an attempt must pass", .arg = "COMMAND", .text = &flags.check },
    { "timeout", "how long the check may take; 600", .arg = "SECONDS", .count = &flags.seconds },
    { "first", "stop the others at the first pass", .on = &flags.first },
    { "escalate", "one at a time, in order, until one passes", .on = &flags.escalate },
    { "no-apply", "leave the choice to 'agent apply'", .on = &flags.no_apply },
    { "host", "run tools and checks there; several take turns", .arg = "LOGIN",
      .list = &flags.hosts },
    { "ssh", "how to reach a host", .arg = "COMMAND", .text = &flags.ssh },
    { "json", "print a record for each attempt", .on = &flags.as_json },
    { "no-stdin", "do not read stdin", .on = &flags.skip_stdin },
    { 0 },
};

const struct cli_command command_try = {
    .name = "try",
    .usage = "--check COMMAND PROMPT",
    .help = "Run a prompt several times, apart, and apply the smallest change that passes.",
    .run = run,
    .options = options,
    .settings = key_tables,
    .stands_alone = true,
    .max_words = CLI_ANY,
};
