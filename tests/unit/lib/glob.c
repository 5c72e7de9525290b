#include "glob/glob.h"

#include "base/mem.h"
#include "check.h"
#include "io/file.h"
#include "proc/capture.h"

static void globs_match_as_in_a_shell(void) {
    static const struct {
        const char *glob, *path;
        bool matches;
    } cases[] = {
        { "*.c", "a/b/c.c", true },  { "a/*.c", "a/b/c.c", false },
        { "**/*.c", "c.c", true },   { "a/**", "a/b/c", true },
        { "a/**", "a", false },      { "a/**/b/*.c", "a/b/x/b/c.c", true },
        { "./*.c", "a/c.c", false }, { "{a,b/{c,d}}/?", "b/d/e", true },
        { "\\{a\\}", "{a}", true },  { "x{,y}.[ch]", "x.h", true },
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        auto_jv jv glob = jv_invalid();
        CHECK(glob_compile(cases[i].glob, &glob, &(struct error){ 0 }) == 0);
        CHECK(glob_matches(glob, cases[i].path) == cases[i].matches, "%s", cases[i].glob);
    }
    jv unused;
    CHECK(glob_compile("{a", &unused, &(struct error){ 0 }) < 0);
}

enum { PATTERNS = 400, PATHS = 40 };

static char *random_path(const char *const pieces[], size_t count) {
    struct buf path = { 0 };
    for (size_t names = 1 + random_below(4); names > 0; names--) {
        for (size_t n = 1 + random_below(3) / 2; n > 0; n--)
            buf_puts(&path, pieces[random_below(count)]);
        buf_puts(&path, names > 1 ? "/" : "");
    }
    return buf_take(&path);
}

/* git reads "a**" before a slash as "a*" and then as "**", since it takes the plain start of a
 * pattern off first. gitignore(5) has only the former. */
static char *random_pattern(void) {
    static const char *const pieces[] = { "a",   "b",    "*",    "*",     "**",  "**",
                                          "?",   ".c",   "[ab]", "[!a]",  "\\*", "[[:upper:]]",
                                          "\\b", "[^b]", "A",    "[a-c]", "a" };
    for (;;) {
        auto_mem char *body = random_path(pieces, COUNT_OF(pieces));
        size_t plain = strcspn(body, "*?[\\");
        if (plain == 0 || body[plain - 1] == '/' || strncmp(body + plain, "**", 2) != 0)
            return mem_format("%s%s%s", random_below(5) ? "" : "/", body,
                              random_below(5) ? "" : "/");
    }
}

static bool git(const char *folder, char *script, struct span input, struct buf *out) {
    auto_capture struct capture run = { .input = input };
    struct proc_spec spec = { (char *[]){ "sh", "-c", script, NULL }, .cwd = folder };
    bool ran = capture_run(spec, &run, &(struct error){ 0 }) == 0 && run.status == 0;
    buf_add(out, buf_span(&run.out));
    return ran;
}

/* Each pattern is the .gitignore of a folder of its own, so that one run of git judges them all. */
static void patterns_cover_what_git_ignores(void) {
    static const char *const names[] = { "a", "a", "b", "b", "A", ".c", "*" };
    char folder[] = "/tmp/agent-glob.XXXXXX";
    CHECK(mkdtemp(folder));
    auto_jv jv patterns = jv_array();
    auto_buf struct buf paths = { 0 }, ignored = { 0 };
    for (int i = 0; i < PATTERNS; i++) {
        auto_mem char *pattern = random_pattern();
        auto_mem char *file = mem_format("%s/%d/.gitignore", folder, i);
        CHECK(file_replace(file, span_of(pattern), 0600, &(struct error){ 0 }) == 0);
        json_push(&patterns, jv_string(pattern));
        for (int n = 0; n < PATHS; n++) {
            auto_mem char *path = random_path(names, COUNT_OF(names));
            buf_printf(&paths, "%d/%s\n", i, path);
        }
    }
    CHECK(git(folder,
              "export GIT_CONFIG_GLOBAL=/dev/null GIT_DIR=.git GIT_WORK_TREE=.; git init -q && "
              "git check-ignore --no-index --stdin -nv; s=$?; rm -r \"$PWD\"; exit $s",
              buf_span(&paths), &ignored));
    size_t judged = 0, hits = 0;
    for (struct span rest = buf_span(&ignored), line; span_split(&rest, '\n', &line); judged++) {
        auto_mem char *text = span_dup(line);
        char *path;
        const char *pattern = json_str_at(patterns, strtoul(strchr(text, '\t') + 1, &path, 10));
        bool expected = !span_starts(line, "::");
        auto_jv jv compiled = JV_ARRAY(jv_string(pattern));
        bool ours = span_ends(span_of(pattern), "/") ? glob_matches(compiled, path + 1)
                                                     : glob_covers(pattern, path + 1);
        CHECK(ours == expected, "%s on %s: git says %d", pattern, path + 1, expected);
        hits += expected;
    }
    CHECK(judged == (size_t)PATTERNS * PATHS && hits > judged / 20, "%zu of %zu", hits, judged);
}

int main(void) {
    RUN(globs_match_as_in_a_shell);
    RUN(patterns_cover_what_git_ignores);
    return check_status();
}
