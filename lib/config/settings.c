#include "config/settings.h"

#include <assert.h>

#include "base/mem.h"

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
