/* A line for bash: its commands, and the files that it names. The verdict in what a hook prints.
 * Nothing is run. */
#include "fuzz.h"

#include "hooks/claude.h"
#include "hooks/verdict.h"
#include "rules/prefix.h"
#include "shell/command.h"
#include "text/encode.h"
#include "trust/named.h"

static void a_script_is_found_whatever_follows_it(struct span rest) {
    auto_mem char *line = mem_format("./first.sh; %.*s", SPAN_ARG(rest));
    auto_jv jv command = jv_string(line), files = named_files(command, "/w", "/w");
    CHECK(json_true(files, "/w/first.sh"));
    for (struct json_walk w = json_walk(files); json_next(&w);)
        CHECK(w.key[0] == '/', "%s", w.key);
}

static void only_a_hook_that_succeeds_allows(struct span out) {
    static const int statuses[] = { 0, 0, 1, 2, 139 };
    int status = RANDOM_OF(statuses);
    struct verdict v = verdict_of(status, out, span_of(""));
    auto_buf struct buf text = v.text;
    CHECK(status == 0 || v.kind == VERDICT_BLOCK || (status != 2 && v.kind == VERDICT_BROKEN));
    CHECK(is_utf8(buf_span(&text)), "%s", text.data);
    CHECK(v.kind != VERDICT_REWRITE || (is_clean(buf_span(&text)) && text.data[0] == '{'));
}

static void nothing_that_follows_hides_a_command(struct span rest) {
    auto_mem char *line = mem_format("git -C . push; %.*s", SPAN_ARG(rest));
    auto_jv jv commands = command_split(line), first = json_at(commands, 0);
    CHECK(command_runs("git push", line));
    CHECK(command_is("git *", first) && !command_is("git push", first));
    auto_mem char *pattern = span_dup(span_head(rest, 100));
    CHECK(command_runs(pattern, pattern), "%s", pattern);
    command_runs("git log -p", line);
}

static void a_quoted_word_is_one_word(const char *word) {
    auto_buf struct buf line = { 0 };
    shell_add_word(&line, "echo");
    shell_add_word(&line, word);
    auto_jv jv commands = command_split(line.data), first = json_at(commands, 0);
    auto_jv jv words = json_get(first, "words");
    CHECK(json_length(commands) == 1 && json_length(words) == 2 && !json_true(first, "writes"),
          "%s", line.data);
    CHECK(jv_equal(json_at(words, 1), jv_string(word)), "%s", line.data);
}

static void a_shell_runs_what_its_script_does(const char *script) {
    auto_buf struct buf line = { 0 };
    buf_puts(&line, "sudo bash -c");
    shell_add_word(&line, script);
    if (is_utf8(span_of(script)) && command_runs("git push -f", script))
        CHECK(command_runs("git push -f", line.data), "%s", line.data);
}

static void a_prefix_allows_the_line_that_it_came_from(const char *line) {
    auto_jv jv prefixes = prefixes_of(line), commands = command_split(line);
    auto_jv jv first = json_at(commands, 0);
    for (size_t i = 0; json_str_at(prefixes, i); i++) {
        auto_mem char *pattern = mem_format("%s *", json_str_at(prefixes, i));
        CHECK(json_length(commands) == 1 && command_is(pattern, first), "%s", pattern);
    }
}

static void claudes_hook_blocks_by_its_status_whatever_it_prints(struct span out) {
    const struct event start = { EVENT_TOOL_START };
    int status = (int)random_below(3);
    __attribute__((cleanup(verdict_free))) struct verdict v =
        claude_verdict(&start, status, out, span_of(""));
    CHECK(status != 2 || v.kind == VERDICT_BLOCK);
    CHECK(is_utf8(buf_span(&v.text)) && is_utf8(buf_span(&v.question)), "%s", buf_str(&v.text));
    CHECK(v.kind != VERDICT_REWRITE || is_clean(buf_span(&v.text)), "%s", v.text.data);
}

/* The command, and its output. */
static void fuzz(struct span input) {
    struct span command = next_part(&input);
    a_script_is_found_whatever_follows_it(command);
    nothing_that_follows_hides_a_command(command);
    auto_mem char *line = span_dup(command);
    a_quoted_word_is_one_word(line);
    a_shell_runs_what_its_script_does(line);
    a_prefix_allows_the_line_that_it_came_from(line);
    only_a_hook_that_succeeds_allows(input);
    claudes_hook_blocks_by_its_status_whatever_it_prints(input);
}
