/* Our reader of git's config against git itself, on random files. */
#include "check.h"

#include "base/mem.h"
#include "confine/git/config.h"
#include "proc/capture.h"

enum { FILES = 200 };

static void random_config(struct buf *out) {
    static const char *const lines[] = { "[core]",  "[Core] ", "[a \"B\\\"c\"]",
                                         "[a.B]\n", "Key = ",  "\tk-2=",
                                         "k\n",     "# [x]\n", "; k=\\\n",
                                         "\r\n" };
    static const char *const pieces[] = { "v",      "w x", " ",    "\"q #\"", "\\\n",
                                          "\\\r\n", "\\n", "\\\"", ";",       "#",
                                          "[y]",    "é",   "\"",   "\\x",     "=" };
    buf_puts(out, "[s]\n");
    for (size_t n = random_below(8); n > 0; n--) {
        const char *line = RANDOM_OF(lines);
        buf_puts(out, line);
        if (!strchr(line, '=') || *line == ';')
            continue;
        for (size_t i = random_below(4); i > 0; i--)
            buf_puts(out, RANDOM_OF(pieces));
        buf_puts(out, random_below(2) ? "\n" : "\r\n");
    }
}

/* Invalid if git rejects it. */
static jv read_by_git(struct span text) {
    auto_capture struct capture run = { .input = text };
    char *argv[] = { "git", "config", "--file", "-", "--list", "-z", NULL };
    if (capture_run((struct proc_spec){ argv, .cwd = "/" }, &run, &(struct error){ 0 }) < 0 ||
        run.status != 0)
        return jv_invalid();
    jv settings = jv_object();
    for (struct span rest = buf_span(&run.out), entry, name; span_split(&rest, '\0', &entry);) {
        bool valued = memchr(entry.ptr, '\n', entry.len) != NULL;
        span_split(&entry, '\n', &name);
        auto_mem char *key = span_dup(name);
        jv values = json_get(settings, key);
        json_push(&values, json_of_text(valued ? entry : span_of("true")));
        json_set(&settings, key, values);
    }
    return settings;
}

static void we_read_what_git_reads(void) {
    size_t valid = 0;
    for (int i = 0; i < FILES; i++) {
        auto_buf struct buf text = { 0 };
        random_config(&text);
        auto_jv jv ours = git_config_parse(buf_span(&text)), theirs = read_by_git(buf_span(&text));
        CHECK(jv_is_valid(ours) == jv_is_valid(theirs), "%s", text.data);
        CHECK(!jv_is_valid(ours) || jv_equal(jv_copy(ours), jv_copy(theirs)), "%s", text.data);
        valid += jv_is_valid(ours) != 0;
    }
    CHECK(valid > FILES / 2 && valid < FILES, "%zu", valid);
}

int main(void) {
    RUN(we_read_what_git_reads);
    return check_status();
}
