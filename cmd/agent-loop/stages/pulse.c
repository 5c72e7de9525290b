#include "stages/pulse.h"

#include "base/clock.h"
#include "machine/state.h"

static void check(struct machine *m, int id) {
    struct pulse *p = &m->stages[id].pulse;
    int64_t seconds = settings_count(m->setup.settings, "stage_timeout");
    if (seconds == 0 || !job_active(&m->job) || m->stages[id].state != STAGE_READY) {
        p->state = PULSE_RESTING;
        return;
    }
    if (p->state != PULSE_RESTING && m->now < p->due)
        return;
    if (p->state == PULSE_PINGED) {
        *p = (struct pulse){ 0 };
        stage_hung(m, id, seconds);
        return;
    }
    if (p->state == PULSE_QUIET)
        record_bare(stage_out(m, id), "ping");
    p->state = p->state == PULSE_QUIET ? PULSE_PINGED : PULSE_QUIET;
    p->due = m->now + seconds * 1000;
}

void pulse_check(struct machine *m) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (m->stages[id].pulse.offered)
            check(m, id);
}

int64_t pulse_deadline(const struct machine *m) {
    int64_t deadline = CLOCK_NEVER;
    for (const struct stage *s = m->stages; s < m->stages + STAGE_COUNT; s++)
        if (s->pulse.state != PULSE_RESTING && s->pulse.due < deadline)
            deadline = s->pulse.due;
    return deadline;
}
