#include "run/choices.h"

#include "base/mem.h"
#include "config/settings.h"

/* The settings that stay with a session, once a flag or the command set has chosen them. */
static const char *const lasting[] = { "profile",  "sandbox", "tools",   "permission_mode",
                                       "distrust", "model",   "thinking" };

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

/* Takes both. */
static bool same(jv a, jv b) {
    if (jv_is_valid(a) && jv_is_valid(b))
        return jv_equal(a, b);
    bool neither = !jv_is_valid(a) && !jv_is_valid(b);
    jv_free(a);
    jv_free(b);
    return neither;
}

/* The changes go into the flags too, so that they outlast a reload. */
static int apply(struct choices *c, jv changes, struct error *err) {
    struct setup *setup = &c->core->setup;
    /* These decide which files count, and how; and what is unset has its value from them again. */
    bool rereads = json_str(changes, "profile") || json_true(changes, "approve") ||
                   json_true(changes, "distrust");
    for (struct json_walk w = json_walk(changes); json_next(&w);) {
        auto_jv jv value = jv_invalid();
        if (read_setting(w.key, w.value, &value, err) < 0)
            return -1;
        json_set(&setup->settings, w.key, jv_copy(value));
        json_set(&setup->flags, w.key, jv_copy(value));
        rereads |= !jv_is_valid(value);
    }
    if (rereads && c->reload(setup, err) < 0)
        return -1;
    if (rereads)
        choices_show_notice(c);
    return 0;
}

/* Takes both. */
static void revert(struct setup *setup, jv flags, jv settings) {
    jv_free(setup->flags);
    jv_free(setup->settings);
    setup->flags = flags;
    setup->settings = settings;
}

void choices_note_mode(struct choices *c) {
    enum permission_mode mode = permission_mode_of(c->core->setup.settings);
    c->mode_in_use = mode == MODE_PLAN ? c->mode_in_use : mode;
}

const char *choices_mode_after_plan(struct choices *c) {
    struct setup *setup = &c->core->setup;
    if (c->mode_in_use == MODE_PLAN) {
        auto_jv jv flags = jv_copy(setup->flags), settings = jv_copy(setup->settings);
        json_set(&setup->flags, "permission_mode", jv_invalid());
        if (c->reload(setup, &(struct error){ 0 }) == 0)
            c->mode_in_use = permission_mode_of(setup->settings);
        revert(setup, take_jv(&flags), take_jv(&settings));
    }
    return key_permission_modes[c->mode_in_use == MODE_PLAN ? MODE_ASK : c->mode_in_use];
}

/* A key that cycles the modes passes through looser ones on its way to plan. */
static void note_mode_before_plan(struct choices *c, jv before) {
    enum permission_mode left = permission_mode_of(before);
    if (permission_mode_of(c->core->setup.settings) == MODE_PLAN && left != MODE_PLAN &&
        (c->mode_in_use == MODE_PLAN || left > c->mode_in_use))
        c->mode_in_use = left;
}

enum change choices_set(struct choices *c, const struct held *command) {
    struct setup *setup = &c->core->setup;
    auto_jv jv changes = json_of_raw(record_get(command->record, "settings"));
    auto_jv jv flags = jv_copy(setup->flags), before = jv_copy(setup->settings);
    struct error err;
    if (apply(c, changes, &err) < 0) {
        revert(setup, take_jv(&flags), take_jv(&before));
        record_error(core_private(c->core, command->peer), &err);
        return CHANGED_NO_ACCESS;
    }
    model_choose(c->model, json_str(changes, "model"), json_str(changes, "thinking"));
    for (struct json_walk w = json_walk(changes); json_next(&w);)
        json_set(&c->given, w.key, json_get(setup->flags, w.key));
    c->unsent = c->unsaved = c->saves_at_once = true;
    note_mode_before_plan(c, before);
    if (strcmp(settings_sandbox(before), settings_sandbox(setup->settings)) != 0 ||
        (permission_mode_of(before) == MODE_PLAN) !=
            (permission_mode_of(setup->settings) == MODE_PLAN))
        return CHANGED_SANDBOX;
    return same(access_of(before), access_of(setup->settings)) ? CHANGED_NO_ACCESS : CHANGED_ACCESS;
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
    c->unsent = c->unsaved = true;
}

void choices_begin(struct choices *c, struct span chosen) {
    c->given = jv_copy(c->core->setup.flags);
    c->mode_in_use = permission_mode_of(c->core->setup.settings);
    c->outranking = chosen.ptr ? json_of_raw(chosen) : jv_copy(c->given);
}

/* A model that was named for a server on the command line means nothing to the config's, nor the
 * other way round. */
static bool names_server(jv flags) {
    return json_str(flags, "base_url") || json_str(flags, "provider");
}

/* Takes value, and makes it a flag unless that fails or allows more than bound. Returns whether the
 * limits that it stands for, if any, are then in force. */
