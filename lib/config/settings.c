#include "config/settings.h"

#include <assert.h>

#include "base/mem.h"
#include "record/call.h"

jv settings_merge(jv earlier, jv later) {
    return key_merge_all(earlier, later, false);
}

static jv explicit_value(jv settings, const char *path) {
    assert(key_find(path));
    jv value = jv_copy(settings);
    for (struct span rest = span_of(path), part; span_split(&rest, '.', &part);) {
        auto_mem char *name = span_dup(part);
        auto_jv jv parent = value;
        value = json_get(parent, name);
    }
    return value;
}

jv settings_get(jv settings, const char *path) {
    auto_jv jv value = explicit_value(settings, path);
    if (jv_is_valid(value) && !json_is(value, JV_KIND_NULL))
        return take_jv(&value);
    const struct key *key = key_find(path);
    jv fallback = jv_invalid();
    if (key->fallback && key_parse(key, key->fallback, &fallback, &(struct error){ 0 }) < 0)
        abort(); /* a row's default does not fit its own type */
    return fallback;
}

const char *settings_str(jv settings, const char *path) {
    auto_jv jv value = explicit_value(settings, path);
    return json_is(value, JV_KIND_STRING) ? jv_string_value(value) : key_find(path)->fallback;
}

bool settings_is(jv settings, const char *path, const char *text) {
    return span_is(span_of(settings_str(settings, path)), text);
}

bool settings_true(jv settings, const char *path) {
    auto_jv jv value = settings_get(settings, path);
    return json_is(value, JV_KIND_TRUE);
}

double settings_number(jv settings, const char *path) {
    auto_jv jv value = settings_get(settings, path);
    return json_is(value, JV_KIND_NUMBER) ? jv_number_value(value) : 0;
}

int64_t settings_count(jv settings, const char *path) {
    double value = settings_number(settings, path);
    return value >= 0 && value <= 1e15 ? (int64_t)value : 0;
}

bool settings_key_is_loose(jv settings) {
    bool has_key = span_of(getenv("AGENT_API_KEY")).len || json_str(settings, "api_key_file") ||
                   json_str(settings, "api_key_command");
    return has_key && !json_str(settings, "provider") && !json_str(settings, "base_url");
}

static const char *spelled_ours(const char *name) {
    const char *ours = call_builtin_name(span_of(name));
    return ours ? ours : name ? name : "";
}

/* The tools of wanted that are also in allowed, which is invalid for all of them. Borrows both; the
 * caller owns the list. */
static jv access_common_tools(jv allowed, jv wanted) {
    if (!jv_is_valid(allowed))
        return jv_copy(wanted);
    jv both = jv_array();
    for (size_t i = 0; i < json_length(wanted); i++) {
        for (size_t j = 0; j < json_length(allowed); j++) {
            if (strcmp(spelled_ours(json_str_at(wanted, i)),
                       spelled_ours(json_str_at(allowed, j))) == 0) {
                json_push(&both, json_at(allowed, j));
                break;
            }
        }
    }
    return both;
}

static int tightness(jv sandbox) {
    return span_is(json_span(sandbox), "read-only") ? 2 : !span_is(json_span(sandbox), "off");
}

static bool sandbox_within(jv given, jv bound) {
    return tightness(given) >= tightness(bound);
}

static bool tools_within(jv given, jv bound) {
    auto_jv jv both = access_common_tools(bound, given);
    return !jv_is_valid(bound) || (jv_is_valid(given) && json_length(both) == json_length(given));
}

static bool list_within(jv given, jv bound) {
    for (size_t i = 0; i < json_length(given); i++)
        if (!json_str_at(given, i) || !json_includes(bound, json_str_at(given, i)))
            return false;
    return true;
}

static bool switch_within(jv given, jv bound) {
    return !json_is(given, JV_KIND_TRUE) || json_is(bound, JV_KIND_TRUE);
}

static enum permission_mode mode_named(jv value) {
    int rank = key_rank(key_find("permission_mode"), value);
    return rank < 0 ? MODE_AUTO : (enum permission_mode)rank;
}

enum permission_mode permission_mode_of(jv settings) {
    auto_jv jv value = json_get(settings, "permission_mode");
    return mode_named(value);
}

const char *settings_sandbox(jv settings) {
    return permission_mode_of(settings) == MODE_PLAN ? "read-only"
                                                     : settings_str(settings, "sandbox");
}

static bool mode_within(jv given, jv bound) {
    return mode_named(given) >= mode_named(bound);
}

static const struct {
    const char *name;
    bool (*within)(jv given, jv bound); /* either is invalid if it is not set */
} parts[] = {
    { "sandbox", sandbox_within },        { "tools", tools_within },
    { "allow_write", list_within },       { "allow_host", list_within },
    { "allow_ssh", switch_within },       { "allow_read", list_within },
    { "allow_git_hooks", switch_within }, { "permission_mode", mode_within },
    { "allow_tool", list_within },        { "allow_registries", switch_within },
    { "allow_gpg", switch_within },       { "allow_unconfined", list_within },
};

jv access_of(jv settings) {
    jv access = jv_object();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_set(&access, parts[i].name, json_get(settings, parts[i].name));
    return access;
}

const char *access_beyond(jv settings, jv bound) {
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        auto_jv jv given = json_get(settings, parts[i].name), most = json_get(bound, parts[i].name);
        if (!parts[i].within(given, most))
            return parts[i].name;
    }
    return NULL;
}

static const char built_in[] =
    "{\"default\":{\"description\":\"The settings as they are\"},"
    "\"explore\":{\"description\":\"Reads and searches, and changes nothing\","
    "\"prompt\":\"You can only read. Explore, and report what you find with paths and lines.\","
    "\"tools\":[\"read\",\"grep\",\"find\",\"ls\",\"bash\",\"todo\",\"spawn_agent\"],"
    "\"sandbox\":\"read-only\"}}";

jv profile_all(jv settings) {
    jv all = json_of_raw(span_of(built_in));
    auto_jv jv own = json_get(settings, "profiles");
    for (struct json_walk w = json_walk(own); json_next(&w);)
        json_set(&all, w.key, jv_copy(w.value));
    return all;
}

static int lay(jv *settings, const char *name, bool may_widen, struct error *err) {
    auto_jv jv all = profile_all(*settings);
    auto_jv jv profile = json_get(all, name);
    if (!jv_is_valid(profile)) {
        auto_buf struct buf names = { 0 };
        for (struct json_walk w = json_walk(all); json_next(&w);)
            buf_printf(&names, "%s%s", names.len ? ", " : "", w.key);
        return fail(err, ERR_CONFIG, "there is no profile '%s'; use one of %s", name,
                    buf_str(&names));
    }
    for (struct json_walk w = json_walk(profile); json_next(&w);) {
        auto_jv jv before = json_get(*settings, w.key), tried = jv_copy(*settings);
        bool narrows = !may_widen && strcmp(w.key, "tools") == 0;
        json_set(&tried, strcmp(w.key, "prompt") == 0 ? "profile_prompt" : w.key,
                 narrows ? access_common_tools(before, w.value) : jv_copy(w.value));
        if (strcmp(w.key, "description") == 0 || (!may_widen && access_beyond(tried, *settings)))
            continue;
        jv_free(*settings);
        *settings = take_jv(&tried);
    }
    json_set(settings, "profile", jv_string(name));
    return 0;
}

int profile_apply(jv *settings, const char *name, struct error *err) {
    return lay(settings, name, true, err);
}

int profile_narrow(jv *settings, const char *name, struct error *err) {
    return lay(settings, name, false, err);
}
