#include "records/bridge.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/mem.h"
#include "client_settings.h"
#include "link/socket.h"
#include "stored.h"

static void advance(struct bridge *d);

static void leave(struct bridge *d) {
    pump_stop(&d->pump);
    live_unwatch(&d->current);
    live_unwatch(&d->next);
}

void bridge_break(struct bridge *d) {
    leave(d);
    d->state = BRIDGE_BROKEN;
}

/* The client will connect again; without the notice it would blame the network. */
static void lose_loop(struct bridge *d) {
    if (!d->server->closing)
        record_notice(d->out, "warning", "the session's agent-loop has ended on the server");
    bridge_break(d);
}

static void finish(struct bridge *d) {
    leave(d);
    record_bare(d->out, "finished");
    d->state = BRIDGE_FINISHED;
}

/* The session that was open stays open, as it does in a local loop. */
static void fail_to_open(struct bridge *d, const struct error *why) {
    if (why->kind == ERR_NETWORK) {
        bridge_break(d);
        return;
    }
    record_error(d->out, why);
    if (d->pump.link)
        d->state = BRIDGE_OPEN;
    else
        finish(d);
}

static void take_past(struct bridge *d, struct record r) {
    struct record stored = record_trust(record_get(r, "record"));
    bool missed = d->since >= 0 && d->count >= d->since;
    d->count += record_is_message(stored);
    if (missed && record_is_message(stored))
        record_forward(d->out, stored);
}

/* Our stopping cancels each run, but that is no interrupt by the client's user. */
static void report_stopped_run(struct bridge *d, struct record result) {
    static const struct error why = { ERR_NETWORK,
                                      "the server was stopped in mid-run; start it again, and "
                                      "continue the session" };
    auto_buf struct buf failure = { 0 };
    record_bare_result(&failure, NULL, span_of(""), &why);
    record_error(d->out, &why);
    emit_record(d->out, "result");
    emit_members(d->out, span_trim(buf_span(&failure)), (const char *[]){ "type", NULL });
    emit_members(d->out, result.json,
                 (const char *[]){ "type", "subtype", "is_error", "status", "result",
                                   "finish_reason", "error", NULL });
    emit_end(d->out);
}

static void take_event(void *context, struct record r) {
    struct bridge *d = context;
    bool is_delta = span_ends(r.type, "_delta");
    d->histories -= record_is(r, "history_end");
    if (d->state == BRIDGE_COUNTING) {
        if (record_is(r, "past"))
            take_past(d, r);
        else if (record_is(r, "history_end"))
            d->state = BRIDGE_SYNCING;
    } else if (d->state == BRIDGE_SYNCING && record_is(r, "synced")) {
        if (d->since < 0)
            buf_add(d->out, buf_span(&d->current.live->notices));
        emit_record(d->out, "position");
        emit_int(d->out, "messages", d->count);
        emit_end(d->out);
        d->state = BRIDGE_OPEN;
        d->since = -1;
    } else if (record_is(r, "session")) {
        if (d->since >= 0)
            return;
        emit_record(d->out, "session");
        emit_members(d->out, r.json, (const char *[]){ "type", "path", "created", NULL });
        /* The loop may have made it for an earlier client. */
        emit_bool(d->out, "created",
                  d->state == BRIDGE_SYNCING && d->count == 0 &&
                      raw_true(record_get(r, "created")));
        emit_end(d->out);
    } else if (d->server->closing && record_is(r, "result") &&
               raw_is(record_get(r, "subtype"), "cancelled")) {
        report_stopped_run(d, r);
    } else if (d->server->closing && record_is(r, "error") &&
               raw_is(record_get(r, "kind"), "cancelled")) {
        return;
    } else if (d->deltas || !is_delta) {
        record_forward(d->out, r);
    }
}

static void settled(void *context) {
    struct bridge *d = context;
    if (d->pump.link->in.ended && d->leaving)
        finish(d);
    else if (d->pump.link->in.ended)
        lose_loop(d);
    advance(d);
}

static void ignore(void *context) {
    (void)context;
}

static void current_lost(void *context, const struct error *why) {
    struct bridge *d = context;
    if (why->kind == ERR_NOT_FOUND || why->kind == ERR_POLICY) {
        record_error(d->out, why);
        finish(d);
    } else {
        if (d->state == BRIDGE_OPEN) /* the loop's last records, such as its result */
            pump_drain(&d->pump);
        lose_loop(d);
    }
    d->changed(d->context);
}

static void next_lost(void *context, const struct error *why) {
    fail_to_open(context, why);
    advance(context);
}

