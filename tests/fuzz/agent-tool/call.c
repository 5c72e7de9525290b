/* What a model puts in a call: the fields of each tool, and a pattern for paths. The same pattern
 * serves as a line of .gitignore. No tool is run. */
#include "fuzz.h"

#include <fnmatch.h>

#include "call/tool.h"
#include "glob/glob.h"
#include "record/call.h"

static void required_fields_are_there(const struct field *fields, struct span input) {
    for (const struct field *f = fields; f->name; f++)
        if (f->need == INSTEAD && raw_kind(raw_get(input, f->name)) > RAW_NULL)
            return;
    for (const struct field *f = fields; f->name; f++)
        CHECK(f->need != REQUIRED || raw_kind(raw_get(input, f->name)) > RAW_NULL, "%s", f->name);
}

static void each_tool_takes_its_fields_or_says_why_not(struct span given) {
    auto_buf struct buf scratch = { 0 };
    struct error err;
    if (check_json(&given, &scratch, &err) < 0)
        return;
    for (const struct tool *const *t = tool_registry; *t; t++) {
        auto_mem void *args = mem_new((*t)->args_size);
        auto_mem char *call =
            mem_format("{\"name\":\"%s\",\"input\":%.*s}", (*t)->name, SPAN_ARG(given));
        auto_buf struct buf normal = { 0 };
        call_normalize(&normal, span_of(call));
        struct span input = raw_get(buf_span(&normal), "input");
        int status = field_parse((*t)->fields, input, args, NULL, &err);
        field_free((*t)->fields, args);
        CHECK(status == 0 || err.message[0], "%s", err.message);
        if (status == 0)
            required_fields_are_there((*t)->fields, input);
    }
}

/* Without slashes, braces or what gitignore(5) gives a meaning, both are the shell's. */
static void patterns_match_as_in_a_shell(const char *pattern, const char *path) {
    auto_jv jv glob = jv_invalid();
    bool ignored = glob_names(pattern, path);
    if (!is_utf8(span_of(pattern)) || glob_compile(pattern, &glob, &(struct error){ 0 }) < 0)
        return;
    bool found = glob_matches(glob, path);
    if (strpbrk(pattern, "/{}!# \r\n\\\xef") || strchr(path, '/') || !*path)
        return;
    bool expected = fnmatch(pattern, path, 0) == 0;
    CHECK(found == expected && ignored == expected, "%d %d", found, ignored);
}

/* The input, a pattern and a path. */
static void fuzz(struct span input) {
    each_tool_takes_its_fields_or_says_why_not(next_part(&input));
    auto_mem char *pattern = span_dup(span_head(next_part(&input), 200));
    auto_mem char *path = span_dup(span_head(input, 200));
    patterns_match_as_in_a_shell(pattern, path);
}
