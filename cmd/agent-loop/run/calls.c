#include "run/calls.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/mem.h"
#include "machine/state.h"
#include "record/call.h"
#include "tools/tools.h"

#define OUTPUT_KEPT (64 * KIB)

enum { MOST_CHILDREN = 8 }; /* at once */

static struct span line_of(const struct call *call) {
    return span_trim(buf_span(&call->line));
}

/* The stage that it waits for, or -1. */
static int holder(const struct call *call) {
    if (call->state == CALL_AT_START_HOOK || call->state == CALL_AT_END_HOOK)
        return STAGE_HOOK;
    return call->state == CALL_RUNNING && call->route != ROUTE_OURS ? call->route : -1;
}

static struct call *find(const struct machine *m, struct span id) {
    for (size_t i = 0; i < m->calls.count; i++)
        if (span_equal(buf_span(&m->calls.all[i].id), id))
            return &m->calls.all[i];
    return NULL;
}

static bool is_last_open(const struct calls *c, const struct call *call) {
    for (size_t i = 0; i < c->count; i++)
        if (&c->all[i] != call && c->all[i].state < CALL_ENDED)
            return false;
    return true;
}

/* The reminder of the todos is stored with a batch's last result, so it never changes a prefix
 * that the provider has cached. */
static void store_result(struct machine *m, struct call *call, struct span result) {
    auto_buf struct buf reminder = { 0 }, line = { 0 };
    if (is_last_open(&m->calls, call) && !raw_is(raw_get(result, "name"), "todo"))
        todo_remind(&reminder, &m->todos);
    int stage = holder(call);
    if (stage >= 0 && m->stages[stage].peer)
        questions_withdraw(m, m->stages[stage].peer->number, buf_span(&call->id));
    call->state = CALL_ENDED;
    call->failed = raw_true(raw_get(result, "is_error"));
    job_wake(m, WAIT_CALLS);
    if (reminder.len == 0) {
        store_add(m, result);
        return;
    }
    emit_record(&line, "tool_result");
    emit_members(&line, result, (const char *[]){ "type", "content", NULL });
    emit_key(&line, "content");
    buf_putc(&line, '"');
    buf_add(&line, raw_inside(raw_get(result, "content")));
    emit_escaped(&line, buf_span(&reminder));
    buf_putc(&line, '"');
    emit_text(&line, "reminder", buf_span(&reminder));
    emit_end(&line);
    store_add(m, buf_span(&line));
}

__attribute__((format(printf, 3, 4))) static void fail_call(struct machine *m, struct call *call,
                                                            const char *format, ...) {
    auto_buf struct buf message = { 0 }, result = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    record_failed_call(&result, line_of(call), buf_str(&message));
    store_result(m, call, span_trim(buf_span(&result)));
}

static void take_result(struct machine *m, struct call *call, struct span result) {
    bool watched = hooks_want(m, EVENT_TOOL_END) || raw_true(raw_get(line_of(call), "private"));
    if (!watched || holder(call) == STAGE_HOOK) {
        store_result(m, call, result);
        return;
    }
    struct buf *out = stage_out(m, STAGE_HOOK);
    emit_record(out, "tool_result");
    emit_members(out, result, (const char *[]){ "type", "input", NULL });
    emit_raw(out, "input", raw_get(line_of(call), "input"));
    emit_end(out);
    call->state = CALL_AT_END_HOOK;
}

void call_finish(struct machine *m, struct call *call, bool is_error, const char *content,
                 struct span details) {
    auto_buf struct buf text = { 0 }, result = { 0 };
    raw_text(&text, raw_get(line_of(call), "note"));
    buf_puts(&text, text.len ? "\n" : "");
    buf_puts(&text, content);
    emit_record(&result, "tool_result");
    emit_raw(&result, "id", buf_span(&call->id));
    emit_raw(&result, "name", raw_get(line_of(call), "name"));
    emit_bool(&result, "is_error", is_error);
    emit_text(&result, "content", buf_span(&text));
    emit_raw(&result, "details", details);
    emit_end(&result);
    take_result(m, call, span_trim(buf_span(&result)));
}

void call_show(struct machine *m, struct call *call, struct span line) {
    struct record shown = held_append(&call->output, 0, line)->record;
    record_forward(&m->events, shown);
    call->output_size += shown.json.len;
    while (call->output.first && call->output_size > OUTPUT_KEPT) {
        call->output_size -= call->output.first->record.json.len;
        free(held_take(&call->output, call->output.first));
    }
}

static void start(struct machine *m, struct call *call) {
    call->state = CALL_RUNNING;
    if (call->route != ROUTE_OURS) {
        buf_add(stage_out(m, call->route), buf_span(&call->line));
        return;
    }
    call->started = true;
    emit_record(&m->events, "tool_start");
    emit_raw(&m->events, "id", buf_span(&call->id));
    emit_end(&m->events);
    tools_run(m, call, line_of(call));
}

