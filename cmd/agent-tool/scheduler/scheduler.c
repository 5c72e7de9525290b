#include "scheduler/scheduler.h"

#include "base/clock.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "context/instructions.h"
#include "files/seen.h"
#include "os/process.h"
#include "record/call.h"
#include "shell/shell.h"

enum {
    MOST_JOBS = SCHEDULER_RUNNERS / 2,
    MOST_QUICK = 3,  /* runners started for quick calls, which gain little from more */
    LOOK_AHEAD = 64, /* unfinished calls considered, which bounds the work of comparing them */
    GRACE_MS = CONFINE_GRACE_MS + 500, /* for a runner to heed a cancel */
    OVERDUE_SECONDS = 5,               /* for a runner to report a timeout */
};

static void release(struct scheduler *d, struct slot *slot) {
    if (slot->lasting && !slot->call) {
        d->kept = mem_grow(d->kept, d->kept_count, sizeof *d->kept);
        d->kept[d->kept_count++] = take_mem(&slot->runner);
    }
    link_free(slot->runner);
    *slot = (struct slot){ 0 };
}

static void end_terminals(struct scheduler *d) {
    for (size_t i = 0; i < d->kept_count; i++)
        link_free(d->kept[i]);
    free(take_mem(&d->kept));
    d->kept_count = 0;
}

void scheduler_configure(struct scheduler *d) {
    bool same_session = span_equal(span_of(d->session_id), span_of(d->setup.session_id));
    for (size_t i = 0; i < d->slot_count; i++)
        if (!d->slots[i].job || !same_session)
            release(d, &d->slots[i]);
    if (!same_session) {
        jv_free(take_jv(&d->told_folders));
        endings_free(&d->endings);
        jv_free(take_jv(&d->typed_paths));
        d->told_withheld = false;
        end_terminals(d);
        buf_free(&d->seen);
        free(d->session_id);
        d->session_id = d->setup.session_id ? mem_strdup(d->setup.session_id) : NULL;
    }
    if (d->confine) {
        d->retired = mem_grow(d->retired, d->retired_count, sizeof *d->retired);
        d->retired[d->retired_count++] = d->confine;
    }
    d->confine = confine_new(&d->setup);
    if (d->setup.can_ask)
        questions_attach(&d->questions, d->confine);
    d->granted = NULL;
}

static void end_jobs(struct confine *c, struct buf *news) {
    if (!c)
        return;
    confine_end(c);
    confine_git_news(c, jv_invalid(), news);
    confine_free(c);
}

void scheduler_free(struct scheduler *d) {
    auto_buf struct buf news = { 0 };
    questions_free(&d->questions);
    /* A busy runner is left to its warden, which gives the command time to end. */
    for (size_t i = 0; i < d->slot_count; i++)
        if ((!d->slots[i].call && !d->slots[i].job) || d->slots[i].unconfined)
            release(d, &d->slots[i]);
    end_terminals(d);
    end_jobs(d->confine, &news);
    for (size_t i = 0; i < d->retired_count; i++)
        end_jobs(d->retired[i], &news);
    for (size_t i = 0; i < d->slot_count; i++)
        release(d, &d->slots[i]);
    free(d->retired);
    free(d->session_id);
    jv_free(d->typed_paths);
    jv_free(d->told_folders);
    endings_free(&d->endings);
    if (news.len)
        cli_say("%.*s", SPAN_ARG(span_trim(buf_span(&news))));
    for (struct pending *call; (call = d->first); pending_free(call))
        d->first = call->next;
    masks_free(&d->masks);
    buf_free(&d->seen);
    jv_free(d->dotenv.files);
    buf_free(&d->out);
    setup_free(&d->setup);
}

static void enqueue(struct scheduler *d, struct pending *call) {
    call->reply = d->replies;
    *(d->first ? &d->last->next : &d->first) = call;
    d->last = call;
}

void scheduler_add(struct scheduler *d, struct record r) {
    enqueue(d, pending_new(r, &d->setup));
}

void scheduler_pass(struct scheduler *d, struct record r) {
    struct pending *call = mem_new(sizeof *call);
    call->state = PENDING_DONE;
    record_forward(&call->result, r);
    d->replies += record_is(r, "assistant");
    enqueue(d, call);
}

