#include "json/json.h"

#include <jq.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "text/text.h"
#include "json/emit.h"
#include "json/raw.h"

int json_parse(struct span text, jv *out, struct error *err) {
    auto_buf struct buf scratch = { 0 };
    if (text.len > LIMIT_RECORD)
        return fail(err, ERR_TOO_BIG, "JSON is past the limit of %zu MiB", LIMIT_RECORD / MIB);
    if (check_json(&text, &scratch, err) < 0)
        return -1;
    *out = json_of_raw(text);
    return 0;
}

jv json_of_raw(struct span raw) {
    return raw.len ? jv_parse_sized(raw.ptr, (int)raw.len) : jv_invalid();
}

jv json_of_text(struct span text) {
    return text.ptr ? jv_string_sized(text.ptr, (int)text.len) : jv_invalid();
}

jv json_text(jv value) {
    return json_is(value, JV_KIND_STRING) ? jv_copy(value) : jv_dump_string(jv_copy(value), 0);
}

jv json_get(jv object, const char *key) {
    if (!json_is(object, JV_KIND_OBJECT))
        return jv_invalid();
    return jv_object_get(jv_copy(object), jv_string(key));
}

jv json_at(jv array, size_t index) {
    if (!json_is(array, JV_KIND_ARRAY) || index >= json_length(array))
        return jv_invalid();
    return jv_array_get(jv_copy(array), (int)index);
}

size_t json_length(jv value) {
    if (json_is(value, JV_KIND_ARRAY))
        return (size_t)jv_array_length(jv_copy(value));
    return json_is(value, JV_KIND_OBJECT) ? (size_t)jv_object_length(jv_copy(value)) : 0;
}

struct span json_span(jv value) {
    if (!json_is(value, JV_KIND_STRING))
        return (struct span){ 0 };
    return (struct span){ jv_string_value(value), (size_t)jv_string_length_bytes(jv_copy(value)) };
}

const char *json_str(jv object, const char *key) {
    auto_jv jv member = json_get(object, key);
    return json_span(member).ptr;
}

const char *json_str_at(jv array, size_t index) {
    auto_jv jv element = json_at(array, index);
    return json_span(element).ptr;
}

bool json_true(jv object, const char *key) {
    auto_jv jv member = json_get(object, key);
    return json_is(member, JV_KIND_TRUE);
}

double json_number(jv object, const char *key, double fallback) {
    auto_jv jv member = json_get(object, key);
    return json_is(member, JV_KIND_NUMBER) ? jv_number_value(member) : fallback;
}

int64_t json_int(jv object, const char *key, int64_t fallback) {
    double value = json_number(object, key, 0x1p63);
    return value > -0x1p63 && value < 0x1p63 ? (int64_t)value : fallback;
}

bool json_includes(jv array, const char *text) {
    for (size_t i = 0; i < json_length(array); i++)
        if (span_is(span_of(json_str_at(array, i)), text))
            return true;
    return false;
}

void json_set(jv *object, const char *key, jv value) {
    if (!json_is(*object, JV_KIND_OBJECT)) {
        jv_free(*object);
        *object = jv_object();
    }
    if (jv_is_valid(value)) {
        *object = jv_object_set(*object, jv_string(key), value);
    } else {
        jv_free(value);
        *object = jv_object_delete(*object, jv_string(key));
        if (json_length(*object) == 0) { /* libjq keeps room for each member that there ever was */
            jv_free(*object);
            *object = jv_object();
        }
    }
}

void json_push(jv *array, jv value) {
    if (!json_is(*array, JV_KIND_ARRAY)) {
        jv_free(*array);
        *array = jv_array();
    }
    *array = jv_array_append(*array, value);
}

struct json_walk json_walk(jv object) {
    return (struct json_walk){ .object = object };
}

