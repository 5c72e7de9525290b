#include "service/client.h"

#include <errno.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/fd.h"
#include "link/socket.h"
#include "service/request.h"

enum { MOST_LOG = 1024 * 1024, PAUSE_MS = 100 };

static void watch_client(struct client *c) {
    int events = POLLIN | (outbox_waiting(&c->link->out) ? POLLOUT : 0);
    http_watch(c->request.service->loop, &c->watch, c->left ? 0 : events);
}

static void answer(struct request *r, struct span data, const struct error *err) {
    struct buf *out = &r->client->link->out.data;
    if (err) {
        record_error(out, err);
    } else {
        emit_record(out, "reply");
        emit_raw(out, "data", data);
        emit_end(out);
    }
    watch_client(r->client);
}

static void send_frame(void *context, struct span record) {
    struct client *c = context;
    buf_add(&c->link->out.data, record);
    watch_client(c);
}

static bool is_behind(void *context) {
    const struct client *c = context;
    return outbox_waiting(&c->link->out) > 0;
}

void client_log(struct client *c, const char *text) {
    if (outbox_waiting(&c->link->out) > MOST_LOG)
        return;
    emit_record(&c->link->out.data, "log");
    emit_str(&c->link->out.data, "data", text);
    emit_end(&c->link->out.data);
    watch_client(c);
}

static int watch(struct request *r, struct buf *data, struct error *err) {
    struct terminal *t = request_terminal(r, err);
    if (!t)
        return -1;
    describe_terminal(t, data);
    viewer_start(&r->client->viewer, t);
    return 0;
}

static const struct operation op_watch = { "watch", watch };

static const struct operation *const operations[] = {
    &op_create, &op_adopt,  &op_list, &op_show,   &op_input, &op_read,
    &op_wait,   &op_resize, &op_kill, &op_health, &op_stats, &op_watch,
};

static void take(struct client *c, struct record r) {
    c->request.params = r.json;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (record_is(r, operations[i]->name)) {
            request_run(&c->request, operations[i]);
            return;
        }
    const struct operation *serve = c->request.service->site->open;
    if (record_is(r, serve->name))
        request_run(&c->request, serve);
    else
        answer(&c->request, span_of(NULL), &(struct error){ ERR_INPUT, "no such request" });
}

static void leave(struct client *c) {
    struct service *s = c->request.service;
    wait_cancel(&c->request);
    viewer_stop(&c->viewer);
    if (s->server == c)
        s->site->close(s);
    c->left = true;
    service_tidy(s);
}

static int receive(struct client *c, struct error *err) {
    if (c->greeted)
        return lines_fill(&c->link->in, err);
    char first;
    int fds[PARCEL_FDS];
    ssize_t got = parcel_receive(c->link->in.fd, &first, 1, fds);
    if (got <= 0)
        return got < 0 && errno == EAGAIN ? 0 : -1;
    memcpy(c->shell, fds, sizeof c->shell);
    drop_fd(&fds[2]);
    drop_fd(&fds[3]);
    buf_putc(&c->link->in.data, first);
    c->greeted = true;
    return 0;
}

static void on_ready(void *context) {
    struct client *c = context;
    struct error err = { 0 };
    bool broken = receive(c, &err) < 0;
    struct record r;
    for (int found; !broken && !c->request.wait && (found = link_next(c->link, &r, &err));)
        if (found > 0)
            take(c, r);
        else
            answer(&c->request, span_of(NULL), &err);
    if (broken || outbox_send(&c->link->out, &err) < 0 || c->link->in.ended)
        leave(c);
    else if (!is_behind(c))
        viewer_resume(&c->viewer);
    watch_client(c);
}

void clients_accept(void *context) {
    struct service *s = context;
    struct link *link = socket_accept(s->listener.fd);
    if (!link && (errno == EMFILE || errno == ENFILE)) {
        http_watch(s->loop, &s->listener, 0);
        http_timer(s->loop, &s->pause, clock_ms() + PAUSE_MS);
    }
    if (!link)
        return;
    struct client *c = mem_new(sizeof *c);
    *c = (struct client){ .link = link,
                          .watch = { link->in.fd, on_ready, c },
                          .request = { .service = s, .client = c, .answer = answer },
                          .viewer = { send_frame, is_behind, c },
                          .shell = { -1, -1 },
                          .next = s->clients };
    s->clients = c;
    watch_client(c);
}

static bool holds_any(const struct service *s, const struct client *c) {
    const struct terminal *t = s->terminals;
    while (t && t->holder != c)
        t = t->next;
    return t;
}

void clients_tidy(struct service *s) {
    for (struct client **at = &s->clients, *c; (c = *at);) {
        if (!c->left && c->holds && !holds_any(s, c))
            leave(c);
        if (!c->left || service_release(s, c)) {
            at = &c->next;
            continue;
        }
        *at = c->next;
        http_watch(s->loop, &c->watch, 0);
        link_free(c->link);
        drop_fd(&c->shell[0]);
        drop_fd(&c->shell[1]);
        free(c);
    }
}
