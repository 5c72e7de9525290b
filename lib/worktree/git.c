#include "worktree/git.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/mem.h"
#include "config/credentials.h"
#include "os/files.h"
#include "proc/capture.h"
#include "trust/pins.h"

static const char *const preamble[] = {
    "git",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.splitIndex=false",
    "-c",
    "core.safecrlf=false",
    "-c",
    "submodule.recurse=false",
    "-c",
    "checkout.workers=0",
    "-c",
    "user.name=agent",
    "-c",
    "user.email=agent@localhost",
};

static void push(char ***list, size_t *count, const char *word) {
    *list = mem_grow(*list, *count, sizeof **list);
    (*list)[(*count)++] = (char *)word;
}

/* In one of git's own hooks, these would lead to another repository or index. */
static bool locates_repository(struct span variable) {
    return span_starts(variable, "GIT_DIR=") || span_starts(variable, "GIT_WORK_TREE=") ||
           span_starts(variable, "GIT_INDEX_FILE=") || span_starts(variable, "GIT_COMMON_DIR=");
}

int git_run(struct git g, const char *const words[], struct buf *out, struct error *err) {
    auto_mem char **argv = NULL, **env = NULL, **ours = credentials_stripped_environment();
    size_t argc = 0, envc = 0;
    for (size_t i = 0; i < COUNT_OF(preamble); i++)
        push(&argv, &argc, preamble[i]);
    for (size_t i = 0; words[i]; i++)
        push(&argv, &argc, words[i]);
    push(&argv, &argc, NULL);
    for (char **entry = ours; *entry; entry++)
        if (!locates_repository(span_of(*entry)))
            push(&env, &envc, *entry);
    auto_mem char *folder = g.folder ? mem_format("GIT_DIR=%s", g.folder) : NULL;
    auto_mem char *tree = mem_format("GIT_WORK_TREE=%s", g.tree);
    auto_mem char *index = g.index ? mem_format("GIT_INDEX_FILE=%s", g.index) : NULL;
    if (folder) {
        push(&env, &envc, folder);
        push(&env, &envc, tree);
    }
    push(&env, &envc, index);
    push(&env, &envc, NULL);
    auto_capture struct capture c = { g.input };
    struct proc_spec spec = { argv, env, g.tree, .death_signal = g.finishes ? PROC_OUTLIVES : 0 };
    if (capture_run(spec, &c, err) < 0)
        return err->kind == ERR_NOT_FOUND && access(g.tree, F_OK) == 0
                   ? fail(err, ERR_NOT_FOUND, "git is missing, which worktrees need; install it")
                   : -1;
    if (c.status && c.status != g.tolerated) {
        struct span said = span_trim(buf_span(&c.errors)), line = said;
        for (span_split(&said, '\n', &line); span_starts(line, "warning:") && said.len;)
            span_split(&said, '\n', &line);
        return fail(err, ERR_IO, "git %s ended with status %d: %.*s", words[0], c.status,
                    SPAN_ARG(line));
    }
    if (out)
        buf_add(out, buf_span(&c.out));
    return c.status;
}

int git_name(struct git g, const char *const words[], struct oid *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    int status = git_run(g, words, &text, err);
    if (status >= 0)
        snprintf(out->hex, sizeof out->hex, "%.*s", (int)strspn(buf_str(&text), "0123456789abcdef"),
                 buf_str(&text));
    return status;
}

int git_commit(struct git g, const char *tree, const char *parent, struct oid *out,
               struct error *err) {
    return git_name(g,
                    GIT_WORDS("commit-tree", "--no-gpg-sign", "-m", "snapshot", tree,
                              parent ? "-p" : NULL, parent),
                    out, err);
}

int git_check_helpers(struct git g, struct error *err) {
    auto_buf struct buf found = { 0 };
    g.tolerated = 1;
    if (git_run(g,
                GIT_WORDS("config", "-z", "--get-regexp",
                          "^(filter[.].*[.](clean|smudge|process)|merge[.].*[.]driver)$"),
                &found, err) < 0)
        return -1;
    for (struct span rest = buf_span(&found), entry, key; span_split(&rest, '\0', &entry);) {
        span_split(&entry, '\n', &key);
        auto_jv jv command = json_of_text(entry);
        if (!span_starts(entry, "git-lfs ") && pins_check(command, g.tree, jv_invalid(), err) < 0)
            return fail_context(err, "git's %.*s", SPAN_ARG(key));
    }
    return 0;
}

int git_copy_index(const char *from, const char *to, struct error *err) {
    auto_mem char *lock = mem_format("%s.lock", to);
    unlink(lock); /* of a git that was killed */
    unlink(to);
    auto_fd int in = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (in < 0 && errno == ENOENT)
        return 0;
    auto_fd int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat st;
    if (in < 0 || out < 0 || fstat(in, &st) < 0 || os_copy_file(in, out, st.st_size) < 0 ||
        futimens(out, (struct timespec[]){ st.st_atim, st.st_mtim }) < 0)
        return fail(err, ERR_IO, "cannot copy git's index to '%s': %m", to);
    return 0;
}

int git_snapshot(struct git g, const char *index, struct oid *out, struct error *err) {
    if (git_check_helpers(g, err) < 0 || git_copy_index(index, g.index, err) < 0 ||
        git_run(g, GIT_WORDS("add", "--all"), NULL, err) < 0)
        return -1;
    return git_name(g, GIT_WORDS("write-tree"), out, err);
}
