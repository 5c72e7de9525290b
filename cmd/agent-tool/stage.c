#include "stage.h"

#include "base/mem.h"
#include "checkpoints/checkpoints.h"
#include "config/credentials.h"
#include "confine/plan/environment.h"
#include "confine/plan/home.h"
#include "context/bearings.h"
#include "context/context.h"
#include "io/fd.h"
#include "link/link.h"
#include "os/process.h"
#include "scheduler/jobs.h"

struct stage {
    jv flags; /* borrowed */
    struct scheduler scheduler;
    struct context context;
    struct lines input;
    struct buf held; /* a configure record that waits for the calls before it, and what follows */
    bool stays;      /* in the current folder, whichever configure names */
    bool supervised, has_context, greeted;
    bool prompted;     /* a prompt is coming, before which .env files are looked for */
    size_t masks_told; /* how much of the mask records the supervisor has had */
};

static void stage_free(struct stage *s) {
    scheduler_free(&s->scheduler);
    context_free(&s->context);
    lines_free(&s->input);
    buf_free(&s->held);
}

static void mask_variables(struct scheduler *d) {
    auto_jv jv keys = credentials_all(),
               withheld = environment_withheld(confine_policy(d->confine));
    masks_add_all(&d->masks, keys);
    masks_add_all(&d->masks, withheld);
    auto_jv jv tokens = home_readable_tokens(confine_policy(d->confine));
    masks_add_all(&d->masks, tokens);
    for (char **variable = environ; *variable; variable++) {
        struct span value = span_of(*variable), key;
        auto_mem char *name = span_split(&value, '=', &key) ? span_dup(key) : NULL;
        if (name && value.len && !json_includes(confine_policy(d->confine)->pass, name))
            masks_add_evident(&d->masks, name, value.ptr);
    }
}

static int on_configure(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    struct scheduler *d = &s->scheduler;
    auto_buf struct buf here = { 0 };
    emit_object(&here, NULL);
    emit_members(&here, r.json,
                 (const char *[]){ s->stays ? "workspace" : NULL, "cwd", "project", NULL });
    emit_object_end(&here);
    if (setup_configure(&d->setup, record_trust(buf_span(&here)), err) < 0)
        return -1;
    if (access(d->setup.cwd, X_OK) < 0)
        return fail(err, ERR_CONFIG,
                    "the tool stage cannot enter the workspace '%s': %m; if it runs on another "
                    "machine, give it --workspace DIR",
                    d->setup.cwd);
    d->live = true;
    d->deltas = !span_is(record_get(r, "deltas"), "false");
    scheduler_configure(d);
    mask_variables(d);
    d->dotenv.next_walk = 0;
    s->prompted = true;
    if (context_load(&s->context, &d->setup, d->confine, err) < 0)
        return -1;
    s->has_context = true;
    d->loaded = &s->context;
    buf_add(&d->out, buf_span(&s->context.prompt));
    tool_announce(&d->out, d->setup.settings);
    if (d->setup.can_ask && !s->greeted)
        context_greet(&s->context, &d->out);
    s->greeted = d->setup.can_ask;
    context_announce(&s->context, &d->out);
    emit_record(&d->out, "ready");
    emit_bool(&d->out, "pings", true);
    emit_bool(&d->out, "previews", true);
    emit_bool(&d->out, "bearings", true);
    emit_bool(&d->out, "checkpoints", true);
    emit_end(&d->out);
    return 0;
}

static int on_call(void *context, struct record r, struct error *err) {
    (void)err;
    scheduler_add(&((struct stage *)context)->scheduler, r);
    return 0;
}

static int on_expand(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    if (!s->has_context &&
        context_load(&s->context, &s->scheduler.setup, s->scheduler.confine, err) < 0)
        return -1;
    s->has_context = true;
    auto_buf struct buf text = { 0 }, answer = { 0 };
    raw_text(&text, record_get(r, "text"));
    struct scheduler *d = &s->scheduler;
    if (strchr(buf_str(&text), '@'))
        dotenv_refresh(&d->dotenv, &d->setup, record_get(r, "text"), &d->masks);
    s->context.masks = &d->masks;
    s->context.seen = &d->seen;
    bool remote = raw_true(record_get(r, "remote"));
    struct span typed =
        raw_true(record_get(r, "keyboard")) && !remote ? buf_span(&text) : (struct span){ 0 };
    struct confine *granted = scheduler_allow_typed(&s->scheduler, typed, &(struct error){ 0 });
    s->context.confine = granted ? granted : s->scheduler.confine;
    context_expand(&s->context, buf_span(&text), remote, &answer);
    if (s->supervised)
        buf_add(&s->scheduler.out, buf_span(&answer));
    else
        scheduler_pass(&s->scheduler, record_trust(span_trim(buf_span(&answer))));
    return 0;
}

static int on_get_bearings(void *context, struct record r, struct error *err) {
    struct scheduler *d = &((struct stage *)context)->scheduler;
    auto_buf struct buf text = { 0 }, ended = { 0 }, masked = { 0 };
    (void)r, (void)err;
    struct confine *granted = scheduler_allow_typed(d, (struct span){ 0 }, &(struct error){ 0 });
    bearings_describe(&d->setup, granted ? granted : d->confine, &text);
    endings_take(&d->endings, &ended);
    emit_record(&d->out, "bearings");
    emit_text(&d->out, "text", masks_hide(&d->masks, buf_span(&text), &masked));
    emit_text(&d->out, "ended", masks_hide(&d->masks, buf_span(&ended), &masked));
    emit_end(&d->out);
    return 0;
}

static int on_checkpoint(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    (void)err;
    checkpoints_serve(&s->scheduler.setup, s->scheduler.confine, r, &s->scheduler.out);
    return 0;
}

