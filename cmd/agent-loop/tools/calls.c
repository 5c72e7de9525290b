#include "tools/calls.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/mem.h"
#include "clearing/past_calls.h"
#include "clearing/recall.h"
#include "output/clip.h"
#include "record/call.h"
#include "stages/audit.h"
#include "tools/spelling.h"
#include "tools/todo.h"

#define OUTPUT_KEPT (64 * KIB)

static struct span field(const struct call *call, const char *key) {
    return raw_get(buf_span(&call->line), key);
}

/* The stage that it waits for, or -1. */
static int holder(const struct call *call) {
    if (call->state == CALL_AT_START_HOOK || call->state == CALL_AT_END_HOOK)
        return STAGE_HOOK;
    return call->state == CALL_RUNNING && call->route != ROUTE_LOOP ? call->route : -1;
}

static struct call *find(const struct calls *c, struct span id) {
    for (size_t i = 0; i < c->count; i++)
        if (span_equal(buf_span(&c->all[i].id), id))
            return &c->all[i];
    return NULL;
}

/* A read of what the model can still see, unchanged, is stored as one line. */
static struct span fold_reread(const struct calls *c, struct span result, struct buf *scratch) {
    struct span earlier = settings_true(c->core->setup.settings, "clear_context")
                              ? past_read_like(&c->session->context, result)
                              : (struct span){ 0 };
    if (!earlier.ptr || raw_get(result, "content").len < KIB || raw_get(result, "images").ptr)
        return result;
    emit_record(scratch, "tool_result");
    emit_members(scratch, result, (const char *[]){ "type", "content", "details", NULL });
    emit_str(scratch, "content",
             "[unchanged: your earlier read of these lines, above, still holds]");
    emit_object(scratch, "details");
    emit_members(scratch, raw_get(result, "details"), NULL);
    emit_raw(scratch, "same_as", earlier);
    emit_object_end(scratch);
    emit_end(scratch);
    return span_trim(buf_span(scratch));
}

/* The reminder of the todos is stored with a reply's last result, so it never changes a prefix
 * that the provider has cached. */
static void store_result(struct calls *c, struct call *call, struct span result) {
    auto_buf struct buf reminder = { 0 }, line = { 0 }, folded = { 0 };
    int stage = holder(call);
    if (stage >= 0 && c->stages->all[stage].peer)
        questions_withdraw(c->questions, c->stages->all[stage].peer->number, "call_id",
                           buf_span(&call->id));
    call->state = CALL_ENDED;
    call->failed = raw_true(raw_get(result, "is_error"));
    change_note_edit(&c->core->change, raw_get(result, "details"));
    audit_access(c->session);
    if (call->is_own || c->core->is_child)
        audit_call(c->session,
                   raw_true(field(call, "check")) ? "check"
                   : call->is_own                 ? "loop"
                                                  : "subagent",
                   buf_span(&call->line), result);
    if (call->is_own) {
        c->ended++;
        buf_add(&call->result, result);
        record_forward(&c->core->events, record_in(&call->result));
        return;
    }
    repeats_note(&c->repeats, buf_span(&call->line), result);
    refusals_note(&c->refusals, buf_span(&call->line), result, call == &c->all[c->count - 1]);
    result = fold_reread(c, result, &folded);
    if (++c->ended == c->count && !raw_is(raw_get(result, "name"), "todo"))
        todo_remind(&reminder, c->session->todos);
    if (reminder.len) {
        emit_record(&line, "tool_result");
        emit_members(&line, result, (const char *[]){ "type", "content", NULL });
        emit_key(&line, "content");
        buf_putc(&line, '"');
        buf_add(&line, raw_inside(raw_get(result, "content")));
        emit_escaped(&line, buf_span(&reminder));
        buf_putc(&line, '"');
        emit_text(&line, "reminder", buf_span(&reminder));
        emit_end(&line);
    }
    session_add(c->session, line.len ? buf_span(&line) : result);
}

