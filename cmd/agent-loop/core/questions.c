#include "core/questions.h"

#include "base/mem.h"

/* Two subagents may use the same id, so clients see one of ours, with the asker's beside it. */
void questions_ask(struct questions *q, const struct peer *from, struct record question) {
    struct span id = record_get(question, "id");
    auto_buf struct buf line = { 0 };
    emit_record(&line, "question");
    if (from && from->role == PEER_CHILD) {
        emit_key(&line, "id");
        buf_printf(&line, "\"%u/%.*s\"", from->number, SPAN_ARG(raw_inside(id)));
    } else {
        emit_raw(&line, "id", id);
    }
    emit_raw(&line, "asker_id", id);
    emit_members(&line, question.json, (const char *[]){ "type", "id", "asker_id", NULL });
    emit_end(&line);
    held_append(&q->open, from ? from->number : ASKED_BY_LOOP, buf_span(&line));
    buf_add(&q->core->events, buf_span(&line));
}

static bool allows(struct span answer) {
    return raw_is(raw_get(answer, "decision"), "allow");
}

static void emit_answer(struct buf *out, struct span id, struct span answer) {
    emit_record(out, "answer");
    emit_raw(out, "id", id);
    emit_str(out, "decision", allows(answer) ? "allow" : "deny");
    emit_members(out, answer, (const char *[]){ "type", "id", "decision", NULL });
    emit_end(out);
}

/* A missing answer is a no. */
static void close_question(struct questions *q, struct held *question, struct span answer) {
    struct peer *asker = core_find_peer(q->core, question->peer);
    if (asker)
        emit_answer(&asker->out, record_get(question->record, "asker_id"), answer);
    if (question->peer == ASKED_BY_LOOP) {
        q->allowed = allows(answer);
        buf_set(&q->own_answer, answer);
    }
    emit_answer(&q->core->events, record_get(question->record, "id"), answer);
    free(held_take(&q->open, question));
}

void questions_answer(struct questions *q, struct record answer) {
    struct held *question = held_find(&q->open, "id", record_get(answer, "id"));
    if (!question)
        return;
    const struct peer *asker = core_find_peer(q->core, question->peer);
    struct span words = record_get(answer, "text");
    auto_mem char *mode = raw_dup(record_get(question->record, "mode"));
    if (allows(answer.json) && mode && raw_true(record_get(answer, "mode")))
        inbox_set_mode(q->inbox, mode);
    /* Words about a subagent's call are for that subagent, whose loop gets this answer too. */
    if (!allows(answer.json) && !raw_blank(words) && !(asker && asker->role == PEER_CHILD) &&
        !raw_is(record_get(question->record, "kind"), "undo"))
        inbox_say_first(q->inbox, words);
    close_question(q, question, answer.json);
}

void questions_withdraw(struct questions *q, unsigned peer, const char *key, struct span value) {
    for (struct held *h = q->open.first, *next; h; h = next) {
        next = h->next;
        if (h->peer == peer && (!key || span_equal(record_get(h->record, key), value)))
            close_question(q, h, (struct span){ 0 });
    }
}

void questions_deny_all(struct questions *q) {
    while (q->open.first)
        close_question(q, q->open.first, (struct span){ 0 });
}

bool questions_open(const struct questions *q, unsigned peer) {
    const struct held *h = q->open.first;
    while (h && h->peer != peer)
        h = h->next;
    return h != NULL;
}
