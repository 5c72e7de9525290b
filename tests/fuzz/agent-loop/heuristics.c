/* What the loop tells by the look of a text: the names that code declares, the files that a
 * command writes, and the steps of a plan. */
#include "fuzz.h"

#include "clearing/mentions.h"
#include "clearing/outline.h"
/* Its readers are private, and its public functions need a whole loop. */
#include "run/planner.c" /* NOLINT(bugprone-suspicious-include) */

static bool lies_in(struct span part, struct span text) {
    return part.ptr >= text.ptr && part.ptr + part.len <= text.ptr + text.len;
}

static void names_are_words_of_the_text_in_its_order(struct span text) {
    struct outline o = { text };
    for (struct span name, rest = text; (name = outline_next(&o)).ptr;) {
        CHECK(name.len && lies_in(name, rest));
        for (size_t i = 0; i < name.len; i++)
            CHECK(isalnum((unsigned char)name.ptr[i]) || name.ptr[i] == '_');
        rest = span_between(name.ptr + name.len, text.ptr + text.len);
    }
}

static void only_an_open_string_or_comment_hides_a_name(const char *before) {
    auto_mem char *text = mem_format("%s\ndef last():\n", before);
    struct outline o = { span_of(text) };
    struct span last = { 0 };
    for (struct span name; (name = outline_next(&o)).ptr;)
        last = name;
    CHECK(o.closer || span_is(last, "last"), "%s", text);
}

static void documents_are_parts_of_the_command(struct span command) {
    for (struct span rest = command, path, body; mentions_next_document(&rest, &path, &body);)
        CHECK(path.len && lies_in(path, command) && (!body.len || lies_in(body, command)));
}

static void nothing_before_a_mention_hides_it(const char *before, struct span path) {
    auto_mem char *text = mem_format("%s\nimport last >src/last.c\n", before);
    CHECK(mentions_change(span_of(text), span_of("/w/last.c")), "%s", text);
    CHECK(mentions_module(span_of(text), span_of("last/index.js")), "%s", text);
    bool is_named =
        mentions_change(span_of(before), path) || mentions_module(span_of(before), path);
    CHECK(!is_named || (path.len && *before));
    CHECK(!mentions_is_import(span_of(before)) || span_trim(span_of(before)).len);
}

static void a_plans_first_step_stays_its_first(const char *rest) {
    auto_mem char *plan = mem_format("1. **Read** it\n%s", rest);
    auto_jv jv steps = numbered_steps(span_of(plan));
    CHECK(span_is(span_of(json_str_at(steps, 0)), "Read it") && json_length(steps) <= MOST_STEPS);
    CHECK(json_length(steps) <= span_count_lines(span_of(plan)));
    CHECK(!says_direct(span_of(rest)) || strcasestr(rest, "direct"));
    CHECK(!says_reflect(rest) || strcasestr(rest, "yes"));
}

/* A text, and a path. */
static void fuzz(struct span input) {
    struct span part = next_part(&input);
    auto_mem char *text = span_dup(part);
    names_are_words_of_the_text_in_its_order(part);
    only_an_open_string_or_comment_hides_a_name(text);
    documents_are_parts_of_the_command(part);
    nothing_before_a_mention_hides_it(text, input);
    a_plans_first_step_stays_its_first(text);
}