__attribute__((format(printf, 3, 4))) static void fail_call(struct calls *c, struct call *call,
                                                            const char *format, ...) {
    auto_buf struct buf message = { 0 }, result = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    record_failed_call(&result, buf_span(&call->line), buf_str(&message));
    store_result(c, call, buf_span(&result));
}

/* The bytes that one result may take, or 0 if only the usual limit applies. */
static size_t room_for_each(const struct calls *c) {
    size_t each = c->room / c->count;
    return !c->room || each >= CLIP_BYTES ? 0 : each > KIB ? each : KIB;
}

/* Our own tools keep to the room, and say how to get the rest. Any other's result is cut here. */
static struct span fit_result(const struct calls *c, const struct call *call, struct span result,
                              struct buf *scratch) {
    auto_clip struct clip clip = { .room = room_for_each(c) };
    if (!clip.room || call->route == STAGE_TOOL || raw_get(result, "content").len <= clip.room)
        return result;
    auto_buf struct buf text = { 0 }, cut = { 0 };
    raw_text(&text, raw_get(result, "content"));
    clip_add(&clip, buf_span(&text));
    clip_render(&clip, &cut);
    emit_record(scratch, "tool_result");
    emit_members(scratch, result, (const char *[]){ "type", "content", NULL });
    emit_text(scratch, "content", buf_span(&cut));
    emit_end(scratch);
    return buf_span(scratch);
}

static void take_result(struct calls *c, struct call *call, struct span result) {
    auto_buf struct buf fitted = { 0 };
    result = fit_result(c, call, result, &fitted);
    bool watched = hooks_want(c->hooks, EVENT_TOOL_END) || raw_true(field(call, "private"));
    if (!watched || holder(call) == STAGE_HOOK) {
        store_result(c, call, result);
        return;
    }
    struct buf *out = stage_out(c->stages, STAGE_HOOK);
    emit_record(out, "tool_result");
    emit_members(out, result, (const char *[]){ "type", "input", NULL });
    emit_raw(out, "input", field(call, "input"));
    emit_end(out);
    call->state = CALL_AT_END_HOOK;
}

/* For the loop's own tools. details is a raw object, or missing. */
static void finish(struct calls *c, struct call *call, bool is_error, const char *content,
                   struct span details) {
    auto_buf struct buf text = { 0 }, result = { 0 };
    raw_text(&text, field(call, "note"));
    buf_printf(&text, "%s%s", text.len ? "\n" : "", content);
    emit_record(&result, "tool_result");
    emit_raw(&result, "id", buf_span(&call->id));
    emit_raw(&result, "name", field(call, "name"));
    emit_bool(&result, "is_error", is_error);
    emit_text(&result, "content", buf_span(&text));
    emit_raw(&result, "details", details);
    emit_end(&result);
    take_result(c, call, buf_span(&result));
}

static void show(struct calls *c, struct call *call, struct span line) {
    struct record shown = held_append(&call->output, 0, line)->record;
    record_forward(&c->core->events, shown);
    call->output_size += shown.json.len;
    while (call->output.first && call->output_size > OUTPUT_KEPT) {
        call->output_size -= call->output.first->record.json.len;
        free(held_take(&call->output, call->output.first));
    }
}

static void emit_start(struct buf *out, const struct call *call) {
    emit_record(out, "tool_start");
    emit_raw(out, "id", buf_span(&call->id));
    emit_end(out);
}

/* Gives the call that has to do with s its result, if that is due. */
static void finish_subagent(struct calls *c, struct subagent *s) {
    if (s->peer && s->awaited)
        return;
    auto_buf struct buf details = { 0 }, started = { 0 };
    emit_object(&details, NULL);
    emit_int(&details, "subagent", s->number);
    if (s->peer) {
        buf_printf(&started,
                   "Subagent %lld is at work. Its report will come by itself; if you stop first, "
                   "it is waited for.",
                   (long long)s->number);
    } else {
        spend_emit(&details, "cost_usd", s->spend);
        emit_raw(&details, "needs", s->needs.len ? buf_span(&s->needs) : (struct span){ 0 });
        s->awaited = s->unreported = false;
    }
    emit_object_end(&details);
    finish(c, find(c, buf_span(&s->call_id)), s->failed, buf_str(s->peer ? &started : &s->report),
           buf_span(&details));
}

