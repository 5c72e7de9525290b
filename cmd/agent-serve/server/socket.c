/* /ws/sessions/ID: a session as the frames that agent-serve(1) lists. */
#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "frames/message.h"
#include "server/live.h"
#include "stored.h"

enum { CLOSE_GOING_AWAY = 1001, CLOSE_FAILED = 1011, CLOSE_NO_SESSION = 4004 };

struct frames_client {
    struct server *server;
    struct http_call *call;
    struct watcher watcher;
    struct http_timer heartbeat;
    int64_t spoke_at;
    struct buf early; /* the frames that came before the session was open */
};

static void send_frames(void *context, struct span lines) {
    struct frames_client *c = context;
    for (struct span line; span_split(&lines, '\n', &line);)
        http_send(c->call, line);
    c->spoke_at = clock_ms();
}

static void send_error(struct http_call *call, const struct error *err) {
    auto_buf struct buf frame = { 0 };
    record_error(&frame, err);
    http_send(call, span_trim(buf_span(&frame)));
}

static void beat(void *context) {
    struct frames_client *c = context;
    if (clock_ms() >= c->spoke_at + c->server->heartbeat_ms)
        send_frames(c, span_of("{\"type\":\"heartbeat\"}"));
    http_timer(c->server->http, &c->heartbeat, c->spoke_at + c->server->heartbeat_ms);
}

static void acknowledge(struct frames_client *c, const char *id, bool duplicate) {
    auto_buf struct buf frame = { 0 };
    emit_record(&frame, "message_ack");
    emit_str(&frame, "id", id);
    emit_bool(&frame, "duplicate", duplicate);
    emit_end(&frame);
    send_frames(c, buf_span(&frame));
}

static int refuse_if_running(const struct live *l, struct error *err) {
    return l->turn.running
               ? fail(err, ERR_BUSY, "a run is under way; wait for its end, or send \"stop\"")
               : 0;
}

static int on_message(void *context, struct record r, struct error *err) {
    struct frames_client *c = context;
    struct live *l = c->watcher.live;
    auto_mem char *id = raw_dup(record_get(r, "id"));
    if (id && (json_true(l->turn.seen, id) || span_is(span_of(l->turn.sending), id))) {
        acknowledge(c, id, true);
        return 0;
    }
    if (refuse_if_running(l, err) < 0 ||
        message_translate(pump_out(&l->pump), r, l->id.text, err) < 0)
        return -1;
    if (id)
        acknowledge(c, id, false);
    turn_begin(&l->turn, id, &l->frames);
    return 0;
}

static struct buf *commands_of(void *context) {
    return pump_out(&((struct frames_client *)context)->watcher.live->pump);
}

static int on_compact(void *context, struct record r, struct error *err) {
    (void)r;
    if (refuse_if_running(((struct frames_client *)context)->watcher.live, err) < 0)
        return -1;
    record_bare(commands_of(context), "compact");
    return 0;
}

static int on_stop(void *context, struct record r, struct error *err) {
    (void)r, (void)err;
    record_bare(commands_of(context), "cancel");
    return 0;
}

static int on_permission(void *context, struct record r, struct error *err) {
    struct span id = record_get(r, "id"), decision = record_get(r, "decision");
    if (!id.ptr || (!raw_is(decision, "allow") && !raw_is(decision, "deny")))
        return fail(err, ERR_INPUT, "give the request's \"id\", and a \"decision\": allow or deny");
    struct buf *out = commands_of(context);
    emit_record(out, "answer");
    emit_raw(out, "id", id);
    emit_raw(out, "decision", decision);
    emit_bool(out, "always", raw_true(record_get(r, "always")));
    emit_end(out);
    return 0;
}

static int on_other(void *context, struct record r, struct error *err) {
    (void)context;
    return fail(err, ERR_INPUT,
                "there is no frame '%.*s'; send message, stop, compact or permission_response",
                SPAN_ARG(span_head(r.type, 60)));
}

static const struct record_handler handlers[] = {
    { "message", on_message }, { "compact", on_compact },
    { "stop", on_stop },       { "permission_response", on_permission },
    { NULL, on_other },
};

static void take_frame(void *context, struct span text) {
    struct frames_client *c = context;
    auto_buf struct buf scratch = { 0 };
    struct error err = { ERR_INPUT, "the frame is empty; send a JSON object with a \"type\"" };
    struct record r;
    if (record_parse(text, &scratch, &r, &err) <= 0) {
        send_error(c->call, &err);
    } else if (c->watcher.greeted) {
        if (record_dispatch(handlers, c, r, &err) < 0)
            send_error(c->call, &err);
        live_flush(c->watcher.live);
    } else if (c->early.len < LIMIT_RECORD) {
        record_forward(&c->early, r);
    } else {
        send_error(c->call,
                   &(struct error){ ERR_BUSY, "the session is not open yet; wait for that" });
    }
}

static void greet(void *context) {
    struct frames_client *c = context;
    auto_buf struct buf frames = { 0 }, early = c->early;
    c->early = (struct buf){ 0 };
    turn_greet(&c->watcher.live->turn, &frames);
    send_frames(c, buf_span(&frames));
    for (struct span rest = buf_span(&early), line; span_split(&rest, '\n', &line);)
        take_frame(c, line);
}

static void client_free(void *context) {
    struct frames_client *c = context;
    live_unwatch(&c->watcher);
    http_timer(c->server->http, &c->heartbeat, CLOCK_NEVER);
    buf_free(&c->early);
    free(c);
}

static void refuse(struct http_call *call, const struct error *why) {
    if (why->kind == ERR_NOT_FOUND) {
        http_close(call, CLOSE_NO_SESSION, "no such session");
        return;
    }
    send_error(call, why);
    http_close(call, why->kind == ERR_NETWORK ? CLOSE_GOING_AWAY : CLOSE_FAILED, NULL);
}

static void lose(void *context, const struct error *why) {
    refuse(((struct frames_client *)context)->call, why);
    client_free(context);
}

void socket_open(struct http_call *call) {
    static const struct http_events events = { .message = take_frame, .closed = client_free };
    struct server *s = http_context(call);
    const char *id = http_param(call, "id");
    struct error err;
    auto_jv jv entry = jv_invalid(), no_settings = jv_object();
    struct live *l = live_find(s, id);
    if (!l || l->state == LIVE_LEAVING)
        l = stored_find(&s->setup, id, false, &entry, &err) < 0
                ? NULL
                : live_get(s, id, (struct span){ 0 }, no_settings, &err);
    if (!l) {
        refuse(call, &err);
        return;
    }
    struct frames_client *c = mem_new(sizeof *c);
    *c =
        (struct frames_client){ s, call, { greet, send_frames, lose, c }, { beat, c }, clock_ms() };
    http_keep(call, &events, c);
    beat(c);
    live_watch(l, &c->watcher);
}