static void next_ready(void *context) {
    struct bridge *d = context;
    struct live *l = d->next.live;
    struct error err;
    bool refused = l->foreign && client_settings_check_joined(d->chosen, &err) < 0;
    struct link *link = refused ? NULL : socket_connect(l->id.text, &err);
    if (!link) {
        live_unwatch(&d->next);
        next_lost(d, &err);
        return;
    }
    leave(d);
    bool alone = !l->watchers && !turn_busy(&l->turn);
    live_watch(l, &d->current);
    pump_start(&d->pump, link);
    struct buf *out = pump_out(&d->pump);
    live_set(l, d->chosen, alone, out);
    if (d->name) {
        emit_record(out, "name");
        emit_str(out, "name", d->name);
        emit_end(out);
    }
    record_bare(out, "history");
    record_bare(out, "sync");
    pump_flush(&d->pump);
    d->state = BRIDGE_COUNTING;
    d->count = 0;
    d->histories = 1;
}

/* The id that the session to open has or will have. A fork's source goes in *fork. */
static int choose(struct bridge *d, struct span open, struct id *id, struct buf *fork,
                  struct error *err) {
    auto_mem char *mode = raw_dup(raw_get(open, "mode")), *given = raw_dup(raw_get(open, "id"));
    auto_mem char *from = raw_dup(raw_get(open, "from"));
    struct span how = span_of(mode ? mode : "new");
    const struct setup *setup = &d->server->setup;
    auto_jv jv entry = jv_invalid();
    if (given && !id_valid(given))
        return fail(err, ERR_USAGE, "'%s' is not a session id", given);
    snprintf(id->text, sizeof id->text, "%s", given ? given : id_uuid().text);
    const struct live *l = live_find(d->server, id->text);
    bool is_live = l && l->state != LIVE_LEAVING;
    if (span_is(how, "create") || (span_is(how, "resume") && is_live))
        return 0;
    if (span_is(how, "resume") || span_is(how, "continue")) {
        if (stored_find(setup, span_is(how, "resume") ? given : NULL, true, &entry, err) < 0)
            return span_is(how, "continue") && err->kind == ERR_NOT_FOUND ? 0 : -1;
        snprintf(id->text, sizeof id->text, "%s", json_str(entry, "id"));
        return 0;
    }
    if (!span_is(how, "new") && !span_is(how, "fork"))
        return fail(err, ERR_POLICY, "a server cannot open a session by '%s'; do that on its host",
                    mode);
    if (l)
        return fail(err, ERR_USAGE, "there is a session '%s' already; choose another id", id->text);
    const char *source = from ? from : d->current.live ? d->current.live->id.text : NULL;
    if (span_is(how, "fork") && stored_find(setup, source, true, &entry, err) < 0)
        return -1;
    emit_object(fork, NULL);
    emit_text(fork, "mode", how);
    emit_str(fork, "from", json_str(entry, "id"));
    emit_raw(fork, "before", raw_get(open, "before"));
    emit_object_end(fork);
    return 0;
}

static void open_session(struct bridge *d, struct span open) {
    struct id id;
    struct error err;
    auto_buf struct buf fields = { 0 };
    struct live *l = NULL;
    if (choose(d, open, &id, &fields, &err) == 0)
        l = live_get(d->server, id.text, fields.len ? buf_span(&fields) : (struct span){ 0 },
                     d->chosen, &err);
    if (!l) {
        fail_to_open(d, &err);
        return;
    }
    free(d->name);
    d->name = raw_dup(raw_get(open, "name"));
    d->state = BRIDGE_OPENING;
    live_watch(l, &d->next);
}

static void configure(struct bridge *d, struct record r) {
    auto_jv jv asked = json_of_raw(record_get(r, "flags"));
    struct error err = { ERR_INPUT, "the first record must be 'configure'" };
    d->deltas = !span_is(record_get(r, "deltas"), "false");
    d->since = raw_int(record_get(r, "since"), -1);
    if (!record_is(r, "configure") ||
        client_settings_check(&d->server->setup, asked, &d->chosen, &err) < 0)
        fail_to_open(d, &err);
    else
        open_session(d, record_get(r, "open"));
}

static int relay(void *context, struct record r, struct error *err) {
    (void)err;
    record_forward(pump_out(&((struct bridge *)context)->pump), r);
    return 0;
}

static int on_user(void *context, struct record r, struct error *err) {
    (void)err;
    struct buf *out = pump_out(&((struct bridge *)context)->pump);
    emit_record(out, "user");
    emit_bool(out, "remote", true);
    emit_members(out, r.json, (const char *[]){ "type", "remote", NULL });
    emit_end(out);
    return 0;
}

static int on_open(void *context, struct record r, struct error *err) {
    if (raw_is(record_get(r, "mode"), "rewind")) {
        /* Built anew, so that a second "mode" cannot follow the one that was checked. */
        struct buf *out = pump_out(&((struct bridge *)context)->pump);
        emit_record(out, "open");
        emit_str(out, "mode", "rewind");
        emit_members(out, r.json, (const char *[]){ "type", "mode", NULL });
        emit_end(out);
        return 0;
    }
    (void)err;
    open_session(context, r.json);
    return 0;
}