static void note_failure(struct scheduler *d, const struct pending *call) {
    if (call->failed && call_changes_text(pending_get(call, "name")))
        d->failed_reply = call->reply;
}

struct pending *scheduler_take(struct scheduler *d) {
    struct pending *before = NULL, *call = d->first;
    for (int seen = 0; d->live && call && call->state != PENDING_DONE && seen < LOOK_AHEAD;
         seen++) {
        before = call;
        call = call->next;
    }
    if (!call || call->state != PENDING_DONE)
        return NULL;
    *(before ? &before->next : &d->first) = call->next;
    if (d->last == call)
        d->last = before;
    note_failure(d, call);
    return call;
}

void scheduler_cancel(struct scheduler *d) {
    for (struct pending *call = d->first; call; call = call->next)
        if (call->state == PENDING_WAITING)
            pending_fail(call, &(struct error){ ERR_CANCELLED, "cancelled before it ran" });
    for (struct slot *slot = d->slots; slot < d->slots + d->slot_count; slot++)
        if (slot->call && slot->deadline == CLOCK_NEVER) {
            record_bare(&slot->runner->out.data, "cancel");
            slot->deadline = clock_ms() + GRACE_MS;
        }
}

/* A call's command is its runner's child, while the shell of an earlier call's job has ended. */
static struct span call_of_need(void *scheduler, const struct need *need) {
    const struct scheduler *d = scheduler;
    struct kin leader;
    for (const struct slot *slot = d->slots; slot < d->slots + d->slot_count; slot++)
        if (slot->call && slot->runner->proc->pid == need->child &&
            tree_look_up(need->command, &leader) && leader.parent == need->child)
            return buf_span(&slot->call->record);
    return (struct span){ 0 };
}

static struct questions_setting questions_setting(struct scheduler *d) {
    return (struct questions_setting){ &d->setup, &d->masks, &d->out, call_of_need, d };
}

void scheduler_answer(struct scheduler *d, struct record answer) {
    struct questions_setting setting = questions_setting(d);
    if (questions_answer(&d->questions, answer, &setting))
        d->granted = NULL;
    for (struct pending *call = d->first; call; call = call->next) {
        const char *open = call->permit.question.text;
        if (call->state != PENDING_WAITING || !*open || !raw_is(record_get(answer, "id"), open))
            continue;
        struct error err = { 0 };
        int stored = permit_answer(&call->permit, answer, &d->setup, &err);
        if (stored < 0)
            pending_fail(call, &err);
        if (stored > 0)
            d->granted = NULL;
    }
}

void scheduler_stop_asking(struct scheduler *d) {
    d->setup.can_ask = false;
    questions_refuse(&d->questions);
    for (struct pending *call = d->first; call; call = call->next)
        call->permit.question.text[0] = '\0';
}

static struct confine *granted(struct scheduler *d, struct error *err) {
    if (!d->granted && (d->granted = confine_stored(d->confine, err)) &&
        json_length(d->typed_paths)) {
        auto_jv jv grants = JV_OBJECT(jv_string("allow_read"), jv_copy(d->typed_paths));
        d->granted = confine_with(d->granted, grants);
    }
    return d->granted;
}

struct confine *scheduler_allow_typed(struct scheduler *d, struct span text, struct error *err) {
    if (text.ptr && permit_typed(confine_policy(d->confine), text, &d->typed_paths))
        d->granted = NULL;
    return granted(d, err);
}

/* Sets call->confine, unless it has to wait for an answer or is refused. */
static void seek_permit(struct scheduler *d, struct pending *call) {
    struct error err = { 0 };
    struct confine *c = granted(d, &err);
    int verdict = !c              ? -1
                  : call->preview ? 1
                                  : permit_seek(&call->permit, buf_span(&call->record), &d->setup,
                                                &c, &d->out, &err);
    if (verdict < 0)
        pending_fail(call, &err);
    if (verdict > 0)
        call->confine = c;
}

/* The slot of the job that the call waits for or stops, or NULL. Commands that follow the order
 * run there too, so its confinement must be the one that they would get. */
