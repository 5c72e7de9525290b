#include "confine/plan/repository.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "confine/plan/policy.h"
#include "io/file.h"
#include "io/paths.h"

char *repository_pointer(const char *file, const char *prefix) {
    auto_buf struct buf text = { 0 };
    struct error ignored;
    struct stat info;
    if (stat(file, &info) < 0 || !S_ISREG(info.st_mode) ||
        file_read(file, PATH_MAX, &text, &ignored) < 0 || !span_starts(buf_span(&text), prefix))
        return NULL;
    auto_mem char *target = span_dup(span_trim(span_skip(buf_span(&text), strlen(prefix))));
    auto_mem char *folder = mem_strdup(file);
    return policy_canonical(dirname(folder), target);
}

/* A linked worktree's folder is COMMON/worktrees/NAME, and points back. A submodule's lies in the
 * modules of a repository further up. */
static char *follow(const char *dot_git, const char *top, const char *home) {
    auto_mem char *git = repository_pointer(dot_git, "gitdir:");
    if (!git)
        return NULL;
    auto_mem char *back_file = paths_resolve(git, "gitdir");
    auto_mem char *back = repository_pointer(back_file, "");
    auto_mem char *parent = policy_canonical(git, "..");
    if (back && strcmp(back, dot_git) == 0 && span_ends(span_of(parent), "/worktrees")) {
        /* A tool can make such a folder in /tmp, but not objects beside what it cannot write. */
        auto_mem char *objects = paths_resolve(parent, "../objects");
        return access(objects, F_OK) == 0 ? policy_canonical(parent, "..") : NULL;
    }
    auto_mem char *above = policy_canonical(top, "..");
    auto_mem char *outer = repository_find(above, home);
    return outer && paths_within(git, outer) ? take_mem(&git) : NULL;
}

char *repository_find(const char *workspace, const char *home) {
    auto_mem char *top = mem_strdup(workspace);
    for (; *top && !paths_within(home, top); *strrchr(top, '/') = '\0') {
        auto_mem char *dot_git = paths_resolve(top, ".git");
        struct stat info;
        if (lstat(dot_git, &info) == 0)
            return S_ISDIR(info.st_mode) ? take_mem(&dot_git) : follow(dot_git, top, home);
    }
    return NULL;
}
