#include "stage.h"

#include "base/mem.h"
#include "io/fd.h"
#include "link/link.h"
#include "offer/answer.h"
#include "offer/search.h"
#include "offer/slash.h"
#include "record/call.h"

struct stage {
    jv flags; /* borrowed */
    struct setup setup;
    struct pool pool;
    struct lines input;
    int watched;        /* stdin, or -1 once that has ended */
    struct error fault; /* in the input, to be reported after the records before it */
    struct buf queue;   /* records that have been read and not yet served */
    size_t cancels;     /* among those: every call before one is cancelled */
    struct span call;   /* the one that is running */
    bool deltas;
    struct buf out;
};

static void stage_free(struct stage *s) {
    pool_free(&s->pool);
    setup_free(&s->setup);
    lines_free(&s->input);
    buf_free(&s->queue);
    buf_free(&s->out);
}

static int enqueue(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    (void)err;
    s->cancels += record_is(r, "cancel");
    record_forward(&s->queue, r);
    return 0;
}

static int attend(void *context, bool readable, struct error *err) {
    struct stage *s = context;
    if (readable && (serving_read(&s->input, enqueue, s, &s->fault) < 0 || s->input.ended))
        s->watched = -1;
    return s->cancels ? fail(err, ERR_CANCELLED, "cancelled by the user") : 0;
}

static void show_progress(void *context, struct span line) {
    struct stage *s = context;
    if (!s->deltas || raw_true(raw_get(s->call, "private")))
        return;
    emit_record(&s->out, "tool_delta");
    emit_raw(&s->out, "id", raw_get(s->call, "id"));
    emit_text(&s->out, "text", line);
    emit_end(&s->out);
    fd_flush(STDOUT_FILENO, &s->out, &(struct error){ 0 });
}

static int on_configure(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    if (setup_configure_untrusting(&s->setup, r, err) < 0)
        return -1;
    s->deltas = !span_is(record_get(r, "deltas"), "false");
    pool_configure(&s->pool, &s->setup);
    for (size_t i = 0; i < s->pool.count; i++)
        if (s->pool.all[i]->fault.kind)
            record_notice(&s->out, "warning", "MCP server '%s': %s", s->pool.all[i]->name,
                          s->pool.all[i]->fault.message);
    if (s->pool.count) {
        search_announce(&s->out, &s->pool);
        slash_announce(&s->out);
    }
    record_bare(&s->out, "ready");
    return 0;
}

static int on_other(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    (void)err;
    s->cancels -= record_is(r, "cancel");
    if (!s->setup.supervised)
        record_forward(&s->out, r);
    return 0;
}

static int on_call(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    auto_buf struct buf call = { 0 };
    call_normalize(&call, r.json);
    s->call = buf_span(&call);
    if (!s->setup.supervised && !answer_is_ours(s->call))
        return on_other(s, r, err);
    if (s->setup.supervised) {
        emit_record(&s->out, "tool_start");
        emit_raw(&s->out, "id", raw_get(s->call, "id"));
        emit_end(&s->out);
    }
    if (fd_flush(STDOUT_FILENO, &s->out, err) < 0)
        return -1;
    struct transfer_watch watch = { &s->watched, attend, s };
    answer_call(&s->pool, s->call, &(struct waiter){ &watch, show_progress }, &s->out);
    return 0;
}

static int on_expand(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    if (!s->setup.supervised)
        return on_other(s, r, err);
    struct transfer_watch watch = { &s->watched, attend, s };
    slash_expand(&s->pool, r, &(struct waiter){ &watch }, &s->out);
    return 0;
}

static const struct record_handler handlers[] = {
    { "tool_call", on_call },
    { "expand", on_expand },
    { "configure", on_configure },
    { NULL, on_other },
};

static int serve(struct stage *s, struct record r, struct error *err) {
    if (!s->setup.workspace && !record_is(r, "configure")) {
        if (setup_alone(&s->setup, s->flags, err) < 0)
            return -1;
        pool_configure(&s->pool, &s->setup);
    }
    return record_dispatch(handlers, s, r, err);
}

static int run(struct stage *s, struct error *err) {
    while (s->watched >= 0 || s->queue.len) {
        if (s->queue.len == 0) {
            pool_tend(&s->pool, s->watched);
            attend(s, true, &(struct error){ 0 });
        }
        auto_mem char *batch = buf_take(&s->queue);
        for (struct span rest = span_of(batch), line; span_split(&rest, '\n', &line);)
            if (serve(s, record_trust(line), err) < 0)
                return -1;
        if (fd_flush(STDOUT_FILENO, &s->out, err) < 0)
            return -1;
    }
    *err = s->fault;
    return err->kind ? -1 : 0;
}

int stage_run(jv flags, struct error *err) {
    __attribute__((cleanup(stage_free))) struct stage s = { .flags = flags,
                                                            .input = { .fd = STDIN_FILENO },
                                                            .watched = STDIN_FILENO };
    return run(&s, err) == 0 ? 0 : serving_fail(&s.out, s.setup.supervised, err);
}
