/* The query of a pasted address: what is read from one is written and read again unchanged. */
#include "fuzz.h"

#include "oauth/oauth.h"

static void fuzz(struct span input) {
    auto_mem char *url = span_dup(input);
    auto_jv jv read = oauth_query(url), fields = jv_object();
    size_t count = 0;
    for (struct json_walk w = json_walk(read); json_next(&w);) {
        auto_mem char *name = mem_format("field%zu", count++);
        json_set(&fields, name, jv_copy(w.value));
    }
    json_set(&fields, "whole", json_of_text(span_of(url)));
    auto_buf struct buf written = { 0 };
    buf_puts(&written, "http://127.0.0.1/?");
    oauth_form(&written, fields);
    CHECK(oauth_is_token(written.data), "%s", written.data);
    CHECK(jv_equal(oauth_query(written.data), jv_copy(fields)), "%s", written.data);
}
