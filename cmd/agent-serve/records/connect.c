#include "records/records.h"

#include <inttypes.h>
#include <signal.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "client_settings.h"
#include "config/setup.h"
#include "http/http.h"
#include "io/fd.h"
#include "pump.h"
#include "records/mirror.h"

enum { LONGEST_DELAY_MS = 30000, GREETING_MS = 20000, MOST_TRIES_UNATTENDED = 10 };

#define CONFIRM_BYTES ((int64_t)(64 * KIB))

struct connection {
    struct http *http;
    const char *url;
    jv flags;
    struct console console;
    bool configured, stopped;
    struct mirror mirror;
    struct resend resend;
    struct id id;
    char *address, *token;
    struct http_call *call; /* NULL between tries */
    bool greeted;           /* on this connection */
    struct error why;
    int tries; /* since the last that worked */
    int64_t first_delay_ms, silence_ms, heard_at, told_at;
    struct http_timer timer;
};

static void stop(struct connection *c) {
    if (c->call)
        http_close(take_mem(&c->call), 1000, NULL);
    http_timer(c->http, &c->timer, CLOCK_NEVER);
    http_stop(c->http);
    c->greeted = false;
    c->stopped = true;
}

static void send_waiting(struct connection *c, bool forced) {
    auto_buf struct buf message = { 0 };
    if (!c->greeted)
        return;
    buf_add(&c->resend.lines, buf_span(&c->mirror.back));
    buf_free(&c->mirror.back);
    for (; http_queued(c->call) < MIB && resend_next(&c->resend, forced, NULL, &message);
         forced = false) {
        http_send(c->call, buf_span(&message));
        buf_resize(&message, 0);
        c->told_at = clock_ms();
    }
}

static void drained(void *context) {
    send_waiting(context, false);
}

/* A front end that leaves is not kept waiting for a server that is away. */
static void settle(struct connection *c, bool forced) {
    struct mirror *m = &c->mirror;
    send_waiting(c, forced || m->finished);
    bool abandoned = m->leaving && !c->greeted && c->tries > 0 && !c->stopped;
    if (abandoned && json_length(m->pending))
        record_notice(&m->front, "warning",
                      "the server is out of reach, so %zu message(s) may not "
                      "have been sent",
                      json_length(m->pending));
    if (fd_flush(STDOUT_FILENO, &m->front, &(struct error){ 0 }) < 0) {
        if (!m->lingers)
            mirror_command(m, record_trust(span_of("{\"type\":\"quit\"}")));
        send_waiting(c, false);
        stop(c);
    }
    if (m->finished || abandoned)
        stop(c);
}

static void give_up(struct connection *c, const struct error *why) {
    mirror_fail(&c->mirror, why);
    stop(c);
    settle(c, false);
}

static void tell_state(struct connection *c, const char *state) {
    emit_record(&c->mirror.front, "connection");
    emit_str(&c->mirror.front, "state", state);
    emit_end(&c->mirror.front);
}

static int64_t delay_ms(const struct connection *c) {
    int64_t delay = c->first_delay_ms;
    for (int i = 1; i < c->tries && delay < LONGEST_DELAY_MS; i++)
        delay *= 2;
    return delay < LONGEST_DELAY_MS ? delay : LONGEST_DELAY_MS;
}

static void dropped(void *context) {
    struct connection *c = context;
    c->call = NULL;
    c->greeted = false;
    c->tries++;
    if (c->why.kind == ERR_AUTH)
        error_set(&c->why, ERR_AUTH,
                  "%s refused us; put its token in AGENT_SERVER_TOKEN, or in the file that "
                  "server_token_file names",
                  c->url);
    else
        error_prefix(&c->why, "cannot reach agent-serve at %s", c->url);
    if (c->mirror.starts == 0 || c->why.kind == ERR_AUTH ||
        (!c->mirror.can_ask && c->tries > MOST_TRIES_UNATTENDED &&
         delay_ms(c) == LONGEST_DELAY_MS)) {
        give_up(c, &c->why);
        return;
    }
    emit_record(&c->mirror.front, "connection");
    emit_str(&c->mirror.front, "state", "reconnecting");
    emit_int(&c->mirror.front, "delay_ms", delay_ms(c));
    emit_end(&c->mirror.front);
    http_timer(c->http, &c->timer, clock_ms() + delay_ms(c));
    settle(c, false);
}

static void take_greeting(struct connection *c, struct span header) {
    if (!raw_true(raw_get(header, "resumed")) ||
        !resend_resume(&c->resend, raw_int(raw_get(header, "count"), -1))) {
        resend_free(&c->resend);
        mirror_restart(&c->mirror, &c->resend.lines);
    }
    c->silence_ms = 3 * raw_int(raw_get(header, "heartbeat_ms"), GREETING_MS);
    c->greeted = true;
    c->tries = 0;
    http_timer(c->http, &c->timer, clock_ms() + c->silence_ms);
    tell_state(c, "connected");
}

