/* Which files a command names, their pins, and trust that lasts only while nothing changes. */
#include <ftw.h>
#include <limits.h>

#include "base/mem.h"
#include "check.h"
#include "config/setup.h"
#include "io/file.h"
#include "trust/digest.h"
#include "trust/named.h"
#include "trust/pins.h"

static char scratch[] = "/var/tmp/agent-test.XXXXXX";
static char workspace[PATH_MAX];

static bool put(const char *path, const char *text) {
    return file_replace(path, span_of(text), 0600, &(struct error){ 0 }) == 0;
}

static void the_hash_is_sha_256(void) {
    CHECK(strcmp(digest_of(span_of("abc")).hex,
                 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad") == 0);
}

static void a_command_names_what_it_may_run_and_not_what_it_writes(void) {
    static const struct {
        const char *command, *path;
        bool named;
    } cases[] = {
        { "./guard.sh", "/w/guard.sh", true },
        { "A=1 exec bin/guard --strict", "/w/bin/guard", true },
        { "python3 -u 'my hooks/check'", "/w/my hooks/check", true },
        { "sh my\\ guard", "/w/my guard", true },
        { "\"${AGENT_CWD}\"/x", "/w/x", true },
        { "true && bash -c 'cd sub; ./run'", "/w/sub/run", true },
        { "echo \"$(./inner)\"", "/w/inner", true },
        { "node --require=./pre", "/w/pre", true },
        { "sh <script", "/w/script", true },
        { "cat script | sh", "/w/script", true },
        { "guard >>log 2>&1", "/w/log", false },
        { "jq . | tee -a log", "/w/log", false },
        { "true; timeout 9 npx -y @a/b@1.2 x", "/w/node_modules/@a/b/**", true },
        { "cd sub && pnpm exec lint", "/w/sub/node_modules/.bin/**", true },
        { "uv run python3.12 -W error -um pkg.main", "/w/pkg/**.py", true },
        { "/opt/uvx tool", "/w/uv.toml", true },
        { "echo npx; npm test", "/w/package.json", false },
        { "python3 run -m other", "/w/other.py", false },
        { "lint src/*.py", "/w/src/*.py", false },
        { "cat >log; ./after", "/w/after", true },
        { "server --db=./app.db", "/w/app.db", false },
        { "$(git rev-parse --show-toplevel)/guard", "/w/guard", true },
        { "sh ${CLAUDE_PROJECT_DIR:-.}/guard", "/w/guard", true },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_jv jv command = jv_string(cases[i].command);
        auto_jv jv files = named_files(command, "/w", "/w");
        auto_jv jv entry = json_get(files, cases[i].path);
        CHECK(jv_is_valid(entry) == cases[i].named, "%s", cases[i].command);
    }
}

static void any_text_names_only_absolute_paths(void) {
    static const char *const syntax[] = {
        "$", "${", "$(", "`", "'", ">", "&", ";", "cd ", "=", "/"
    };
    for (int round = 0; round < 3000; round++) {
        auto_buf struct buf text = { 0 };
        for (size_t count = random_below(8); count > 0; count--) {
            random_text(&text, 2, true);
            buf_puts(&text, RANDOM_OF(syntax));
        }
        auto_jv jv command = json_of_text(buf_span(&text));
        auto_jv jv files = named_files(command, "/w", "/w");
        for (struct json_walk w = json_walk(files); json_next(&w);)
            CHECK(w.key[0] == '/', "%s", buf_str(&text));
    }
}

static bool passes(const char *line) {
    auto_jv jv command = jv_string(line);
    return pins_check(command, workspace, jv_invalid(), &(struct error){ 0 }) == 0;
}

static void a_pinned_file_that_changes_or_appears_stops_its_command_until_accepted(void) {
    CHECK(put("guard", "one") && put("../outside", "one"));
    CHECK(passes("sh guard") && passes("./later") && passes("sh ~/outside") && passes("npm test"));
    CHECK(put("guard", "two") && put("later", "x") && put("../outside", "two") &&
          put("test/a", ""));
    CHECK(!passes("sh guard") && !passes("./later"));
    CHECK(passes("sh ~/outside") && passes("npm test"));
    CHECK(pins_accept(workspace, false, NULL, &(struct error){ 0 }) == 0);
    CHECK(passes("sh guard") && passes("./later"));
}

static void a_file_with_the_longest_name_is_replaced(void) {
    char name[NAME_MAX + 1] = "";
    memset(name, 'n', NAME_MAX);
    CHECK(put(name, "one") && put(name, "two") && unlink(name) == 0);
}

static void approval_does_not_cover_what_changes_during_the_run(void) {
    struct error err = { 0 };
    auto_jv jv flags = jv_object_set(jv_object(), jv_string("approve"), jv_true());
    auto_setup struct setup without_files = { 0 };
    auto_setup struct setup first = { 0 };
    auto_setup struct setup restarted = { 0 };
    CHECK(setup_alone(&without_files, flags, &err) == 0 && put(".agent/config.yaml", "model: one"));
    CHECK(setup_reload(&without_files, &err) == 0 &&
          !settings_str(without_files.settings, "model"));

    CHECK(setup_alone(&first, flags, &err) == 0 && setup_reload(&first, &err) == 0);
    auto_buf struct buf line = { 0 };
    setup_emit(&line, &first);
    emit_end(&line);
    struct record configure = record_trust(span_trim(buf_span(&line)));
    CHECK(setup_configure(&restarted, configure, &err) == 0);
    CHECK(settings_true(restarted.settings, "trusted") && !restarted.notice);

    CHECK(put(".agent/config.yaml", "model: two"));
    CHECK(setup_configure(&restarted, configure, &err) == 0 && setup_reload(&first, &err) == 0);
    CHECK(!settings_true(restarted.settings, "trusted") && restarted.notice);
    CHECK(!settings_true(first.settings, "trusted") && !settings_str(first.settings, "model"));
}

static int remove_entry(const char *path, const struct stat *st, int kind, struct FTW *at) {
    (void)st, (void)kind, (void)at;
    return remove(path);
}

int main(void) {
    if (!mkdtemp(scratch) || clearenv() != 0 || setenv("HOME", scratch, 1) < 0 ||
        chdir(scratch) < 0 || mkdir("work", 0700) < 0 || chdir("work") < 0 ||
        !getcwd(workspace, sizeof workspace))
        return 1;
    RUN(the_hash_is_sha_256);
    RUN(a_file_with_the_longest_name_is_replaced);
    RUN(a_command_names_what_it_may_run_and_not_what_it_writes);
    RUN(any_text_names_only_absolute_paths);
    RUN(a_pinned_file_that_changes_or_appears_stops_its_command_until_accepted);
    RUN(approval_does_not_cover_what_changes_during_the_run);
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return check_status();
}
