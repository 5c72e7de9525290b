#include "server/live.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/version.h"
#include "client_settings.h"
#include "config/settings.h"
#include "io/file.h"
#include "link/socket.h"
#include "stored.h"

void server_fail(struct http_call *c, const struct error *err) {
    static const int statuses[ERR_CLOSED + 1] = {
        [ERR_NOT_FOUND] = 404, [ERR_INPUT] = 400,   [ERR_USAGE] = 400,    [ERR_POLICY] = 403,
        [ERR_BUSY] = 409,      [ERR_TOO_BIG] = 413, [ERR_PROVIDER] = 502,
    };
    http_fail(c, statuses[err->kind] ? statuses[err->kind] : 500, "%s", err->message);
}

static void set_idle_timer(struct live *l) {
    bool idle = !l->watchers && !turn_busy(&l->turn) && l->state != LIVE_LEAVING;
    if (idle != (l->idle.deadline != CLOCK_NEVER))
        http_timer(l->server->http, &l->idle, idle ? clock_ms() + l->server->idle_ms : CLOCK_NEVER);
}

static void time_out(void *context) {
    live_quit(context);
}

static void greet_watchers(struct live *l) {
    /* From the start each time: a greeting may change the list. */
    for (struct watcher *w = l->watchers; w && l->state == LIVE_READY;) {
        if (w->greeted) {
            w = w->next;
            continue;
        }
        w->greeted = true;
        w->ready(w->context);
        w = l->watchers;
    }
}

void live_flush(struct live *l) {
    pump_flush(&l->pump);
    for (struct watcher *w = l->watchers; w && l->frames.len; w = w->next)
        if (w->greeted && w->frames)
            w->frames(w->context, buf_span(&l->frames));
    buf_free(&l->frames);
    set_idle_timer(l);
}

/* A loop that another program runs is served only while it allows no more than ours would. */
static void check_access(struct live *l, struct record status) {
    auto_jv jv access = json_of_raw(record_get(status, "access"));
    const char *wider = access_beyond(access, l->server->setup.settings);
    if (wider)
        error_set(&l->failure, ERR_POLICY,
                  "another program runs session '%s', and its '%s' allows more than the server's; "
                  "end that, or fork the session",
                  l->id.text, wider);
}

static bool began_in_workspace(const struct live *l, struct record session) {
    auto_mem char *cwd = raw_dup(record_get(session, "cwd"));
    auto_mem char *root = cwd ? folder_workspace(cwd) : NULL;
    return span_is(span_of(root), l->server->setup.workspace);
}

static void take_record(void *context, struct record r) {
    struct live *l = context;
    if (record_is(r, "session") && l->foreign && !l->opened && !began_in_workspace(l, r)) {
        error_set(&l->failure, ERR_USAGE, "session '%s' belongs to another folder", l->id.text);
    } else if (record_is(r, "session")) {
        l->moved = !raw_is(record_get(r, "id"), l->id.text);
        l->opened = true;
        if (l->state == LIVE_READY) /* a rewind, so the messages are to be counted again */
            record_bare(pump_out(&l->pump), "history");
    } else if (record_is(r, "status") && l->foreign && !l->failure.kind) {
        check_access(l, r);
    } else if (record_is(r, "error") && !l->opened && !l->failure.kind) {
        record_to_error(r, &l->failure);
    } else if (record_has(r, TRAIT_RELAYED) && !record_is(r, "error") && l->state == LIVE_OPENING) {
        record_forward(&l->notices, r);
    } else if (record_is(r, "synced") && l->state == LIVE_OPENING && l->opened) {
        l->state = LIVE_READY;
    }
    if (!l->moved)
        turn_record(&l->turn, r, &l->frames);
}

static void emit_configure(struct buf *out, struct live *l, struct span open) {
    auto_jv jv flags = jv_copy(l->server->setup.flags);
    for (struct json_walk w = json_walk(l->chosen); json_next(&w);)
        if (!json_is(w.value, JV_KIND_NULL))
            json_set(&flags, w.key, jv_copy(w.value));
    emit_record(out, "configure");
    emit_int(out, "version", PROTOCOL_VERSION);
    emit_bool(out, "can_ask", true);
    emit_jv(out, "flags", flags);
    emit_object(out, "chosen");
    for (struct json_walk w = json_walk(l->chosen); json_next(&w);)
        emit_bool(out, w.key, true);
    emit_object_end(out);
    emit_object(out, "open");
    emit_str(out, "id", l->id.text);
    emit_members(out, open.ptr ? open : span_of("{\"mode\":\"create\"}"),
                 (const char *[]){ "type", "id", NULL });
    emit_object_end(out);
    emit_end(out);
}

static int start(struct live *l, struct span open, struct error *err) {
    struct link *running = socket_connect(l->id.text, err);
    uploads_prepare(l->id.text);
    l->foreign = running != NULL;
    l->state = LIVE_OPENING;
    l->opened = false;
    if (running) /* that loop was not given the client's settings */
        jv_free(take_jv(&l->chosen));
    if (running)
        pump_start(&l->pump, running);
    else if (pump_start_loop(&l->pump, err) < 0)
        return -1;
    else
        emit_configure(pump_out(&l->pump), l, open);
    record_bare(pump_out(&l->pump), "history");
    record_bare(pump_out(&l->pump), "sync");
    live_flush(l);
    return 0;
}

