/* field.h: a tool's parameters are one table, which gives both the schema that the model sees and
 * the checks that turn a call's input into a struct. */
#pragma once

#include "json/json.h"

enum field_type {
    FIELD_STRING,  /* const char *, with no NUL in it */
    FIELD_TEXT,    /* struct span, of any characters */
    FIELD_COUNT,   /* int64_t, from 0 */
    FIELD_BOOL,    /* bool */
    FIELD_STRINGS, /* struct span: raw JSON, a list of strings or a lone one */
    FIELD_LIST,    /* struct span: raw JSON, any list */
};

enum field_need {
    OPTIONAL,
    REQUIRED,
    UNLISTED, /* optional, and not in the schema: models that know it from elsewhere may give it */
    INSTEAD,  /* another agent's way: not in the schema, and given in place of the required ones */
};

/* Tables end with { 0 }. */
struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    enum field_need need;
    const char *help; /* may be NULL */
};

void field_schema(struct buf *out, const char *key, const struct field *fields);
/* Fills args, which is zeroed, from a raw input. Numbers and booleans may come as strings, and null
 * is the same as absent. args borrows from input; release it with field_free(), even on failure.
 * The names of unknown parameters are appended to strays; if that is NULL, they are an error. */
int field_parse(const struct field *fields, struct span input, void *args, struct buf *strays,
                struct error *err);
void field_free(const struct field *fields, void *args);
