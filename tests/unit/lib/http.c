/* With a port as its argument, this is the server that tests/http/ talks to. */
#include "http/http.h"

#include <signal.h>

#include "base/clock.h"
#include "base/mem.h"
#include "check.h"
#include "http/access.h"

static struct http *server;
static struct http_call *held;
static struct error err;

static void text(struct http_call *c, const char *body) {
    http_reply(c, 200, "text/plain", span_of(body));
}

static void on_closed(void *context) {
    if (context == held)
        held = NULL;
    dprintf(1, "closed\n");
}

static void on_message(void *context, struct span message) {
    if (span_is(message, "close")) {
        http_close(context, 4004, "as asked");
    } else if (span_is(message, "flood")) {
        static const char block[64 << 10];
        for (int i = 0; i < 200; i++)
            http_send(context, (struct span){ block, sizeof block });
    } else {
        http_send(context, message);
    }
}

static const struct http_events events = { .message = on_message, .closed = on_closed };

static void show(struct http_call *c) {
    const char *query = http_query(c, "q");
    auto_mem char *body =
        mem_format("%s|%s|%s", http_param(c, "id"), http_param(c, "rest"), query ? query : "none");
    text(c, body);
}

static void big(struct http_call *c) {
    static const char bytes[8 << 20];
    http_reply(c, 200, "text/plain", (struct span){ bytes, sizeof bytes });
}

static void hello(struct http_call *c) {
    text(c, "hello");
}

static void echo(struct http_call *c) {
    struct span object;
    if (http_object(c, &object))
        http_json(c, 200, object);
}

static void hold(struct http_call *c) {
    held = c;
    http_keep(c, &events, c);
    dprintf(1, "held\n");
}

static void stream(struct http_call *c) {
    hold(c);
    http_event(c, "first", span_of("a\nb"));
}

static void release(struct http_call *c) {
    text(take_mem(&held), "released");
    text(c, "done");
}

static void stop(struct http_call *c) {
    text(c, "stopping");
    http_stop(server);
}

static const struct http_route routes[] = {
    { "GET", "/", hello, .open = true },
    { "GET", "/hello", hello },
    { "GET", "/big", big },
    { "GET", "/items/:id/*rest", show },
    { "POST", "/echo", echo },
    { "DELETE", "/echo", echo },
    { "GET", "/hold", hold },
    { "GET", "/stream", stream },
    { "POST", "/release", release },
    { "POST", "/stop", stop },
    { "WS", "/socket", hold },
    { 0 },
};

static int serve(int port, bool remote) {
    signal(SIGPIPE, SIG_IGN);
    struct http_site site = {
        .port = port, .allow_remote = remote, .token = "secret", .routes = routes
    };
    port = http_listen(server, &site, &err);
    if (port < 0)
        return dprintf(2, "%s\n", err.message) > 0;
    dprintf(1, "%d\n", port);
    http_run(server);
    http_free(server);
    return 0;
}

static void only_a_name_of_this_machine_and_its_own_origin_pass(void) {
    static const struct {
        struct access_request request;
        bool passes;
    } cases[] = {
        { { "localhost:80", .same_user = true }, true },
        { { "LOCALHOST", .same_user = true }, true },
        { { "[::1]:80", .same_user = true }, true },
        { { "127.0.0.1:80", "http://127.0.0.1:80", true, .has_token = true }, true },
        { { "box.example:80", .has_token = true, .remote = true }, true },
        { { "127.0.0.1:80", "null", true, .open = true }, true },
        { { "localhost:80" }, false },
        { { NULL, .has_token = true }, false },
        { { "localhost.example:80", .has_token = true }, false },
        { { "127.0.0.1.example", .open = true }, false },
        { { "localhost:80", "http://localhost:81", .has_token = true }, false },
        { { "localhost:80", "null", .has_token = true }, false },
        { { "localhost:80", "http://localhost:80", .same_user = true }, false },
        { { "localhost:80", .from_browser = true, .same_user = true }, false },
        { { "localhost:80", .same_user = true, .remote = true }, false },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK((access_check(&cases[i].request, &err) == 0) == cases[i].passes, "case %zu", i);
    CHECK(!access_token_matches("", "") && !access_token_matches("ab", "a"));
}

static struct http_timer timers[200];
static int64_t last_fired;
static size_t unfired;
static bool misordered;

static void fire(void *context) {
    int64_t deadline = *(int64_t *)context;
    misordered |= deadline < last_fired || deadline > clock_ms();
    last_fired = deadline;
    if (--unfired == 0)
        http_stop(server);
}

static void timers_fire_once_in_order_however_they_were_moved(void) {
    static int64_t deadlines[COUNT_OF(timers)];
    for (size_t round = 0; round < 5 * COUNT_OF(timers); round++) {
        size_t i = random_below(COUNT_OF(timers));
        timers[i].fire = fire;
        timers[i].context = &deadlines[i];
        deadlines[i] = random_below(5) ? clock_ms() + (int64_t)random_below(20) : CLOCK_NEVER;
        http_timer(server, &timers[i], deadlines[i]);
    }
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        unfired += deadlines[i] && deadlines[i] != CLOCK_NEVER;
    http_run(server);
    CHECK(unfired == 0 && !misordered);
}

int main(int argc, char **argv) {
    server = http_new();
    if (argc > 1)
        return serve((int)strtol(argv[1], NULL, 10), argc > 2);
    RUN(only_a_name_of_this_machine_and_its_own_origin_pass);
    RUN(timers_fire_once_in_order_however_they_were_moved);
    http_free(server);
    return check_status();
}
