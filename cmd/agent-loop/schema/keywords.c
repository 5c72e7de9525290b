#include "schema/keywords.h"

#include <math.h>

#include "base/mem.h"
#include "schema/schema.h"
#include "json/emit.h"

/* References can loop, and can double the work at each level. */
enum { DEEPEST = 512, MOST_STEPS = 5000000 };

static int validate(struct walk *w, jv schema, jv value);

static int misfit(struct walk *w, const struct test *t, const char *how) {
    auto_buf struct buf argument = { 0 };
    emit_jv(&argument, NULL, t->argument);
    return fail(w->err, ERR_INPUT, "$%s %s (%s: %.200s)", buf_str(&w->path), how, t->name,
                buf_str(&argument));
}

static bool equal(jv a, jv b) {
    return jv_equal(jv_copy(a), jv_copy(b));
}

/* Takes part, which may be missing. The path has grown from len to lead to it. */
static int validate_part(struct walk *w, jv schema, jv part, size_t len) {
    jv *evaluated = take_mem(&w->evaluated);
    int result = jv_is_valid(part) ? validate(w, schema, part) : 0;
    w->evaluated = evaluated;
    if (evaluated && result == 0)
        json_set(evaluated, w->path.data + len, jv_true());
    buf_resize(&w->path, len);
    jv_free(part);
    return result;
}

static int validate_member(struct walk *w, jv schema, jv object, const char *key) {
    size_t len = w->path.len;
    buf_printf(&w->path, ".%s", key);
    return validate_part(w, schema, json_get(object, key), len);
}

static int validate_element(struct walk *w, jv schema, jv array, size_t index) {
    size_t len = w->path.len;
    buf_printf(&w->path, "[%zu]", index);
    return validate_part(w, schema, json_at(array, index), len);
}

static const char *const type_names[] = { "null",   "boolean", "integer", "number",
                                          "string", "array",   "object" };

static bool has_type(jv value, const char *name) {
    if (strcmp(name, "integer") == 0)
        return json_is(value, JV_KIND_NUMBER) &&
               floor(jv_number_value(value)) == jv_number_value(value);
    return strcmp(name, jv_kind_name(jv_get_kind(value))) == 0;
}

static int test_type(struct walk *w, const struct test *t) {
    for (size_t i = 0; i < COUNT_OF(type_names); i++)
        if ((span_is(json_span(t->argument), type_names[i]) ||
             json_includes(t->argument, type_names[i])) &&
            has_type(t->value, type_names[i]))
            return 0;
    return misfit(w, t, "has the wrong type");
}

static int test_const(struct walk *w, const struct test *t) {
    return equal(t->value, t->argument) ? 0 : misfit(w, t, "has the wrong value");
}

static int test_enum(struct walk *w, const struct test *t) {
    for (size_t i = 0; i < json_length(t->argument); i++) {
        auto_jv jv choice = json_at(t->argument, i);
        if (equal(t->value, choice))
            return 0;
    }
    return misfit(w, t, "is none of the choices");
}

/* A number's value, or the length of anything else. */
static double size_of(jv value) {
    if (json_is(value, JV_KIND_STRING))
        return jv_string_length_codepoints(jv_copy(value));
    return json_is(value, JV_KIND_NUMBER) ? jv_number_value(value) : (double)json_length(value);
}

static int test_least(struct walk *w, const struct test *t) {
    double size = size_of(t->value), bound = jv_number_value(t->argument);
    return size > bound || (size == bound && t->name[0] != 'e') ? 0 : misfit(w, t, "is too small");
}

static int test_most(struct walk *w, const struct test *t) {
    double size = size_of(t->value), bound = jv_number_value(t->argument);
    return size < bound || (size == bound && t->name[0] != 'e') ? 0 : misfit(w, t, "is too large");
}

static int test_multiple(struct walk *w, const struct test *t) {
    double times = jv_number_value(t->value) / jv_number_value(t->argument);
    /* 0.3 is a multiple of 0.1, though not in binary. */
    return fabs(times - round(times)) <= fabs(times) * 1e-15 ? 0 : misfit(w, t, "is no multiple");
}

