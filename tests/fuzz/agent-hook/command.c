/* A hook: the files that its command names, and the verdict in what it prints. None is run. */
#include "fuzz.h"

#include "hooks/verdict.h"
#include "shell/command.h"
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

/* The command, and its output. */
static void fuzz(struct span input) {
    struct span command = next_part(&input);
    a_script_is_found_whatever_follows_it(command);
    nothing_that_follows_hides_a_command(command);
    only_a_hook_that_succeeds_allows(input);
}