static struct slot *ordered_slot(struct scheduler *d, const struct pending *call) {
    auto_mem char *command = raw_dup(raw_get(pending_get(call, "input"), "command"));
    struct job_order order =
        job_order_of(raw_is(pending_get(call, "name"), "bash") ? command : NULL);
    for (struct slot *slot = d->slots; order.verb && slot < d->slots + d->slot_count; slot++)
        if (slot->job && (slot->job == order.id || !order.id) &&
            (!order.rest ||
             (slot->confine == call->confine && slot->layout == confine_layout(call->confine))))
            return slot;
    return NULL;
}

/* An idle runner that suits the call, else an empty slot, or NULL if it should wait for one. */
static struct slot *choose_slot(struct scheduler *d, const struct pending *call) {
    struct slot *empty = NULL, *spare = NULL;
    int quick = 0;
    for (struct slot *slot = d->slots; slot < d->slots + d->slot_count; slot++) {
        if (slot->call)
            quick += slot->call->tool->quick;
        else if (slot->job)
            continue;
        else if (!slot->runner)
            empty = slot;
        else if (slot->confine == call->confine && slot->unconfined == call->tool->unconfined)
            return slot;
        else
            spare = slot;
    }
    if (call->tool->quick && quick >= MOST_QUICK)
        return NULL;
    if (empty || d->slot_count < SCHEDULER_RUNNERS)
        return empty ? empty : &d->slots[d->slot_count++];
    if (spare)
        release(d, spare);
    return spare;
}

static int fill_slot(struct scheduler *d, struct slot *slot, struct confine *c, bool unconfined,
                     struct error *err) {
    uint64_t layout = confine_layout(c);
    if (slot->runner && !slot->unconfined && slot->layout != layout)
        release(d, slot);
    if (!slot->runner) {
        struct runner_spec spec = { &d->setup, c, unconfined, d->whole, d->deltas };
        *slot = (struct slot){ runner_start(spec, err), c, unconfined, .layout = layout };
    }
    return slot->runner ? 0 : -1;
}

/* The runner enforces the timeout. This later deadline is for a runner that a command has stopped.
 */
static int64_t overdue_at(const struct scheduler *d, const struct pending *call) {
    struct span given = raw_get(pending_get(call, "input"), "timeout");
    int64_t seconds = given.ptr  ? tool_seconds(raw_int(given, 0), d->whole)
                      : d->whole ? 0
                                 : call->tool->seconds;
    if (!call->tool->seconds || raw_true(pending_get(call, "check")) || seconds <= 0 ||
        seconds > INT32_MAX)
        return CLOCK_NEVER;
    return call->started + (seconds + OVERDUE_SECONDS) * 1000;
}

/* Sends the call, after whatever its runner needs and has not yet been told. */
static void send_call(struct scheduler *d, struct slot *slot) {
    struct buf *out = &slot->runner->out.data;
    if (!d->whole)
        dotenv_refresh(&d->dotenv, &d->setup, call_subject(pending_get(slot->call, "input")),
                       &d->masks);
    buf_add(out, span_skip(buf_span(&d->masks.records), slot->masks_sent));
    slot->masks_sent = d->masks.records.len;
    if (slot->call->tool->reach == REACH_WRITE_FILE) {
        buf_add(out, span_skip(buf_span(&d->seen), slot->seen_sent));
        slot->seen_sent = d->seen.len;
    }
    buf_add(out, buf_span(&slot->call->record));
    outbox_send(&slot->runner->out, &(struct error){ 0 }); /* a dead runner shows when it is read */
}

static void start(struct scheduler *d, struct pending *call) {
    if (!call->confine)
        seek_permit(d, call);
    struct slot *slot = call->confine ? ordered_slot(d, call) : NULL;
    slot = slot || !call->confine ? slot : choose_slot(d, call);
    if (!slot || slot->call)
        return;
    struct error err = { 0 };
    if (!slot->job && fill_slot(d, slot, call->confine, call->tool->unconfined, &err) < 0) {
        pending_fail(call, &err);
        return;
    }
    if (call->tool->reach == REACH_ANY)
        call->git_before = confine_git_commands(call->confine);
    slot->call = call;
    slot->lasting |= call->tool->lasting;
    slot->deadline = CLOCK_NEVER;
    call->state = PENDING_RUNNING;
    call->started = clock_ms();
    slot->overdue = overdue_at(d, call);
    send_call(d, slot);
    if (d->live && !call->preview) {
        emit_record(&d->out, "tool_start");
        emit_raw(&d->out, "id", pending_get(call, "id"));
        emit_end(&d->out);
    }
}

