#include "server/wishes.h"

#include "base/mem.h"
#include "config/settings.h"

static const struct wish {
    const char *name;
    enum {
        ANYWHERE, /* in a loop that another program runs, too */
        ALWAYS,
        UNLESS_SET, /* by the server */
    } when;
    const char *only; /* the one value that takes something away */
} table[] = {
    { "model", ANYWHERE },
    { "thinking", ANYWHERE },
    { "plan", ANYWHERE },
    { "plan_review", ANYWHERE },
    { "auto_compact", ANYWHERE },
    { "profile", ALWAYS },
    { "max_turns", UNLESS_SET },
    { "max_tokens", UNLESS_SET },
    { "max_cost", UNLESS_SET },
    { "tools", UNLESS_SET },
    { "sandbox", ALWAYS, "read-only" },
    { "permission_mode", ALWAYS, "ask" },
};

bool wishes_local(const char *name) {
    static const struct key *const tables[] = { keys_start, keys_client, keys_tui };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (key_in(tables[i], span_of(name)))
            return true;
    return false;
}

static bool is_granted(const struct setup *server, const char *name, jv value) {
    for (const struct wish *w = table; w < table + COUNT_OF(table); w++) {
        if (strcmp(w->name, name) != 0)
            continue;
        auto_jv jv fixed = w->when != UNLESS_SET ? jv_invalid() : json_get(server->settings, name);
        return w->only ? span_is(json_span(value), w->only)
                       : !jv_is_valid(fixed) || jv_equal(jv_copy(fixed), jv_copy(value));
    }
    return false;
}

/* Whether it asks for the server's own value in place of the stricter one. */
static bool is_way_back(const struct setup *server, const char *name, jv value) {
    for (const struct wish *w = table; w < table + COUNT_OF(table); w++)
        if (w->only && strcmp(w->name, name) == 0)
            return span_is(json_span(value), settings_str(server->settings, name));
    return false;
}

int wishes_check_joined(jv wishes, struct error *err) {
    for (const struct wish *w = table; w < table + COUNT_OF(table); w++) {
        auto_jv jv value = json_get(wishes, w->name);
        if (w->when != ANYWHERE && jv_is_valid(value))
            return fail(err, ERR_POLICY,
                        "another program runs this session, so a client cannot set '%s'; leave it "
                        "out, or fork the session",
                        w->name);
    }
    return 0;
}

int wishes_check_profile(const struct setup *server, const char *name, struct error *err) {
    auto_jv jv flags = jv_copy(server->flags);
    auto_setup struct setup trial = { 0 };
    json_set(&flags, "profile", jv_string(name));
    if (setup_alone(&trial, flags, err) < 0)
        return -1;
    if (access_beyond(trial.settings, server->settings))
        return fail(err, ERR_POLICY,
                    "the profile '%s' allows more than the server does; choose another", name);
    return 0;
}

int wishes_check(const struct setup *server, jv asked, jv *wishes, struct error *err) {
    auto_jv jv checked = jv_object();
    for (struct json_walk w = json_walk(asked); json_next(&w);) {
        jv value = jv_null();
        bool granted = is_granted(server, w.key, w.value);
        if (!granted && !is_way_back(server, w.key, w.value))
            return fail(err, ERR_POLICY,
                        "a client cannot set '%s' so; give it to agent-serve, or leave it out",
                        w.key);
        if (granted && !json_is(w.value, JV_KIND_NULL) &&
            key_accept(key_find(w.key), w.value, &value, err) < 0)
            return -1;
        json_set(&checked, w.key, value);
    }
    const char *model = json_str(checked, "model"), *profile = json_str(checked, "profile");
    if (model && !settings_is(server->settings, "model", model) &&
        settings_key_is_loose(server->settings))
        return fail(err, ERR_POLICY,
                    "the model '%s' would decide which vendor gets the server's key; give "
                    "agent-serve --provider",
                    model);
    if (profile && wishes_check_profile(server, profile, err) < 0)
        return -1;
    *wishes = take_jv(&checked);
    return 0;
}
