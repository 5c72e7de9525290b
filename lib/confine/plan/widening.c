#include "confine/plan/widening.h"

#include "base/mem.h"
#include "confine/plan/policy.h"
#include "grant/grant.h"

const struct widening widenings[WIDENINGS] = {
    [WIDEN_WRITE] = { "write", "allow_write", "--allow-write ", "write " },
    [WIDEN_HOST] = { "host", "allow_host", "--allow-host ", "reach " },
    [WIDEN_SSH] = { "ssh", "allow_ssh", "--allow-ssh", "use the SSH agent" },
};

const struct widening *widening_named(const char *name) {
    for (const struct widening *w = widenings; name && w < widenings + WIDENINGS; w++)
        if (strcmp(w->name, name) == 0)
            return w;
    return NULL;
}

void widening_add(jv *grants, const struct widening *w, const char *value) {
    auto_mem char *now = w == &widenings[WIDEN_WRITE] ? policy_canonical(NULL, value) : NULL;
    if (now && strcmp(now, value) != 0)
        return;
    auto_jv jv list = json_get(*grants, w->setting);
    json_push(&list, jv_string(value));
    json_set(grants, w->setting, w == &widenings[WIDEN_SSH] ? jv_true() : take_jv(&list));
}

jv widening_of(jv stored) {
    jv grants = jv_invalid();
    for (size_t i = 0; i < json_length(stored); i++) {
        auto_jv jv grant = json_at(stored, i);
        const struct widening *w = widening_named(json_str(grant, "kind"));
        const char *value = json_str(grant, "value");
        if (w && value && grant_find(stored, w->name, value) == GRANT_ALLOW)
            widening_add(&grants, w, value);
    }
    return grants;
}