/* A stage orders the calls that it is given, so those of one stage go to it together. With hooks
 * they go one by one, so that each hook sees what the calls before it did. */
static bool may_overlap(const struct machine *m, const struct call *a, const struct call *b,
                        bool hooked) {
    if (a->route != b->route)
        return false;
    if (!hooked && a->route != ROUTE_OURS)
        return true;
    return a->together && b->together &&
           !span_is(span_of(json_str(m->setup.settings, "tool_exec_mode")), "sequential");
}

static void refuse_unknown(struct machine *m, struct call *call) {
    auto_buf struct buf names = { 0 };
    catalog_tool_names(&names, m);
    fail_call(m, call, "There is no tool %.*s. The tools are: %s.",
              SPAN_ARG(raw_get(line_of(call), "name")), names.len ? buf_str(&names) : "none");
}

static void pump(struct machine *m) {
    struct calls *c = &m->calls;
    bool hooked = stage_wanted(m, STAGE_HOOK), in_order = true;
    const struct call *first_open = NULL;
    size_t open = 0;
    job_then(m, WAIT_CALLS, pump);
    for (size_t i = 0; i < c->count && m->job.error.kind == ERR_NONE; i++) {
        struct call *call = &c->all[i];
        if (call->state == CALL_WAITING && call->route == ROUTE_NONE)
            refuse_unknown(m, call);
        if (call->state >= CALL_ENDED)
            continue;
        if ((first_open && !may_overlap(m, first_open, call, hooked)) ||
            (++open > MOST_CHILDREN && call->route == ROUTE_OURS))
            break;
        first_open = first_open ? first_open : call;
        if (call->state == CALL_WAITING && hooked && call->route != STAGE_HOOK) {
            call->state = CALL_AT_START_HOOK;
            buf_add(stage_out(m, STAGE_HOOK), buf_span(&call->line));
        }
        in_order = in_order && call->state != CALL_AT_START_HOOK;
        if (in_order && call->state < CALL_RUNNING)
            start(m, call);
    }
    if (!first_open)
        job_then(m, WAIT_NONE, c->then);
}

void calls_forget(struct calls *c) {
    for (size_t i = 0; i < c->count; i++) {
        buf_free(&c->all[i].id);
        buf_free(&c->all[i].line);
        held_clear(&c->all[i].output);
    }
    c->count = 0;
    c->digest = 0;
}

/* A name that nobody offers is tried again in lower case and without "_tool". */
static void respell(const struct machine *m, struct call *call) {
    struct span given = raw_inside(raw_get(line_of(call), "name"));
    if (catalog_route(m, given, &(bool){ 0 }) != ROUTE_NONE)
        return;
    auto_buf struct buf name = { 0 }, line = { 0 };
    for (size_t i = 0; i < given.len; i++)
        buf_putc(&name, (char)tolower((unsigned char)given.ptr[i]));
    if (span_ends(buf_span(&name), "_tool"))
        buf_resize(&name, name.len - strlen("_tool"));
    if (catalog_route(m, buf_span(&name), &(bool){ 0 }) == ROUTE_NONE)
        return;
    emit_record(&line, "tool_call");
    emit_members(&line, line_of(call), (const char *[]){ "type", "name", NULL });
    emit_text(&line, "name", buf_span(&name));
    emit_end(&line);
    buf_resize(&call->line, 0);
    buf_add(&call->line, buf_span(&line));
}

static void add_call(struct machine *m, struct record r) {
    struct calls *c = &m->calls;
    c->all = mem_grow(c->all, c->count, sizeof *c->all);
    struct call *call = &c->all[c->count++];
    *call = (struct call){ 0 };
    buf_add(&call->id, record_get(r, "id"));
    call_normalize(&call->line, r.json);
    respell(m, call);
    struct span name = raw_inside(raw_get(line_of(call), "name"));
    struct span input = raw_get(line_of(call), "input");
    call->route = catalog_route(m, name, &call->together);
    call->together = call->together || tools_overlap(name) ||
                     (span_is(name, "bash") && raw_true(raw_get(input, "parallel")));
    c->digest = (c->digest * 31 + span_hash(name)) * 31 + span_hash(input);
    buf_add(&m->events, buf_span(&call->line));
}

static bool may_change_files(const struct machine *m) {
    for (size_t i = 0; i < m->calls.count; i++)
        if (m->calls.all[i].state == CALL_WAITING &&
            checkpoint_is_needed_by(m, raw_inside(raw_get(line_of(&m->calls.all[i]), "name"))))
            return true;
    return false;
}

