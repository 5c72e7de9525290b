#include "frames/replay.h"

#include "base/limits.h"
#include "json/emit.h"

#define MOST (2 * MIB)
#define LONGEST_RUN (64 * KIB)
#define DELTA_END "\"}\n"

static void make_room(struct replay *r) {
    if (r->lines.len <= MOST)
        return;
    const char *from = r->lines.data + r->lines.len - MOST / 2;
    size_t cut = (size_t)((const char *)memchr(from, '\n', MOST / 2) + 1 - r->lines.data);
    buf_drop(&r->lines, cut);
    r->mark = r->mark > cut ? r->mark - cut : 0;
    r->run = NULL;
    r->truncated = true;
}

void replay_add(struct replay *r, struct span line) {
    buf_add(&r->lines, line);
    r->run = NULL;
    make_room(r);
}

void replay_emit_delta(struct buf *out, const char *type, struct span text) {
    emit_record(out, type);
    emit_quoted(out, "delta", text);
    emit_end(out);
}

void replay_add_delta(struct replay *r, const char *type, struct span text) {
    bool same_stretch = r->lines.len / LONGEST_RUN == (r->lines.len + text.len) / LONGEST_RUN;
    if (r->run && strcmp(r->run, type) == 0 && same_stretch) {
        buf_resize(&r->lines, r->lines.len - strlen(DELTA_END));
        buf_add(&r->lines, text);
        buf_puts(&r->lines, DELTA_END);
    } else {
        replay_emit_delta(&r->lines, type, text);
    }
    r->run = type;
    make_room(r);
}

void replay_mark(struct replay *r) {
    r->mark = r->lines.len;
    r->run = NULL;
}

void replay_void(struct replay *r) {
    buf_resize(&r->lines, r->mark);
    r->run = NULL;
}

void replay_free(struct replay *r) {
    buf_free(&r->lines);
    *r = (struct replay){ 0 };
}
