#include "many/attempt.h"

#include "base/clock.h"
#include "base/mem.h"
#include "consult.h"
#include "glob/glob.h"
#include "many/merge.h"
#include "opening.h"

/* For a path with a slash before it: tests, their data, and what says which of them run. */
static const char test_paths[] =
    "*/[Tt]est/*|*/[Tt]ests/*|*/t/*|*/spec/*|*/specs/*|*/e2e/*|*/__tests__/*|*/__snapshots__/*|"
    "*/testdata/*|*.Tests/*|*/test[_.-]*|*/"
    "tests[_.-]*|*[_.-]test.*|*[_.-]tests.*|*[_.]spec.*|*Test.*|*Tests.*|"
    "*Spec.*|*.bats|*.feature|*.snap|*/conftest.py|*/pytest.ini|*/jest.config.*|*/vitest.config.*";

/* A file that the check's command names decides the outcome as much as any test. */
static bool is_named_by(const char *command, const char *path, const char *below) {
    auto_mem char *copy = mem_strdup(command);
    char *rest = NULL;
    for (char *word = copy; (word = strtok_r(word, " \t\n'\";&|<>()=", &rest)); word = NULL) {
        auto_mem char *named =
            mem_format("%s/%s", below, word + (span_starts(span_of(word), "./") ? 2 : 0));
        if (strcmp(named, path) == 0 &&
            (span_ends(span_of(word), ".sh") || span_starts(span_of(word), "./") || word == copy))
            return true;
    }
    return false;
}

static const char *below_root(const struct attempt *a) {
    return a->folder + strlen(a->tree.path);
}

static void find_tests(struct attempt *a, const struct trial *t) {
    auto_jv jv altered = json_get(a->change, "altered");
    for (size_t i = 0; i < json_length(altered); i++) {
        auto_mem char *path = mem_format("/%s", json_str_at(altered, i));
        if (glob_any(test_paths, path) || (t->check && is_named_by(t->check, path, below_root(a))))
            json_push(&a->tests, json_at(altered, i));
    }
    json_set(&a->change, "altered", jv_invalid());
}

static void note_trouble(struct attempt *a, const char *message) {
    buf_printf(&a->trouble, "    %s\n", message);
}

/* If the change could not be measured, the checkout stays for a later command to find. */
static void end(struct attempt *a, struct trial *t, const char *result) {
    struct error err;
    a->state = ATTEMPT_ENDED;
    a->result = result;
    a->took = clock_ms() - a->began;
    check_free(&a->check);
    remote_end(&a->remote, a->tree.checked_out && !jv_is_valid(a->change));
    if (!jv_is_valid(a->change) || worktrees_lock(&t->all, &err) < 0)
        return;
    if (json_int(a->change, "files", 0) == 0 && !worktree_has_repository(&a->tree) &&
        worktree_keep_commits(&a->tree, &err) == 0)
        worktree_remove(&a->tree);
    else if (worktree_shelve(&a->tree, &err) < 0)
        note_trouble(a, err.message);
    worktrees_unlock(&t->all);
}

static int start_loop(struct attempt *a, struct trial *t, struct error *err) {
    auto_mem char *program = proc_sibling("agent-loop");
    auto_jv jv flags = jv_copy(t->setup.flags);
    if (a->model)
        json_set(&flags, "model", jv_string(a->model));
    if (t->most > 0)
        json_set(&flags, "max_cost", jv_number(t->most - t->spent));
    if (a->remote.host)
        json_set(&flags, "stages",
                 JV_OBJECT(jv_string("tool"),
                           remote_tool(&a->remote, below_root(a), (const char *[]){ NULL })));
    if (!(a->loop =
              link_spawn((struct proc_spec){ (char *[]){ program, NULL }, .cwd = a->folder }, err)))
        return -1;
    a->loop->trusted = true;
    struct buf *out = &a->loop->out.data;
    opening_emit(out, &(struct opening){ .fresh = true, .name = a->name }, flags);
    emit_bool(out, "deltas", false);
    emit_bool(out, "once", true);
    emit_bool(out, "metered", t->most > 0);
    emit_end(out);
    buf_add(out, buf_span(&t->message));
    link_send(a->loop);
    return 0;
}

