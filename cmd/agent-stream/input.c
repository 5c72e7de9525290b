#include "input.h"

#include "base/limits.h"

static bool is_cancel(struct span line) {
    return record_is(record_trust(line), "cancel");
}

static int look_ahead(void *context, bool readable, struct error *err) {
    struct input *in = context;
    if (readable && lines_fill(&in->lines, err) < 0)
        return -1;
    for (struct span line; lines_next(&in->lines, &line);) {
        in->cancels += is_cancel(line);
        buf_add(&in->ahead, line);
        buf_putc(&in->ahead, '\n');
    }
    /* Past this much, stdin is left unread until the request is over. */
    bool full = in->ahead.len - in->taken > LIMIT_RECORD;
    in->watched_fd = in->lines.ended || full ? -1 : in->lines.fd;
    return in->cancels ? fail(err, ERR_CANCELLED, "cancelled") : 0;
}

void input_init(struct input *in, int fd) {
    *in = (struct input){ .lines.fd = fd,
                          .watched_fd = fd,
                          .watch = { &in->watched_fd, look_ahead, in } };
}

static int next_line(struct input *in, struct span *line, struct error *err) {
    struct span rest = span_skip(buf_span(&in->ahead), in->taken);
    if (span_split(&rest, '\n', line)) {
        in->taken += line->len + 1;
        in->cancels -= is_cancel(*line);
        return 1;
    }
    buf_resize(&in->ahead, in->taken = 0);
    return lines_read(&in->lines, line, err);
}

int input_read(struct input *in, struct record *r, struct error *err) {
    for (;;) {
        struct span line;
        int got = next_line(in, &line, err);
        if (got <= 0)
            return got;
        in->number++;
        got = record_parse(line, &in->scratch, r, err);
        if (got)
            return got < 0 ? fail_context(err, "line %zu of the input", in->number) : 1;
    }
}

void input_free(struct input *in) {
    lines_free(&in->lines);
    buf_free(&in->ahead);
    buf_free(&in->scratch);
}
