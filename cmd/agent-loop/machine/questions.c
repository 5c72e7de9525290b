#include "machine/questions.h"

#include "base/mem.h"
#include "machine/state.h"

/* Clients see an id of ours, as two children may well use the same. The asker's is kept beside
 * it. */
void questions_ask(struct machine *m, struct peer *from, struct record question) {
    struct span id = record_get(question, "id");
    auto_buf struct buf line = { 0 };
    emit_record(&line, "question");
    if (from->role == PEER_CHILD) {
        emit_key(&line, "id");
        buf_printf(&line, "\"%u/%.*s\"", from->number, SPAN_ARG(raw_inside(id)));
    } else {
        emit_raw(&line, "id", id);
    }
    emit_raw(&line, "asker_id", id);
    emit_members(&line, question.json, (const char *[]){ "type", "id", "asker_id", NULL });
    emit_end(&line);
    record_forward(&m->events, held_append(&m->questions, from->number, buf_span(&line))->record);
}

void questions_put(struct machine *m, struct span question, step *next) {
    record_forward(&m->events, held_append(&m->questions, 0, question)->record);
    buf_free(&m->job.answer);
    job_then(m, WAIT_USER, next);
}

static void emit_answer(struct buf *out, struct span id, struct span answer) {
    bool allowed = raw_is(raw_get(answer, "decision"), "allow");
    emit_record(out, "answer");
    emit_raw(out, "id", id);
    emit_str(out, "decision", allowed ? "allow" : "deny");
    emit_members(out, answer, (const char *[]){ "type", "id", "decision", NULL });
    emit_end(out);
}

/* A missing answer is a no. */
static void close_question(struct machine *m, struct held *question, struct span answer) {
    auto_mem struct held *q = held_take(&m->questions, question);
    struct peer *asker = peer_find(&m->peers, q->peer);
    if (asker)
        emit_answer(&asker->out, record_get(q->record, "asker_id"), answer);
    if (q->peer == 0) {
        emit_answer(&m->job.answer, record_get(q->record, "id"), answer);
        job_wake(m, WAIT_USER);
    }
    emit_answer(&m->events, record_get(q->record, "id"), answer);
}

void questions_answer(struct machine *m, struct record answer) {
    struct held *q = held_find(&m->questions, "id", record_get(answer, "id"));
    if (q)
        close_question(m, q, answer.json);
}

void questions_withdraw(struct machine *m, unsigned peer, struct span call_id) {
    for (struct held *q = m->questions.first, *next; q; q = next) {
        next = q->next;
        if (q->peer == peer &&
            (!call_id.ptr || span_equal(record_get(q->record, "call_id"), call_id)))
            close_question(m, q, (struct span){ 0 });
    }
}

void questions_closed(struct machine *m, unsigned peer, struct span id) {
    struct held *q = m->questions.first;
    while (q && (q->peer != peer || !span_equal(record_get(q->record, "asker_id"), id)))
        q = q->next;
    if (q)
        close_question(m, q, (struct span){ 0 });
}

bool questions_open(const struct machine *m, unsigned peer) {
    const struct held *q = m->questions.first;
    while (q && q->peer != peer)
        q = q->next;
    return q != NULL;
}

static bool someone_may_answer(const struct machine *m) {
    if (!m->setup.can_ask || m->job.error.kind != ERR_NONE || m->life != LIVING)
        return false;
    for (const struct peer *p = m->peers.first; p; p = p->next)
        if (p->role == PEER_CLIENT && !p->hung_up)
            return true;
    return m->lingers; /* a detached session keeps its questions */
}

void questions_settle(struct machine *m) {
    while (m->questions.first && !someone_may_answer(m))
        close_question(m, m->questions.first, (struct span){ 0 });
}
