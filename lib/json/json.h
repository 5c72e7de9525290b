/* json.h: JSON as libjq's values, for whatever is built, changed or filtered rather than forwarded.
 * Most jv_* calls consume their arguments and abort on a wrong kind; these borrow, and accept any
 * kind. The caller owns each jv that is returned. */
#pragma once

#include <jv.h>
#include <stdint.h>

#include "base/error.h"

static inline void drop_jv(jv *value) {
    jv_free(*value);
}

static inline jv take_jv(jv *value) {
    jv moved = *value;
    *value = jv_invalid();
    return moved;
}

#define auto_jv __attribute__((cleanup(drop_jv), unused))

static inline bool json_is(jv value, jv_kind kind) {
    return jv_get_kind(value) == kind;
}

/* Any text: it goes through check_json(). */
int json_parse(struct span text, jv *out, struct error *err);
/* A raw span of checked text. Invalid if it is missing. */
jv json_of_raw(struct span raw);
jv json_of_text(struct span text);

/* A string as it is, and any other value as a string of its JSON. */
jv json_text(jv value);

/* Invalid if there is no such member or element. */
jv json_get(jv object, const char *key);
jv json_at(jv array, size_t index);
/* Of an array or an object; otherwise 0. */
size_t json_length(jv value);

/* A string's text, lent for as long as the value is held unchanged; NULL for any other kind. */
struct span json_span(jv value);
const char *json_str(jv object, const char *key);
const char *json_str_at(jv array, size_t index);
bool json_true(jv object, const char *key);
double json_number(jv object, const char *key, double fallback);
int64_t json_int(jv object, const char *key, int64_t fallback);
/* Whether an array holds that string. */
bool json_includes(jv array, const char *text);

/* These take value. A target of the wrong kind is first replaced by an empty one. Setting an
 * invalid value removes the member. */
void json_set(jv *object, const char *key, jv value);
void json_push(jv *array, jv value);

/* Walks an object, in the order in which its members were set. key and value are lent:
 *     for (struct json_walk w = json_walk(object); json_next(&w);) use(w.key, w.value); */
struct json_walk {
    const char *key;
    jv value, object;
    int at;
};

struct json_walk json_walk(jv object);
bool json_next(struct json_walk *w);

/* An object that the toolkit keeps in a file, with the version of its format. */

/* ERR_NOT_FOUND if there is no file; ERR_INPUT if it is damaged, or of another version. */
int json_file_read(const char *path, int version, jv *out, struct error *err);
/* Takes object. The file is private, and is written as by file_replace_synced(). */
int json_file_write(const char *path, int version, jv object, struct error *err);

/* Jq programs that the user wrote. Compiling one takes libjq 1.6 about 18 ms, so do it
 * once, when the filter is first needed. */

struct filter;

/* The caller owns the result. A syntax error is ERR_CONFIG. */
struct filter *filter_compile(const char *program, struct error *err);
/* Borrows input. *outputs is an array of all that the filter produced, which the caller owns. */
int filter_run(struct filter *f, jv input, jv *outputs, struct error *err);
/* 1 if any output is neither false nor null, 0 if none is, -1 if the filter failed. */
int filter_test(struct filter *f, jv input, struct error *err);
/* Accepts NULL. */
void filter_free(struct filter *f);