bool json_next(struct json_walk *w) {
    if (!json_is(w->object, JV_KIND_OBJECT))
        return false;
    w->at = w->key ? jv_object_iter_next(w->object, w->at) : jv_object_iter(w->object);
    if (!jv_object_iter_valid(w->object, w->at))
        return false;
    auto_jv jv key = jv_object_iter_key(w->object, w->at); /* the object keeps both alive */
    auto_jv jv value = jv_object_iter_value(w->object, w->at);
    w->key = jv_string_value(key);
    w->value = value;
    return true;
}

int json_file_read(const char *path, int version, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_jv jv object = jv_invalid();
    if (file_read(path, LIMIT_RECORD, &text, err) < 0)
        return -1;
    if (json_parse(utf8_without_bom(buf_span(&text)), &object, err) < 0 ||
        json_int(object, "version", 0) != version)
        return fail(err, ERR_INPUT, "'%s' is damaged, or is of a later release", path);
    *out = take_jv(&object);
    return 0;
}

int json_file_write(const char *path, int version, jv object, struct error *err) {
    auto_jv jv stamped = object;
    auto_buf struct buf text = { 0 };
    json_set(&stamped, "version", jv_number(version));
    emit_jv(&text, NULL, stamped);
    buf_putc(&text, '\n');
    return file_replace_synced(path, buf_span(&text), 0600, err);
}

struct filter {
    jq_state *jq;
    jv complaint; /* the first one while compiling: those after it only count errors */
};

static void keep_complaint(void *context, jv message) {
    struct filter *f = context;
    if (jv_is_valid(f->complaint))
        jv_free(message);
    else
        f->complaint = jq_format_error(message);
}

struct filter *filter_compile(const char *program, struct error *err) {
    struct filter *f = mem_new(sizeof *f);
    *f = (struct filter){ .jq = jq_init(), .complaint = jv_invalid() };
    if (!f->jq)
        abort(); /* out of memory */
    jq_set_error_cb(f->jq, keep_complaint, f);
    /* libjq asserts that these are set once a program says "import". */
    jq_set_attr(f->jq, jv_string("JQ_LIBRARY_PATH"), jv_array());
    jq_set_attr(f->jq, jv_string("JQ_ORIGIN"), jv_string("/"));
    jq_set_attr(f->jq, jv_string("PROGRAM_ORIGIN"), jv_string("/"));
    if (jq_compile(f->jq, program))
        return f;
    struct span rest = json_span(f->complaint), reason = { 0 };
    span_split(&rest, '\n', &reason);
    if (span_starts(reason, "jq: error: "))
        reason = span_skip(reason, strlen("jq: error: "));
    reason.len -= span_ends(reason, ":");
    error_set(err, ERR_CONFIG, "the jq filter '%s' does not compile: %.*s", program,
              SPAN_ARG(reason));
    filter_free(f);
    return NULL;
}

int filter_run(struct filter *f, jv input, jv *outputs, struct error *err) {
    auto_jv jv all = jv_array();
    jq_start(f->jq, jv_copy(input), 0);
    jv next;
    while (jv_is_valid(next = jq_next(f->jq)))
        json_push(&all, next);
    bool failed = jv_invalid_has_msg(jv_copy(next));
    auto_jv jv message = jv_invalid_get_msg(next);
    if (failed) {
        auto_jv jv text = json_text(message);
        return fail(err, ERR_INPUT, "the jq filter failed: %s", jv_string_value(text));
    }
    *outputs = take_jv(&all);
    return 0;
}

int filter_test(struct filter *f, jv input, struct error *err) {
    auto_jv jv outputs = jv_invalid();
    if (filter_run(f, input, &outputs, err) < 0)
        return -1;
    for (size_t i = 0; i < json_length(outputs); i++) {
        auto_jv jv output = json_at(outputs, i);
        if (!json_is(output, JV_KIND_FALSE) && !json_is(output, JV_KIND_NULL))
            return 1;
    }
    return 0;
}

void filter_free(struct filter *f) {
    if (!f)
        return;
    jq_teardown(&f->jq);
    jv_free(f->complaint);
    free(f);
}