int walk_matches(struct walk *w, jv pattern, jv text) {
    if (!w->matcher && !(w->matcher = filter_compile(".[0] as $p | .[1] | test($p)", w->err)))
        return -1;
    auto_jv jv pair = jv_array();
    json_push(&pair, jv_copy(pattern));
    json_push(&pair, jv_copy(text));
    return filter_test(w->matcher, pair, w->err);
}

int walk_name_matches(struct walk *w, const char *pattern, const char *name) {
    auto_jv jv expression = jv_string(pattern), text = jv_string(name);
    return walk_matches(w, expression, text);
}

static int test_pattern(struct walk *w, const struct test *t) {
    return walk_matches(w, t->argument, t->value) > 0 ? 0 : misfit(w, t, "does not match");
}

static int test_required(struct walk *w, const struct test *t) {
    for (size_t i = 0; i < json_length(t->argument); i++) {
        auto_jv jv member = json_get(t->value, json_str_at(t->argument, i));
        if (!jv_is_valid(member))
            return fail(w->err, ERR_INPUT, "$%s lacks \"%s\"", buf_str(&w->path),
                        json_str_at(t->argument, i));
    }
    return 0;
}

/* A list names the members that must come with one; anything else is a schema. */
static int test_dependents(struct walk *w, const struct test *t) {
    for (struct json_walk p = json_walk(t->argument); json_next(&p);) {
        auto_jv jv member = json_get(t->value, p.key);
        if (jv_is_valid(member) &&
            (json_is(p.value, JV_KIND_ARRAY)
                 ? test_required(w, &(struct test){ t->name, p.value, t->schema, t->value })
                 : validate(w, p.value, t->value)) < 0)
            return fail(w->err, w->err->kind, "%s, since there is \"%s\"", w->err->message, p.key);
    }
    return 0;
}

static int test_properties(struct walk *w, const struct test *t) {
    for (struct json_walk p = json_walk(t->argument); json_next(&p);)
        if (validate_member(w, p.value, t->value, p.key) < 0)
            return -1;
    return 0;
}

static int test_patterned(struct walk *w, const struct test *t) {
    for (struct json_walk rule = json_walk(t->argument); json_next(&rule);)
        for (struct json_walk p = json_walk(t->value); json_next(&p);)
            if (walk_name_matches(w, rule.key, p.key) > 0 &&
                validate_member(w, rule.value, t->value, p.key) < 0)
                return -1;
    return 0;
}

static int test_names(struct walk *w, const struct test *t) {
    for (struct json_walk p = json_walk(t->value); json_next(&p);) {
        auto_jv jv name = jv_string(p.key);
        if (validate(w, t->argument, name) < 0)
            return fail_context(w->err, "the name \"%s\"", p.key);
    }
    return 0;
}

static int test_other_properties(struct walk *w, const struct test *t) {
    auto_jv jv named = json_get(t->schema, "properties");
    auto_jv jv patterned = json_get(t->schema, "patternProperties");
    for (struct json_walk p = json_walk(t->value); json_next(&p);) {
        auto_jv jv own = json_get(named, p.key);
        bool covered = jv_is_valid(own);
        for (struct json_walk rule = json_walk(patterned); json_next(&rule);)
            covered = covered || walk_name_matches(w, rule.key, p.key) > 0;
        if (!covered && validate_member(w, t->argument, t->value, p.key) < 0)
            return -1;
    }
    return 0;
}

static int test_prefix(struct walk *w, const struct test *t) {
    for (size_t i = 0; i < json_length(t->argument); i++) {
        auto_jv jv schema = json_at(t->argument, i);
        if (validate_element(w, schema, t->value, i) < 0)
            return -1;
    }
    return 0;
}

static int test_items(struct walk *w, const struct test *t) {
    auto_jv jv prefix = json_get(t->schema, "prefixItems");
    for (size_t i = json_length(prefix); i < json_length(t->value); i++)
        if (validate_element(w, t->argument, t->value, i) < 0)
            return -1;
    return 0;
}

