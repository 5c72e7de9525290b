#include "http/client.h"

#include <netinet/tcp.h>
#include <strings.h>

#include "base/limits.h"
#include "base/mem.h"
#include "http/websocket.h"
#include "net/hosts.h"

/* It starts with its call, so that freeing that frees it. */
struct dialled {
    struct http_call call;
    struct error *why;
    struct dialled **starting; /* cleared if it is destroyed within http_connect() */
};

static void explain(struct dialled *d, struct lws *wsi, const char *cause) {
    unsigned status = lws.http_client_http_response(wsi);
    if (d->call.state == CALL_DROPPED || d->call.state == CALL_ENDED)
        return;
    if (status == 401 || status == 403)
        error_set(d->why, ERR_AUTH, "it refused us with status %u", status);
    else if (status >= 200)
        error_set(d->why, ERR_NETWORK, "it answered with status %u, and no WebSocket", status);
    else if (cause && !span_starts(span_of(cause), "conn fail") &&
             strcmp(cause, "Unable to connect") != 0)
        error_set(d->why, ERR_NETWORK, "%s", cause);
    else
        error_set(d->why, ERR_NETWORK, "nothing answers there; is it running?");
}

static int add_token(struct lws *wsi, const struct http_call *c, unsigned char **at, size_t room) {
    return c->reply_headers.len &&
           lws.add_http_header_by_name(wsi, (const unsigned char *)"Authorization:",
                                       (const unsigned char *)c->reply_headers.data,
                                       (int)c->reply_headers.len, at, *at + room);
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                    size_t len) {
    (void)user;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
    case LWS_CALLBACK_CLIENT_RECEIVE:
    case LWS_CALLBACK_CLIENT_WRITEABLE:
    case LWS_CALLBACK_CLIENT_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        break;
    default:
        return 0;
    }
    struct dialled *d = lws.get_opaque_user_data(wsi);
    if (!d)
        return 0;
    struct http_call *c = &d->call;
    c->wsi = wsi;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return add_token(wsi, c, in, len);

    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        explain(d, wsi, in);
        return websocket_serve(c, LWS_CALLBACK_CLOSED, NULL, 0);
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        setsockopt(lws.get_socket_fd(wsi), IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
        return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        return websocket_serve(c, LWS_CALLBACK_RECEIVE, in, len);
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return reply_write(c);
    case LWS_CALLBACK_CLIENT_CLOSED:
        return websocket_serve(c, LWS_CALLBACK_CLOSED, NULL, 0);
    default:
        if (d->starting)
            *d->starting = NULL;
        return websocket_serve(c, reason, NULL, 0);
    }
}

static const struct lws_protocols protocols[] = {
    { "client", on_event, .rx_buffer_size = 64 * KIB, .tx_packet_size = MIB },
    { 0 },
};

/* Reading the system's certificates takes long, so only TLS pays for it. */
static struct lws_vhost *vhost_for(struct http *h, bool secure) {
    const char *name = secure ? "secure-client" : "client";
    struct lws_vhost *made = lws.get_vhost_by_name(h->context, name);
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .vhost_name = name,
        .http_proxy_address = "", /* or it would take http_proxy, whatever no_proxy says */
        /* No file beside the system's store; or it would trust whatever lies in ../share. */
        .client_ssl_ca_filepath = "/dev/null",
        .options = secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
    };
    return made ? made : lws.create_vhost(h->context, &info);
}

/* The spans are lent from the URL. */
struct target {
    bool secure;
    struct span authority, name, path;
    int port;
};

static int parse(const char *url, struct target *t, struct error *err) {
    static const char *const schemes[] = { "ws://", "wss://", "http://", "https://" };
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        struct host host;
        const char *start = url + strlen(schemes[i]);
        if (strncasecmp(url, schemes[i], strlen(schemes[i])) != 0 || strpbrk(url, " \r\n"))
            continue;
        t->secure = i % 2;
        t->authority = (struct span){ start, strcspn(start, "/") };
        t->path = span_of(start[t->authority.len] ? start + t->authority.len : "/");
        if (host_parse(t->authority, &host, err) < 0)
            break;
        /* As it was written: host.name is "localhost" for every loopback address. */
        t->name = *start == '[' ? (struct span){ start + 1, strcspn(start + 1, "]") }
                                : (struct span){ start, strcspn(start, ":/") };
        t->port = host.port ? host.port : t->secure ? 443 : 80;
        return 0;
    }
    return fail(err, ERR_USAGE, "that is not a server's address; write it as http://HOST:PORT");
}

struct http_call *http_connect(struct http *h, const char *url, const char *token,
                               struct error *why) {
    struct target t;
    if (parse(url, &t, why) < 0)
        return NULL;
    struct lws_vhost *vhost = vhost_for(h, t.secure);
    if (!vhost)
        return fail_null(why, ERR_IO, "cannot start libwebsockets");
    auto_mem char *authority = span_dup(t.authority), *name = span_dup(t.name);
    struct dialled *d = mem_new(sizeof *d);
    *d = (struct dialled){ { .http = h, .state = CALL_HANDLED }, why, &d };
    if (token)
        buf_printf(&d->call.reply_headers, "Bearer %s", token);
    h->websockets++;
    error_set(why, ERR_NETWORK, "the connection was closed");
    struct lws *wsi = lws.client_connect_via_info(&(struct lws_client_connect_info){
        .context = h->context,
        .vhost = vhost,
        .address = name,
        .port = t.port,
        .ssl_connection = (t.secure ? LCCSCF_USE_SSL : 0) | LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
        .path = t.path.ptr,
        .host = authority,
        .local_protocol_name = protocols[0].name,
        .alpn = "http/1.1",
        .opaque_user_data = d,
    });
    if (d && !wsi) { /* it gave up before it had anything to destroy */
        h->websockets--;
        reply_free(&d->call);
        free(take_mem(&d));
    }
    if (!d)
        return NULL;
    d->starting = NULL;
    d->call.wsi = wsi;
    return &d->call;
}

void http_hang_up(struct http_call *c) {
    c->events = NULL;
    call_drop(c);
}
