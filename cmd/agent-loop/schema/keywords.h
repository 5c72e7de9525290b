/* keywords.h: what each keyword of a schema takes and tests. Only for this folder. */
#pragma once

#include "json/json.h"

struct walk {
    jv root;
    struct buf path;
    struct filter *matcher; /* compiled when first needed */
    jv *evaluated;          /* the members or indexes of this value that a schema has accepted */
    int depth, steps;
    bool exhausted;
    struct error *err;
};

/* One keyword of one schema, against one value. All are borrowed. */
struct test {
    const char *name;
    jv argument, schema, value;
};

enum shape {
    ANY,
    FLAG,
    NUMBER,
    LIST,
    NAMES,
    NAMED_NAMES,
    TYPES,
    PATTERN,
    REFERENCE,
    ONE,
    MANY,
    NAMED,
    PATTERNED,
    DEPENDENTS
};

struct keyword {
    const char *name;
    enum shape shape; /* of its argument; from ONE on they hold schemas */
    int (*test)(struct walk *w, const struct test *t);
    jv_kind applies; /* to values of this kind; 0: to all */
};

/* NULL if it is none that we know. */
const struct keyword *keyword_named(const char *name);
bool keyword_is_type(const char *name);
/* The schema that a $ref names, which the caller owns. Invalid if there is none. */
jv reference_resolve(jv root, jv reference);

/* 1 or 0; -1 if pattern is no regular expression. */
int walk_matches(struct walk *w, jv pattern, jv text);
int walk_name_matches(struct walk *w, const char *pattern, const char *name);
void walk_free(struct walk *w);
