#include "records/seat.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "records/desk.h"
#include "records/tape.h"

/* A seat that falls this far behind is given up, and its client catches up from the history. */
#define MOST_HELD (8 * MIB)
#define WINDOW (512 * KIB)

enum {
    PATIENCE_MS = 10 * 60 * 1000,
    CLOSE_NORMAL = 1000,
    CLOSE_PROTOCOL = 1002,
    CLOSE_AGAIN = 1012
};

struct seat {
    struct server *server;
    struct id id;
    struct http_call *call; /* NULL while the client is away */
    struct tape tape;
    struct desk desk;
    int64_t spoke_at, heard_at;
    struct http_timer timer;
    struct seat *next;
};

static void seat_free(struct seat *seat, int code) {
    struct seat **at = &seat->server->seats;
    while (*at != seat)
        at = &(*at)->next;
    *at = seat->next;
    if (seat->call)
        http_close(seat->call, code, NULL);
    http_timer(seat->server->http, &seat->timer, CLOCK_NEVER);
    desk_free(&seat->desk);
    tape_free(&seat->tape);
    free(seat);
}

void seat_free_all(struct server *s) {
    while (s->seats)
        seat_free(s->seats, CLOSE_AGAIN);
}

static void speak(struct seat *seat, bool forced, const char *extra) {
    auto_buf struct buf message = { 0 };
    while (seat->call && http_queued(seat->call) < WINDOW &&
           tape_next(&seat->tape, forced, extra, &message)) {
        http_send(seat->call, buf_span(&message));
        buf_resize(&message, 0);
        seat->spoke_at = clock_ms();
        forced = false;
        extra = NULL;
    }
}

static void drained(void *context) {
    speak(context, false, NULL);
}

static void tick(void *context) {
    struct seat *seat = context;
    int64_t now = clock_ms(), beat = seat->server->heartbeat_ms;
    if (seat->desk.state == DESK_BROKEN || now >= seat->heard_at + PATIENCE_MS + beat) {
        seat_free(seat, CLOSE_AGAIN);
        return;
    }
    if (now >= seat->spoke_at + beat) {
        speak(seat, true, NULL);
        seat->spoke_at = now;
    }
    http_timer(seat->server->http, &seat->timer,
               seat->call ? seat->spoke_at + beat : seat->heard_at + PATIENCE_MS + beat);
}

/* The desk has added to the tape, or has broken. The seat is freed later, from the timer. */
static void desk_changed(void *context) {
    struct seat *seat = context;
    size_t held = tape_held(&seat->tape);
    /* The newest line does not count: one record may be larger than the limit. */
    const char *lines = buf_str(&seat->tape.lines) + seat->tape.confirmed;
    const char *older = held > MOST_HELD ? memrchr(lines, '\n', held - 1) : NULL;
    if (!desk_hold(&seat->desk, held > WINDOW) && older && (size_t)(older - lines) > MOST_HELD)
        desk_break(&seat->desk);
    speak(seat, false, NULL);
    if (seat->desk.state == DESK_BROKEN)
        http_timer(seat->server->http, &seat->timer, clock_ms());
}

static void take_message(void *context, struct span message) {
    struct seat *seat = context;
    struct span header, lines;
    if (tape_take(&seat->tape, message, &header, &lines, &(struct error){ 0 }) < 0) {
        seat_free(seat, CLOSE_PROTOCOL);
        return;
    }
    seat->heard_at = clock_ms();
    if (seat->desk.state == DESK_FINISHED && tape_held(&seat->tape) == 0) {
        seat_free(seat, CLOSE_NORMAL);
        return;
    }
    desk_take(&seat->desk, lines);
    speak(seat, seat->tape.taken > seat->tape.told, NULL);
}

static void client_left(void *context) {
    ((struct seat *)context)->call = NULL;
}

static struct seat *seat_new(struct server *s, const char *id) {
    struct seat *seat = mem_new(sizeof *seat);
    *seat = (struct seat){ .server = s, .timer = { tick, seat }, .next = s->seats };
    snprintf(seat->id.text, sizeof seat->id.text, "%s", id);
    desk_init(&seat->desk, s, &seat->tape.lines, desk_changed, seat);
    return s->seats = seat;
}

void seat_open(struct http_call *c) {
    static const struct http_events events = { take_message, drained, client_left };
    struct server *s = http_context(c);
    const char *id = http_query(c, "seat"), *count = http_query(c, "count");
    if (!id || !id_valid(id) || s->closing) {
        http_close(c, s->closing ? CLOSE_AGAIN : CLOSE_PROTOCOL, "no seat");
        return;
    }
    struct seat *seat = s->seats;
    while (seat && strcmp(seat->id.text, id) != 0)
        seat = seat->next;
    bool resumed = seat && count && seat->desk.state != DESK_BROKEN &&
                   tape_resume(&seat->tape, strtoll(count, NULL, 10));
    if (seat && !resumed)
        seat_free(seat, CLOSE_AGAIN);
    if (!resumed)
        seat = seat_new(s, id);
    if (seat->call) /* it has not yet been seen to drop */
        http_close(seat->call, CLOSE_AGAIN, NULL);
    seat->call = c;
    seat->heard_at = clock_ms();
    http_keep(c, &events, seat);
    auto_mem char *greeting = mem_format("\"resumed\":%s,\"heartbeat_ms\":%" PRId64,
                                         resumed ? "true" : "false", s->heartbeat_ms);
    speak(seat, true, greeting);
    tick(seat);
}