static int test_unevaluated(struct walk *w, const struct test *t) {
    for (struct json_walk p = json_walk(t->value); json_next(&p);) {
        auto_mem char *step = mem_format(".%s", p.key);
        if (!json_true(*w->evaluated, step) && validate_member(w, t->argument, t->value, p.key) < 0)
            return -1;
    }
    for (size_t i = 0; json_is(t->value, JV_KIND_ARRAY) && i < json_length(t->value); i++) {
        auto_mem char *step = mem_format("[%zu]", i);
        if (!json_true(*w->evaluated, step) && validate_element(w, t->argument, t->value, i) < 0)
            return -1;
    }
    return 0;
}

static int test_contains(struct walk *w, const struct test *t) {
    double fits = 0;
    for (size_t i = 0; i < json_length(t->value); i++)
        fits += validate_element(w, t->argument, t->value, i) == 0;
    if (fits < json_number(t->schema, "minContains", 1))
        return misfit(w, t, "has too few such items");
    return fits <= json_number(t->schema, "maxContains", fits)
               ? 0
               : misfit(w, t, "has too many such items");
}

static int test_unique(struct walk *w, const struct test *t) {
    auto_jv jv seen = jv_object();
    for (size_t i = 0; json_is(t->argument, JV_KIND_TRUE) && i < json_length(t->value); i++) {
        seen =
            jv_object_set(seen, jv_dump_string(json_at(t->value, i), JV_PRINT_SORTED), jv_true());
        if (json_length(seen) <= i)
            return misfit(w, t, "repeats an item");
    }
    return 0;
}

static size_t count_fits(struct walk *w, const struct test *t) {
    size_t fits = 0;
    for (size_t i = 0; i < json_length(t->argument); i++) {
        auto_jv jv schema = json_at(t->argument, i);
        fits += validate(w, schema, t->value) == 0;
    }
    return fits;
}

static int test_all(struct walk *w, const struct test *t) {
    return count_fits(w, t) == json_length(t->argument) ? 0 : misfit(w, t, "does not fit all");
}

static int test_any(struct walk *w, const struct test *t) {
    return count_fits(w, t) > 0 ? 0 : misfit(w, t, "fits no alternative");
}

static int test_one(struct walk *w, const struct test *t) {
    return count_fits(w, t) == 1 ? 0 : misfit(w, t, "does not fit exactly one alternative");
}

static int test_not(struct walk *w, const struct test *t) {
    return validate(w, t->argument, t->value) < 0 ? 0 : misfit(w, t, "is ruled out");
}

static int test_if(struct walk *w, const struct test *t) {
    auto_jv jv branch =
        json_get(t->schema, validate(w, t->argument, t->value) == 0 ? "then" : "else");
    return jv_is_valid(branch) ? validate(w, branch, t->value) : 0;
}

static int test_reference(struct walk *w, const struct test *t) {
    auto_jv jv schema = reference_resolve(w->root, t->argument);
    return validate(w, schema, t->value);
}