static int call_subagent(struct calls *c, struct call *call, jv input, struct error *err) {
    struct subagent *s = subagents_call(c->subagents, buf_span(&call->id), input, err);
    if (s)
        finish_subagent(c, s);
    return s ? 0 : -1;
}

static int run_recall(struct calls *c, struct call *call, jv input, struct error *err) {
    auto_buf struct buf text = { 0 }, images = { 0 }, result = { 0 };
    if (recall_run(&c->session->cleared, c->session->context.cut.turns, input, &text, &images,
                   err) < 0)
        return -1;
    emit_record(&result, "tool_result");
    emit_raw(&result, "id", buf_span(&call->id));
    emit_str(&result, "name", "recall");
    emit_bool(&result, "is_error", false);
    emit_text(&result, "content", buf_span(&text));
    emit_elements(&result, "images", &images);
    emit_end(&result);
    take_result(c, call, buf_span(&result));
    return 0;
}

static int run_own_tool(struct calls *c, struct call *call, struct error *err) {
    auto_jv jv input = json_of_raw(field(call, "input"));
    auto_buf struct buf record = { 0 }, text = { 0 };
    if (raw_is(field(call, "name"), "spawn_agent") && !c->core->is_child)
        return call_subagent(c, call, input, err);
    if (raw_is(field(call, "name"), "recall"))
        return run_recall(c, call, input, err);
    if (!raw_is(field(call, "name"), "todo"))
        return fail(err, ERR_INPUT, "Not run: a hook renamed the tool.");
    if (todo_run(c->session->todos, input, &record, &text, err) < 0)
        return -1;
    if (record.len)
        session_add(c->session, buf_span(&record));
    finish(c, call, false, buf_str(&text), (struct span){ 0 });
    return 0;
}

static void send_call(struct calls *c, const struct call *call) {
    struct buf *out = stage_out(c->stages, call->route);
    if (call->route == STAGE_TOOL && c->forgettings != c->session->forgettings) {
        c->forgettings = c->session->forgettings;
        record_bare(out, "forgotten");
    }
    if (call->route != STAGE_TOOL || !room_for_each(c)) {
        buf_add(out, buf_span(&call->line));
        return;
    }
    emit_record(out, "tool_call");
    emit_members(out, buf_span(&call->line), (const char *[]){ "type", "room", NULL });
    emit_int(out, "room", (int64_t)room_for_each(c));
    emit_end(out);
}

static void start(struct calls *c, struct call *call) {
    struct error err;
    if (call->route == STAGE_MCP &&
        masks_check(&c->stages->masks, field(call, "input"), &err) < 0) {
        fail_call(c, call, "%s", err.message);
        return;
    }
    call->state = CALL_RUNNING;
    if (call->route != ROUTE_LOOP) {
        send_call(c, call);
        return;
    }
    call->started = true;
    emit_start(&c->core->events, call);
    if (run_own_tool(c, call, &err) < 0)
        finish(c, call, true, err.message, (struct span){ 0 });
}

/* A stage orders the calls that it is given, so those of one stage go to it together. With hooks
 * they go one by one, so that each hook sees what the calls before it did. */
static bool may_overlap(const struct calls *c, const struct call *a, const struct call *b,
                        bool hooked) {
    if (a->route != b->route)
        return false;
    if (!hooked && a->route != ROUTE_LOOP)
        return true;
    return a->parallel && b->parallel &&
           !settings_is(c->core->setup.settings, "tool_exec_mode", "sequential");
}

static void refuse_unknown(struct calls *c, struct call *call) {
    auto_buf struct buf names = { 0 };
    catalog_tool_names(&names, c->catalog);
    fail_call(c, call, "There is no tool %.*s. The tools are: %s.", SPAN_ARG(field(call, "name")),
              names.len ? buf_str(&names) : "none");
}