void scheduler_advance(struct scheduler *d) {
    struct pending *earlier[LOOK_AHEAD];
    size_t count = 0;
    for (struct pending *call = d->first; call && count < LOOK_AHEAD; call = call->next) {
        bool clear = call->state == PENDING_WAITING;
        for (size_t i = 0; clear && i < count; i++)
            clear = !pending_conflicts(earlier[i], call, d->setup.cwd);
        if (clear && call->reply && call->reply == d->failed_reply &&
            call_runs_commands(pending_get(call, "name")))
            pending_fail(call, &(struct error){ ERR_INPUT, CALL_AFTER_FAILURE });
        else if (clear)
            start(d, call);
        note_failure(d, call);
        if (call->state == PENDING_DONE)
            continue;
        if (call->reach == REACH_ANY)
            return;
        earlier[count++] = call;
    }
}

/* The call may have made a .env file, or found one, and shown secrets that its runner did not know.
 */
static struct record mask_late_secrets(struct scheduler *d, const struct slot *slot,
                                       struct record r, struct buf *scratch) {
    struct span subject = call_subject(pending_get(slot->call, "input"));
    if (!d->whole && slot->call->tool->reach != REACH_READ_FILE) {
        dotenv_follow(&d->dotenv, &d->setup, subject, &d->masks);
        dotenv_follow(&d->dotenv, &d->setup, r.json, &d->masks);
        if (record_is(r, "outcome")) {
            dotenv_refresh(&d->dotenv, &d->setup, subject, &d->masks);
            dotenv_take_versions(subject, record_get(r, "content"), &d->masks);
        }
    }
    return slot->masks_sent < d->masks.records.len ? masks_hide_record(&d->masks, r, scratch) : r;
}

static void gather_news(struct scheduler *d, struct pending *call, struct span output) {
    struct span command = raw_get(pending_get(call, "input"), "command");
    if (command.ptr) {
        auto_buf struct buf text = { 0 };
        buf_add(&text, command);
        buf_add(&text, output);
        confine_withheld_news(call->confine, !d->told_withheld, buf_span(&text), &call->news);
        d->told_withheld = true;
    }
    confine_git_news(call->confine, call->git_before, &call->news);
    for (struct span rest = buf_span(&call->news), line; d->live && span_split(&rest, '\n', &line);)
        record_notice(&d->out, "warning", "%.*s", SPAN_ARG(line));
}

/* What the model is told with a result, though it did not ask. */
static void gather_asides(struct scheduler *d, struct pending *call, struct span details) {
    auto_buf struct buf text = { 0 }, masked = { 0 };
    auto_context struct context context = { &d->setup, call->confine, .seen = &d->seen };
    if (d->whole || call->preview || raw_true(pending_get(call, "check")))
        return;
    if (d->loaded) {
        context.instructions = jv_copy(d->loaded->instructions);
        context.path_rules = jv_copy(d->loaded->path_rules);
    }
    nested_instructions(&context, pending_get(call, "input"), &d->told_folders, &call->notes,
                        &text);
    call->instructs = text.len > 0;
    endings_watch(&d->endings, details, pending_get(call, "input"));
    endings_take(&d->endings, &text);
    buf_add(&call->asides, masks_hide(&d->masks, buf_span(&text), &masked));
}

static void end_job(struct scheduler *d, struct slot *slot, struct record r) {
    struct outcome outcome = runner_outcome(r);
    auto_buf struct buf text = { 0 };
    raw_text(&text, outcome.content);
    buf_puts(&text, span_ends(buf_span(&text), "\n") ? "" : "\n");
    raw_text(&text, outcome.error);
    buf_printf(&d->endings.untold, "%s%s", text.data, outcome.error.ptr ? "\n" : "");
    confine_denials(slot->confine, slot->runner->proc, buf_span(&text), &d->endings.untold);
    endings_watch(&d->endings, outcome.details, (struct span){ 0 });
    slot->job = 0;
}

