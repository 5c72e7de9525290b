#include "records/records.h"

#include "base/limits.h"
#include "json/emit.h"
#include "json/raw.h"

#define MESSAGE_BYTES (64 * KIB)

bool resend_next(struct resend *t, bool forced, const char *extra, struct buf *message) {
    struct span waiting = span_skip(buf_span(&t->lines), t->sent);
    if (waiting.len == 0 && !forced)
        return false;
    if (waiting.len > MESSAGE_BYTES) {
        const char *end = memrchr(waiting.ptr, '\n', MESSAGE_BYTES);
        end = end ? end : memchr(waiting.ptr, '\n', waiting.len);
        waiting = span_between(waiting.ptr, end + 1);
    }
    emit_record(message, "tape");
    emit_int(message, "count", t->told = t->taken);
    emit_raw(message, NULL, span_of(extra));
    emit_end(message);
    buf_add(message, waiting);
    t->sent += waiting.len;
    return true;
}

static bool confirm(struct resend *t, int64_t count) {
    if (count < t->forgotten + (int64_t)t->confirmed ||
        count > t->forgotten + (int64_t)t->lines.len)
        return false;
    t->confirmed = (size_t)(count - t->forgotten);
    t->sent = t->sent < t->confirmed ? t->confirmed : t->sent;
    if (t->confirmed < t->lines.len / 2) /* so that moving the rest up costs little */
        return true;
    buf_drop(&t->lines, t->confirmed);
    if (t->lines.len == 0)
        buf_free(&t->lines);
    t->forgotten = count;
    t->sent -= t->confirmed;
    t->confirmed = 0;
    return true;
}

int resend_take(struct resend *t, struct span message, struct span *header, struct span *lines,
                struct error *err) {
    struct span first = { 0 };
    bool whole = span_ends(message, "\n") && span_split(&message, '\n', &first);
    if (!whole || !raw_is(raw_get(first, "type"), "tape") ||
        !confirm(t, raw_int(raw_get(first, "count"), -1)))
        return fail(err, ERR_INPUT, "the other end does not keep to agent-serve's protocol");
    t->taken += (int64_t)message.len;
    *header = first;
    *lines = message;
    return 0;
}

bool resend_resume(struct resend *t, int64_t count) {
    if (!confirm(t, count))
        return false;
    t->sent = t->confirmed;
    return true;
}

size_t resend_held(const struct resend *t) {
    return t->lines.len - t->confirmed;
}

void resend_free(struct resend *t) {
    buf_free(&t->lines);
    *t = (struct resend){ 0 };
}
