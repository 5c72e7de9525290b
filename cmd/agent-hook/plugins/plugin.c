#include "plugins/plugin.h"

#include <errno.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "plugins/answer.h"
#include "plugins/host/host.h"
#include "plugins/launch.h"
#include "text/text.h"

enum {
    PLUGIN_VERSION = 1,
    CALL_MS = 30000,
    EVENT_MS = 2000,
    MOST_COMPLAINTS = 400,
    MOST_OFFERS = 256,
};

struct plugin *plugin_new(struct context *context, const char *path, jv grants) {
    const char *file = strrchr(path, '/') + 1, *dot = strrchr(file, '.');
    struct plugin *p = mem_new(sizeof *p);
    p->context = context;
    p->name = span_dup(dot && dot > file ? span_between(file, dot) : span_of(file));
    p->path = mem_strdup(path);
    p->grants = jv_copy(grants);
    return p;
}

void plugin_tell(struct plugin *p, const char *level, const char *format, ...) {
    auto_buf struct buf message = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    context_tell(p->context, level, "[plugin %s] %s", p->name, buf_str(&message));
}

void plugin_speak(struct plugin *p, const char *text) {
    emit_record(&p->context->out, "user");
    emit_str(&p->context->out, "text", text);
    emit_str(&p->context->out, "from", p->name);
    emit_end(&p->context->out);
}

static void insert(struct request **at, enum request_kind kind, struct span line) {
    struct request *request = mem_new(sizeof *request);
    *request = (struct request){ *at, kind };
    buf_add(&request->line, line);
    *at = request;
}

static void discard(struct request **at) {
    struct request *request = *at;
    *at = request->next;
    buf_free(&request->line);
    free(request);
}

static void stop(struct plugin *p) {
    launch_stop(p);
    host_abandon(p);
    buf_free(&p->complaints);
    p->watched = false;
}

void plugin_free(struct plugin *p) {
    stop(p);
    while (p->queue)
        discard(&p->queue);
    jv_free(p->grants);
    jv_free(p->tools);
    jv_free(p->commands);
    jv_free(p->events);
    buf_free(&p->ledger.context);
    buf_free(&p->ledger.last_message);
    free(p->name);
    free(p->path);
    free(p);
}

static void read_complaints(struct plugin *p) {
    int *fd = &p->link->proc->errors;
    if (*fd < 0)
        return;
    ssize_t got = read(*fd, buf_room(&p->complaints, 64 * KIB), 64 * KIB);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        drop_fd(fd);
    buf_resize(&p->complaints, p->complaints.len + (got > 0 ? (size_t)got : 0));
    buf_drop(&p->complaints,
             p->complaints.len - utf8_tail(buf_span(&p->complaints), MOST_COMPLAINTS).len);
}

/* Ends the process, and with it the request under way. If it could not even start, so end all. */
static void give_up(struct plugin *p, const char *cause) {
    if (p->link)
        read_complaints(p);
    struct span said = span_trim(buf_span(&p->complaints));
    auto_mem char *why =
        mem_format("%s%s%.*s", cause, said.len ? ". It said: " : "", SPAN_ARG(said));
    stop(p);
    bool all = p->queue && p->queue->kind == REQUEST_LOAD;
    if (!p->asked && !all)
        plugin_tell(p, "warning", "stopped: %s", why);
    for (; p->queue && (p->asked || all); p->asked = false) {
        answer_failed(p, p->queue, why);
        discard(&p->queue);
    }
}

void plugin_load(struct plugin *p) {
    auto_buf struct buf line = { 0 };
    emit_record(&line, "configure");
    emit_int(&line, "version", PLUGIN_VERSION);
    emit_str(&line, "name", p->name);
    emit_end(&line);
    insert(&p->queue, REQUEST_LOAD, buf_span(&line));
    struct error err = { 0 };
    if (launch_plugin(p, &err) < 0)
        give_up(p, err.message);
}

void plugin_request(struct plugin *p, enum request_kind kind, struct span line) {
    struct request **end = &p->queue;
    while (*end)
        end = &(*end)->next;
    insert(end, kind, line);
}

static bool is_awaited(const struct request *request) {
    return request->kind == REQUEST_TOOL || request->kind == REQUEST_COMMAND;
}

void plugin_cancel(struct plugin *p) {
    if (p->asked && is_awaited(p->queue))
        give_up(p, "cancelled by the user");
    for (struct request **at = &p->queue; *at;) {
        if (!is_awaited(*at)) {
            at = &(*at)->next;
            continue;
        }
        answer_failed(p, *at, "cancelled by the user");
        discard(at);
    }
}

static int64_t budget(const struct plugin *p) {
    return p->queue->kind == REQUEST_EVENT  ? json_int(p->grants, "event_timeout", EVENT_MS)
           : p->queue->kind == REQUEST_LOAD ? CALL_MS
                                            : json_int(p->grants, "timeout", CALL_MS);
}

void plugin_advance(struct plugin *p) {
    if (p->queue && !p->link)
        plugin_load(p);
    if (!p->queue || !p->link || p->asked)
        return;
    buf_add(&p->link->out.data, buf_span(&p->queue->line));
    buf_resize(&p->complaints, 0);
    p->asked = true;
    p->started = clock_ms();
    p->deadline = p->started + budget(p);
}

void plugin_watch(struct plugin *p, struct waits *w) {
    if (!p->link)
        return;
    p->watched = true;
    link_watch(p->link, w);
    waits_add(w, p->link->proc->errors, POLLIN, &p->complains);
    capture_watch(&p->fetch, w);
    if (p->asked)
        waits_until(w, p->deadline);
}

/* What it offers counts the first time only: the model has been told by the second. */
static void note_offer(struct plugin *p, struct record r) {
    jv *list = record_is(r, "tool")      ? &p->tools
               : record_is(r, "command") ? &p->commands
               : record_is(r, "watch")   ? &p->events
                                         : NULL;
    if (list && !p->loaded && json_length(*list) < MOST_OFFERS)
        json_push(list, json_of_raw(r.json));
}

static int receive(struct plugin *p, struct record r, struct error *err) {
    if (!p->asked)
        return fail(err, ERR_STAGE, "it sent a record when nothing was asked of it");
    if (p->fetch.child || p->awaited_call || outbox_waiting(&p->link->out) > 8 * MIB)
        return fail(err, ERR_STAGE, "it went on without reading the reply to a host call");
    if (record_is(r, "host")) {
        host_call(p, r);
    } else if (record_is(r, answer_type(p->queue->kind))) {
        answer_given(p, p->queue, r);
        discard(&p->queue);
        p->asked = false;
    } else {
        note_offer(p, r);
    }
    return 0;
}

static int exchange(struct plugin *p, struct error *err) {
    if (p->complains)
        read_complaints(p);
    host_advance(p);
    if (link_serve(p->link, err) < 0)
        return -1;
    struct record r;
    for (int found; (found = link_next(p->link, &r, err)) != 0;)
        if (found < 0 || receive(p, r, err) < 0)
            return -1;
    if (p->link->in.ended)
        return fail(err, ERR_STAGE, "it crashed or exited");
    if (p->asked && clock_timeout(p->deadline) == 0)
        return fail(err, ERR_TIMEOUT, "it did not answer in %g s", (double)budget(p) / 1000);
    return 0;
}

void plugin_serve(struct plugin *p) {
    struct error err = { 0 };
    if (p->watched && exchange(p, &err) < 0)
        give_up(p, err.message);
    p->watched = false;
}