/* Moves on the first open call, and those after it that may overlap with it. */
static void start_next(struct calls *c) {
    bool hooked = stage_wanted(c->stages, STAGE_HOOK), in_order = true;
    const struct call *first_open = NULL;
    size_t open = 0;
    bool change_open = false, change_failed = false;
    for (size_t i = 0; i < c->count && !core_failed(c->core); i++) {
        struct call *call = &c->all[i];
        if (call->state == CALL_WAITING && call->route == ROUTE_NONE)
            refuse_unknown(c, call);
        if (call->state == CALL_WAITING && call->changes_files && c->only_reads)
            fail_call(c, call, "Not run: until you have written the plan, only read and search.");
        bool is_command = call->state == CALL_WAITING && call_runs_commands(field(call, "name"));
        if (is_command && change_failed)
            fail_call(c, call, CALL_AFTER_FAILURE);
        else if (is_command && change_open)
            break;
        if (call_changes_text(field(call, "name"))) {
            change_open |= call->state != CALL_ENDED;
            change_failed |= call->failed;
        }
        if (call->state == CALL_ENDED)
            continue;
        if ((first_open && !may_overlap(c, first_open, call, hooked)) ||
            (++open > MOST_SUBAGENTS && call->route == ROUTE_LOOP))
            break;
        first_open = first_open ? first_open : call;
        if (call->state == CALL_WAITING && hooked && call->route != STAGE_HOOK) {
            call->state = CALL_AT_START_HOOK;
            buf_add(stage_out(c->stages, STAGE_HOOK), buf_span(&call->line));
        }
        in_order = in_order && call->state != CALL_AT_START_HOOK;
        if (in_order && call->state < CALL_RUNNING)
            start(c, call);
    }
}

enum progress calls_step(struct calls *c) {
    size_t ended = c->ended;
    start_next(c);
    for (size_t i = 0; i < c->count && core_failed(c->core); i++)
        if (c->all[i].state == CALL_WAITING || c->all[i].state == CALL_CLEARED)
            fail_call(c, &c->all[i], "Not run: the run was stopped first.");
    return c->ended == c->count ? DONE : c->ended > ended ? AGAIN : BLOCKED;
}

/* A name that nobody offers is tried again in lower case and without "_tool", and then as another
 * agent's name for one of the loop's tools. */
static void respell(const struct calls *c, struct call *call) {
    struct span given = raw_inside(field(call, "name"));
    auto_buf struct buf lower = { 0 }, line = { 0 };
    for (size_t i = 0; i < given.len; i++)
        buf_putc(&lower, (char)tolower((unsigned char)given.ptr[i]));
    if (span_ends(buf_span(&lower), "_tool"))
        buf_resize(&lower, lower.len - strlen("_tool"));
    const char *own = spelling_own_tool(buf_span(&lower));
    const struct span names[] = { given, buf_span(&lower), span_of(own) };
    size_t i = 0;
    int route = ROUTE_NONE;
    while (i < COUNT_OF(names) && (route = catalog_route(c->catalog, names[i]).to) == ROUTE_NONE)
        i++;
    bool is_own = route == ROUTE_LOOP && own;
    if (route == ROUTE_NONE || (i == 0 && !is_own))
        return;
    emit_record(&line, "tool_call");
    emit_members(&line, buf_span(&call->line),
                 (const char *[]){ "type", "name", is_own ? "input" : NULL, NULL });
    emit_text(&line, "name", names[i]);
    if (is_own)
        spelling_emit_input(&line, own, field(call, "input"));
    emit_end(&line);
    buf_set(&call->line, buf_span(&line));
}

/* A tool record's "parallel" is a boolean, or names the parameter that decides. */
static bool is_parallel(struct span tool, struct span input) {
    struct span rule = raw_get(tool, "parallel");
    auto_mem char *parameter = raw_dup(rule);
    return raw_true(parameter  ? raw_get(input, parameter)
                    : rule.ptr ? rule
                               : raw_get(tool, "read_only"));
}

