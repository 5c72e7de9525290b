#include "replay.h"

#include <fcntl.h>

#include "base/mem.h"
#include "io/lines.h"
#include "wire/wire.h"

static int read_replies(int fd, struct conversation *replies, struct error *err) {
    auto_lines struct lines lines = { .fd = fd };
    auto_buf struct buf scratch = { 0 };
    struct span line;
    int got;
    while ((got = lines_read(&lines, &line, err)) > 0) {
        struct record r;
        int parsed = record_parse(line, &scratch, &r, err);
        if (parsed < 0 && lines.ended)
            break; /* a last line that was torn */
        if (parsed < 0 ||
            (parsed && record_is(r, "assistant") && conversation_add(replies, r, err) < 0))
            return fail_context(err, "line %zu", lines.number);
    }
    return got < 0 ? -1 : 0;
}

int replay_load(struct replay *r, const char *path, struct error *err) {
    if (r->path && strcmp(r->path, path) == 0)
        return 0;
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, ERR_CONFIG, "cannot replay '%s': %m", path);
    auto_conversation struct conversation replies = { 0 };
    if (read_replies(fd, &replies, err) < 0)
        return fail(err, ERR_CONFIG, "cannot replay '%s': %s", path, err->message);
    replay_free(r);
    *r = (struct replay){ mem_strdup(path), replies };
    replies = (struct conversation){ 0 };
    return 0;
}

static bool failed(struct message m) {
    return reply_is_broken(raw_get(m.json, "stop"));
}

/* A stage that is restarted in mid-session skips the replies that the conversation holds. */
static size_t find_place(const struct replay *r, const struct conversation *h) {
    size_t place = 0, count = conversation_length(&r->replies);
    for (size_t i = 0; i < conversation_length(h); i++) {
        struct message m = conversation_at(h, i);
        if (m.type != RECORD_ASSISTANT || failed(m))
            continue;
        size_t at = place;
        while (at < count && !span_equal(conversation_at(&r->replies, at).content, m.content))
            at++;
        place = at < count ? at + 1 : place;
    }
    return place;
}

int replay_next(struct replay *r, const struct conversation *h, struct buf *deltas,
                struct buf *assistant, struct error *err) {
    if (r->next == 0)
        r->next = find_place(r, h);
    while (r->next < conversation_length(&r->replies) &&
           failed(conversation_at(&r->replies, r->next)))
        r->next++;
    if (r->next == conversation_length(&r->replies))
        return fail(err, ERR_PROVIDER, "'%s' has no more replies to replay", r->path);
    struct message m = conversation_at(&r->replies, r->next++);
    for (struct raw_walk w = raw_walk(m.content); deltas && raw_next(&w);) {
        struct part part = part_of(w.value);
        if (raw_inside(part.text).len == 0)
            continue;
        emit_record(deltas, raw_is(part.type, "text") ? "text_delta" : "thinking_delta");
        emit_raw(deltas, "text", part.text);
        emit_end(deltas);
    }
    emit_record(assistant, "assistant");
    emit_members(assistant, m.json, KEYS("type", "time", "cost_usd"));
    emit_int(assistant, "cost_usd", 0);
    emit_end(assistant);
    return 0;
}

void replay_free(struct replay *r) {
    free(r->path);
    conversation_free(&r->replies);
    *r = (struct replay){ 0 };
}
