/* Claude Code's files: settings, subagents, commands and the imports of instructions. No hook or
 * command is run, and no import is read. */
#include "fuzz.h"

#include "config/claude.h"
#include "config/settings.h"
#include "config/subagent.h"
#include "context/fill.h"
#include "context/instructions.h"
#include "record/slash.h"
#include "shell/command.h"
#include "text/text.h"

static void settings_become_rows_of_our_kinds(struct span input) {
    setenv("CLAUDE_CONFIG_DIR", "/nonexistent", 1);
    setenv("CODEX_HOME", "/nonexistent", 1);
    auto_survey struct survey files = { 0 };
    __attribute__((cleanup(claude_free))) struct claude read = { 0 };
    buf_add(&files.claude, input);
    claude_read("/nonexistent", &files, &read);
    CHECK(json_length(read.report) == (input.len > 0));
    for (struct json_walk w = json_walk(read.settings); json_next(&w);) {
        if (word_among(w.key, "permission_mode context_excludes")) {
            CHECK(json_is(w.value, JV_KIND_ARRAY) || span_is(json_span(w.value), "ask"));
            continue;
        }
        if (strcmp(w.key, "env") == 0) {
            auto_jv jv set = json_get(w.value, "set");
            CHECK(json_length(w.value) == 1 && json_length(set) > 0);
            continue;
        }
        bool of_hooks = strcmp(w.key, "hooks") == 0;
        CHECK(of_hooks || strcmp(w.key, "permissions") == 0, "a project set %s", w.key);
        for (struct json_walk list = json_walk(w.value); json_next(&list);) {
            CHECK(key_in(key_find(w.key)->members, span_of(list.key)), "%s", list.key);
            for (size_t i = 0; i < json_length(list.value); i++) {
                auto_jv jv row = json_at(list.value, i), tools = json_get(row, "tool");
                CHECK(of_hooks ? json_str(row, "command") : json_str_at(tools, 0));
            }
        }
    }
}

static void a_subagent_becomes_one_profile(struct span text) {
    auto_jv jv profiles = jv_object(), skipped = jv_array();
    int status = subagent_read(text, "f", &profiles, &skipped, &(struct error){ 0 });
    CHECK(json_length(profiles) == (status == 0));
    for (struct json_walk w = json_walk(profiles); json_next(&w);) {
        const char *sandbox = json_str(w.value, "sandbox");
        CHECK(!strchr(w.key, ' ') && json_str(w.value, "description"), "%s", w.key);
        CHECK(json_str(w.value, "prompt") && (!sandbox || strcmp(sandbox, "read-only") == 0));
    }
}

/* With no tools on offer, a command is refused, in words that quote it. */
static const struct setup *setup_without_tools(void) {
    static struct setup setup = { .cwd = "/w", .workspace = "/w", .project = "/w" };
    if (!jv_is_valid(setup.settings))
        setup.settings = json_of_raw(span_of("{\"tools\":[],\"context_files\":true}"));
    return &setup;
}

static int fill(const char *dialect, struct span body, struct span arguments, struct filled *out,
                struct error *err) {
    auto_jv jv template =
        JV_OBJECT(jv_string("body"), json_of_text(body), jv_string("dialect"), jv_string(dialect),
                  jv_string("names"), JV_ARRAY(jv_string("n")));
    return fill_template(&(struct context){ setup_without_tools() }, template, arguments, out, err);
}

static void only_the_body_can_hold_a_command(struct span body, struct span arguments) {
    auto_filled struct filled filled = { 0 };
    struct error err;
    if (fill(random_below(2) ? "claude" : "codex", body, arguments, &filled, &err) < 0)
        CHECK(err.kind == ERR_POLICY && body.ptr && memchr(body.ptr, '`', body.len), "%s",
              err.message);
    else
        CHECK(is_utf8(buf_span(&filled.text)), "%s", filled.text.data);
}

static void arguments_stay_text_in_a_command(struct span arguments) {
    auto_filled struct filled filled = { 0 };
    struct span body = span_of("!`echo '$ARGUMENTS' \"$ARGUMENTS\" $ARGUMENTS`");
    struct error err;
    arguments = utf8_head(arguments, 24);
    CHECK(fill("claude", body, arguments, &filled, &err) < 0);
    auto_mem char *line =
        span_dup(span_between(strchr(err.message, '`') + 1, strrchr(err.message, '`')));
    auto_jv jv commands = command_split(line), first = json_at(commands, 0);
    auto_jv jv words = json_get(first, "words");
    CHECK(json_length(commands) == 1 && !json_true(first, "writes"), "%s", line);
    CHECK(span_is(arguments, json_str_at(words, 1)) && span_is(arguments, json_str_at(words, 2)),
          "%s", line);
}

/* Whether a rule with that text imports last.md. Its folder has no .md file, so that is noted. */
static bool imports_last(const char *before, struct span text) {
    auto_mem char *body = mem_format("%s%.*s\nsee @last.md.", before, SPAN_ARG(text));
    for (char *c = body; (c = strpbrk(c, "/~"));) /* so no import leads out of that folder */
        *c = '_';
    auto_context struct context c = { setup_without_tools() };
    auto_jv jv given = jv_object();
    auto_buf struct buf shown = { 0 };
    jv rule = json_of_raw(span_of("{\"path\":\"/dev/null\",\"root\":\"/w\",\"globs\":[\"f\"]}"));
    json_set(&rule, "body", jv_string(body));
    json_set(&c.path_rules, "/dev/null", rule);
    instructions_near(&c, "/w/f", &given, &shown);
    for (size_t i = 0; json_str_at(c.skipped, i); i++)
        if (strstr(json_str_at(c.skipped, i), " @last.md:"))
            return true;
    return false;
}

static void only_a_fence_hides_an_import(const char *text) {
    if (!strstr(text, "```"))
        CHECK(imports_last("", span_of(text)) && !imports_last("```\n", span_of(text)));
}

/* A file, and what is typed after a command's name. */
static void fuzz(struct span input) {
    struct span file = next_part(&input);
    if (span_starts(file, "{") || random_below(8) == 0)
        settings_become_rows_of_our_kinds(file);
    auto_mem char *text = span_dup(span_head(file, utf8_valid_length(file)));
    auto_mem char *typed = span_dup(span_head(input, utf8_valid_length(input)));
    a_subagent_becomes_one_profile(span_of(text));
    only_the_body_can_hold_a_command(span_of(text), span_of(typed));
    arguments_stay_text_in_a_command(span_of(typed));
    only_a_fence_hides_an_import(text);
    struct span name = slash_name(input);
    CHECK(!name.ptr || (*input.ptr == '/' && !memchr(name.ptr, ' ', name.len)));
}
