#include "acp/choices.h"

#include <sys/stat.h>

#include "base/mem.h"
#include "base/version.h"
#include "config/settings.h"
#include "json/emit.h"
#include "json/raw.h"

#define UNSET "default"

static const struct config_option {
    const char *setting, *label, *category;
    bool in_status; /* or else in its "access" */
} menus[] = {
    { "profile", "Profile", "mode", true },
    { "model", "Model", "model", true },
    { "thinking", "Thinking", "thought_level", true },
    { "permission_mode", "Permissions" },
};

void choices_init(struct choices *c, jv settings) {
    c->profiles = profile_all(settings);
    for (size_t i = 0; i < COUNT_OF(menus); i++) {
        const char *value = settings_str(settings, menus[i].setting);
        json_set(&c->current, menus[i].setting, jv_string(value ? value : UNSET));
    }
}

bool choices_note_status(struct choices *c, struct span status) {
    bool changed = false;
    for (size_t i = 0; i < COUNT_OF(menus); i++) {
        auto_mem char *value = raw_dup(
            raw_get(menus[i].in_status ? status : raw_get(status, "access"), menus[i].setting));
        if (!value || strcmp(value, json_str(c->current, menus[i].setting)) == 0)
            continue;
        json_set(&c->current, menus[i].setting, jv_string(value));
        changed = true;
    }
    return changed;
}

bool choices_note_models(struct choices *c, struct span models) {
    for (struct raw_walk w = raw_walk(raw_get(models, "models")); raw_next(&w);)
        if (!raw_blank(raw_get(w.value, "id")))
            json_push(&c->models, json_of_raw(raw_get(w.value, "id")));
    return json_length(c->models) > 0;
}

/* The caller owns the list. */
static jv values_of(const struct choices *c, const char *setting) {
    jv values = strcmp(setting, "model") == 0 ? jv_copy(c->models) : jv_array();
    if (strcmp(setting, "thinking") == 0)
        json_push(&values, jv_string(UNSET));
    for (const char *const *word = key_find(setting)->choices; word && *word; word++)
        json_push(&values, jv_string(*word));
    for (struct json_walk w = json_walk(c->profiles);
         strcmp(setting, "profile") == 0 && json_next(&w);)
        json_push(&values, jv_string(w.key));
    if (!json_includes(values, json_str(c->current, setting)))
        json_push(&values, json_get(c->current, setting));
    return values;
}

void choices_emit_set(struct buf *out, const char *name, const char *value) {
    emit_record(out, "set");
    emit_object(out, "settings");
    if (strcmp(name, "thinking") == 0 && strcmp(value, UNSET) == 0)
        emit_raw(out, name, span_of("null"));
    else
        emit_str(out, name, value);
    emit_object_end(out);
    emit_end(out);
}

int choices_set(struct choices *c, const char *name, const char *value, struct buf *out,
                struct error *err) {
    if (!name || !json_str(c->current, name))
        return fail(err, ERR_INPUT, "there is no such option; use one from configOptions");
    auto_jv jv values = values_of(c, name);
    bool any_will_do = strcmp(name, "model") == 0; /* a provider may not list all of its own */
    if (!value || !*value || (!any_will_do && !json_includes(values, value)))
        return fail(err, ERR_INPUT, "that is not a choice for '%s'; use one that is offered", name);
    json_set(&c->current, name, jv_string(value));
    choices_emit_set(out, name, value);
    return 0;
}

