#include "plugins/plugin.h"

#include <errno.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "plugins/host.h"
#include "plugins/launch.h"
#include "text/text.h"

#define MOST_COMMAND_OUTPUT (64 * KIB)
#define MOST_RESULT (50 * KIB)

/* The type of the record with which a plugin ends that kind of request. */
static const char *answer_type(enum request_kind kind) {
    static const char *const types[] = {
        [REQUEST_LOAD] = "ready",
        [REQUEST_TOOL] = "tool_result",
        [REQUEST_COMMAND] = "invoked",
        [REQUEST_EVENT] = "done",
    };
    return types[kind];
}

static void give_result(struct plugin *p, const struct request *request, struct span content,
                        bool is_error) {
    struct buf *out = &p->context->returns;
    struct span call = buf_span(&request->line);
    auto_buf struct buf kept = { 0 };
    if (content.len > MOST_RESULT) {
        struct span head = utf8_head(content, MOST_RESULT / 2);
        struct span tail = utf8_tail(content, MOST_RESULT / 2);
        buf_add(&kept, head);
        buf_printf(&kept, "\n[%zu bytes left out]\n", content.len - head.len - tail.len);
        buf_add(&kept, tail);
        content = buf_span(&kept);
    }
    auto_mem char *note = raw_dup(raw_get(call, "note"));
    auto_buf struct buf text = { 0 };
    if (note)
        buf_printf(&text, "%s\n", note);
    buf_add(&text, content);
    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_raw(out, "name", raw_get(call, "name"));
    emit_bool(out, "is_error", is_error);
    emit_text(out, "content", buf_span(&text));
    emit_raw(out, "input", raw_get(call, "input"));
    emit_object(out, "details");
    emit_str(out, "plugin", p->name);
    emit_int(out, "duration_ms", p->asked ? clock_ms() - p->started : 0);
    emit_object_end(out);
    emit_end(out);
}

static void end_command(struct plugin *p, const char *error) {
    if (error)
        plugin_tell(p, "warning", "%s", error);
    emit_record(&p->context->out, "invoked");
    emit_str(&p->context->out, "error", error);
    emit_end(&p->context->out);
}

static void obey_command(struct plugin *p, struct record answer) {
    auto_mem char *print = raw_dup(record_get(answer, "print"));
    auto_mem char *message = raw_dup(record_get(answer, "send_user_message"));
    auto_mem char *error = raw_dup(record_get(answer, "error"));
    const char *text = print ? print : message ? message : error;
    if (!text || (print != NULL) + (message != NULL) + (error != NULL) > 1) {
        end_command(p, "its answer needs one string: print, send_user_message or error");
        return;
    }
    if (strlen(text) > MOST_COMMAND_OUTPUT) {
        end_command(p, "its answer is past the limit of 64 KiB");
        return;
    }
    if (print && *print)
        plugin_tell(p, "info", "%s", print);
    if (message)
        plugin_speak(p, message);
    end_command(p, error);
}

static void answer_failed(struct plugin *p, const struct request *request, const char *why) {
    auto_mem char *message = mem_format("The plugin '%s' failed: %s", p->name, why);
    switch (request->kind) {
    case REQUEST_LOAD:
        plugin_tell(p, "warning", "%s: %s", p->loaded ? "cannot restart" : "skipped", why);
        break;
    case REQUEST_TOOL:
        give_result(p, request, span_of(message), true);
        break;
    case REQUEST_COMMAND:
        end_command(p, why);
        break;
    case REQUEST_EVENT:
        if (p->asked)
            plugin_tell(p, "warning", "failed on an event: %s", why);
        else
            p->dropped++;
        break;
    }
}

static void answer_given(struct plugin *p, const struct request *request, struct record answer) {
    auto_buf struct buf content = { 0 };
    switch (request->kind) {
    case REQUEST_LOAD:
        p->loaded = true;
        break;
    case REQUEST_TOOL:
        raw_text(&content, record_get(answer, "content"));
        if (raw_kind(record_get(answer, "content")) == RAW_STRING)
            give_result(p, request, buf_span(&content), raw_true(record_get(answer, "is_error")));
        else
            answer_failed(p, request, "its result needs a string in \"content\"");
        break;
    case REQUEST_COMMAND:
        obey_command(p, answer);
        break;
    case REQUEST_EVENT:
        break;
    }
}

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
    buf_free(&p->host.context);
    buf_free(&p->host.last_message);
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

/* A plugin's offers count only at its first start: by a restart, the model has been told of them.
 */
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
