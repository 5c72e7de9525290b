/* WebSockets, at either end. wslay makes and reads the frames, in memory; we move the bytes. */
#include <errno.h>
#include <sha1.h>
#include <wslay/wslay.h>

#include "base/clock.h"
#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "http/private.h"
#include "text/encode.h"

enum { LONGEST_REASON = 123 };

static ssize_t give_input(wslay_event_context_ptr frames, uint8_t *room, size_t size, int flags,
                          void *context) {
    (void)flags;
    struct http_call *c = context;
    struct span piece = span_head(c->unread, size);
    if (!piece.len) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(room, piece.ptr, piece.len);
    c->unread = span_skip(c->unread, piece.len);
    return (ssize_t)piece.len;
}

static ssize_t take_output(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size,
                           int flags, void *context) {
    (void)frames, (void)flags;
    buf_add(&((struct http_call *)context)->out.data, (struct span){ (const char *)bytes, size });
    return (ssize_t)size;
}

static int give_mask(wslay_event_context_ptr frames, uint8_t *mask, size_t size, void *context) {
    (void)frames, (void)context;
    memcpy(mask, &(uint64_t){ id_random() }, size); /* 4 bytes */
    return 0;
}

static void begin_frame(wslay_event_context_ptr frames,
                        const struct wslay_event_on_frame_recv_start_arg *frame, void *context) {
    (void)frames;
    struct http_call *c = context;
    c->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    if (c->state != CALL_HANDLED || c->in_control_frame ||
        frame->payload_length <= LIMIT_RECORD - c->body.len)
        return;
    const struct http_events *events = c->events;
    http_close(c, WSLAY_CODE_MESSAGE_TOO_BIG, "a message may hold 64 MiB");
    c->events = events;
    call_closed(c);
}

static void take_piece(wslay_event_context_ptr frames,
                       const struct wslay_event_on_frame_recv_chunk_arg *piece, void *context) {
    (void)frames;
    struct http_call *c = context;
    if (c->state == CALL_HANDLED && !c->in_control_frame)
        buf_add(&c->body, (struct span){ (const char *)piece->data, piece->data_length });
}

static void end_message(wslay_event_context_ptr frames,
                        const struct wslay_event_on_msg_recv_arg *message, void *context) {
    (void)frames;
    struct http_call *c = context;
    if (wslay_is_ctrl_frame(message->opcode))
        return;
    if (c->state == CALL_HANDLED && c->events && c->events->message)
        c->events->message(c->context, buf_span(&c->body));
    buf_free(&c->body);
}

/* Turns what wslay has queued into bytes, which leave when the loop comes round. */
static void queue_frames(struct http_call *c) {
    wslay_event_send(c->frames);
    if (http_queued(c))
        http_watch(c->http, &c->watch, POLLIN | POLLOUT);
}

static void take_input(struct http_call *c, struct span bytes) {
    c->unread = bytes;
    if (wslay_event_recv(c->frames) != 0)
        call_drop(c);
    size_t before = http_queued(c);
    if (c->state != CALL_DROPPED)
        queue_frames(c);
    if (http_queued(c) > before && before > LIMIT_RECORD + HTTP_BACKLOG) /* pongs, never read */
        call_drop(c);
}

bool websocket_flush(struct http_call *c) {
    while (http_queued(c)) {
        ssize_t sent = c->transport->write(c, span_skip(buf_span(&c->out.data), c->out.sent));
        if (sent < 0)
            return errno == EAGAIN;
        outbox_skip(&c->out, (size_t)sent);
    }
    return true;
}

