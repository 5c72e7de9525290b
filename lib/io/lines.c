#include "io/lines.h"

#include <errno.h>
#include <unistd.h>

#include "base/limits.h"
#include "io/waits.h"

/* Room for what our own programs wrap round a record. record_parse() has the exact limit. */
#define LONGEST (LIMIT_RECORD + 64 * KIB)

void lines_forget(struct lines *l) {
    buf_drop(&l->data, l->start);
    l->scanned -= l->start;
    l->start = 0;
    if (l->data.len == 0)
        buf_clear(&l->data);
}

int lines_fill(struct lines *l, struct error *err) {
    if (l->scanned - l->start > LONGEST)
        return fail(err, ERR_TOO_BIG, "line %zu is past the limit of %zu MiB for a record",
                    l->number + 1, LIMIT_RECORD / MIB);
    lines_forget(l);

    char *room = buf_room(&l->data, 64 * KIB);
    size_t most = l->data.cap - l->data.len - 1;
    ssize_t got = read(l->fd, room, most < MIB ? most : MIB);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    if (got < 0 && errno != ECONNRESET)
        return fail(err, ERR_IO, "cannot read: %m");
    l->ended = got <= 0;
    buf_resize(&l->data, l->data.len + (got > 0 ? (size_t)got : 0));
    return 0;
}

bool lines_next(struct lines *l, struct span *line) {
    if (l->start == l->data.len)
        return false;
    const char *data = l->data.data;
    const char *lf = memchr(data + l->scanned, '\n', l->data.len - l->scanned);
    l->scanned = lf ? (size_t)(lf - data) + 1 : l->data.len;
    if (!lf && !l->ended)
        return false;
    *line = span_between(data + l->start, lf ? lf : data + l->data.len);
    l->start = l->scanned;
    l->number++;
    return true;
}

int lines_read(struct lines *l, struct span *line, struct error *err) {
    while (!lines_next(l, line)) {
        if (l->ended)
            return 0;
        errno = 0;
        if (lines_fill(l, err) < 0)
            return -1;
        if (errno == EAGAIN)
            waits_one(l->fd, POLLIN, -1);
    }
    return 1;
}

void lines_free(struct lines *l) {
    buf_free(&l->data);
    l->start = l->scanned = 0;
}
