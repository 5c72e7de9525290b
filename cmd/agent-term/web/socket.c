/* The WebSocket: news of terminals, a user's raw output, or one terminal's screen. */
#include "base/mem.h"
#include "service/request.h"
#include "service/viewer.h"
#include "text/text.h"
#include "web/site.h"

struct subscriber {
    struct http_call *call;
    struct service *service;
    char *user; /* NULL: it hears of everybody's terminals, but none of their output */
    struct observer observer;
    struct viewer viewer;
    bool is_tab;   /* it asks for each next frame, and waits while `serve` is stopped */
    bool painting; /* it has not asked yet */
    struct subscriber *next;
};

static struct subscriber *all;

static void send_record(void *context, struct span record) {
    const struct subscriber *sub = context;
    http_send(sub->call, span_trim(record));
}

static void send_frame(void *context, struct span record) {
    struct subscriber *sub = context;
    sub->painting = sub->is_tab;
    send_record(sub, record);
}

static bool is_behind(void *context) {
    const struct subscriber *sub = context;
    return sub->painting || http_queued(sub->call) > 0;
}

/* The latest chunk of output, cut at whole UTF-8 characters. */
static struct span fresh_output(const struct terminal *t) {
    struct span before = recording_slice(&t->recording, t->chunk_offset - 3, t->chunk_offset);
    int64_t from = t->chunk_offset - (int64_t)(before.len - utf8_complete(before).len);
    return utf8_complete(recording_slice(&t->recording, from, t->recording.bytes));
}

static void on_change(void *context, struct terminal *t, enum change change) {
    const struct subscriber *sub = context;
    auto_buf struct buf news = { 0 };
    if (sub->user && strcmp(sub->user, t->user) != 0)
        return;
    if (sub->user && change == CHANGE_OUTPUT && !t->removed) {
        emit_record(&news, "output");
        emit_str(&news, "terminalId", t->id.text);
        emit_text(&news, "data", fresh_output(t));
        emit_end(&news);
    }
    if (news.len || viewer_announce(&news, t, change))
        send_record(context, buf_span(&news));
}

static void answer(struct request *r, struct span data, const struct error *err) {
    auto_buf struct buf out = { 0 };
    if (err) {
        record_error(&out, err);
    } else if (raw_get(data, "id").ptr) {
        emit_record(&out, "reply");
        emit_raw(&out, "data", data);
        emit_end(&out);
    }
    if (out.len)
        send_record(r->context, buf_span(&out));
}

static void on_message(void *context, struct span text) {
    static const struct operation *const of_one[] = { &op_input, &op_resize, &op_kill, NULL };
    static const struct operation *const of_all[] = { &op_create, NULL };
    struct subscriber *sub = context;
    const struct terminal *t = sub->viewer.terminal;
    auto_buf struct buf scratch = { 0 }, params = { 0 };
    struct record r;
    if (!sub->service->server || record_parse(text, &scratch, &r, &(struct error){ 0 }) <= 0)
        return;
    if (record_is(r, "painted")) {
        sub->painting = false;
        viewer_resume(&sub->viewer);
    }
    emit_object(&params, NULL);
    emit_str(&params, "terminalId", t ? t->id.text : NULL);
    emit_str(&params, "userId", t ? t->user : sub->user);
    emit_members(&params, r.json, (const char *[]){ NULL });
    emit_object_end(&params);
    for (const struct operation *const *op = t ? of_one : of_all; *op; op++)
        if (record_is(r, (*op)->name))
            request_run(&(struct request){ sub->service, buf_span(&params), NULL, answer, context },
                        *op);
}

static void on_drained(void *context) {
    struct subscriber *sub = context;
    viewer_resume(&sub->viewer);
}

static void on_closed(void *context) {
    auto_mem struct subscriber *sub = context;
    struct subscriber **at = &all;
    while (*at != sub)
        at = &(*at)->next;
    *at = sub->next;
    observer_leave(&sub->service->observers, &sub->observer);
    viewer_stop(&sub->viewer);
    if (sub->is_tab)
        page_expect_tab(sub->service);
    free(sub->user);
}

static void hang_up(struct subscriber *sub, const char *reason) {
    http_close(sub->call, 1001, reason);
    on_closed(sub);
}

static void pause_one(struct subscriber *sub) {
    if (!sub->is_tab) {
        hang_up(sub, "the service is stopping");
        return;
    }
    observer_leave(&sub->service->observers, &sub->observer);
    viewer_stop(&sub->viewer);
    send_record(sub, span_of("{\"type\":\"paused\"}"));
}

void subscribers_pause(void) {
    for (struct subscriber *sub = all, *next; sub; sub = next) {
        next = sub->next;
        pause_one(sub);
    }
}

void subscribers_resume(void) {
    while (all)
        hang_up(all, "connect again");
}

bool subscribers_exist(void) {
    return all;
}

void subscriber_open(struct http_call *call) {
    static const struct http_events events = { on_message, on_drained, on_closed };
    const char *user = http_query(call, "userId"), *id = http_query(call, "terminalId");
    struct subscriber *sub = mem_new(sizeof *sub);
    *sub = (struct subscriber){ call,
                                http_context(call),
                                user ? mem_strdup(user) : NULL,
                                { on_change, sub },
                                { send_frame, is_behind, sub },
                                http_query(call, "tab") != NULL,
                                .next = all };
    all = sub;
    http_keep(call, &events, sub);
    if (!sub->service->server) {
        pause_one(sub);
        return;
    }
    struct terminal *wanted = NULL;
    auto_buf struct buf listing = { 0 };
    emit_record(&listing, "terminals");
    emit_array(&listing, "terminals");
    for (struct terminal *t = sub->service->terminals; t; t = t->next) {
        if (t->removed || (user && strcmp(user, t->user) != 0) ||
            (id && strcmp(id, t->id.text) != 0))
            continue;
        wanted = t;
        emit_object(&listing, NULL);
        describe_terminal(t, &listing);
        emit_object_end(&listing);
    }
    emit_array_end(&listing);
    emit_end(&listing);
    send_record(sub, buf_span(&listing));
    if (!id)
        observer_join(&sub->service->observers, &sub->observer);
    else if (wanted)
        viewer_start(&sub->viewer, wanted);
}