void calls_begin(struct machine *m, struct held_list *released, step *then) {
    struct held_list open = { 0 };
    calls_forget(&m->calls);
    m->calls.then = then;
    context_unanswered(&m->context, &open);
    for (const struct held *block = open.first; block; block = block->next) {
        const struct held *call = held_find(released, "id", record_get(block->record, "id"));
        add_call(m, call && record_is(call->record, "tool_call") ? call->record : block->record);
    }
    for (size_t i = 0; i < m->calls.count; i++) {
        struct call *call = &m->calls.all[i];
        const struct held *given = held_find(released, "id", buf_span(&call->id));
        if (!given)
            fail_call(m, call,
                      "Not run: the reply was cut short. Call it again, with less input if that "
                      "was long.");
        else if (record_is(given->record, "tool_result"))
            store_result(m, call, given->record.json);
    }
    held_clear(&open);
    if (!may_change_files(m) || !checkpoint_begin(m, pump))
        job_then(m, WAIT_NONE, pump);
}

static void wait_for_rest(struct machine *m) {
    for (size_t i = 0; i < m->calls.count; i++) {
        struct call *call = &m->calls.all[i];
        if (call->state == CALL_WAITING || call->state == CALL_CLEARED)
            fail_call(m, call, "Not run: the run was stopped first.");
    }
    if (is_last_open(&m->calls, NULL))
        job_then(m, WAIT_NONE, m->calls.then);
    else
        job_then(m, WAIT_CALLS, wait_for_rest);
}

void calls_wind_up(struct machine *m, step *then) {
    m->calls.then = then;
    wait_for_rest(m);
}

void calls_repair(struct machine *m, const char *message) {
    struct held_list open = { 0 };
    calls_forget(&m->calls);
    context_unanswered(&m->context, &open);
    for (const struct held *block = open.first; block; block = block->next) {
        auto_buf struct buf result = { 0 };
        record_failed_call(&result, block->record.json, message);
        store_add(m, buf_span(&result));
    }
    held_clear(&open);
}

bool calls_all_failed(const struct calls *c) {
    for (size_t i = 0; i < c->count; i++)
        if (!c->all[i].failed)
            return false;
    return c->count > 0;
}

bool calls_take(struct machine *m, int stage, struct record r) {
    if (!span_starts(r.type, "tool_"))
        return false;
    struct call *call = find(m, record_get(r, "id"));
    if (!call || holder(call) != stage)
        return true;
    if (record_is(r, "tool_result")) {
        take_result(m, call, r.json);
    } else if (record_is(r, "tool_delta")) {
        if (m->deltas && !raw_true(raw_get(line_of(call), "private")))
            call_show(m, call, r.json);
    } else if (record_is(r, "tool_start")) {
        call->started = true;
        record_forward(&m->events, r);
    } else if (record_is(r, "tool_call") && call->state == CALL_AT_START_HOOK) {
        buf_resize(&call->line, 0);
        record_forward(&call->line, r);
        call->state = CALL_CLEARED;
        job_wake(m, WAIT_CALLS);
    } else if (record_is(r, "tool_call")) {
        fail_call(m, call, "Not run: the stage that offered the tool passed the call back.");
    }
    return true;
}

void calls_stored(struct machine *m, struct record result) {
    struct call *call = find(m, record_get(result, "id"));
    if (call)
        call->state = CALL_STORED;
}

void calls_stage_lost(struct machine *m, int stage, const struct error *why) {
    static const char *const fates[] = {
        [CALL_AT_START_HOOK] = "Not run, as the user's hooks could not check it",
        [CALL_RUNNING] = "The outcome is unknown; check it before you repeat the call",
        [CALL_AT_END_HOOK] = "It ran, but the result is withheld, as hooks could not check it",
    };
    for (size_t i = 0; i < m->calls.count; i++) {
        struct call *call = &m->calls.all[i];
        if (holder(call) == stage)
            fail_call(m, call, "%s: %s.", fates[call->state], why->message);
    }
}

static void stop_holders(struct machine *m, void (*stop)(struct machine *m, int stage)) {
    bool stopped[STAGE_COUNT] = { false };
    for (size_t i = 0; i < m->calls.count; i++) {
        int stage = holder(&m->calls.all[i]);
        if (stage >= 0 && !stopped[stage]) {
            stopped[stage] = true;
            stop(m, stage);
        }
    }
}

void calls_cancel(struct machine *m) {
    stop_holders(m, stage_cancel);
    if (m->borrowed.first)
        stage_cancel(m, STAGE_TOOL);
    spawn_stop_all(m, false);
}

void calls_kill(struct machine *m) {
    stop_holders(m, stage_kill);
    spawn_stop_all(m, true);
}

void calls_replay(struct buf *out, const struct machine *m) {
    for (size_t i = 0; i < m->calls.count && m->run.active; i++) {
        const struct call *call = &m->calls.all[i];
        if (call->state == CALL_STORED)
            continue;
        buf_add(out, buf_span(&call->line));
        if (call->started) {
            emit_record(out, "tool_start");
            emit_raw(out, "id", buf_span(&call->id));
            emit_end(out);
        }
        for (const struct held *h = call->output.first; h; h = h->next)
            record_forward(out, h->record);
    }
}

void calls_free(struct calls *c) {
    calls_forget(c);
    free(c->all);
}