static int on_secrets(void *context, struct record r, struct error *err) {
    (void)err;
    credentials_take(r);
    mask_variables(&((struct stage *)context)->scheduler);
    return 0;
}

static int on_mask(void *context, struct record r, struct error *err) {
    (void)err;
    masks_take(&((struct stage *)context)->scheduler.masks, r);
    return 0;
}

static int on_seen(void *context, struct record r, struct error *err) {
    (void)err;
    record_forward(&((struct stage *)context)->scheduler.seen, r);
    return 0;
}

static int on_forgotten(void *context, struct record r, struct error *err) {
    (void)r, (void)err;
    jv_free(take_jv(&((struct stage *)context)->scheduler.told_folders));
    return 0;
}

static int on_other(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    (void)err;
    if (!s->supervised)
        scheduler_pass(&s->scheduler, r);
    return 0;
}

static const struct record_handler handlers[] = {
    { "tool_call", on_call },
    { "configure", on_configure },
    { "expand", on_expand },
    { "checkpoint", on_checkpoint },
    { "preview", on_call },
    { "secrets", on_secrets },
    { "mask", on_mask },
    { "seen", on_seen },
    { "get_bearings", on_get_bearings },
    { "forgotten", on_forgotten },
    { NULL, on_other },
};

static void collect(struct scheduler *d) {
    for (struct pending *call; (call = scheduler_take(d)); pending_free(call))
        buf_add(&d->out, buf_span(&call->result));
}

static int serve_or_hold(struct stage *s, struct record r, struct error *err) {
    if (s->held.len == 0 && (!record_is(r, "configure") || !s->scheduler.first))
        return record_dispatch(handlers, s, r, err);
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

/* Calls that are held back are cancelled too, and do not wait for their configure record. */
static void cancel(struct stage *s) {
    auto_mem char *held = buf_take(&s->held);
    for (struct span rest = span_of(held), line; span_split(&rest, '\n', &line);) {
        struct record r = record_trust(line);
        if (record_is(r, "tool_call"))
            scheduler_add(&s->scheduler, r);
        else
            record_forward(&s->held, r);
    }
    scheduler_cancel(&s->scheduler);
}

static int receive(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    s->supervised |= record_is(r, "configure");
    if (!s->supervised && !s->scheduler.confine) {
        if (setup_alone(&s->scheduler.setup, s->flags, err) < 0)
            return -1;
        scheduler_configure(&s->scheduler);
        mask_variables(&s->scheduler);
    }
    if (record_is(r, "cancel"))
        cancel(s);
    if (s->supervised && record_is(r, "ping")) {
        struct scheduler *d = &s->scheduler;
        if (raw_true(record_get(r, "masks"))) {
            dotenv_refresh(&d->dotenv, &d->setup, (struct span){ 0 }, &d->masks);
            buf_add(&d->out, span_skip(buf_span(&d->masks.records), s->masks_told));
            s->masks_told = d->masks.records.len;
        }
        record_bare(&d->out, "pong");
        return 0;
    }
    if (s->supervised && record_is(r, "list_jobs")) {
        scheduler_list_jobs(&s->scheduler);
        return 0;
    }
    if (s->supervised && record_is(r, "stop_job")) {
        scheduler_stop_job(&s->scheduler, raw_int(record_get(r, "id"), 0));
        return 0;
    }
    if (s->supervised && record_is(r, "answer")) {
        scheduler_answer(&s->scheduler, r);
        return 0;
    }
    return serve_or_hold(s, r, err);
}

/* Sends what is ready, and then any new masks, with which the supervisor masks other stages'
 * results. The search for .env files comes between the two, so that it holds up no request to the
 * model. */
static int flush(struct stage *s, struct error *err) {
    struct scheduler *d = &s->scheduler;
    int written = fd_write(STDOUT_FILENO, buf_span(&d->out), err);
    os_release_memory(&d->out);
    if (written < 0 || !s->supervised)
        return written;
    if (s->prompted)
        dotenv_refresh(&d->dotenv, &d->setup, (struct span){ 0 }, &d->masks);
    s->prompted = false;
    struct span fresh = span_skip(buf_span(&d->masks.records), s->masks_told);
    s->masks_told += fresh.len;
    return fd_write(STDOUT_FILENO, fresh, err);
}

static int run(struct stage *s, struct error *err) {
    struct scheduler *d = &s->scheduler;
    while (!s->input.ended || d->first) {
        auto_waits struct waits w = { 0 };
        bool readable, reader_left;
        waits_add(&w, s->input.ended ? -1 : s->input.fd, POLLIN, &readable);
        waits_add(&w, STDOUT_FILENO, 0, &reader_left);
        scheduler_wait(d, &w);
        if (reader_left)
            return fail(err, ERR_CLOSED, "nobody reads the results");
        if (readable && serving_read(&s->input, receive, s, err) < 0)
            return -1;
        for (;;) {
            if (s->input.ended)
                scheduler_stop_asking(d);
            collect(d);
            scheduler_advance(d);
            collect(d);
            if (d->first || s->held.len == 0)
                break;
            if (release_held(s, err) < 0)
                return -1;
        }
        if (flush(s, err) < 0)
            return -1;
    }
    return 0;
}

int stage_run(jv flags, bool stays, struct error *err) {
    __attribute__((cleanup(stage_free))) struct stage s = { .flags = flags,
                                                            .stays = stays,
                                                            .input = { .fd = STDIN_FILENO } };
    if (run(&s, err) == 0)
        return 0;
    collect(&s.scheduler);
    return serving_fail(&s.scheduler.out, s.supervised, err);
}
