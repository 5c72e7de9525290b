#include "records/records.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "records/bridge.h"

/* A member that falls this far behind is given up, and its client catches up from the history. */
#define MOST_HELD (8 * MIB)
#define WINDOW (512 * KIB)

enum {
    PATIENCE_MS = 10 * 60 * 1000,
    CLOSE_NORMAL = 1000,
    CLOSE_PROTOCOL = 1002,
    CLOSE_AGAIN = 1012
};

struct member {
    struct server *server;
    struct id id;
    struct http_call *call; /* NULL while the client is away */
    struct resend resend;
    struct bridge bridge;
    int64_t sent_at, heard_at;
    struct http_timer timer;
    struct member *next;
};

static void member_free(struct member *member, int code) {
    struct member **at = &member->server->members;
    while (*at != member)
        at = &(*at)->next;
    *at = member->next;
    if (member->call)
        http_close(member->call, code, NULL);
    http_timer(member->server->http, &member->timer, CLOCK_NEVER);
    bridge_free(&member->bridge);
    resend_free(&member->resend);
    free(member);
}

void member_free_all(struct server *s) {
    while (s->members)
        member_free(s->members, CLOSE_AGAIN);
}

static void send_waiting(struct member *member, bool forced, const char *extra) {
    auto_buf struct buf message = { 0 };
    while (member->call && http_queued(member->call) < WINDOW &&
           resend_next(&member->resend, forced, extra, &message)) {
        http_send(member->call, buf_span(&message));
        buf_resize(&message, 0);
        member->sent_at = clock_ms();
        forced = false;
        extra = NULL;
    }
}

static void drained(void *context) {
    send_waiting(context, false, NULL);
}

static void tick(void *context) {
    struct member *member = context;
    int64_t now = clock_ms(), beat = member->server->heartbeat_ms;
    if (member->bridge.state == BRIDGE_BROKEN || now >= member->heard_at + PATIENCE_MS + beat) {
        member_free(member, CLOSE_AGAIN);
        return;
    }
    if (now >= member->sent_at + beat) {
        send_waiting(member, true, NULL);
        member->sent_at = now;
    }
    http_timer(member->server->http, &member->timer,
               member->call ? member->sent_at + beat : member->heard_at + PATIENCE_MS + beat);
}

/* The bridge has added records, or has broken. The member is freed later, from the timer. */
static void bridge_changed(void *context) {
    struct member *member = context;
    size_t held = resend_held(&member->resend);
    /* The newest line does not count: one record may be larger than the limit. */
    const char *lines = buf_str(&member->resend.lines) + member->resend.confirmed;
    const char *older = held > MOST_HELD ? memrchr(lines, '\n', held - 1) : NULL;
    if (!bridge_hold(&member->bridge, held > WINDOW) && older &&
        (size_t)(older - lines) > MOST_HELD)
        bridge_break(&member->bridge);
    send_waiting(member, false, NULL);
    if (member->bridge.state == BRIDGE_BROKEN)
        http_timer(member->server->http, &member->timer, clock_ms());
}

static void take_message(void *context, struct span message) {
    struct member *member = context;
    struct span header, lines;
    if (resend_take(&member->resend, message, &header, &lines, &(struct error){ 0 }) < 0) {
        member_free(member, CLOSE_PROTOCOL);
        return;
    }
    member->heard_at = clock_ms();
    if (member->bridge.state == BRIDGE_FINISHED && resend_held(&member->resend) == 0) {
        member_free(member, CLOSE_NORMAL);
        return;
    }
    bridge_take(&member->bridge, lines);
    send_waiting(member, member->resend.taken > member->resend.told, NULL);
}

static void client_left(void *context) {
    ((struct member *)context)->call = NULL;
}

static struct member *member_new(struct server *s, const char *id) {
    struct member *member = mem_new(sizeof *member);
    *member = (struct member){ .server = s, .timer = { tick, member }, .next = s->members };
    snprintf(member->id.text, sizeof member->id.text, "%s", id);
    bridge_init(&member->bridge, s, &member->resend.lines, bridge_changed, member);
    return s->members = member;
}

void member_open(struct http_call *c) {
    static const struct http_events events = { take_message, drained, client_left };
    struct server *s = http_context(c);
    const char *id = http_query(c, "seat"), *count = http_query(c, "count");
    if (!id || !id_valid(id) || s->closing) {
        http_close(c, s->closing ? CLOSE_AGAIN : CLOSE_PROTOCOL, "no seat");
        return;
    }
    struct member *member = s->members;
    while (member && strcmp(member->id.text, id) != 0)
        member = member->next;
    bool resumed = member && count && member->bridge.state != BRIDGE_BROKEN &&
                   resend_resume(&member->resend, strtoll(count, NULL, 10));
    if (member && !resumed)
        member_free(member, CLOSE_AGAIN);
    if (!resumed)
        member = member_new(s, id);
    if (member->call) /* its old WebSocket still seems to be open */
        http_close(member->call, CLOSE_AGAIN, NULL);
    member->call = c;
    member->heard_at = clock_ms();
    http_keep(c, &events, member);
    auto_mem char *greeting = mem_format("\"resumed\":%s,\"heartbeat_ms\":%" PRId64,
                                         resumed ? "true" : "false", s->heartbeat_ms);
    send_waiting(member, true, greeting);
    tick(member);
}
