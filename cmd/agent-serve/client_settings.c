#include "client_settings.h"

#include "base/id.h"
#include "base/mem.h"
#include "config/settings.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/paths.h"

static const struct settable {
    const char *name;
    enum {
        ANYWHERE, /* in a loop that another program runs, too */
        ALWAYS,
        UNLESS_SET, /* by the server */
    } when;
    const char *only; /* if set, the values that a client may choose, as a|b: stricter ones */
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
    { "permission_mode", ALWAYS, "accept-edits|ask|plan" },
};

bool client_setting_is_local(const char *name) {
    static const struct key *const tables[] = { keys_start, keys_client, keys_tui };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (key_in(tables[i], span_of(name)))
            return true;
    return false;
}

static bool is_granted(const struct setup *server, const char *name, jv value) {
    for (const struct settable *w = table; w < table + COUNT_OF(table); w++) {
        if (strcmp(w->name, name) != 0)
            continue;
        auto_jv jv fixed = w->when != UNLESS_SET ? jv_invalid() : json_get(server->settings, name);
        auto_jv jv asked = JV_OBJECT(jv_string(name), jv_copy(value));
        if (strcmp(name, "permission_mode") == 0 &&
            permission_mode_of(asked) < permission_mode_of(server->settings))
            return false;
        return w->only ? json_span(value).ptr && glob_any(w->only, json_span(value).ptr)
                       : !jv_is_valid(fixed) || jv_equal(jv_copy(fixed), jv_copy(value));
    }
    return false;
}

/* Whether it asks for the server's own value in place of the stricter one. */
static bool is_way_back(const struct setup *server, const char *name, jv value) {
    for (const struct settable *w = table; w < table + COUNT_OF(table); w++)
        if (w->only && strcmp(w->name, name) == 0)
            return span_is(json_span(value), settings_str(server->settings, name));
    return false;
}

int client_settings_check_joined(jv chosen, struct error *err) {
    for (const struct settable *w = table; w < table + COUNT_OF(table); w++) {
        auto_jv jv value = json_get(chosen, w->name);
        if (w->when != ANYWHERE && jv_is_valid(value))
            return fail(err, ERR_POLICY,
                        "another program runs this session, so a client cannot set '%s'; leave it "
                        "out, or fork the session",
                        w->name);
    }
    return 0;
}

int client_settings_check_profile(const struct setup *server, const char *name, struct error *err) {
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

int client_settings_check(const struct setup *server, jv asked, jv *chosen, struct error *err) {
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
    if (profile && client_settings_check_profile(server, profile, err) < 0)
        return -1;
    *chosen = take_jv(&checked);
    return 0;
}

#define VARIABLE "AGENT_SERVER_TOKEN"

static int take(struct span text, const char *source, char **token, struct error *err) {
    text = span_trim(text);
    bool printable = text.len > 0 && text.len <= 512;
    for (size_t i = 0; i < text.len; i++)
        printable = printable && text.ptr[i] > ' ' && text.ptr[i] < 0x7f;
    if (!printable)
        return fail(err, ERR_CONFIG,
                    "%s does not hold a token; give one word of up to 512 ASCII characters",
                    source);
    *token = span_dup(text);
    return 0;
}

static int read_token(const char *path, char **token, struct error *err) {
    auto_buf struct buf text = { 0 };
    return file_read_text(path, &text, err) < 0 ? -1 : take(buf_span(&text), path, token, err);
}

int token_given(jv settings, char **token, struct error *err) {
    const char *value = getenv(VARIABLE), *path = json_str(settings, "server_token_file");
    *token = NULL;
    int status = value && *value ? take(span_of(value), VARIABLE, token, err)
                 : path          ? read_token(path, token, err)
                                 : 0;
    unsetenv(VARIABLE);
    return status;
}

int token_for_server(jv settings, char **token, struct error *err) {
    if (token_given(settings, token, err) < 0)
        return -1;
    if (*token)
        return 0;
    auto_mem char *folder = paths_in(PLACE_STATE, "serve"), *path = paths_resolve(folder, "token");
    auto_mem char *fresh = mem_format("%s\n", id_token().text);
    auto_fd int lock = file_lock_folder(folder, err);
    if (lock < 0 ||
        (access(path, F_OK) < 0 && file_replace_synced(path, span_of(fresh), 0600, err) < 0))
        return -1;
    return read_token(path, token, err);
}
