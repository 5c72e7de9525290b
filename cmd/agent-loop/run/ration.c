#include "run/ration.h"

#include "machine/state.h"

void ration_await(struct machine *m, step *then) {
    if (!m->is_child) {
        then(m);
        return;
    }
    emit_record(&m->events, "need");
    spend_emit(&m->events, "total_cost_usd", m->run.spend);
    emit_end(&m->events);
    job_then(m, WAIT_RATION, then);
}

void ration_take(struct machine *m, unsigned client, struct record r) {
    (void)client, (void)r;
    job_wake(m, WAIT_RATION);
}

void ration_share(struct machine *m) {
    int pending = 0;
    for (size_t i = 0; i < m->calls.count; i++)
        pending += m->calls.all[i].child.peer && m->calls.all[i].child.ration == RATION_GIVEN;
    for (size_t i = 0; i < m->calls.count && m->job.error.kind == ERR_NONE; i++) {
        struct child *c = &m->calls.all[i].child;
        if (!c->peer || c->ration != RATION_WANTED)
            continue;
        if (pending ? !run_has_room(m, pending) : run_at_limit(m))
            return;
        record_bare(&c->peer->out, "ration");
        c->ration = RATION_GIVEN;
        pending++;
    }
}
