#include "confine/questions.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/ecosystems.h"
#include "grant/grant.h"
#include "io/fd.h"
#include "os/process.h"
#include "text/text.h"

enum { GATHER_MS = 150, MOST_HOSTS = 8, MOST_REMEMBERED = 4096 };

struct held_need {
    struct need need;
    int reply;
    int64_t ask_at;
    struct id question; /* empty until one covers it */
    jv values;          /* for the first need of a question: all that it asks about */
    bool registries;    /* and whether it offers them all */
};

void questions_attach(struct questions *w, struct confine *c) {
    w->open = w->open || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, w->channel) == 0;
    if (w->open)
        confine_ask_through(c, w->channel[1]);
}

/* One answer covers all of a command's hooks. */
static const char *value_of(const struct need *need) {
    return need->kind == GRANT_HOST ? need->value : "";
}

static char *key_of(const struct need *need, const char *value) {
    return mem_format("%d %d %d %s", need->child, need->command, need->kind, value);
}

static bool is_being_asked(const struct questions *w, const struct need *need) {
    for (const struct held_need *h = w->held; h < w->held + w->count; h++)
        if (h->question.text[0] && h->need.command == need->command)
            return true;
    return false;
}

void questions_watch(struct questions *w, struct waits *waits) {
    waits_add(waits, w->open ? w->channel[0] : -1, POLLIN, &w->readable);
    for (const struct held_need *h = w->held; h < w->held + w->count; h++)
        if (!is_being_asked(w, &h->need))
            waits_until(waits, h->ask_at);
}

