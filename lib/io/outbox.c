#include "io/outbox.h"

#include <errno.h>
#include <unistd.h>

int outbox_send(struct outbox *o, struct error *err) {
    if (outbox_waiting(o) == 0)
        return 0;
    ssize_t written = write(o->fd, o->data.data + o->sent, outbox_waiting(o));
    if (written < 0 && errno != EAGAIN && errno != EINTR)
        return fail(err, errno == EPIPE || errno == ECONNRESET ? ERR_CLOSED : ERR_IO,
                    "cannot write: %m");
    o->sent += written > 0 ? (size_t)written : 0;
    if (o->sent >= outbox_waiting(o)) { /* so that moving bytes costs no more than sending them */
        buf_drop(&o->data, o->sent);
        o->sent = 0;
    }
    if (o->data.len == 0)
        buf_clear(&o->data);
    return 0;
}

void outbox_free(struct outbox *o) {
    buf_free(&o->data);
    o->sent = 0;
}
