/* The front matter of skills and prompts, and the filling of a prompt. */
#include "fuzz.h"

#include "config/front.h"
#include "context/fill.h"
#include "text/text.h"

static void fill(struct span body, struct span arguments, struct buf *out) {
    auto_jv jv template = JV_OBJECT(jv_string("body"), json_of_text(body));
    auto_filled struct filled filled = { 0 };
    CHECK(fill_template(NULL, template, arguments, &filled, &(struct error){ 0 }) == 0);
    buf_add(out, buf_span(&filled.text));
}

static void a_file_gives_fields_and_its_last_lines(struct span text, struct span arguments) {
    auto_jv jv fields = jv_invalid();
    struct span body;
    struct error err;
    if (front_parse(text, "f", &fields, &body, &err) < 0) {
        CHECK(err.kind == ERR_CONFIG && strtol(err.message + strlen("f:"), NULL, 10) > 0, "%s",
              err.message);
        return;
    }
    struct span all = span_trim(text);
    CHECK(json_is(fields, JV_KIND_OBJECT));
    CHECK(body.len == 0 || body.ptr + body.len == all.ptr + all.len);
    for (struct json_walk w = json_walk(fields); json_next(&w);) {
        auto_mem char *line = front_text(fields, w.key);
        CHECK(!strpbrk(w.key, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"), "%s", w.key);
        CHECK(!line || (!strchr(line, '\n') && is_utf8(span_of(line))), "%s", line);
    }
    auto_buf struct buf filled = { 0 };
    fill(body, arguments, &filled);
    CHECK(is_utf8(buf_span(&filled)), "%s", filled.data);
    CHECK(memchr(body.ptr, '$', body.len) ||
              span_equal(span_head(buf_span(&filled), body.len), body),
          "%s", filled.data);
}

/* Whatever YAML makes of it, a line of prose spoils neither the file nor the field after it. */
static void any_line_is_a_description(struct span line) {
    line = span_trim(line);
    if (!is_plain(line) || memchr(line.ptr, '\n', line.len) ||
        (line.len && strchr("\"'>|", line.ptr[0])))
        return;
    auto_mem char *text = mem_format("---\ndescription: %.*s\nname: n\n---\nbody", SPAN_ARG(line));
    auto_jv jv fields = jv_invalid();
    struct span body;
    struct error err;
    CHECK(front_parse(span_of(text), "f", &fields, &body, &err) == 0, "%s", err.message);
    CHECK(span_is(span_of(json_str(fields, "name")), "n") && span_is(body, "body"));
}

/* The file, and the arguments of a prompt. */
static void fuzz(struct span input) {
    auto_buf struct buf text = { 0 };
    if (saved_decode(input, &text, &(struct error){ 0 }) < 0)
        return;
    struct span rest = buf_span(&text), file = next_part(&rest);
    CHECK(is_utf8(buf_span(&text)));
    a_file_gives_fields_and_its_last_lines(file, rest);
    any_line_is_a_description(rest);
}