static void add_call(struct calls *c, struct record r) {
    c->all = mem_grow(c->all, c->count, sizeof *c->all);
    struct call *call = &c->all[c->count++];
    buf_add(&call->id, record_get(r, "id"));
    call_normalize(&call->line, r.json);
    respell(c, call);
    struct span name = raw_inside(field(call, "name")), input = field(call, "input");
    struct route route = catalog_route(c->catalog, name);
    call->route = route.to;
    call->parallel = is_parallel(route.tool, input);
    call->changes_files = catalog_may_change_files(c->catalog, name);
    buf_add(&c->core->events, buf_span(&call->line));
}

void calls_begin(struct calls *c, const struct held_list *released) {
    struct held_list open = { 0 };
    session_open_calls(c->session, &open);
    for (const struct held *block = open.first; block; block = block->next) {
        const struct held *call = held_find(released, "id", record_get(block->record, "id"));
        add_call(c, call && record_is(call->record, "tool_call") ? call->record : block->record);
    }
    held_clear(&open);
    for (size_t i = 0; i < c->count; i++) {
        const struct held *given = held_find(released, "id", buf_span(&c->all[i].id));
        if (!given)
            fail_call(c, &c->all[i],
                      "Not run: the reply was cut short. Call it again, with less input if that "
                      "was long.");
        else if (record_is(given->record, "tool_result"))
            store_result(c, &c->all[i], given->record.json);
    }
}

/* Takes input. The result is lent until another call is added. */
static struct call *add_own(struct calls *c, const char *name, jv input, int route) {
    c->all = mem_grow(c->all, c->count, sizeof *c->all);
    struct call *call = &c->all[c->count++];
    *call = (struct call){ CALL_CLEARED, .route = route, .is_own = true, .changes_files = true };
    buf_printf(&call->id, "\"loop_%llu\"", (unsigned long long)++c->own_made);
    emit_record(&call->line, "tool_call");
    emit_raw(&call->line, "id", buf_span(&call->id));
    emit_str(&call->line, "name", name);
    emit_jv(&call->line, "input", input);
    if (route == STAGE_TOOL)
        emit_bool(&call->line, "check", true);
    if (hooks_want(c->hooks, EVENT_TOOL_END))
        emit_bool(&call->line, "private", true);
    emit_end(&call->line);
    jv_free(input);
    buf_add(&c->core->events, buf_span(&call->line));
    return call;
}

void calls_add_check(struct calls *c, const char *command) {
    add_own(c, CALL_SHELL, JV_OBJECT(jv_string("command"), jv_string(command)), STAGE_TOOL);
}

void calls_add_reports(struct calls *c, bool all) {
    for (struct subagent *s = c->subagents->first; s; s = s->next) {
        if (!s->unreported || s->awaited || (s->peer && !all))
            continue;
        jv input = JV_OBJECT(jv_string("resume"), jv_number((double)s->number), jv_string("task"),
                             json_get(s->role, "task"));
        struct call *call = add_own(c, "spawn_agent", input, ROUTE_LOOP);
        call->state = CALL_RUNNING;
        call->started = true;
        emit_start(&c->core->events, call);
        buf_set(&s->call_id, buf_span(&call->id));
        s->awaited = true;
        finish_subagent(c, s);
    }
}

bool calls_include(const struct calls *c, const char *tool) {
    for (size_t i = 0; i < c->count; i++)
        if (raw_is(field(&c->all[i], "name"), tool))
            return true;
    return false;
}

bool calls_may_change_files(const struct calls *c) {
    for (size_t i = 0; i < c->count; i++)
        if (c->all[i].state < CALL_RUNNING && c->all[i].changes_files)
            return true;
    return false;
}

static bool asks_to_be_unconfined(const struct call *call) {
    struct span wish = raw_get(field(call, "input"), "unconfined");
    return raw_true(wish) || raw_is(wish, "true");
}

bool calls_leave_sandbox(const struct calls *c) {
    auto_jv jv hooks = json_get(c->core->setup.settings, "hooks");
    auto_jv jv before = json_get(hooks, event_names[EVENT_TOOL_START]);
    auto_jv jv after = json_get(hooks, event_names[EVENT_TOOL_END]);
    for (size_t i = 0; i < c->count; i++)
        if (c->all[i].route == STAGE_MCP || asks_to_be_unconfined(&c->all[i]) ||
            (c->all[i].route == ROUTE_LOOP && c->all[i].changes_files &&
             stage_wanted(c->stages, STAGE_MCP)))
            return true;
    return json_length(before) || json_length(after);
}

