/* The query of a pasted address: what is read from one is written and read again unchanged. So is
 * a parameter of a server's WWW-Authenticate. */
#include "fuzz.h"

#include "oauth/oauth.h"

static void a_quoted_value_is_only_a_value(const char *text) {
    auto_buf struct buf challenge = { 0 };
    buf_puts(&challenge, "Bearer error_description=\"");
    for (const char *c = text; *c; c++)
        buf_printf(&challenge, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    buf_printf(&challenge, "\", Scope=read, %s", text);
    auto_mem char *description = oauth_parameter(challenge.data, "error_description");
    auto_mem char *scope = oauth_parameter(challenge.data, "scope");
    auto_mem char *any = oauth_parameter(text, "scope");
    CHECK(span_is(span_of(scope), "read") && span_is(span_of(description), text), "%s",
          challenge.data);
    CHECK(!any || (strcasestr(text, "scope") && strlen(any) < strlen(text)), "%s", any);
}

static void fuzz(struct span input) {
    auto_mem char *url = span_dup(input);
    a_quoted_value_is_only_a_value(url);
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
