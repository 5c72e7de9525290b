/* agent-hook: runs the user's policy on tool calls, their results and the agent's events, as a
 * filter or under a supervisor. */
#include <signal.h>

#include "base/mem.h"
#include "gate.h"
#include "io/fd.h"
#include "link/link.h"
#include "os/process.h"
#include "rules/approval.h"

struct stage {
    jv flags; /* borrowed */
    struct context context;
    struct plugins plugins;
    struct gate gate;
    struct lines input;
    /* What waits for the plugins to load, or behind a configure record for all to be idle. */
    struct buf held;
    bool set_up, supervised, listing, owes_offers;
};

static void stage_free(struct stage *s) {
    gate_free(&s->gate);
    plugins_free(&s->plugins);
    lines_free(&s->input);
    buf_free(&s->held);
    buf_free(&s->context.out);
    buf_free(&s->context.returns);
    masks_free(&s->context.masks);
    setup_free(&s->context.setup);
}

static bool is_idle(const struct stage *s) {
    return gate_idle(&s->gate) && plugins_idle(&s->plugins);
}

static void announce(struct stage *s) {
    struct buf *out = &s->context.out;
    plugins_announce(&s->plugins, out);
    if (!s->supervised)
        return;
    emit_record(out, "ready");
    emit_array(out, "events");
    for (enum event_id event = 0; event < EVENT_COUNT; event++)
        if (gate_wants(&s->gate, event))
            emit_str(out, NULL, event_names[event]);
    emit_array_end(out);
    plugins_describe(&s->plugins, out);
    emit_end(out);
}

static void advance(struct stage *s) {
    gate_advance(&s->gate);
    if (s->owes_offers && !s->plugins.loading) {
        s->owes_offers = false;
        announce(s);
    }
}

/* A filter is started for every step of a script, and would repeat the plugins' warnings. */
static int load(struct stage *s, struct error *err) {
    if (gate_configure(&s->gate, err) < 0 || (s->listing && gate_compile(&s->gate, err) < 0))
        return -1;
    s->set_up = true;
    s->owes_offers = s->supervised || s->listing;
    plugins_configure(&s->plugins, s->owes_offers);
    advance(s);
    return 0;
}

static int load_alone(struct stage *s, struct error *err) {
    if (setup_alone(&s->context.setup, s->flags, err) < 0)
        return -1;
    if (s->context.setup.lacks_rules)
        cli_say("%s", s->context.setup.notice);
    return load(s, err);
}

static void on_invoke(struct gate *g, struct record r) {
    plugins_invoke(g->plugins, r);
}

static void on_cancel(struct gate *g, struct record r) {
    (void)r;
    gate_cancel(g);
}

static void on_mask(struct gate *g, struct record r) {
    masks_take(&g->context->masks, r);
}

static const struct {
    const char *type;
    void (*take)(struct gate *g, struct record r);
    bool shared; /* the next filter in a pipeline may want it too */
} served[] = {
    { "tool_call", gate_call },   { "tool_result", gate_result },  { "hook", gate_event },
    { "invoke", on_invoke },      { "answer", gate_answer, true }, { "cancel", on_cancel, true },
    { "previewed", gate_answer }, { "mask", on_mask, true },
};

static int serve(struct stage *s, struct record r, struct error *err) {
    if (record_is(r, "configure")) {
        s->context.previews = raw_true(record_get(r, "previews"));
        return setup_configure(&s->context.setup, r, err) < 0 ? -1 : load(s, err);
    }
    size_t i = 0;
    while (i < COUNT_OF(served) && !record_is(r, served[i].type))
        i++;
    if (i < COUNT_OF(served))
        served[i].take(&s->gate, r);
    if (!s->supervised && (i == COUNT_OF(served) || served[i].shared))
        gate_pass(&s->gate, r);
    advance(s);
    return 0;
}

static bool can_serve(const struct stage *s, struct record r) {
    return !s->plugins.loading && (!record_is(r, "configure") || is_idle(s));
}

static int release_held(struct stage *s, struct error *err) {
    struct span rest = buf_span(&s->held), line;
    size_t left = rest.len;
    for (; span_split(&rest, '\n', &line) && can_serve(s, record_trust(line)); left = rest.len)
        if (serve(s, record_trust(line), err) < 0)
            return -1;
    buf_drop(&s->held, s->held.len - left);
    return 0;
}

static int receive(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    s->supervised |= record_is(r, "configure");
    if (!s->set_up && !s->supervised && load_alone(s, err) < 0)
        return -1;
    /* What is under way may be waiting for just this, and all that is held waits for that. */
    bool awaited = record_is(r, "answer") || record_is(r, "previewed") ||
                   (s->supervised && record_is(r, "tool_result"));
    if ((s->held.len == 0 || (awaited && !is_idle(s))) && can_serve(s, r))
        return serve(s, r, err);
    if (record_is(r, "cancel"))
        gate_cancel(&s->gate);
    record_forward(&s->held, r);
    return 0;
}

static int run(struct stage *s, struct error *err) {
    /* Hooks have process groups of their own, which a signal to ours would leave running. */
    auto_fd int signals = signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err);
    if (signals < 0)
        return -1;
    if (s->listing && load_alone(s, err) < 0)
        return -1;
    for (;;) {
        s->context.input_ended = s->input.ended;
        advance(s);
        if (s->held.len && release_held(s, err) < 0)
            return -1;
        bool over = s->input.ended && is_idle(s);
        if (over)
            plugins_report(&s->plugins);
        if (fd_flush(STDOUT_FILENO, &s->context.out, err) < 0)
            return -1;
        if (over)
            return 0;

        auto_waits struct waits w = { 0 };
        bool signalled, readable;
        waits_add(&w, signals, POLLIN, &signalled);
        waits_add(&w, s->input.ended ? -1 : s->input.fd, POLLIN, &readable);
        gate_watch(&s->gate, &w);
        plugins_watch(&s->plugins, &w);
        waits_wait(&w);
        if (signalled)
            return 128 + signals_next(signals);
        plugins_serve(&s->plugins);
        if (readable && serving_read(&s->input, receive, s, err) < 0)
            return -1;
    }
}

static int start(jv flags, bool listing, struct error *err) {
    __attribute__((cleanup(stage_free))) struct stage s = {
        .flags = flags, .listing = listing, .input = { .fd = STDIN_FILENO, .ended = listing }
    };
    s.plugins.context = s.gate.context = &s.context;
    s.gate.plugins = &s.plugins;
    int status = run(&s, err);
    return status >= 0 ? status : serving_fail(&s.context.out, s.supervised, err);
}

static int run_filter(const struct cli_args *args, struct error *err) {
    return start(args->flags, false, err);
}

static int run_list(const struct cli_args *args, struct error *err) {
    return start(args->flags, true, err);
}

static const struct cli_command list = {
    .name = "list",
    .help = "Check the hooks and rules, and print the plugins' tools and commands as records",
    .run = run_list,
};

static const struct cli_command program = {
    .name = "agent-hook",
    .help = "Pass the tool calls and results on stdin through hooks, permission rules and plugins",
    .run = run_filter,
    .settings = (const struct key *const[]){ keys_hooks, keys_project, NULL },
    .commands = (const struct cli_command *const[]){ &list, &answers_list, &answers_revoke, NULL },
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
