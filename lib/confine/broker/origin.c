/* An agent's worktree shares its origin's repository. Its tools may add objects and keep branches
 * of their own there, but what the user's tree stands on stays: its index and HEAD, the branches
 * that are checked out elsewhere, the objects, and the refs that keep other agents' work. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/broker.h"
#include "confine/broker/denials.h"
#include "confine/plan/repository.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"
#include "os/process.h"

/* Whether a folder under worktrees/ is that of a tree which tools may write, or is being made. */
static bool is_own(const struct policy *p, const char *folder) {
    auto_mem char *file = paths_resolve(folder, "gitdir"), *tree = repository_pointer(file, "");
    return !tree || strcmp(tree, folder) == 0 || policy_rule(p, tree)->access == ACCESS_WRITE;
}

/* With or_above, a folder that holds the branch counts too. */
static bool head_names(const char *folder, const char *ref, bool or_above) {
    auto_mem char *file = paths_resolve(folder, "HEAD");
    auto_buf struct buf text = { 0 };
    if (file_read(file, PATH_MAX, &text, &(struct error){ 0 }) < 0)
        return false;
    auto_mem char *branch = span_dup(span_trim(span_skip(buf_span(&text), strlen("ref:"))));
    return or_above ? paths_within(branch, ref) : strcmp(branch, ref) == 0;
}

static bool is_checked_out(const struct policy *p, const char *name, bool or_above) {
    size_t suffix = span_ends(span_of(name), ".lock") ? strlen(".lock") : 0;
    auto_mem char *ref = span_dup(span_head(span_of(name), strlen(name) - suffix));
    auto_mem char *linked = paths_resolve(p->origin_git, "worktrees");
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, linked, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        auto_mem char *folder = paths_resolve(linked, entry->d_name);
        if (!is_own(p, folder) && head_names(folder, ref, or_above))
            return true;
    }
    return head_names(p->origin_git, ref, or_above);
}

static bool may_change(const struct policy *p, const char *path, enum change_kind kind) {
    if (!paths_within(path, p->origin_git) || kind == CHANGE_DETAILS)
        return true;
    const char *name = path + strlen(p->origin_git);
    name += *name == '/';
    if (strcmp(name, "worktrees") == 0) /* git tries it in passing, and ours keeps it from going */
        return kind == CHANGE_REMOVE;
    if (span_starts(span_of(name), "worktrees/")) {
        auto_mem char *folder =
            span_dup(span_between(path, strchrnul(name + strlen("worktrees/"), '/')));
        return is_own(p, folder);
    }
    if (kind == CHANGE_SYMLINK || glob_any("refs/agent|refs/agent/*", name))
        return false;
    if (glob_any("objects/*|lfs|lfs/*", name))
        return access(path, F_OK) < 0 ||
               glob_any("*/tmp*|*/.tmp*|*.lock|*.keep|*/commit-graph*|lfs/incomplete/*", name) ||
               (kind == CHANGE_RENAME && *name == 'l'); /* LFS stores an object again */
    if (glob_any("refs/*|logs/refs/*", name))
        return kind == CHANGE_MKDIR || !is_checked_out(p, strstr(name, "refs/"), true) ||
               (kind == CHANGE_REMOVE && !is_checked_out(p, strstr(name, "refs/"), false));
    if (glob_any("config|hooks|hooks/*|info|info/exclude|logs|logs/refs", name))
        return kind != CHANGE_REMOVE && kind != CHANGE_EXCHANGE;
    return glob_any("config.lock|gc.pid*|gc.log*|packed-refs.*|shallow*|rr-cache*|reftable/*",
                    name);
}

/* To delete any ref, git writes packed-refs anew. True if that only drops refs that tools may. */
static bool only_unpacks(const struct policy *p, const struct change *c) {
    auto_mem char *packed = paths_resolve(p->origin_git, "packed-refs");
    auto_buf struct buf before = { 0 }, after = { 0 };
    struct error ignored;
    if (c->kind != CHANGE_RENAME || strcmp(c->path, packed) != 0 ||
        file_read(c->from, LIMIT_RECORD, &after, &ignored) < 0 ||
        (access(packed, F_OK) == 0 && file_read(packed, LIMIT_RECORD, &before, &ignored) < 0))
        return false;
    struct span now = buf_span(&after), next, line, name;
    if (span_starts(now, "#"))
        span_split(&now, '\n', &next);
    for (struct span rest = buf_span(&before); span_split(&rest, '\n', &line);) {
        struct span later = now;
        if (span_split(&later, '\n', &next) && span_equal(next, line)) {
            now = later;
        } else if (!span_starts(line, "#") && !span_starts(line, "^")) {
            span_split(&line, ' ', &name);
            auto_mem char *ref = mem_format("%s/%.*s", p->origin_git, SPAN_ARG(line));
            if (!may_change(p, ref, CHANGE_REMOVE))
                return false;
        }
    }
    return now.len == 0;
}

/* git gc, as plan/environment.c sets it up, removes only objects that it has stored again. */
static bool only_repacks(const struct request *r, const struct change *c) {
    auto_mem char *objects = paths_resolve(r->broker->policy->origin_git, "objects");
    if (!paths_within(c->path, objects) || (c->from && !paths_within(c->from, objects)))
        return false;
    auto_mem char *program = request_program(r);
    auto_buf struct buf words = { 0 };
    tree_command_line((pid_t)r->call.pid, &words);
    return span_ends(span_of(program), "/git") &&
           glob_any("*git repack *=never *|*git prune --expire never *", buf_str(&words));
}

long broker_origin_admit(const struct request *r, const struct change *c) {
    const struct policy *p = r->broker->policy;
    if (!p->origin_git || only_unpacks(p, c))
        return 0;
    const char *kept = !may_change(p, c->path, c->kind)                      ? c->path
                       : c->from && !may_change(p, c->from, CHANGE_EXCHANGE) ? c->from
                                                                             : NULL;
    if (!kept || only_repacks(r, c))
        return 0;
    auto_mem char *sentence = mem_format(
        "refused to change %s, which the main tree relies on; commit here, or on a new branch",
        kept);
    denials_note(r->broker->denials, r->child, DENIED_LIMIT, sentence);
    return -EPERM;
}