void choices_emit_modes(const struct choices *c, struct buf *out) {
    emit_object(out, "modes");
    emit_str(out, "currentModeId", json_str(c->current, "profile"));
    emit_array(out, "availableModes");
    for (struct json_walk w = json_walk(c->profiles); json_next(&w);) {
        emit_object(out, NULL);
        emit_str(out, "id", w.key);
        emit_str(out, "name", w.key);
        emit_str(out, "description", json_str(w.value, "description"));
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_object_end(out);
}

void choices_emit_options(const struct choices *c, struct buf *out) {
    emit_array(out, "configOptions");
    for (const struct config_option *m = menus; m < menus + COUNT_OF(menus); m++) {
        auto_jv jv values = values_of(c, m->setting);
        emit_object(out, NULL);
        emit_str(out, "id", m->setting);
        emit_str(out, "name", m->label);
        emit_str(out, "category", m->category);
        emit_str(out, "type", "select");
        emit_str(out, "currentValue", json_str(c->current, m->setting));
        emit_array(out, "options");
        for (size_t i = 0; i < json_length(values); i++) {
            emit_object(out, NULL);
            emit_str(out, "value", json_str_at(values, i));
            emit_str(out, "name", json_str_at(values, i));
            emit_object_end(out);
        }
        emit_array_end(out);
        emit_object_end(out);
    }
    emit_array_end(out);
}

void choices_free(struct choices *c) {
    jv_free(c->current);
    jv_free(c->profiles);
    jv_free(c->models);
}

/* A list of {name, value} as an object, which the caller owns. */
static jv by_name(struct span pairs) {
    jv object = jv_object();
    for (struct raw_walk w = raw_walk(pairs); raw_next(&w);) {
        auto_mem char *name = raw_dup(raw_get(w.value, "name"));
        if (name && raw_kind(raw_get(w.value, "value")) == RAW_STRING)
            json_set(&object, name, json_of_raw(raw_get(w.value, "value")));
    }
    return object;
}

static int add_server(jv *servers, struct span given, struct error *err) {
    auto_mem char *name = raw_dup(raw_get(given, "name"));
    bool remote = raw_is(raw_get(given, "type"), "http");
    const char *key = remote ? "url" : "command", *pairs = remote ? "headers" : "env";
    if (!name || raw_blank(raw_get(given, key)))
        return fail(err, ERR_INPUT, "an MCP server needs a name, and a command or the type http");
    jv server = jv_object();
    json_set(&server, key, json_of_raw(raw_get(given, key)));
    json_set(&server, pairs, by_name(raw_get(given, pairs)));
    if (raw_kind(raw_get(given, "args")) == RAW_ARRAY)
        json_set(&server, "args", json_of_raw(raw_get(given, "args")));
    json_set(servers, name, server);
    return 0;
}

static int check_folder(struct span raw, struct error *err) {
    auto_mem char *path = raw_dup(raw);
    struct stat st;
    if (!path || path[0] != '/' || stat(path, &st) < 0 || !S_ISDIR(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' is not the absolute path of a folder", path ? path : "");
    return 0;
}

int choices_configure(struct buf *out, struct span params, jv flags, const char *mode,
                      const char *id, struct error *err) {
    auto_jv jv servers = jv_invalid(), folders = jv_invalid(), theirs = jv_object();
    if (check_folder(raw_get(params, "cwd"), err) < 0)
        return fail_context(err, "cwd");
    for (struct raw_walk w = raw_walk(raw_get(params, "additionalDirectories")); raw_next(&w);) {
        if (check_folder(w.value, err) < 0)
            return -1;
        json_push(&folders, json_of_raw(w.value));
    }
    for (struct raw_walk w = raw_walk(raw_get(params, "mcpServers")); raw_next(&w);)
        if (add_server(&servers, w.value, err) < 0)
            return -1;
    json_set(&theirs, "mcp", take_jv(&servers));
    json_set(&theirs, "allow_write", take_jv(&folders));
    auto_jv jv both = settings_merge(flags, theirs);
    emit_record(out, "configure");
    emit_int(out, "version", PROTOCOL_VERSION);
    emit_raw(out, "workspace", raw_get(params, "cwd"));
    emit_bool(out, "can_ask", true);
    emit_jv(out, "flags", both);
    emit_raw(out, "chosen", span_of("{}"));
    emit_object(out, "open");
    emit_str(out, "mode", mode);
    emit_str(out, "id", id);
    emit_object_end(out);
    emit_end(out);
    return 0;
}
