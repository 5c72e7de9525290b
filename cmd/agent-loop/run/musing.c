#include "run/musing.h"

#include "base/mem.h"
#include "machine/state.h"

static int64_t count_characters(struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    int64_t count = 0;
    for (const char *c = buf_str(&text), *end = c + text.len; c < end; c++)
        count += (*c & 0xc0) != 0x80;
    return count;
}

/* The time is looked at only when more reasoning comes: a call's input streams with no deltas, so
 * silence is no sign of reasoning. */
void musing_note(struct machine *m, struct musing *so_far, struct record delta) {
    if (!record_is(delta, "thinking_delta")) {
        *so_far = (struct musing){ 0 };
        return;
    }
    if (so_far->characters == 0)
        so_far->since = m->now;
    so_far->characters += count_characters(record_get(delta, "text"));
    const struct {
        const char *key, *unit;
        int64_t used;
    } limits[] = {
        { "subagent_reasoning.characters", "characters", so_far->characters },
        { "subagent_reasoning.seconds", "seconds", (m->now - so_far->since) / 1000 },
    };
    for (size_t i = 0; i < COUNT_OF(limits) && m->job.error.kind == ERR_NONE; i++) {
        int64_t most = settings_count(m->setup.settings, limits[i].key);
        if (most == 0 || limits[i].used < most)
            continue;
        m->run.limit = "error_max_reasoning";
        job_stop(m, ERR_LIMIT, "it only reasoned for %lld %s; give it a smaller task, or raise %s",
                 (long long)most, limits[i].unit, limits[i].key);
    }
}
