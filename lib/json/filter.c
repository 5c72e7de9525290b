#include "json/filter.h"

#include <jq.h>

#include "base/mem.h"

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