static bool try_flag(struct choices *c, const char *name, jv value, jv bound) {
    struct setup *setup = &c->core->setup;
    auto_jv jv flags = jv_copy(setup->flags), settings = jv_copy(setup->settings);
    json_set(&setup->flags, name, value);
    bool loaded = c->reload(setup, &(struct error){ 0 }) == 0;
    if (loaded && !access_beyond(setup->settings, bound))
        return true;
    bool limits =
        loaded ? access_beyond(settings, setup->settings) != NULL : strcmp(name, "distrust") != 0;
    revert(setup, take_jv(&flags), take_jv(&settings));
    return !limits;
}

/* Drops the settings that the last session had stored, before another is opened. */
static void return_to_given(struct choices *c) {
    struct setup *setup = &c->core->setup;
    bool changed = false;
    for (size_t i = 0; i < COUNT_OF(lasting); i++) {
        changed |= !same(json_get(setup->flags, lasting[i]), json_get(c->given, lasting[i]));
        json_set(&setup->flags, lasting[i], json_get(c->given, lasting[i]));
    }
    if (changed)
        c->reload(setup, &(struct error){ 0 });
}

static void restore_one(struct choices *c, const char *name, jv bound) {
    struct setup *setup = &c->core->setup;
    auto_jv jv saved = json_get(c->stored, name), outranked = json_get(c->outranking, name);
    auto_jv jv value = jv_invalid(), before = jv_copy(setup->settings);
    if (!jv_is_valid(saved) || jv_is_valid(outranked) ||
        (strcmp(name, "model") == 0 &&
         json_true(c->stored, "named_server") != names_server(setup->flags)))
        return;
    if (same(jv_copy(saved), json_get(before, name))) { /* it stays chosen if the config changes */
        if (strcmp(name, "profile") != 0)
            json_set(&setup->flags, name, take_jv(&saved));
        return;
    }
    auto_jv jv text = json_text(saved);
    if (read_setting(name, saved, &value, &(struct error){ 0 }) < 0 ||
        !try_flag(c, name, take_jv(&value), bound)) {
        try_flag(c, "profile", jv_string("explore"), bound);
        record_notice(&c->core->events, "warning",
                      "this session's %s %s no longer fits the config, so it can only read; pass "
                      "--profile to change that",
                      name, jv_string_value(text));
    } else if (access_beyond(before, setup->settings)) {
        record_notice(&c->core->events, "info",
                      "this session keeps its %s %s; pass --%s to change that", name,
                      jv_string_value(text), key_find(name)->flag);
    }
}

/* The most that a stored choice may allow. Another agent's default mode says only how a session
 * starts. The caller owns the result. */
static jv bound_of(const struct setup *setup) {
    jv bound = jv_copy(setup->settings);
    if (json_str(bound, "own_permission_mode") && !json_str(setup->flags, "permission_mode"))
        json_set(&bound, "permission_mode", json_get(bound, "own_permission_mode"));
    return bound;
}

/* A new session goes on with the choices in force, as does one that is opened again. */
void choices_restore(struct choices *c) {
    struct setup *setup = &c->core->setup;
    struct span header = buf_span(&c->session->header);
    bool again = c->session_id && span_is(span_of(setup->session_id), c->session_id);
    jv_free(c->stored);
    c->stored = json_of_raw(raw_get(header, "settings"));
    c->unsaved = true;
    free(c->session_id);
    c->session_id = raw_dup(raw_get(header, "id"));
    if (!again && !c->core->is_bare && (c->session->has_file || jv_is_valid(c->stored))) {
        return_to_given(c);
        auto_jv jv bound = bound_of(setup);
        for (size_t i = 0; i < COUNT_OF(lasting); i++)
            restore_one(c, lasting[i], bound);
    }
    jv_free(take_jv(&c->outranking));
}

void choices_save(struct choices *c, bool running) {
    const struct setup *setup = &c->core->setup;
    struct session *session = c->session;
    if (!c->unsaved || !(running || c->saves_at_once) || !session->open || session->switching ||
        !session->has_file || !session_saves(session))
        return;
    c->unsaved = c->saves_at_once = false;
    auto_jv jv chosen = jv_object();
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        json_set(&chosen, lasting[i], json_get(setup->flags, lasting[i]));
    if (!json_str(chosen, "profile")) /* a variable or the config may have chosen it */
        json_set(&chosen, "profile", json_get(setup->settings, "profile"));
    if (json_str(chosen, "model") && names_server(setup->flags))
        json_set(&chosen, "named_server", jv_true());
    if (json_length(chosen) + json_length(c->stored) == 0 ||
        same(jv_copy(chosen), jv_copy(c->stored)))
        return;
    auto_buf struct buf line = { 0 };
    emit_record(&line, "settings");
    emit_jv(&line, "settings", chosen);
    emit_end(&line);
    session_add(session, buf_span(&line));
    jv_free(c->stored);
    c->stored = take_jv(&chosen);
}

void choices_free(struct choices *c) {
    jv_free(c->given);
    jv_free(c->outranking);
    jv_free(c->stored);
    free(c->session_id);
}
