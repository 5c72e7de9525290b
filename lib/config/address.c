#include "config/address.h"

#include <strings.h>

#include "base/mem.h"

static const struct key *descend(const struct key *key, struct span rest, jv *path,
                                 struct error *err);

static const struct key *enter_group(const struct key *const tables[], struct span rest, jv *path,
                                     struct error *err) {
    struct span first = { 0 };
    span_split(&rest, '.', &first);
    auto_mem char *name = span_dup(first);
    const struct key *key = key_lookup(tables, name, err);
    if (!key)
        return NULL;
    json_push(path, jv_string(key->name));
    return descend(key, rest, path, err);
}

/* The name is the shortest after which the rest is a key of the element's; else all of it. */
static const struct key *enter_map(const struct key *element, struct span rest, jv *path) {
    for (const char *dot = rest.ptr;
         (dot = memchr(dot + 1, '.', (size_t)(rest.ptr + rest.len - dot - 1)));) {
        auto_jv jv tried =
            jv_array_append(jv_copy(*path), json_of_text(span_between(rest.ptr, dot)));
        const struct key *key = descend(element, span_between(dot + 1, rest.ptr + rest.len), &tried,
                                        &(struct error){ 0 });
        if (key) {
            jv_free(*path);
            *path = take_jv(&tried);
            return key;
        }
    }
    json_push(path, json_of_text(rest));
    return element;
}

static const struct key *descend(const struct key *key, struct span rest, jv *path,
                                 struct error *err) {
    if (!rest.len)
        return key;
    if (key->type == KEY_GROUP)
        return enter_group((const struct key *[]){ key->members, NULL }, rest, path, err);
    const struct key *element = key->type == KEY_ANY ? key : key->members;
    if (element && key->type != KEY_LIST)
        return enter_map(element, rest, path);
    return fail_null(err, ERR_CONFIG, "'%s' has no key '%.*s'; name it as a whole",
                     json_str_at(*path, json_length(*path) - 1), SPAN_ARG(rest));
}

const struct key *address_parse(const char *name, jv *path, struct error *err) {
    auto_jv jv keys = jv_array();
    const struct key *key = enter_group(key_tables, span_of(name), &keys, err);
    if (key)
        *path = take_jv(&keys);
    return key;
}

jv address_spelled(jv document, jv path) {
    jv spelled = jv_array();
    auto_jv jv at = jv_copy(document);
    const struct key *parent = NULL;
    for (size_t i = 0; i < json_length(path); i++) {
        const char *name = json_str_at(path, i), *found = name;
        bool is_ours = i == 0 || (parent && parent->type == KEY_GROUP);
        for (struct json_walk w = json_walk(at); is_ours && json_next(&w);)
            found = strcasecmp(w.key, name) == 0 ? w.key : found;
        json_push(&spelled, jv_string(found));
        auto_jv jv outer = at;
        at = json_get(outer, found);
        parent = i == 0    ? key_find(name)
                 : is_ours ? key_in(parent->members, span_of(name))
                 : parent  ? parent->members
                           : NULL;
    }
    return spelled;
}

jv address_get(jv document, jv path) {
    jv value = jv_copy(document);
    for (size_t i = 0; i < json_length(path); i++) {
        auto_jv jv outer = value;
        value = json_get(outer, json_str_at(path, i));
    }
    return value;
}

static void put_from(jv *object, jv path, size_t depth, jv value) {
    const char *name = json_str_at(path, depth);
    if (depth + 1 < json_length(path)) {
        auto_jv jv inner = json_get(*object, name);
        put_from(&inner, path, depth + 1, value);
        value = json_length(inner) ? take_jv(&inner) : jv_invalid();
    }
    json_set(object, name, value);
}

void address_put(jv *document, jv path, jv value) {
    put_from(document, path, 0, value);
}