static void on_ready(void *context) {
    struct http_call *c = context;
    char bytes[64 * KIB];
    ssize_t got = c->transport->read(c, bytes, sizeof bytes);
    bool gone = got == 0 || (got < 0 && errno != EAGAIN);
    if (got > 0)
        take_input(c, (struct span){ bytes, (size_t)got });
    /* wslay stops reading at the peer's close frame, and at a broken one. */
    if (gone || !websocket_flush(c) || (!wslay_event_want_read(c->frames) && !http_queued(c)))
        call_drop(c);
    if (c->state == CALL_DROPPED)
        return;
    /* A client's TLS may hold more input than it gave, so we come round again at once. */
    bool again = http_queued(c) || (got > 0 && !c->listener);
    http_watch(c->http, &c->watch, again ? POLLIN | POLLOUT : POLLIN);
    reply_drained(c);
}

void websocket_open(struct http_call *c, struct span first) {
    static const struct wslay_event_callbacks callbacks = {
        give_input, take_output, give_mask, begin_frame, take_piece, NULL, end_message,
    };
    if ((c->listener ? wslay_event_context_server_init
                     : wslay_event_context_client_init)(&c->frames, &callbacks, c) != 0)
        abort(); /* out of memory */
    wslay_event_config_set_no_buffering(c->frames, true);
    wslay_event_config_set_max_recv_msg_length(c->frames, UINT64_MAX); /* see begin_frame() */
    c->watch.ready = on_ready;
    c->state = CALL_HANDLED;
    http_watch(c->http, &c->watch, POLLIN | POLLOUT);
    if (c->route)
        c->route->handle(c);
    take_input(c, first);
}

void http_send(struct http_call *c, struct span text) {
    if (http_queued(c) > HTTP_BACKLOG)
        call_drop(c);
    if (c->state == CALL_DROPPED)
        return;
    wslay_event_queue_msg(c->frames, &(struct wslay_event_msg){
                                         WSLAY_TEXT_FRAME, (const uint8_t *)text.ptr, text.len });
    c->draining = true;
    queue_frames(c);
}

void websocket_close(struct http_call *c, int code, const char *reason) {
    wslay_event_queue_close(c->frames, (uint16_t)code, (const uint8_t *)reason,
                            span_head(span_of(reason), LONGEST_REASON).len);
    queue_frames(c);
    http_timer(c->http, &c->timer, clock_ms() + HTTP_STALL_SECONDS * 1000L);
}

void websocket_proof(struct buf *out, const char *key) {
    auto_mem char *text = mem_format("%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key); /* RFC 6455 */
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1_CTX sha;
    SHA1Init(&sha);
    SHA1Update(&sha, (const uint8_t *)text, strlen(text));
    SHA1Final(digest, &sha);
    base64_encode(out, (struct span){ (const char *)digest, sizeof digest });
}

static ssize_t read_socket(struct http_call *c, char *bytes, size_t size) {
    return recv(c->watch.fd, bytes, size, MSG_DONTWAIT);
}

static ssize_t write_socket(struct http_call *c, struct span bytes) {
    return send(c->watch.fd, bytes.ptr, bytes.len, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void release_socket(struct http_call *c) {
    MHD_upgrade_action(c->upgrade, MHD_UPGRADE_ACTION_CLOSE);
    listener_wake(c->listener);
}

static void on_stall(void *context) {
    call_drop(context);
}

static void on_upgrade(void *context, struct MHD_Connection *connection, void *request,
                       const char *first, size_t size, MHD_socket socket,
                       struct MHD_UpgradeResponseHandle *upgrade) {
    (void)connection, (void)request, (void)socket;
    static const struct transport transport = { read_socket, write_socket, release_socket };
    struct http_call *c = context;
    c->upgrade = upgrade;
    c->transport = &transport;
    c->timer.fire = on_stall;
    websocket_open(c, (struct span){ first, size });
}

void websocket_accept(struct http_call *c) {
    auto_buf struct buf proof = { 0 };
    websocket_proof(&proof, http_header(c, "sec-websocket-key"));
    http_set_header(c, "Upgrade", "websocket");
    http_set_header(c, "Sec-WebSocket-Accept", buf_str(&proof));
    reply_begin(c, MHD_HTTP_SWITCHING_PROTOCOLS, MHD_create_response_for_upgrade(on_upgrade, c));
}