/* Each job holds a runner, so past a limit the new one is stopped. */
static void limit_jobs(struct scheduler *d, struct slot *slot) {
    int count = 0;
    for (size_t i = 0; i < d->slot_count; i++)
        count += d->slots[i].job != 0;
    if (count <= MOST_JOBS)
        return;
    buf_printf(&d->endings.untold, "[job %d is stopped, as there are %d others]\n", slot->job,
               MOST_JOBS);
    slot->job = 0;
    slot->layout = ~slot->layout; /* no further call is given to this runner */
    link_finish(slot->runner);
}

static void conclude(struct scheduler *d, struct slot *slot, struct record r) {
    auto_buf struct buf denials = { 0 }, complaints = { 0 }, masked = { 0 };
    struct outcome outcome = runner_outcome(mask_late_secrets(d, slot, r, &masked));
    seen_record(&d->seen, raw_get(outcome.details, "seen"));
    /* Look for refused paths in a command's output and in errors, never in a file's text. */
    bool ran_commands = slot->call->tool->reach == REACH_ANY;
    if (ran_commands)
        raw_text(&complaints, outcome.content);
    raw_text(&complaints, outcome.error);
    if (!slot->unconfined && (ran_commands || outcome.error.ptr))
        confine_denials(slot->confine, slot->runner->proc, buf_span(&complaints), &denials);
    raw_text(&slot->call->news, raw_get(outcome.details, "news"));
    gather_news(d, slot->call, buf_span(&complaints));
    slot->job = (pid_t)raw_int(raw_get(outcome.details, "job"), 0);
    if (slot->job)
        limit_jobs(d, slot);
    gather_asides(d, slot->call, outcome.details);
    if (!slot->unconfined && !slot->call->preview)
        slot->call->hosts = confine_take_reached(slot->confine);
    pending_finish(slot->call, &outcome, buf_span(&denials));
    slot->call = NULL;
}

static void serve(struct scheduler *d, struct slot *slot) {
    struct error err = { 0 };
    bool spoke = slot->runner->readable;
    link_serve(slot->runner, &err);
    for (struct record r; link_next(slot->runner, &r, &err) > 0 && !slot->runner->in.ended;) {
        if (slot->call && record_is(r, "outcome")) {
            conclude(d, slot, r);
        } else if (slot->job && record_is(r, "job_end")) {
            end_job(d, slot, r);
        } else if (slot->call && record_is(r, "tool_delta")) {
            auto_buf struct buf masked = { 0 };
            r = mask_late_secrets(d, slot, r, &masked);
            emit_record(&d->out, "tool_delta");
            emit_raw(&d->out, "id", pending_get(slot->call, "id"));
            emit_raw(&d->out, "text", record_get(r, "text"));
            emit_end(&d->out);
        }
    }
    bool stuck = slot->call && slot->deadline != CLOCK_NEVER && clock_ms() >= slot->deadline;
    bool late = slot->call && !spoke && clock_ms() >= slot->overdue;
    if (!stuck && !late && !slot->runner->in.ended)
        return;
    error_set(&err, stuck ? ERR_CANCELLED : ERR_STAGE, "%s; the call's outcome is unknown",
              stuck  ? "cancelled"
              : late ? "the tool's process hung past its timeout"
                     : "the tool's process was killed");
    if (slot->call) {
        gather_news(d, slot->call, (struct span){ 0 });
        pending_fail(slot->call, &err);
    }
    if (slot->job)
        buf_printf(&d->endings.untold, "[job %d is lost: %s]\n", slot->job, err.message);
    release(d, slot);
}

void scheduler_wait(struct scheduler *d, struct waits *w) {
    for (struct slot *slot = d->slots; slot < d->slots + d->slot_count; slot++) {
        if (slot->runner)
            link_watch(slot->runner, w);
        if (slot->runner && slot->call) {
            waits_until(w, slot->deadline);
            waits_until(w, slot->overdue);
        }
    }
    questions_watch(&d->questions, w);
    int64_t before = clock_ms();
    waits_wait(w);
    for (struct slot *slot = d->slots; slot < d->slots + d->slot_count; slot++)
        if (slot->call && slot->overdue != CLOCK_NEVER &&
            questions_hold(&d->questions, slot->runner->proc->pid))
            slot->overdue += clock_ms() - before;
    struct questions_setting setting = questions_setting(d);
    questions_serve(&d->questions, &setting);
    for (struct slot *slot = d->slots; slot < d->slots + d->slot_count; slot++)
        if (slot->runner)
            serve(d, slot);
}
