#include "stage.h"

#include <signal.h>

#include "base/clock.h"
#include "base/mem.h"
#include "gate.h"
#include "io/fd.h"
#include "io/lines.h"
#include "io/signals.h"

struct stage {
    jv flags; /* borrowed */
    struct context context;
    struct gate gate;
    struct lines input;
    struct buf scratch;
    struct buf held; /* a configure record that waits for the gate to empty, and what follows it */
    bool set_up, supervised;
};

static void stage_free(struct stage *s) {
    gate_free(&s->gate);
    lines_free(&s->input);
    buf_free(&s->scratch);
    buf_free(&s->held);
    buf_free(&s->context.out);
    setup_free(&s->context.setup);
}

static int on_configure(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    struct buf *out = &s->context.out;
    if (setup_configure(&s->context.setup, r, err) < 0 || gate_configure(&s->gate, err) < 0)
        return -1;
    emit_record(out, "ready");
    emit_array(out, "events");
    for (enum event_id event = 0; event < EVENT_COUNT; event++)
        if (gate_wants(&s->gate, event))
            emit_str(out, NULL, event_kinds[event].name);
    emit_array_end(out);
    emit_end(out);
    return 0;
}

static const struct {
    const char *type;
    void (*take)(struct gate *g, struct record r);
} queued[] = {
    { "tool_call", gate_call },
    { "tool_result", gate_result },
    { "hook", gate_event },
};

static int serve(struct stage *s, struct record r, struct error *err) {
    if (record_is(r, "configure"))
        return on_configure(s, r, err);
    size_t i = 0;
    while (i < COUNT_OF(queued) && !record_is(r, queued[i].type))
        i++;
    if (i < COUNT_OF(queued))
        queued[i].take(&s->gate, r);
    else if (!s->supervised)
        gate_pass(&s->gate, r);
    gate_advance(&s->gate);
    return 0;
}

static int serve_or_hold(struct stage *s, struct record r, struct error *err) {
    if (s->held.len == 0 && (!record_is(r, "configure") || gate_idle(&s->gate)))
        return serve(s, r, err);
    record_forward(&s->held, r);
    return 0;
}

static int release_held(struct stage *s, struct error *err) {
    auto_mem char *held = buf_take(&s->held);
    for (struct span rest = span_of(held), line; span_split(&rest, '\n', &line);)
        if (serve_or_hold(s, record_trust(line), err) < 0)
            return -1;
    return 0;
}

static int receive(struct stage *s, struct record r, struct error *err) {
    s->supervised |= record_is(r, "configure");
    if (!s->set_up && !s->supervised &&
        (setup_alone(&s->context.setup, s->flags, err) < 0 || gate_configure(&s->gate, err) < 0))
        return -1;
    s->set_up = true;
    if (!record_is(r, "cancel"))
        return serve_or_hold(s, r, err);
    for (gate_cancel(&s->gate); s->held.len; gate_cancel(&s->gate))
        if (release_held(s, err) < 0)
            return -1;
    return serve(s, r, err);
}

static int read_input(struct stage *s, struct error *err) {
    if (lines_fill(&s->input, err) < 0)
        return -1;
    for (struct span line; lines_next(&s->input, &line);) {
        struct record r;
        int found = record_parse(line, &s->scratch, &r, err);
        if (found < 0)
            return fail_context(err, "line %zu", s->input.number);
        if (found && receive(s, r, err) < 0)
            return -1;
    }
    return 0;
}

static int run(struct stage *s, struct error *err) {
    /* Hooks have process groups of their own, which a signal to ours would leave running. */
    auto_fd int signals = signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err);
    if (signals < 0)
        return -1;
    while (!s->input.ended || !gate_idle(&s->gate)) {
        __attribute__((cleanup(waits_free))) struct waits w = { .deadline = CLOCK_NEVER };
        waits_add(&w, signals, POLLIN);
        waits_add(&w, s->input.ended ? -1 : s->input.fd, POLLIN);
        gate_watch(&s->gate, &w);
        poll(w.fds, w.count, clock_timeout(w.deadline));
        if (w.fds[0].revents)
            return 128 + signals_next(signals);
        if (w.fds[1].revents && read_input(s, err) < 0)
            return -1;
        gate_advance(&s->gate);
        if (s->held.len && gate_idle(&s->gate) && release_held(s, err) < 0)
            return -1;
        if (fd_flush(STDOUT_FILENO, &s->context.out, err) < 0)
            return -1;
    }
    return 0;
}

int stage_run(jv flags, struct error *err) {
    __attribute__((cleanup(stage_free))) struct stage s = { .flags = flags,
                                                            .input = { .fd = STDIN_FILENO } };
    s.gate.context = &s.context;
    int status = run(&s, err);
    if (status >= 0 || err->kind == ERR_CLOSED)
        return status;
    if (s.supervised)
        record_error(&s.context.out, err);
    fd_flush(STDOUT_FILENO, &s.context.out, &(struct error){ 0 });
    return s.supervised ? error_status(err->kind) : -1;
}
