#include "config/key.h"

#include <strings.h>

#include "base/mem.h"
#include "io/paths.h"
#include "text/nearest.h"

const struct key key_string[] = { { .type = KEY_STRING } };
const struct key key_path[] = { { .type = KEY_PATH } };

const struct key *const key_tables[] = {
    keys_model, keys_tools, keys_confine, keys_hooks, keys_run, keys_project,
    keys_start, keys_tui,   keys_client,  keys_mcp,   NULL,
};

const struct key *key_in(const struct key *table, struct span name) {
    for (; table->name; table++)
        if (name.len && name.ptr[0] == table->name[0] && span_is(name, table->name))
            return table;
    return NULL;
}

const struct key *key_lookup(const struct key *const tables[], const char *name,
                             struct error *err) {
    struct nearest nearest = { .typed = name };
    for (; *tables; tables++) {
        for (const struct key *key = *tables; key->name; key++) {
            if (key->scope == KEY_RUN)
                continue;
            if (strcasecmp(key->name, name) == 0)
                return key->retired
                           ? fail_null(err, ERR_CONFIG, "'%s' is not read; %s", name, key->retired)
                           : key;
            if (!key->retired)
                nearest_offer(&nearest, key->name);
        }
    }
    const char *dot = strchr(name, '.');
    if (dot && key_find(name))
        return fail_null(err, ERR_CONFIG, "'%s' has a dot; write '%.*s:', and '%s:' indented below",
                         name, (int)(dot - name), name, dot + 1);
    return fail_null(err, ERR_CONFIG, "unknown key '%s'; the nearest valid key is '%s'", name,
                     nearest.best);
}

const struct key *key_find(const char *path) {
    struct span rest = span_of(path), name = { 0 };
    span_split(&rest, '.', &name);
    const struct key *key = NULL;
    for (const struct key *const *table = key_tables; *table && !key; table++)
        key = key_in(*table, name);
    while (key && span_split(&rest, '.', &name))
        key = key->type == KEY_GROUP ? key_in(key->members, name)
              : key->type == KEY_MAP ? key->members
                                     : NULL;
    return key;
}

static int parse_choice(const char *const choices[], const char *text, jv *out, struct error *err) {
    auto_buf struct buf all = { 0 };
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *out = jv_string(choices[i]);
            return 0;
        }
        buf_printf(&all, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return fail(err, ERR_CONFIG, "'%s' is not a choice; use %s", text, buf_str(&all));
}

static int parse_bool(const char *text, jv *out, struct error *err) {
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = jv_bool(i % 2 == 1);
            return 0;
        }
    }
    return fail(err, ERR_CONFIG, "'%s' is neither true nor false", text);
}

static int parse_number(const char *text, bool whole, jv *out, struct error *err) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0 && value <= 1e15) ||
        (whole && value != (double)(int64_t)value))
        return fail(err, ERR_CONFIG,
                    "'%s' is not a %s; write one from 0 up, with no unit or separator", text,
                    whole ? "whole number" : "number");
    *out = jv_number(value);
    return 0;
}

static int parse_list(const struct key *key, const char *text, jv *out, struct error *err) {
    auto_jv jv list = jv_array();
    for (struct span rest = span_of(text), field;
         span_split(&rest, key->commas ? ',' : '\0', &field);) {
        auto_mem char *word = span_dup(key->commas ? span_trim(field) : field);
        jv element;
        if (key_parse(key->members, word, &element, err) < 0)
            return -1;
        json_push(&list, element);
    }
    *out = take_jv(&list);
    return 0;
}

static int parse_shorthand(const struct key *member, const char *text, jv *out, struct error *err) {
    jv value;
    if (key_parse(member, text, &value, err) < 0)
        return -1;
    *out = jv_object_set(jv_object(), jv_string(member->name), value);
    return 0;
}

static int parse_typed(const struct key *key, const char *text, jv *out, struct error *err) {
    auto_mem char *path = key->type == KEY_PATH ? paths_resolve(NULL, text) : NULL;
    switch (key->type) {
    case KEY_STRING:
    case KEY_PATH:
    case KEY_ANY:
        *out = jv_string(path ? path : text);
        return 0;
    case KEY_CHOICE:
        return parse_choice(key->choices, text, out, err);
    case KEY_BOOL:
        return parse_bool(text, out, err);
    case KEY_COUNT:
    case KEY_NUMBER:
        return parse_number(text, key->type == KEY_COUNT, out, err);
    case KEY_LIST:
        return parse_list(key, text, out, err);
    case KEY_GROUP:
        if (key->shorthand)
            return parse_shorthand(key->members, text, out, err);
        break;
    case KEY_MAP:
        break;
    }
    return fail(err, ERR_CONFIG, "'%s' is a single value; write 'name: value' pairs here", text);
}

int key_parse(const struct key *key, const char *text, jv *out, struct error *err) {
    auto_jv jv value = jv_invalid();
    if (parse_typed(key, text, &value, err) < 0 || (key->check && key->check(value, err) < 0))
        return -1;
    *out = take_jv(&value);
    return 0;
}

int key_accept(const struct key *key, jv value, jv *out, struct error *err) {
    if ((json_is(value, JV_KIND_ARRAY) && key->type == KEY_LIST) || key->type == KEY_ANY ||
        (json_is(value, JV_KIND_OBJECT) && (key->type == KEY_MAP || key->type == KEY_GROUP))) {
        *out = jv_copy(value);
        return 0;
    }
    auto_jv jv text = json_text(value);
    return key_parse(key, jv_string_value(text), out, err) < 0 ? fail_context(err, "%s", key->name)
                                                               : 0;
}

int key_rank(const struct key *key, jv value) {
    for (int i = 0; key->choices[i]; i++)
        if (span_is(json_span(value), key->choices[i]))
            return i;
    return -1;
}

jv key_merge(const struct key *key, jv earlier, jv later, bool from_file) {
    bool sticks =
        from_file && key && key->tightens && key_rank(key, earlier) > key_rank(key, later);
    if (!jv_is_valid(later) || sticks)
        return jv_copy(earlier);
    if (!key || jv_get_kind(earlier) != jv_get_kind(later) || key->replaces)
        return jv_copy(later);
    if (key->type == KEY_LIST && json_is(later, JV_KIND_ARRAY))
        return jv_array_concat(jv_copy(earlier), jv_copy(later));
    if (key->type != KEY_MAP && key->type != KEY_GROUP)
        return jv_copy(later);
    jv merged = jv_copy(earlier);
    for (struct json_walk w = json_walk(later); json_next(&w);) {
        auto_jv jv before = json_get(earlier, w.key);
        const struct key *member =
            key->type == KEY_MAP ? key->members : key_in(key->members, span_of(w.key));
        json_set(&merged, w.key, key_merge(member, before, w.value, from_file));
    }
    return merged;
}

jv key_merge_all(jv earlier, jv later, bool from_file) {
    jv merged = jv_copy(earlier);
    for (struct json_walk w = json_walk(later); json_next(&w);) {
        auto_jv jv before = json_get(earlier, w.key);
        json_set(&merged, w.key, key_merge(key_find(w.key), before, w.value, from_file));
    }
    return merged;
}
