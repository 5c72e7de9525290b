/* Whether a schema is one that we can hold an answer to. */
#include "schema/keywords.h"
#include "schema/schema.h"

static const char *const shape_names[] = {
    [FLAG] = "true or false",
    [NUMBER] = "a number",
    [LIST] = "a list",
    [NAMES] = "a list of names",
    [NAMED_NAMES] = "an object of lists of names",
    [TYPES] = "one or a list of null, boolean, integer, number, string, array and object",
    [PATTERN] = "a regular expression",
    [REFERENCE] = "the place of a schema in this file, such as #/$defs/NAME",
    [MANY] = "a list of schemas",
    [NAMED] = "an object of schemas",
    [PATTERNED] = "an object of schemas, named by regular expressions",
    [DEPENDENTS] = "an object of schemas or lists of names",
};

static bool has_shape(struct walk *w, enum shape shape, jv argument) {
    auto_jv jv other = shape == REFERENCE ? reference_resolve(w->root, argument) : jv_string("");
    bool list = json_is(argument, JV_KIND_ARRAY);
    for (size_t i = 0; list && (shape == NAMES || shape == TYPES) && i < json_length(argument); i++)
        list = shape == NAMES ? json_str_at(argument, i) != NULL
                              : keyword_is_type(json_str_at(argument, i));
    switch (shape) {
    case FLAG:
        return json_is(argument, JV_KIND_TRUE) || json_is(argument, JV_KIND_FALSE);
    case NUMBER:
        return json_is(argument, JV_KIND_NUMBER);
    case LIST:
    case NAMES:
    case MANY:
        return list;
    case TYPES:
        return list || keyword_is_type(json_span(argument).ptr);
    case PATTERN:
        return json_is(argument, JV_KIND_STRING) && walk_matches(w, argument, other) >= 0;
    case REFERENCE:
        return jv_is_valid(other);
    case NAMED_NAMES:
    case DEPENDENTS: {
        bool sound = json_is(argument, JV_KIND_OBJECT);
        for (struct json_walk p = json_walk(argument); json_next(&p);)
            if (shape == NAMED_NAMES || json_is(p.value, JV_KIND_ARRAY))
                sound = sound && has_shape(w, NAMES, p.value);
        return sound;
    }
    case NAMED:
    case PATTERNED: {
        bool sound = json_is(argument, JV_KIND_OBJECT);
        for (struct json_walk p = json_walk(argument); shape == PATTERNED && json_next(&p);)
            sound = sound && walk_name_matches(w, p.key, "") >= 0;
        return sound;
    }
    case ANY:
    case ONE:
        break;
    }
    return true;
}

static int check(struct walk *w, jv schema);

static int check_inner(struct walk *w, enum shape shape, jv argument) {
    size_t len = w->path.len;
    for (size_t i = 0; shape == MANY && i < json_length(argument); i++) {
        auto_jv jv schema = json_at(argument, i);
        buf_printf(&w->path, "/%zu", i);
        if (check(w, schema) < 0)
            return -1;
        buf_resize(&w->path, len);
    }
    for (struct json_walk p = json_walk(argument); shape >= NAMED && json_next(&p);) {
        buf_printf(&w->path, "/%s", p.key);
        if (!(shape == DEPENDENTS && json_is(p.value, JV_KIND_ARRAY)) && check(w, p.value) < 0)
            return -1;
        buf_resize(&w->path, len);
    }
    return shape == ONE ? check(w, argument) : 0;
}

static int check(struct walk *w, jv schema) {
    if (!json_is(schema, JV_KIND_OBJECT) && !has_shape(w, FLAG, schema))
        return fail(w->err, ERR_CONFIG, "#%s is not a schema; write an object, true or false",
                    buf_str(&w->path));
    size_t len = w->path.len;
    for (struct json_walk k = json_walk(schema); json_next(&k);) {
        if (span_starts(span_of(k.key), "x-"))
            continue;
        const struct keyword *keyword = keyword_named(k.key);
        buf_printf(&w->path, "/%s", k.key);
        if (!keyword || (len > 0 && strcmp(k.key, "$id") == 0))
            return fail(w->err, ERR_CONFIG,
                        "#%s cannot be checked; remove it, or see the keywords in agent-loop(1)",
                        buf_str(&w->path));
        if (!has_shape(w, keyword->shape, k.value))
            return fail(w->err, ERR_CONFIG, "#%s has the wrong kind of value; write %s",
                        buf_str(&w->path), shape_names[keyword->shape]);
        if (check_inner(w, keyword->shape, k.value) < 0)
            return -1;
        buf_resize(&w->path, len);
    }
    return 0;
}

int schema_check(jv schema, struct error *err) {
    __attribute__((cleanup(walk_free))) struct walk w = { .root = schema, .err = err };
    return check(&w, schema);
}
