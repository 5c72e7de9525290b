#include "core/inbox.h"

#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"

enum { IDS_KEPT = 256 }; /* at least */

static bool is_resent(const struct inbox *in, struct record r) {
    auto_mem char *id = record_is(r, "user") ? raw_dup(record_get(r, "id")) : NULL;
    return id && (json_true(in->seen, id) || json_true(in->seen_before, id));
}

void inbox_remember(struct inbox *in, struct record message) {
    auto_mem char *id = raw_dup(record_get(message, "id"));
    if (!id)
        return;
    if (json_length(in->seen) >= IDS_KEPT) {
        jv_free(in->seen_before);
        in->seen_before = take_jv(&in->seen);
    }
    json_set(&in->seen, id, jv_true());
}

void inbox_forget(struct inbox *in, struct record message) {
    auto_mem char *id = raw_dup(record_get(message, "id"));
    if (id)
        json_set(&in->seen, id, jv_invalid());
}

void inbox_add(struct inbox *in, unsigned from, struct record r) {
    bool is_message = record_is(r, "user");
    struct span id = record_get(r, "id");
    struct peer *sender = core_find_peer(in->core, from);
    if (is_resent(in, r))
        return;
    if (in->core->quitting && is_message && sender && !sender->stdio)
        sender->fate = PEER_FINISH; /* so that it does not take its message for delivered */
    if (!in->core->quitting && !(is_message && id.ptr && held_find(&in->queue, "id", id)))
        held_append(&in->queue, from, r.json);
}

void inbox_say_first(struct inbox *in, struct span text) {
    auto_buf struct buf line = { 0 };
    emit_record(&line, "user");
    emit_raw(&line, "text", text);
    emit_end(&line);
    held_prepend(&in->queue, 0, buf_span(&line));
}

void inbox_set_mode(struct inbox *in, const char *mode) {
    auto_buf struct buf line = { 0 };
    emit_record(&line, "set");
    emit_object(&line, "settings");
    emit_str(&line, "permission_mode", mode);
    emit_object_end(&line);
    emit_end(&line);
    held_prepend(&in->queue, 0, buf_span(&line));
}

/* A resent message is looked for again here, as its first copy may be in a session that had not
 * been read when it came. */
struct record inbox_peek(struct inbox *in) {
    while (in->queue.first && is_resent(in, in->queue.first->record))
        free(held_take(&in->queue, in->queue.first));
    return in->queue.first ? in->queue.first->record : (struct record){ 0 };
}

static struct held *take(struct inbox *in, struct held *command) {
    if (record_is(command->record, "user"))
        inbox_remember(in, command->record);
    return held_take(&in->queue, command);
}

static struct held *first_not_marked_after(const struct inbox *in) {
    struct held *h = in->queue.first;
    while (h && record_is(h->record, "user") &&
           (raw_true(record_get(h->record, "after")) || is_resent(in, h->record)))
        h = h->next;
    return h;
}

struct held *inbox_take(struct inbox *in) {
    struct held *h = first_not_marked_after(in);
    if (!h || !record_is(h->record, "user"))
        h = in->queue.first;
    return h ? take(in, h) : NULL;
}

struct held *inbox_take_steering(struct inbox *in) {
    struct held *h = first_not_marked_after(in);
    bool joins = h && (record_is(h->record, "set") || record_is(h->record, "tell") ||
                       (record_is(h->record, "user") && !raw_true(record_get(h->record, "plan"))));
    return joins ? take(in, h) : NULL;
}

void inbox_put_back(struct inbox *in, const struct held *message) {
    inbox_forget(in, message->record);
    if (in->core->quitting)
        inbox_report_unsent(in, message->record);
    else
        held_prepend(&in->queue, message->peer, message->record.json);
}

void inbox_report_unsent(struct inbox *in, struct record r) {
    if (!record_is(r, "user") || record_get(r, "from").ptr)
        return;
    inbox_forget(in, r);
    auto_buf struct buf text = { 0 };
    raw_text(&text, record_get(r, record_get(r, "typed").ptr ? "typed" : "text"));
    struct span shown = utf8_head(buf_span(&text), 2 * KIB);
    record_notice(&in->core->events, "warning", "not sent: %.*s%s", SPAN_ARG(shown),
                  shown.len < text.len ? " ..." : "");
}

void inbox_withdraw(struct inbox *in, unsigned client) {
    struct buf *out = core_private(in->core, client);
    auto_buf struct buf ids = { 0 };
    emit_record(out, "withdrawn");
    emit_array(out, "texts");
    for (struct held *h = in->queue.first, *next; h; h = next) {
        next = h->next;
        struct span text = record_get(h->record, "text");
        if (h->peer != client || !record_is(h->record, "user") || raw_kind(text) != RAW_STRING)
            continue;
        emit_raw(out, NULL, text);
        emit_raw(&ids, NULL, record_get(h->record, "id"));
        free(held_take(&in->queue, h));
    }
    emit_array_end(out);
    emit_elements(out, "ids", &ids);
    emit_end(out);
}

void inbox_drop(struct inbox *in) {
    for (const struct held *h = in->queue.first; h; h = h->next)
        inbox_report_unsent(in, h->record);
    held_clear(&in->queue);
}

void inbox_free(struct inbox *in) {
    held_clear(&in->queue);
    jv_free(in->seen);
    jv_free(in->seen_before);
}