static int on_set(void *context, struct record r, struct error *err) {
    struct bridge *d = context;
    auto_jv jv asked = json_of_raw(record_get(r, "settings")), chosen = jv_invalid();
    if (client_settings_check(&d->server->setup, asked, &chosen, err) < 0 ||
        (d->current.live->foreign && client_settings_check_joined(chosen, err) < 0))
        return -1;
    for (struct json_walk w = json_walk(chosen); json_next(&w);)
        json_set(&d->chosen, w.key, jv_copy(w.value));
    live_set(d->current.live, chosen, false, pump_out(&d->pump));
    return 0;
}

static int on_history(void *context, struct record r, struct error *err) {
    struct bridge *d = context;
    auto_mem char *id = raw_dup(record_get(r, "id"));
    auto_jv jv entry = jv_invalid();
    if (id && strcmp(id, d->current.live->id.text) != 0 &&
        stored_find(&d->server->setup, id, true, &entry, err) < 0) {
        record_error(d->out, err);
        record_bare(d->out, "history_end");
        return 0;
    }
    struct buf *out = pump_out(&d->pump);
    emit_record(out, "history");
    emit_str(out, "id", json_str(entry, "id"));
    emit_end(out);
    d->histories++;
    return 0;
}

/* The sessions of other folders are not the server's to show. */
static int on_list(void *context, struct record r, struct error *err) {
    (void)r, (void)err;
    record_bare(pump_out(&((struct bridge *)context)->pump), "list_sessions");
    return 0;
}

static int on_detach(void *context, struct record r, struct error *err) {
    (void)r, (void)err;
    struct bridge *d = context;
    d->leaving = true;
    record_bare(pump_out(&d->pump), "detach");
    return 0;
}

static int on_finish(void *context, struct record r, struct error *err) {
    (void)r, (void)err;
    struct bridge *d = context;
    d->leaving = d->pump.link->finishing = true;
    return 0;
}

static int refuse(void *context, struct record r, struct error *err) {
    (void)context;
    return fail(err, ERR_POLICY, "'%.*s' is not available through a server",
                SPAN_ARG(span_head(r.type, 60)));
}

static const struct record_handler handlers[] = {
    { "user", on_user },
    { "cancel", relay },
    { "answer", relay },
    { "name", relay },
    { "invoke", relay },
    { "compact", relay },
    { "reload", relay },
    { "sync", relay },
    { "list_models", relay },
    { "list_tools", relay },
    { "undo", relay },
    { "withdraw", relay },
    { "summarize", relay },
    { "open", on_open },
    { "set", on_set },
    { "history", on_history },
    { "list_sessions", on_list },
    { "detach", on_detach },
    { "quit", on_detach },
    { "finish", on_finish },
    { NULL, refuse },
};

static void advance(struct bridge *d) {
    auto_buf struct buf commands = d->waiting, scratch = { 0 };
    d->waiting = (struct buf){ 0 };
    struct span rest = buf_span(&commands), line;
    while ((d->state == BRIDGE_NEW || d->state == BRIDGE_OPEN) && span_split(&rest, '\n', &line)) {
        struct error err;
        struct record r;
        int found = record_parse(line, &scratch, &r, &err);
        if (found > 0 && d->state == BRIDGE_NEW)
            configure(d, r);
        else if (found < 0 || (found > 0 && record_dispatch(handlers, d, r, &err) < 0))
            record_error(d->out, &err);
    }
    if (rest.len)
        buf_add(&d->waiting, rest);
    if (d->pump.link)
        pump_flush(&d->pump);
    d->changed(d->context);
}

void bridge_take(struct bridge *d, struct span lines) {
    if (d->waiting.len > LIMIT_RECORD)
        bridge_break(d);
    else
        buf_add(&d->waiting, lines);
    advance(d);
}

bool bridge_hold(struct bridge *d, bool held) {
    if (!d->pump.link)
        return false;
    d->pump.link->paused = held && d->histories > 0;
    pump_flush(&d->pump);
    return d->pump.link->paused;
}

void bridge_init(struct bridge *d, struct server *s, struct buf *out,
                 void (*changed)(void *context), void *context) {
    *d = (struct bridge){ s,
                          out,
                          changed,
                          context,
                          .current = { ignore, NULL, current_lost, d },
                          .next = { next_ready, NULL, next_lost, d },
                          .pump = { s->http, take_event, settled, d } };
}

void bridge_free(struct bridge *d) {
    leave(d);
    jv_free(d->chosen);
    free(d->name);
    buf_free(&d->waiting);
}
