#include "config/settings.h"

#include <assert.h>

#include "base/mem.h"
#include "config/yaml.h"
#include "io/file.h"
#include "io/paths.h"

jv settings_merge(jv earlier, jv later) {
    jv merged = jv_copy(earlier);
    for (struct json_walk w = json_walk(later); json_next(&w);) {
        auto_jv jv before = json_get(earlier, w.key);
        json_set(&merged, w.key, key_merge(key_find(w.key), before, w.value));
    }
    return merged;
}

static int read_file(const char *path, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    if (file_read_text(path, &text, err) < 0 && err->kind != ERR_NOT_FOUND)
        return fail(err, ERR_CONFIG, "%s", err->message);
    return yaml_read(buf_span(&text), path, key_tables, out, err);
}

static int read_variables(jv *layer, struct error *err) {
    for (const struct key *const *table = key_tables; *table; table++) {
        for (const struct key *key = *table; key->name; key++) {
            const char *text = key->variable ? getenv(key->variable) : NULL;
            jv value;
            if (!text || !*text)
                continue;
            if (key_parse(key, text, &value, err) < 0)
                return fail_context(err, "$%s", key->variable);
            json_set(layer, key->name, value);
        }
    }
    return 0;
}

int settings_load(jv flags, jv *out, struct error *err) {
    auto_mem char *path = paths_in(PLACE_CONFIG, "config.yaml");
    auto_jv jv user = jv_invalid();
    auto_jv jv variables = jv_object();
    if (read_file(path, &user, err) < 0 || read_variables(&variables, err) < 0)
        return -1;
    auto_jv jv ambient = settings_merge(user, variables);
    *out = settings_merge(ambient, flags);
    return 0;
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
