/* The WebSocket: news of terminals, a user's raw output, or one terminal's screen. */
#include "base/mem.h"
#include "service/operations.h"
#include "service/viewer.h"
#include "text/text.h"
#include "web/site.h"

struct live {
    struct http_call *call;
    struct service *service;
    char *user; /* NULL: it hears of everybody's terminals, but none of their output */
    struct observer observer;
    struct viewer viewer;
    struct live *next;
};

static struct live *all;

static void send_record(void *context, struct span record) {
    const struct live *l = context;
    http_send(l->call, span_trim(record));
}

static bool is_behind(void *context) {
    const struct live *l = context;
    return http_queued(l->call) > 0;
}

/* From the start of a character that the last chunk left unfinished, up to one that this does. */
static struct span fresh_output(const struct terminal *t) {
    struct span before = history_slice(&t->history, t->chunk_offset - 3, t->chunk_offset);
    int64_t from = t->chunk_offset - (int64_t)(before.len - utf8_complete(before).len);
    return utf8_complete(history_slice(&t->history, from, t->history.bytes));
}

static void on_change(void *context, struct terminal *t, enum change change) {
    const struct live *l = context;
    auto_buf struct buf news = { 0 };
    if (l->user && strcmp(l->user, t->user) != 0)
        return;
    if (l->user && change == CHANGE_OUTPUT && !t->removed) {
        emit_record(&news, "output");
        emit_str(&news, "terminalId", t->id.text);
        emit_text(&news, "data", fresh_output(t));
        emit_end(&news);
    }
    if (news.len || viewer_announce(&news, t, change))
        send_record(context, buf_span(&news));
}

static void answer(struct request *r, struct span data, const struct error *err) {
    (void)data;
    auto_buf struct buf out = { 0 };
    if (err) {
        record_error(&out, err);
        send_record(r->context, buf_span(&out));
    }
}

static void on_message(void *context, struct span text) {
    static const struct operation *const operations[] = { &op_input, &op_resize, &op_kill };
    const struct live *l = context;
    const struct terminal *t = l->viewer.terminal;
    auto_buf struct buf scratch = { 0 }, params = { 0 };
    struct record r;
    if (!t || record_parse(text, &scratch, &r, &(struct error){ 0 }) <= 0)
        return;
    emit_object(&params, NULL);
    emit_str(&params, "terminalId", t->id.text);
    emit_str(&params, "userId", t->user);
    emit_members(&params, r.json, (const char *[]){ NULL });
    emit_object_end(&params);
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (record_is(r, operations[i]->name))
            request_run(&(struct request){ l->service, buf_span(&params), NULL, answer, context },
                        operations[i]);
}

static void on_drained(void *context) {
    struct live *l = context;
    viewer_resume(&l->viewer);
}

static void on_closed(void *context) {
    auto_mem struct live *l = context;
    struct live **at = &all;
    while (*at != l)
        at = &(*at)->next;
    *at = l->next;
    observer_leave(&l->service->observers, &l->observer);
    viewer_stop(&l->viewer);
    free(l->user);
}

void live_close_all(void) {
    while (all) {
        http_close(all->call, 1001, "the service is stopping");
        on_closed(all);
    }
}

void live_open(struct http_call *call) {
    static const struct http_events events = { on_message, on_drained, on_closed };
    const char *user = http_query(call, "userId"), *id = http_query(call, "terminalId");
    struct live *l = mem_new(sizeof *l);
    *l = (struct live){ call,
                        http_context(call),
                        user ? mem_strdup(user) : NULL,
                        { on_change, l },
                        { send_record, is_behind, l },
                        all };
    all = l;
    http_keep(call, &events, l);
    struct terminal *wanted = NULL;
    auto_buf struct buf listing = { 0 };
    emit_record(&listing, "terminals");
    emit_array(&listing, "terminals");
    for (struct terminal *t = l->service->terminals; t; t = t->next) {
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
    send_record(l, buf_span(&listing));
    if (!id)
        observer_join(&l->service->observers, &l->observer);
    else if (wanted)
        viewer_start(&l->viewer, wanted);
}