static void settled(void *context) {
    struct live *l = context;
    live_flush(l);
    if (!l->pump.link->in.ended && !l->failure.kind && !l->moved) {
        greet_watchers(l);
        return;
    }
    /* A client that connected while the loop was quitting gets a new one. */
    if (l->state == LIVE_LEAVING && l->watchers && !l->server->closing) {
        pump_stop(&l->pump);
        turn_free(&l->turn);
        buf_free(&l->notices);
        if (start(l, (struct span){ 0 }, &l->failure) == 0)
            return;
    }
    live_kill(l);
}

struct live *live_find(const struct server *s, const char *id) {
    struct live *l = s->lives;
    while (l && strcmp(l->id.text, id) != 0)
        l = l->next;
    return l;
}

static void note_profile(const char *id, jv chosen) {
    if (json_str(chosen, "profile"))
        note_set(id, "profile", json_get(chosen, "profile"), &(struct error){ 0 });
}

/* A profile that no longer exists may have been a strict one, so its session is then read-only. */
static void recall_profile(struct live *l, jv note) {
    const char *name = json_str(note, "profile");
    struct error err;
    if (name && client_settings_check_profile(&l->server->setup, name, &err) < 0) {
        record_notice(&l->notices, "warning", "the session goes on without its profile: %s",
                      err.message);
        name = err.kind != ERR_POLICY &&
                       client_settings_check_profile(&l->server->setup, "explore", &err) == 0
                   ? "explore"
                   : NULL;
    }
    if (name)
        json_set(&l->chosen, "profile", jv_string(name));
}

struct live *live_get(struct server *s, const char *id, struct span open, jv chosen,
                      struct error *err) {
    if (s->closing)
        return fail_null(err, ERR_NETWORK, "the server is stopping");
    struct live *l = live_find(s, id);
    if (l)
        return l;
    auto_jv jv note = jv_invalid();
    if (note_read(id, &note, err) < 0) /* its profile may be a strict one */
        return NULL;
    l = mem_new(sizeof *l);
    *l = (struct live){ .server = s,
                        .chosen = jv_copy(chosen),
                        .pump = { s->http, take_record, settled, l },
                        .idle = { time_out, l, CLOCK_NEVER },
                        .next = s->lives };
    s->lives = l;
    snprintf(l->id.text, sizeof l->id.text, "%s", id);
    note_profile(id, chosen);
    if (!json_str(chosen, "profile"))
        recall_profile(l, note);
    if (start(l, open, err) == 0)
        return l;
    live_kill(l);
    return NULL;
}

void live_watch(struct live *l, struct watcher *w) {
    w->live = l;
    w->greeted = false;
    w->next = l->watchers;
    l->watchers = w;
    set_idle_timer(l);
    greet_watchers(l);
}

void live_unwatch(struct watcher *w) {
    struct live *l = take_mem(&w->live);
    if (!l)
        return;
    struct watcher **at = &l->watchers;
    while (*at != w)
        at = &(*at)->next;
    *at = w->next;
    set_idle_timer(l);
}

void live_set(struct live *l, jv chosen, bool replace, struct buf *out) {
    auto_jv jv wanted = jv_object(), changes = jv_object();
    for (struct json_walk w = json_walk(l->chosen); replace && json_next(&w);)
        if (strcmp(w.key, "profile") != 0)
            json_set(&wanted, w.key, jv_null());
    for (struct json_walk w = json_walk(chosen); json_next(&w);)
        json_set(&wanted, w.key, jv_copy(w.value));
    for (struct json_walk w = json_walk(wanted); json_next(&w);) {
        bool unset = json_is(w.value, JV_KIND_NULL);
        auto_jv jv before = json_get(l->chosen, w.key),
                   own = json_get(l->server->setup.flags, w.key);
        if (jv_is_valid(before) ? jv_equal(jv_copy(before), jv_copy(w.value)) : unset)
            continue;
        json_set(&changes, w.key, jv_copy(unset && jv_is_valid(own) ? own : w.value));
        json_set(&l->chosen, w.key, unset ? jv_invalid() : jv_copy(w.value));
    }
    if (json_length(changes) == 0)
        return;
    note_profile(l->id.text, changes);
    emit_record(out, "set");
    emit_jv(out, "settings", changes);
    emit_end(out);
}

void live_quit(struct live *l) {
    l->state = LIVE_LEAVING;
    record_bare(pump_out(&l->pump), l->foreign ? "detach" : "quit");
    live_flush(l);
}

void live_evict(struct live *l, const struct error *why) {
    for (struct watcher *w; (w = l->watchers);) {
        live_unwatch(w);
        w->lost(w->context, why);
    }
}

void live_kill(struct live *l) {
    struct server *s = l->server;
    struct live **at = &s->lives;
    while (*at != l)
        at = &(*at)->next;
    *at = l->next;
    if (!l->failure.kind)
        error_set(&l->failure, s->closing ? ERR_NETWORK : ERR_STAGE, "%s",
                  s->closing ? "the server is stopping" : "the session's agent-loop has ended");
    /* A loop that has closed its output may still be sending its other clients their result. */
    const struct link *loop = l->pump.link;
    if (s->closing && loop && loop->proc && loop->in.ended)
        proc_ends_within(loop->proc, 1000);
    pump_stop(&l->pump);
    live_evict(l, &l->failure);
    http_timer(s->http, &l->idle, CLOCK_NEVER);
    jv_free(l->chosen);
    turn_free(&l->turn);
    buf_free(&l->notices);
    buf_free(&l->frames);
    free(l);
    if (s->closing && !s->lives)
        http_stop(s->http);
}