static void release(struct questions *w, size_t at, bool allowed) {
    struct held_need *h = &w->held[at];
    if (allowed)
        send(h->reply, "y", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(h->reply, SHUT_RDWR); /* a runner that we forked meanwhile may hold it too */
    drop_fd(&h->reply);
    jv_free(h->values);
    memmove(h, h + 1, (--w->count - at) * sizeof *h);
}

static enum grant_answer known_answer(const struct questions *w, const struct need *need,
                                      const struct setup *setup) {
    auto_mem char *key = key_of(need, value_of(need));
    auto_jv jv earlier = json_get(w->settled, key), stored = jv_invalid();
    if (jv_is_valid(earlier))
        return json_is(earlier, JV_KIND_TRUE) ? GRANT_ALLOW : GRANT_DENY;
    if (grant_list(setup->workspace, &stored, &(struct error){ 0 }) < 0)
        return GRANT_DENY;
    enum grant_answer known = grant_find(stored, grant_kinds[need->kind].name, value_of(need));
    if (known == GRANT_UNANSWERED && need->kind == GRANT_HOST &&
        grant_find(stored, grant_kinds[GRANT_REGISTRIES].name, "") == GRANT_ALLOW &&
        ecosystems_is_registry(setup->workspace, need->value))
        return GRANT_ALLOW;
    return known != GRANT_UNANSWERED || setup->can_ask ? known : GRANT_DENY;
}

static void settle_known(struct questions *w, size_t from, const struct setup *setup) {
    for (size_t i = w->count; i-- > from;) {
        enum grant_answer known = w->held[i].question.text[0]
                                      ? GRANT_UNANSWERED
                                      : known_answer(w, &w->held[i].need, setup);
        if (known != GRANT_UNANSWERED)
            release(w, i, known == GRANT_ALLOW);
    }
}

static void add_words_of(struct buf *out, pid_t pid, const struct masks *masks) {
    auto_buf struct buf words = { 0 }, masked = { 0 };
    tree_command_line(pid, &words);
    buf_add(out, utf8_head(span_trim(masks_hide(masks, buf_span(&words), &masked)), 2 * KIB));
}

static void add_value(jv *values, const char *value) {
    if (!json_includes(*values, value))
        json_push(values, jv_string(value));
}

/* All that first's command wants of that kind, with the hosts that a registry sends it on to. */
static void gather(struct questions *w, struct held_need *first, const struct setup *setup) {
    first->question = id_token();
    first->registries = first->need.kind == GRANT_HOST;
    for (struct held_need *h = first; h < w->held + w->count; h++) {
        if (h->need.command != first->need.command || h->need.kind != first->need.kind ||
            json_length(first->values) >= MOST_HOSTS)
            continue;
        add_value(&first->values, value_of(&h->need));
        first->registries =
            first->registries && ecosystems_is_registry(setup->workspace, h->need.value);
        struct need next = h->need;
        const char *companion = ecosystems_companion(next.value);
        if (!companion)
            continue;
        memcpy(next.value, companion, strlen(companion) + 1);
        if (known_answer(w, &next, setup) == GRANT_UNANSWERED)
            add_value(&first->values, companion);
    }
}

static void ask(struct questions *w, struct held_need *first, const struct questions_setting *s) {
    gather(w, first, s->setup);
    const struct grant_kind *k = &grant_kinds[first->need.kind];
    auto_buf struct buf what = { 0 }, reason = { 0 }, command = { 0 };
    buf_puts(&what, k->verb);
    for (size_t i = 0; i < json_length(first->values); i++)
        buf_printf(&what, "%s%s", i ? ", " : "", json_str_at(first->values, i));
    add_words_of(&reason, first->need.caller, s->masks);
    struct span call = s->call_of(s->context, &first->need), input = raw_get(call, "input");
    raw_text(&command, raw_get(input, "command"));
    if (!command.len)
        add_words_of(&command, first->need.command, s->masks);
    if (!command.len)
        buf_add(&command, buf_span(&reason));
    buf_resize(&reason, utf8_head(buf_span(&reason), 120).len);
    buf_printf(&reason, " is waiting %s",
               first->need.kind == GRANT_HOST ? "to connect" : first->need.value);
    auto_mem char *title = mem_format("Let this %s %s?", call.ptr ? "command" : "job", what.data);
    auto_mem char *always = mem_format("let this project's tools %s", what.data);
    emit_record(s->out, "question");
    emit_str(s->out, "id", first->question.text);
    emit_str(s->out, "kind", k->name);
    emit_str(s->out, "title", title);
    emit_jv(s->out, "values", first->values);
    emit_str(s->out, "always", always);
    if (first->registries)
        emit_str(s->out, "wider", "let this project's tools reach the package registries");
    emit_raw(s->out, "call_id", raw_get(call, "id"));
    emit_raw(s->out, "tool", raw_get(call, "name"));
    emit_raw(s->out, "input", input);
    emit_text(s->out, "detail", buf_span(&command));
    emit_text(s->out, "reason", buf_span(&reason));
    emit_end(s->out);
}

void questions_serve(struct questions *w, const struct questions_setting *s) {
    size_t known = w->count;
    for (; w->readable; w->readable = waits_one(w->channel[0], POLLIN, 0)) {
        struct need need;
        int fds[PARCEL_FDS];
        if (parcel_receive(w->channel[0], &need, sizeof need, fds) != sizeof need)
            break;
        w->held = mem_resize(w->held, w->count + 1, sizeof *w->held);
        w->held[w->count++] =
            (struct held_need){ need, fds[0], clock_ms() + (need.kind == GRANT_HOST) * GATHER_MS };
    }
    settle_known(w, known, s->setup);
    for (struct held_need *h = w->held; h < w->held + w->count; h++)
        if (clock_ms() >= h->ask_at && !is_being_asked(w, &h->need))
            ask(w, h, s);
}

bool questions_answer(struct questions *w, struct record answer,
                      const struct questions_setting *s) {
    struct held_need *h = w->held, *end = h + w->count;
    while (h < end && !(h->question.text[0] && raw_is(record_get(answer, "id"), h->question.text)))
        h++;
    if (h == end)
        return false;
    bool allowed = raw_is(record_get(answer, "decision"), "allow");
    bool wider = allowed && h->registries && raw_true(record_get(answer, "wider"));
    bool always = !wider && raw_true(record_get(answer, "always"));
    struct error err = { 0 };
    if (wider)
        grant_set(s->setup->workspace, grant_kinds[GRANT_REGISTRIES].name, "", GRANT_ALLOW, &err);
    if (json_length(w->settled) > MOST_REMEMBERED)
        jv_free(take_jv(&w->settled));
    const char *value;
    for (size_t i = 0; (value = json_str_at(h->values, i)); i++) {
        auto_mem char *key = key_of(&h->need, value);
        json_set(&w->settled, key, jv_bool(allowed));
        if (always)
            grant_set(s->setup->workspace, grant_kinds[h->need.kind].name, value,
                      allowed ? GRANT_ALLOW : GRANT_DENY, &err);
    }
    if (err.kind != ERR_NONE && err.kind != ERR_NOT_FOUND)
        record_notice(s->out, "warning", "the answer holds for this command only: %s", err.message);
    release(w, (size_t)(h - w->held), allowed);
    settle_known(w, 0, s->setup);
    return allowed && (always || wider);
}

bool questions_hold(const struct questions *w, pid_t child) {
    for (size_t i = 0; i < w->count; i++)
        if (w->held[i].need.child == child)
            return true;
    return false;
}

void questions_refuse(struct questions *w) {
    while (w->count)
        release(w, w->count - 1, false);
}

void questions_free(struct questions *w) {
    questions_refuse(w);
    free(w->held);
    jv_free(w->settled);
    for (int i = 0; w->open && i < 2; i++)
        drop_fd(&w->channel[i]);
}
