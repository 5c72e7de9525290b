#include "stages/warming.h"

#include "base/clock.h"

/* Whether a person is there who may send another message. */
static bool is_attended(const struct core *core) {
    for (const struct peer *p = core->peers; p && core->setup.can_ask; p = p->next)
        if (p->role == PEER_CLIENT && p->fate == PEER_KEEP && !p->hung_up)
            return true;
    return false;
}

static bool is_worth_keeping(const struct model *m, bool running) {
    const struct context *c = &m->session->context;
    return m->cache.keeps && m->cache.lifetime && m->cached.messages && c->measured &&
           m->cached.epoch == c->epoch && m->cached.prompt_version == m->catalog->version &&
           m->sent.epoch == c->epoch && m->sent.messages >= m->cached.messages &&
           (m->cached.renewals + 1) * m->cache.read <= m->cache.write - m->cache.read &&
           (running || is_attended(m->core)) && !m->core->quitting &&
           settings_true(m->core->setup.settings, "keep_cache") && budget_allows(m->budget, 1);
}

int64_t warming_check_time(struct model *m, bool running) {
    int64_t due = m->cached.at + m->cache.lifetime / 10 * 9;
    if (m->state != MODEL_IDLE || m->stages->all[STAGE_STREAM].state != STAGE_READY ||
        m->core->now > m->cached.at + m->cache.lifetime || !is_worth_keeping(m, running))
        return CLOCK_NEVER;
    if (m->core->now < due)
        return due;
    struct buf *out = stage_out(m->stages, STAGE_STREAM);
    emit_record(out, "keep_cache");
    emit_int(out, "first", (int64_t)m->cached.messages);
    emit_end(out);
    m->cached.at = m->core->now;
    m->cached.renewals++;
    return m->core->now + m->cache.lifetime / 10 * 9;
}

bool warming_take(struct model *m, struct record r) {
    if (!record_is(r, "cache_kept"))
        return false;
    struct spend spend = spend_of(r.json), total = m->session->context.warming;
    if (spend.usage.cache_read == 0) /* it was refused, or there was nothing to keep */
        m->cache.keeps = false;
    if (usage_sum(spend.usage) == 0 || !m->session->open)
        return true;
    budget_count(m->budget, spend, false);
    spend_add(&total, spend);
    auto_buf struct buf line = { 0 };
    emit_record(&line, "warming");
    emit_object(&line, "total");
    spend_emit(&line, "cost_usd", total);
    emit_object_end(&line);
    emit_end(&line);
    session_add(m->session, buf_span(&line));
    return true;
}