bool calls_take(struct calls *c, int stage, struct record r) {
    if (!span_starts(r.type, "tool_"))
        return false;
    struct call *call = find(c, record_get(r, "id"));
    if (!call || holder(call) != stage)
        return true;
    if (record_is(r, "tool_result")) {
        take_result(c, call, r.json);
    } else if (record_is(r, "tool_delta")) {
        if (c->core->deltas && !raw_true(field(call, "private")))
            show(c, call, r.json);
    } else if (record_is(r, "tool_start")) {
        call->started = true;
        record_forward(&c->core->events, r);
    } else if (record_is(r, "tool_call") && call->state == CALL_AT_START_HOOK) {
        buf_resize(&call->line, 0);
        record_forward(&call->line, r);
        call->state = CALL_CLEARED;
    } else if (record_is(r, "tool_call")) {
        fail_call(c, call, "Not run: the stage that offered the tool passed the call back.");
    }
    return true;
}

void calls_take_from_subagent(struct calls *c, const struct peer *from, struct record r) {
    struct subagent *s = subagents_find(c->subagents, from);
    if (!s || !subagents_take(c->subagents, s, r))
        return;
    auto_buf struct buf line = { 0 };
    emit_record(&line, "subagent");
    emit_raw(&line, "id", buf_span(&s->call_id));
    emit_raw(&line, "record", r.json);
    emit_end(&line);
    if (s->awaited)
        show(c, find(c, buf_span(&s->call_id)), buf_span(&line));
    else
        buf_add(&c->core->events, buf_span(&line));
    if (s->peer)
        return;
    refusals_adopt(&c->refusals, record_get(r, "refusals"));
    if (s->awaited)
        finish_subagent(c, s);
}

void calls_subagent_gone(struct calls *c, const struct peer *p, const char *how) {
    struct subagent *s = subagents_find(c->subagents, p);
    if (!s)
        return;
    subagents_gone(c->subagents, s, how);
    if (s->awaited)
        finish_subagent(c, s);
}

void calls_stage_lost(struct calls *c, int stage, const struct error *why) {
    static const char *const fates[] = {
        [CALL_AT_START_HOOK] = "Not run, as the user's hooks could not check it",
        [CALL_RUNNING] = "The outcome is unknown; check it before you repeat the call",
        [CALL_AT_END_HOOK] = "It ran, but the result is withheld, as hooks could not check it",
    };
    for (size_t i = 0; i < c->count; i++)
        if (holder(&c->all[i]) == stage)
            fail_call(c, &c->all[i], "%s: %s.", fates[c->all[i].state], why->message);
}

void calls_stop(struct calls *c, bool by_force) {
    bool holds[STAGE_COUNT] = { [STAGE_TOOL] = !by_force && c->hooks->relayed.first };
    for (size_t i = 0; i < c->count; i++)
        if (holder(&c->all[i]) >= 0)
            holds[holder(&c->all[i])] = true;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        if (holds[stage])
            stage_stop(c->stages, stage, by_force);
    subagents_stop(c->subagents, by_force);
}

void calls_replay(struct buf *out, const struct calls *c) {
    for (size_t i = 0; i < c->count; i++) {
        const struct call *call = &c->all[i];
        if (call->state == CALL_ENDED && !held_find(&c->session->asked, "id", buf_span(&call->id)))
            continue;
        buf_add(out, buf_span(&call->line));
        if (call->started)
            emit_start(out, call);
        for (const struct held *h = call->output.first; h; h = h->next)
            record_forward(out, h->record);
    }
}

void calls_clear(struct calls *c) {
    for (size_t i = 0; i < c->count; i++) {
        buf_free(&c->all[i].id);
        buf_free(&c->all[i].line);
        buf_free(&c->all[i].result);
        held_clear(&c->all[i].output);
    }
    free(take_mem(&c->all));
    c->count = c->ended = 0;
}
