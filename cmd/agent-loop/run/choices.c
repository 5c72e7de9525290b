#include "run/choices.h"

#include "base/mem.h"
#include "config/settings.h"

/* The caller owns *out, which is invalid for null: that unsets the key. */
static int read_setting(const char *name, jv value, jv *out, struct error *err) {
    const struct key *key = strchr(name, '.') ? NULL : key_find(name);
    if (!key)
        return fail(err, ERR_CONFIG, "there is no setting '%s'; see agent-config(5)", name);
    if (json_is(value, JV_KIND_NULL)) {
        *out = jv_invalid();
        return 0;
    }
    return key_accept(key, value, out, err);
}

/* They go into the flags too, so that they outlast a reload. */
static int apply_settings(struct setup *setup, jv changes, struct error *err) {
    auto_jv jv settings = jv_copy(setup->settings);
    auto_jv jv flags = jv_copy(setup->flags);
    for (struct json_walk w = json_walk(changes); json_next(&w);) {
        auto_jv jv value = jv_invalid();
        if (read_setting(w.key, w.value, &value, err) < 0)
            return -1;
        json_set(&settings, w.key, jv_copy(value));
        json_set(&flags, w.key, jv_copy(value));
    }
    const char *profile = json_str(changes, "profile");
    auto_jv jv trial = jv_copy(settings);
    if (profile && profile_apply(&trial, profile, err) < 0)
        return -1;
    jv_free(setup->settings);
    jv_free(setup->flags);
    setup->settings = take_jv(&settings);
    setup->flags = take_jv(&flags);
    return 0;
}

void choices_set(struct choices *c, const struct held *command) {
    auto_jv jv changes = json_of_raw(record_get(command->record, "settings"));
    struct error err;
    if (apply_settings(&c->core->setup, changes, &err) < 0) {
        record_error(core_private(c->core, command->peer), &err);
        return;
    }
    model_choose(c->model, json_str(changes, "model"), json_str(changes, "thinking"));
    c->unsent = true;
    /* These decide which files count, and how; and what is unset has its value from them again. */
    bool rereads = json_str(changes, "profile") || json_true(changes, "approve") ||
                   json_true(changes, "distrust");
    for (struct json_walk w = json_walk(changes); json_next(&w);)
        rereads |= json_is(w.value, JV_KIND_NULL);
    if (rereads)
        held_prepend(&c->inbox->queue, command->peer, span_of("{\"type\":\"reload\"}"));
}

void choices_show_notice(const struct choices *c) {
    if (c->core->setup.notice && !c->core->is_child)
        record_notice(&c->core->events, "warning", "%s", c->core->setup.notice);
}

void choices_reload(struct choices *c) {
    struct error err;
    if (c->reload(&c->core->setup, &err) < 0) {
        core_fail_with(c->core, &err);
        return;
    }
    choices_show_notice(c);
    c->unsent = true;
}