static void take_message(void *context, struct span message) {
    struct connection *c = context;
    struct span header, lines;
    struct error err;
    if (!c->greeted)
        take_greeting(c, message);
    if (resend_take(&c->resend, message, &header, &lines, &err) < 0) {
        give_up(c, &err);
        return;
    }
    c->heard_at = clock_ms();
    auto_buf struct buf scratch = { 0 };
    for (struct span line; span_split(&lines, '\n', &line);) {
        struct record r;
        if (record_parse(line, &scratch, &r, &err) > 0)
            mirror_event(&c->mirror, r);
    }
    settle(c, c->resend.taken - c->resend.told >= CONFIRM_BYTES ||
                  c->heard_at - c->told_at >= c->silence_ms / 6);
}

static void dial(struct connection *c) {
    static const struct http_events events = { take_message, drained, dropped };
    auto_buf struct buf url = { 0 };
    buf_printf(&url, "%s/ws/records?seat=%s", c->address, c->id.text);
    if (c->mirror.starts)
        buf_printf(&url, "&count=%" PRId64, c->resend.taken);
    c->heard_at = clock_ms();
    c->silence_ms = GREETING_MS;
    http_timer(c->http, &c->timer, c->heard_at + c->silence_ms);
    c->call = http_connect(c->http, buf_str(&url), c->token, &c->why);
    if (c->call)
        http_keep(c->call, &events, c);
    else
        give_up(c, &c->why);
}

static void tick(void *context) {
    struct connection *c = context;
    if (!c->call) {
        dial(c);
    } else if (clock_ms() < c->heard_at + c->silence_ms) {
        http_timer(c->http, &c->timer, c->heard_at + c->silence_ms);
    } else {
        http_hang_up(c->call);
        error_set(&c->why, ERR_TIMEOUT, "it has fallen silent");
        dropped(c);
    }
}

static int configure(struct connection *c, struct span record, struct error *err) {
    auto_jv jv theirs = json_of_raw(raw_get(record, "flags"));
    auto_jv jv flags = settings_merge(c->flags, theirs), local = jv_object();
    mirror_init(&c->mirror, flags, record);
    c->configured = true;
    json_set(&local, "ws_url", json_get(flags, "ws_url"));
    json_set(&local, "distrust", jv_true()); /* this folder is not the workspace */
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, local, err) < 0 || token_given(setup.settings, &c->token, err) < 0)
        return -1;
    const char *given = settings_str(setup.settings, "ws_url");
    struct span address = span_of(given ? given : c->url);
    if (strpbrk(address.ptr, "?#@"))
        return fail(err, ERR_USAGE,
                    "a server's address holds no token or password; use AGENT_SERVER_TOKEN");
    while (span_ends(address, "/"))
        address.len--;
    c->address = span_dup(address);
    double seconds = settings_number(setup.settings, "reconnect_delay");
    c->first_delay_ms = seconds < 0.001 ? 1 : (int64_t)(seconds * 1000);
    dial(c);
    return 0;
}

static void take_line(void *context, struct span line) {
    struct connection *c = context;
    auto_buf struct buf scratch = { 0 };
    struct record r = { 0 };
    struct error bad, err;
    int found = record_parse(line, &scratch, &r, &bad);
    bool first = !c->configured, configures = found > 0 && record_is(r, "configure");
    if (first && configure(c, configures ? r.json : (struct span){ 0 }, &err) < 0)
        give_up(c, &err);
    else if (found < 0)
        record_error(&c->mirror.front, &bad);
    else if (found > 0 && !(first && configures))
        mirror_command(&c->mirror, r);
}

static void input_settled(void *context) {
    struct connection *c = context;
    if (c->console.in.ended && !c->configured)
        stop(c);
    else if (c->console.in.ended)
        mirror_end_input(&c->mirror);
    settle(c, false);
}

static void take_signal(void *context, int number) {
    struct connection *c = context;
    bool detaches = number == SIGHUP && c->mirror.lingers;
    mirror_command(&c->mirror, record_trust(span_of(detaches ? "{\"type\":\"detach\"}"
                                                             : "{\"type\":\"quit\"}")));
    send_waiting(c, false);
    c->mirror.status = 128 + number;
    stop(c);
}

int connect_run(const char *url, jv flags, struct error *err) {
    struct connection c = { .http = http_new(), .url = url, .flags = flags, .id = id_token() };
    c.timer = (struct http_timer){ tick, &c };
    c.console = (struct console){ c.http, take_line, input_settled, take_signal, &c };
    int status = console_open(&c.console, err);
    if (status == 0) {
        http_run(c.http);
        status = c.mirror.status;
    }
    stop(&c);
    console_close(&c.console);
    http_free(c.http);
    mirror_free(&c.mirror);
    resend_free(&c.resend);
    free(c.address);
    free(c.token);
    return status;
}