static const struct keyword keywords[] = {
    { "type", TYPES, test_type },
    { "const", ANY, test_const },
    { "enum", LIST, test_enum },
    { "minimum", NUMBER, test_least, JV_KIND_NUMBER },
    { "maximum", NUMBER, test_most, JV_KIND_NUMBER },
    { "exclusiveMinimum", NUMBER, test_least, JV_KIND_NUMBER },
    { "exclusiveMaximum", NUMBER, test_most, JV_KIND_NUMBER },
    { "multipleOf", NUMBER, test_multiple, JV_KIND_NUMBER },
    { "minLength", NUMBER, test_least, JV_KIND_STRING },
    { "maxLength", NUMBER, test_most, JV_KIND_STRING },
    { "pattern", PATTERN, test_pattern, JV_KIND_STRING },
    { "minItems", NUMBER, test_least, JV_KIND_ARRAY },
    { "maxItems", NUMBER, test_most, JV_KIND_ARRAY },
    { "uniqueItems", FLAG, test_unique, JV_KIND_ARRAY },
    { "prefixItems", MANY, test_prefix, JV_KIND_ARRAY },
    { "items", ONE, test_items, JV_KIND_ARRAY },
    { "contains", ONE, test_contains, JV_KIND_ARRAY },
    { "minContains", NUMBER },
    { "maxContains", NUMBER },
    { "minProperties", NUMBER, test_least, JV_KIND_OBJECT },
    { "maxProperties", NUMBER, test_most, JV_KIND_OBJECT },
    { "required", NAMES, test_required, JV_KIND_OBJECT },
    { "properties", NAMED, test_properties, JV_KIND_OBJECT },
    { "patternProperties", PATTERNED, test_patterned, JV_KIND_OBJECT },
    { "propertyNames", ONE, test_names, JV_KIND_OBJECT },
    { "additionalProperties", ONE, test_other_properties, JV_KIND_OBJECT },
    { "dependentRequired", NAMED_NAMES, test_dependents, JV_KIND_OBJECT },
    { "dependentSchemas", NAMED, test_dependents, JV_KIND_OBJECT },
    { "dependencies", DEPENDENTS, test_dependents, JV_KIND_OBJECT }, /* draft 7's name for both */
    { "unevaluatedProperties", ONE, test_unevaluated, JV_KIND_OBJECT },
    { "unevaluatedItems", ONE, test_unevaluated, JV_KIND_ARRAY },
    { "allOf", MANY, test_all },
    { "anyOf", MANY, test_any },
    { "oneOf", MANY, test_one },
    { "not", ONE, test_not },
    { "if", ONE, test_if },
    { "then", ONE },
    { "else", ONE },
    { "$ref", REFERENCE, test_reference },
    { "$defs", NAMED },
    { "definitions", NAMED },
    /* These constrain nothing. */
    { "$schema" },
    { "$id" },
    { "$comment" },
    { "title" },
    { "description" },
    { "default" },
    { "examples" },
    { "deprecated" },
    { "readOnly" },
    { "writeOnly" },
    { "format" },
    { "contentEncoding" },
    { "contentMediaType" },
    { "discriminator" },
    { "example" },
};

const struct keyword *keyword_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcmp(keywords[i].name, name) == 0)
            return &keywords[i];
    return NULL;
}

/* Those on what is unevaluated come last, once all the others have had their turn. */
static int test_keywords(struct walk *w, jv schema, jv value, bool last) {
    for (struct json_walk k = json_walk(schema); json_next(&k);) {
        const struct keyword *keyword = keyword_named(k.key);
        if (keyword && keyword->test && (keyword->test == test_unevaluated) == last &&
            (!keyword->applies || json_is(value, keyword->applies)) &&
            keyword->test(w, &(struct test){ k.key, k.value, schema, value }) < 0)
            return -1;
    }
    return 0;
}

static int validate(struct walk *w, jv schema, jv value) {
    w->exhausted = w->exhausted || w->depth >= DEEPEST || ++w->steps > MOST_STEPS;
    if (w->exhausted)
        return -1;
    if (json_is(schema, JV_KIND_FALSE))
        return fail(w->err, ERR_INPUT, "$%s is not allowed", buf_str(&w->path));
    auto_jv jv rest = json_get(schema, json_is(value, JV_KIND_ARRAY) ? "unevaluatedItems"
                                                                     : "unevaluatedProperties");
    auto_jv jv evaluated = jv_invalid();
    jv *outer = w->evaluated;
    w->evaluated = outer || jv_is_valid(rest) ? &evaluated : NULL;
    w->depth++;
    int result = test_keywords(w, schema, value, false);
    if (result == 0 && jv_is_valid(rest))
        result = test_keywords(w, schema, value, true);
    w->depth--;
    w->evaluated = outer;
    for (struct json_walk e = json_walk(evaluated); outer && result == 0 && json_next(&e);)
        json_set(outer, e.key, jv_true());
    return result;
}

bool keyword_is_type(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(type_names); i++)
        if (strcmp(name, type_names[i]) == 0)
            return true;
    return false;
}

void walk_free(struct walk *w) {
    buf_free(&w->path);
    filter_free(w->matcher);
}

int schema_validate(jv schema, jv value, struct error *err) {
    __attribute__((cleanup(walk_free))) struct walk w = { .root = schema, .err = err };
    int result = validate(&w, schema, value);
    if (w.exhausted)
        return fail(err, ERR_TOO_BIG, "checking it never ends; see whether a $ref loops");
    return result;
}
