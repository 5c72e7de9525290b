#include "http/websocket.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"

enum { MOST_CONNECTIONS = 4096, WANTED_FILES = 8192, FAREWELL_MS = 1000 };

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                    size_t len) {
    (void)user;
    switch (reason) {
    case LWS_CALLBACK_RAW_RX_FILE:
        ((struct http *)lws.context_user(lws.get_context(wsi)))->epoll_ready = true;
        return 0;
    /* Many other reasons come with no real connection. */
    case LWS_CALLBACK_ESTABLISHED:
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY: {
        struct http_call *c = websocket_call(lws.context_user(lws.get_context(wsi)), wsi);
        return c ? websocket_serve(c, reason, in, len) : 0;
    }
    default:
        return 0;
    }
}

static const struct lws_protocols protocols[] = {
    { "http", on_event, .rx_buffer_size = 16 * KIB, .tx_packet_size = MIB },
    { 0 },
};

static void never_called(lws_sorted_usec_list_t *timer) {
    (void)timer;
}

/* A new context sets timers for chores that we have no use for, one of them twice a minute. They
 * have no public name, but come after one of ours in the same sorted list. */
static void cancel_chores(struct lws_context *context) {
    lws_sorted_usec_list_t ours = { 0 };
    lws.sul_schedule(context, 0, &ours, never_called, 20 * LWS_US_PER_SEC);
    while (ours.list.next)
        lws.dll2_remove(ours.list.next);
    lws.dll2_remove(&ours.list);
}

/* A shell usually allows 1024. Children inherit the limit, and some programs take time in
 * proportion to it, so not the most. */
static void allow_more_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < WANTED_FILES) {
        files.rlim_cur = files.rlim_max < WANTED_FILES ? files.rlim_max : WANTED_FILES;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

struct http *http_new(struct error *err) {
    allow_more_files();
    struct http *h = mem_new(sizeof *h);
    if (library_load(err) < 0 || loop_open(h, err) < 0) {
        free(h);
        return NULL;
    }
    lws.set_log_level(0, NULL);
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .user = h,
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_VALIDATE_UTF8,
        .fd_limit_per_thread = MOST_CONNECTIONS,
        .pt_serv_buf_size = 64 * KIB,
    };
    h->context = lws.create_context(&info);
    h->vhost = h->context ? lws.create_vhost(h->context, &info) : NULL;
    if (!h->vhost || !lws.adopt_descriptor_vhost(h->vhost, LWS_ADOPT_RAW_FILE_DESC,
                                                 (lws_sock_file_fd_type){ .filefd = h->epoll },
                                                 protocols[0].name, NULL)) {
        http_free(h);
        return fail_null(err, ERR_IO, "cannot start libwebsockets");
    }
    cancel_chores(h->context);
    return h;
}

static int turn(struct http *h, struct error *err) {
    /* With no WebSocket, its poll() would only come on top of ours. */
    if (h->websockets == 0) {
        loop_dispatch(h, -1);
        return 0;
    }
    if (lws.service(h->context, 0) < 0)
        return fail(err, ERR_IO, "libwebsockets has stopped serving");
    if (h->epoll_ready)
        loop_dispatch(h, 0);
    h->epoll_ready = false;
    return 0;
}

static void note_time_up(void *flag) {
    *(bool *)flag = true;
}

int http_run(struct http *h, struct error *err) {
    while (!h->stopped)
        if (turn(h, err) < 0)
            return -1;
    listeners_close(h);
    bool time_up = false;
    struct http_timer farewell = { note_time_up, &time_up };
    http_timer(h, &farewell, clock_ms() + FAREWELL_MS);
    while (h->leaving > 0 && !time_up && turn(h, err) == 0)
        continue;
    http_timer(h, &farewell, CLOCK_NEVER);
    return 0;
}

void http_stop(struct http *h) {
    h->stopped = true;
    lws.cancel_service(h->context);
}

void http_free(struct http *h) {
    if (!h)
        return;
    listeners_close(h);
    connections_free(h);
    if (h->context)
        lws.context_destroy(h->context);
    while (h->listeners) {
        struct listener *l = h->listeners;
        h->listeners = l->next;
        free(l);
    }
    drop_fd(&h->alarm.fd);
    free(h);
}