int attempt_start(struct attempt *a, struct trial *t, struct error *err) {
    a->began = clock_ms();
    a->state = ATTEMPT_WORKING;
    worktree_find(&a->tree, &t->all, a->name, err);
    a->tree.temporary = true;
    int status = worktrees_lock(&t->all, err) < 0
                     ? -1
                     : worktree_make(&a->tree, &t->base, t->setup.settings, err);
    worktrees_unlock(&t->all);
    if (status == 0) {
        a->folder = worktree_folder(&a->tree, t->setup.cwd);
        if ((!a->remote.host || remote_send(&a->remote, a->tree.path, err) == 0) &&
            start_loop(a, t, err) == 0)
            return 0;
        a->change = jv_object();
    }
    note_trouble(a, err->message);
    end(a, t, "error");
    return -1;
}

void attempt_watch(struct attempt *a, struct waits *w) {
    if (a->state == ATTEMPT_WORKING)
        link_watch(a->loop, w);
    if (a->state == ATTEMPT_CHECKING)
        capture_watch(&a->check.run, w);
}

static int start_check(struct attempt *a, const struct trial *t, struct error *err) {
    /* A check would go on there without its link, so it is given its own limit. */
    auto_mem char *limit = mem_format("%lld", t->seconds ? (long long)t->seconds + 1 : 0);
    const char *const words[] = { "run",  "--", "timeout", "-sKILL", limit,
                                  "bash", "-c", t->check,  NULL };
    auto_jv jv command =
        a->remote.host ? remote_tool(&a->remote, below_root(a), words) : consult_words(words + 5);
    auto_mem char **argv = consult_list(command);
    a->state = ATTEMPT_CHECKING;
    return check_start(&a->check, argv, a->folder,
                       a->remote.host ? jv_invalid() : t->setup.settings, t->seconds, err);
}

/* The work is taken before the check, so that what that builds is no part of it. */
static int measure(struct attempt *a, struct trial *t, struct error *err) {
    if ((a->remote.host && remote_fetch(&a->remote, a->tree.path, err) < 0) ||
        worktrees_lock(&t->all, err) < 0)
        return -1;
    int status =
        worktree_snapshot(&a->tree, err) < 0 ? -1 : merge_measure(&a->tree, &a->change, err);
    worktrees_unlock(&t->all);
    find_tests(a, t);
    return status < 0 ? (jv_free(take_jv(&a->change)), -1) : 0;
}

static void settle_request(struct attempt *a, struct trial *t) {
    t->requests -= a->request == REQUEST_ALLOWED;
    a->request = a->request == REQUEST_ALLOWED ? REQUEST_NONE : a->request;
}

static void conclude_work(struct attempt *a, struct trial *t) {
    struct error err;
    settle_request(a, t);
    proc_wait(a->loop->proc);
    link_free(take_mem(&a->loop));
    auto_jv jv error = json_get(a->outcome, "error");
    int64_t status = json_int(a->outcome, "status", 1);
    bool cancelled = status == error_status(ERR_CANCELLED);
    if (status && !cancelled)
        note_trouble(a, json_str(error, "message") ? json_str(error, "message")
                                                   : "agent-loop gave no result");
    bool checks = !status && !a->stopped && t->check;
    if (measure(a, t, &err) < 0 || (checks && start_check(a, t, &err) < 0)) {
        note_trouble(a, err.message);
        end(a, t, "error");
    } else if (!checks) {
        end(a, t,
            a->stopped                                       ? "stopped"
            : !status                                        ? "done"
            : cancelled || status == error_status(ERR_LIMIT) ? "limit"
                                                             : "error");
    }
}

