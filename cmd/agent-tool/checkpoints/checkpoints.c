#include "checkpoints/checkpoints.h"

#include "base/limits.h"
#include "base/mem.h"
#include "checkpoints/clerk.h"
#include "checkpoints/store.h"
#include "confine/plan/policy.h"
#include "io/file.h"
#include "io/paths.h"
#include "trust/digest.h"

static int start(struct checkpoints *c, const struct setup *setup, struct confine *confine,
                 struct error *err) {
    auto_mem char *workspace = file_canonical(setup->workspace);
    auto_mem char *stores = paths_in(PLACE_STATE, "checkpoints");
    auto_mem char *store = mem_format("%s/%.24s", stores, digest_of(span_of(workspace)).hex);
    if (file_make_folder(store, 0700, err) < 0)
        return -1;
    auto_jv jv grants = jv_object();
    json_set(&grants, "own", JV_ARRAY(jv_string(stores)));
    if (c->restores)
        json_set(&grants, "allow_write", JV_ARRAY(jv_string(workspace)));
    int64_t mib = settings_count(setup->settings, "checkpoint_limit");
    /* Named here, since confinement points the clerk's variables elsewhere. */
    auto_mem char *state = paths_in(PLACE_STATE, NULL), *cache = paths_in(PLACE_CACHE, NULL);
    auto_mem char *runtime = paths_in(PLACE_RUNTIME, NULL);
    struct store orders = {
        store, (uint64_t)(mib < 1 << 30 ? mib : 1 << 30) * MIB, { state, cache, runtime }, -1
    };
    struct proc_spec spec = { .cwd = workspace, .body = clerk_run, .context = &orders };
    c->clerk = link_spawn(confine_spec(confine_with(confine, grants), spec), err);
    if (c->clerk)
        c->clerk->trusted = true;
    return c->clerk ? 0 : -1;
}

/* Somebody who starts in their home folder to ask a question does not want it copied. */
static bool is_closed_home(struct confine *confine) {
    const struct policy *p = confine_policy(confine);
    if (p->off || policy_rule(p, p->workspace)->access == ACCESS_WRITE)
        return false;
    auto_mem char *home = file_canonical(paths_home());
    return paths_within(home, p->workspace);
}

static int ask(struct checkpoints *c, struct scheduler *d, struct record r, struct error *err) {
    record_forward(&c->clerk->out.data, r);
    outbox_send(&c->clerk->out, err); /* a dead clerk shows when it is read */
    if (raw_is(record_get(r, "action"), "begin"))
        scheduler_warm_up(d);
    for (struct record answer; link_read(c->clerk, &answer, err) > 0;) {
        record_forward(&d->out, answer);
        if (record_is(answer, "checkpointed"))
            return 0;
    }
    checkpoints_close(c);
    return fail(err, ERR_STAGE, "the process that keeps the checkpoints was killed");
}

void checkpoints_serve(struct checkpoints *c, struct scheduler *d, struct record r) {
    struct buf *out = &d->out;
    struct span action = record_get(r, "action");
    if ((raw_is(action, "begin") || raw_is(action, "end")) && is_closed_home(d->confine)) {
        record_bare(out, "checkpointed");
        return;
    }
    bool restores = raw_true(record_get(r, "apply"));
    /* A clerk that died while it was idle has lost nothing. */
    bool died = c->clerk && proc_ends_within(c->clerk->proc, 0);
    if (died || restores != c->restores)
        checkpoints_close(c);
    c->restores = restores;
    struct error err = { 0 };
    if ((c->clerk || start(c, &d->setup, d->confine, &err) == 0) && ask(c, d, r, &err) == 0)
        return;
    emit_record(out, "checkpointed");
    emit_str(out, "kind", error_name(err.kind));
    emit_str(out, "error", err.message);
    emit_end(out);
}

void checkpoints_close(struct checkpoints *c) {
    link_free(take_mem(&c->clerk));
}