static void take(struct attempt *a, struct trial *t, struct record r) {
    bool needs = record_is(r, "need"), ends = record_is(r, "result");
    if (!needs && !ends && !record_is(r, "status"))
        return;
    double more =
        raw_number(record_get(r, needs || ends ? "total_cost_usd" : "cost_usd"), 0) - a->cost;
    if (more > 0) {
        a->cost += more;
        t->spent += more;
        t->dearest = more > t->dearest ? more : t->dearest;
    }
    if (more > 0 || needs || ends)
        settle_request(a, t);
    if (needs)
        a->request = REQUEST_WANTED;
    if (ends && !jv_is_valid(a->outcome))
        a->outcome = json_of_raw(r.json);
}

void attempt_meter(struct attempt *a, struct trial *t) {
    bool spent = t->spent >= t->most;
    if (a->state != ATTEMPT_WORKING || a->request != REQUEST_WANTED ||
        (!spent && t->requests && t->spent + t->requests * t->dearest >= t->most))
        return;
    record_bare(&a->loop->out.data, spent ? "cancel" : "proceed");
    a->request = spent ? REQUEST_NONE : REQUEST_ALLOWED;
    t->requests += !spent;
}

void attempt_serve(struct attempt *a, struct trial *t) {
    static const char *const verdicts[] = {
        [CHECK_PASSED] = "pass", [CHECK_FAILED] = "fail", [CHECK_TIMED_OUT] = "timeout"
    };
    struct error ignored;
    if (a->state == ATTEMPT_WORKING) {
        link_serve(a->loop, &ignored);
        for (struct record r; link_next(a->loop, &r, &ignored) > 0;)
            take(a, t, r);
        if (a->loop->in.ended)
            conclude_work(a, t);
    } else if (a->state == ATTEMPT_CHECKING && check_step(&a->check)) {
        if (a->check.verdict != CHECK_PASSED)
            check_add_tail(&a->trouble, &a->check);
        if (a->check.verdict == CHECK_TIMED_OUT)
            buf_printf(&a->trouble, "    the check timed out after %lld s; see --timeout\n",
                       (long long)t->seconds);
        end(a, t, verdicts[a->check.verdict]);
    }
}

void attempt_stop(struct attempt *a, struct trial *t) {
    if (a->state == ATTEMPT_WORKING && !a->stopped)
        record_bare(&a->loop->out.data, "quit");
    a->stopped = true;
    if (a->state == ATTEMPT_CHECKING)
        end(a, t, "stopped");
}

jv attempt_record(const struct attempt *a) {
    const char *model = a->model ? a->model : json_str(a->outcome, "model");
    bool priced = json_number(a->outcome, "total_cost_usd", -1) >= 0;
    jv record = jv_object();
    json_set(&record, "type", jv_string("attempt"));
    json_set(&record, "name", jv_string(a->name));
    json_set(&record, "model", model ? jv_string(model) : jv_null());
    json_set(&record, "host", a->remote.host ? jv_string(a->remote.host) : jv_null());
    json_set(&record, "result", jv_string(a->result ? a->result : "skipped"));
    json_set(&record, "change", jv_copy(a->change));
    json_set(&record, "changed_tests", json_length(a->tests) ? jv_copy(a->tests) : jv_array());
    json_set(&record, "cost_usd", priced ? jv_number(a->cost) : jv_null());
    json_set(&record, "duration_ms", jv_number((double)a->took));
    json_set(&record, "session_id", json_get(a->outcome, "session_id"));
    json_set(&record, "answer", json_get(a->outcome, "result"));
    if (a->trouble.len)
        json_set(&record, "error", json_of_text(span_trim(buf_span(&a->trouble))));
    return record;
}

void attempt_free(struct attempt *a) {
    link_free(a->loop);
    check_free(&a->check);
    worktree_free(&a->tree);
    free(a->name);
    free(a->folder);
    jv_free(a->outcome);
    jv_free(a->change);
    jv_free(a->tests);
    buf_free(&a->trouble);
}
