#include "worktree/worktree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/id.h"
#include "base/mem.h"
#include "config/settings.h"
#include "io/file.h"
#include "io/paths.h"
#include "proc/capture.h"
#include "trust/pins.h"
#include "trust/trust.h"

enum { APPLIED_KEPT_SECONDS = 30 * 24 * 3600 };

/* Trust is bound to all of these, ignored or not. */
static const char *const agent_files[] = { ".agent",         ".agents/skills",
                                           ".mcp.json",      ".claude/settings*.json",
                                           ".claude/skills", ".claude/commands",
                                           ".claude/agents", ".codex" };

static uint32_t key_of(const char *workspace) {
    uint64_t hash = span_hash(span_of(workspace));
    return (uint32_t)(hash ^ hash >> 32);
}

char *worktree_ref(const char *workspace, const char *name, const char *side) {
    auto_mem char *origin = file_canonical(workspace);
    return mem_format("refs/agent/%08" PRIx32 "/%s/%s", key_of(origin), name, side);
}

struct git worktrees_git(const struct worktrees *all) {
    return (struct git){ all->origin, all->git };
}

int worktrees_snapshot(const struct worktrees *all, struct oid *out, struct error *err) {
    auto_mem char *index = paths_resolve(all->git, "index");
    return git_snapshot((struct git){ all->origin, all->git, all->index }, index, out, err);
}

jv worktrees_names(const struct worktrees *all) {
    auto_folder struct folder f = { 0 };
    jv names = jv_array();
    folder_read(all->folder, true, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        struct span name = span_of(f.entries[i].name);
        if (name.ptr[0] == '.' && name.len > 3 && span_ends(name, ".d"))
            json_push(&names, json_of_text((struct span){ name.ptr + 1, name.len - 3 }));
    }
    return names;
}

static void tidy(const struct worktrees *all, const char *name) {
    auto_worktree struct worktree w = WORKTREE_NONE;
    struct error why = { 0 };
    struct stat st;
    bool found = worktree_find(&w, all, name, &why) == 0;
    if ((!found && why.kind != ERR_NOT_FOUND) || worktree_is_held(&w) || (found && !all->git))
        return;
    if (found && w.checked_out && access(w.path, F_OK) < 0) { /* the user has deleted it */
        if (worktree_keep_commits(&w, &why) < 0)
            return;
        w.checked_out = false;
        worktree_save(&w, &why);
    }
    if (found && w.checked_out &&
        (!w.temporary || worktree_snapshot(&w, &why) < 0 || worktree_keep_commits(&w, &why) < 0))
        return;
    bool expired =
        w.applied && stat(w.notes, &st) == 0 && time(NULL) - st.st_mtime > APPLIED_KEPT_SECONDS;
    if (!found || expired ||
        (strcmp(w.base.hex, w.work.hex) == 0 && access(w.path, F_OK) == 0 &&
         !worktree_has_repository(&w)))
        worktree_remove(&w);
    else if (access(w.path, F_OK) == 0)
        worktree_shelve(&w, &why);
}

int worktrees_lock(struct worktrees *all, struct error *err) {
    if ((all->lock = file_lock_folder(all->folder, err)) < 0)
        return -1;
    auto_jv jv names = worktrees_names(all);
    for (size_t i = 0; i < json_length(names); i++)
        tidy(all, json_str_at(names, i));
    return 0;
}

void worktrees_unlock(struct worktrees *all) {
    drop_fd(&all->lock);
}

static int find_repository(struct worktrees *all, struct error *err) {
    auto_buf struct buf found = { 0 };
    auto_mem char *dot_git = paths_resolve(all->origin, ".git");
    if (access(dot_git, F_OK) < 0)
        return fail(
            err, ERR_USAGE,
            "'%s' is not in a git repository, and a worktree needs one; run 'git init' there",
            all->origin);
    if (git_run((struct git){ all->origin }, GIT_WORDS("rev-parse", "--absolute-git-dir"), &found,
                err) < 0)
        return -1;
    all->git = span_dup(span_trim(buf_span(&found)));
    return 0;
}

void worktrees_locate(struct worktrees *all, const char *workspace) {
    all->origin = file_canonical(workspace);
    auto_mem char *name =
        mem_format("worktrees/%.40s-%08" PRIx32, basename(all->origin), key_of(all->origin));
    auto_mem char *folder = paths_in(PLACE_DATA, name);
    all->folder = file_canonical(folder);
    all->index = paths_resolve(all->folder, ".index");
}

int worktrees_open(struct worktrees *all, const char *workspace, bool needs_git,
                   struct error *err) {
    worktrees_locate(all, workspace);
    if (paths_within(all->folder, all->origin))
        return fail(err, ERR_USAGE,
                    "copies of '%s' would lie inside it; start in a project's own folder, or set "
                    "XDG_DATA_HOME",
                    all->origin);
    if ((find_repository(all, err) < 0 && needs_git) ||
        file_make_folder(all->folder, 0700, err) < 0)
        return -1;
    auto_mem char *link = paths_resolve(all->folder, ".origin");
    int fault = symlink(all->origin, link) < 0 ? errno : 0;
    auto_mem char *theirs = realpath(link, NULL);
    if (!span_is(span_of(theirs), all->origin))
        return fail(err, ERR_IO, "cannot make the link '%s': %s", link, strerror(fault));
    return worktrees_lock(all, err);
}

void worktrees_close(struct worktrees *all) {
    worktrees_unlock(all);
    free(all->origin);
    free(all->folder);
    free(all->git);
    free(all->index);
    *all = (struct worktrees)WORKTREES_NONE;
}

int worktree_find(struct worktree *w, const struct worktrees *all, const char *name,
                  struct error *err) {
    if (!id_valid(name) || strstr(name, "..") || span_ends(span_of(name), ".lock"))
        return fail(err, ERR_USAGE,
                    "'%s' cannot name a worktree; use letters, digits, '-' and '_', with a letter "
                    "or digit at each end",
                    name);
    w->all = all;
    w->name = mem_strdup(name);
    w->path = paths_resolve(all->folder, name);
    w->notes = mem_format("%s/.%s.d", all->folder, name);
    auto_mem char *file = paths_resolve(w->notes, "record.json");
    auto_jv jv record = store_read(file);
    if (!jv_is_valid(record))
        return fail(err, ERR_NOT_FOUND,
                    "this project has no worktree '%s'; 'agent apply' lists them", name);
    if (!json_str(record, "base") || !json_str(record, "work"))
        return fail(err, ERR_INPUT, "'%s' is damaged, or from a later release; the work is in '%s'",
                    file, w->path);
    snprintf(w->base.hex, sizeof w->base.hex, "%s", json_str(record, "base"));
    snprintf(w->work.hex, sizeof w->work.hex, "%s", json_str(record, "work"));
    snprintf(w->start.hex, sizeof w->start.hex, "%s", json_str(record, "start") ?: "");
    w->branch = json_str(record, "branch") ? mem_strdup(json_str(record, "branch")) : NULL;
    w->checked_out = json_true(record, "checked_out");
    w->temporary = json_true(record, "temporary");
    w->applied = json_true(record, "applied");
    return 0;
}

bool worktree_is_held(const struct worktree *w) {
    auto_fd int fd = w->notes && w->hold < 0 ? open(w->notes, O_RDONLY | O_CLOEXEC) : -1;
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0;
}

static int set_ref(const struct worktree *w, const char *side, const struct oid *to,
                   struct error *err) {
    auto_mem char *ref = worktree_ref(w->all->origin, w->name, side);
    struct git g = { w->all->origin, w->all->git, .finishes = true };
    return git_run(g,
                   to ? GIT_WORDS("update-ref", ref, to->hex) : GIT_WORDS("update-ref", "-d", ref),
                   NULL, err);
}

int worktree_save(const struct worktree *w, struct error *err) {
    auto_mem char *file = paths_resolve(w->notes, "record.json");
    if (set_ref(w, "base", &w->base, err) < 0 || set_ref(w, "work", &w->work, err) < 0)
        return -1;
    jv record = JV_OBJECT(jv_string("base"), jv_string(w->base.hex), jv_string("work"),
                          jv_string(w->work.hex), jv_string("checked_out"), jv_bool(w->checked_out),
                          jv_string("temporary"), jv_bool(w->temporary), jv_string("applied"),
                          jv_bool(w->applied));
    json_set(&record, "start", jv_string(w->start.hex));
    json_set(&record, "branch", w->branch ? jv_string(w->branch) : jv_invalid());
    return store_write(file, record, err);
}

/* For cp and rm, which know more about files than we need to. */
static int run_in(const char *folder, char *const argv[], struct span input, struct error *err) {
    auto_capture struct capture c = { input };
    if (capture_run((struct proc_spec){ argv, .cwd = folder }, &c, err) < 0)
        return -1;
    struct span said = buf_span(&c.errors), line = said;
    span_split(&said, '\n', &line);
    return c.status ? fail(err, ERR_IO, "%.*s", SPAN_ARG(line)) : 0;
}

/* Build tools leave folders that are read-only. */
static void remove_folder(char *path) {
    char *const remove[] = { "rm", "-rf", path, NULL };
    struct error ignored;
    if (access(path, F_OK) < 0 || run_in("/", remove, span_of(""), &ignored) == 0)
        return;
    run_in("/",
           (char *[]){ "find", path, "-type", "d", "-exec", "chmod", "u+rwx", "{}", ";", NULL },
           span_of(""), &ignored);
    run_in("/", remove, span_of(""), &ignored);
}

static void remove_checkout(const struct worktree *w) {
    remove_folder(w->path);
    if (w->all->git && !w->is_copy)
        git_run((struct git){ w->all->origin, .finishes = true },
                GIT_WORDS("worktree", "remove", "--force", "--force", w->path), NULL,
                &(struct error){ 0 });
}

void worktree_remove(struct worktree *w) {
    auto_mem char *record = paths_resolve(w->notes, "record.json"),
                  *trust = store_path(w->path, "");
    unlink(record);
    remove_checkout(w);
    if (w->all->git && !w->is_copy) {
        set_ref(w, "base", NULL, &(struct error){ 0 });
        set_ref(w, "work", NULL, &(struct error){ 0 });
    }
    remove_folder(trust);
    remove_folder(w->notes);
    drop_fd(&w->hold);
    free(take_mem(&w->branch));
    w->checked_out = w->applied = false;
}

static int hold(struct worktree *w, struct error *err) {
    return (w->hold = file_lock_folder(w->notes, err)) < 0 ? -1 : 0;
}

/* Work that is checked out again may have a file of that name, or a link that cp would follow. */
static bool is_vacant(const struct worktree *w, struct span below) {
    auto_mem char *path = mem_format("%s/%.*s", w->path, SPAN_ARG(below));
    struct stat st;
    for (char *slash = path + strlen(w->path); (slash = strchr(slash + 1, '/')) && slash[1];) {
        *slash = '\0';
        if (lstat(path, &st) == 0 && !S_ISDIR(st.st_mode))
            return false;
        *slash = '/';
    }
    if (span_ends(below, "/"))
        path[strlen(path) - 1] = '\0';
    return lstat(path, &st) < 0;
}

static int copy_ignored(const struct worktree *w, jv settings, struct error *err) {
    static const char *const listing[] = {
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"
    };
    auto_jv jv named = settings_get(settings, "worktree_copy");
    auto_mem const char **words =
        mem_new(sizeof listing + sizeof agent_files + (json_length(named) + 1) * sizeof *words);
    const char **rest =
        mempcpy(mempcpy(words, listing, sizeof listing), agent_files, sizeof agent_files);
    for (size_t i = 0; i < json_length(named); i++)
        rest[i] = json_str_at(named, i);
    auto_buf struct buf found = { 0 }, paths = { 0 };
    if (git_run(worktrees_git(w->all), words, &found, err) < 0)
        return -1;
    for (struct span left = buf_span(&found), path; span_split(&left, '\0', &path);)
        if (is_vacant(w, path))
            buf_printf(&paths, "%.*s%c", SPAN_ARG(path), '\0');
    char *copy[] = { "xargs",     "-0", "cp",    "-a", "--reflink=auto",
                     "--parents", "-t", w->path, "--", NULL };
    return paths.len ? run_in(w->all->origin, copy, buf_span(&paths), err) : 0;
}

/* Its HEAD and index are the origin's HEAD, so that what was uncommitted stays so. */
static int check_out(struct worktree *w, jv settings, struct error *err) {
    struct git origin = { w->all->origin, .finishes = true, .tolerated = 1 }, own = { w->path };
    auto_buf struct buf folder = { 0 };
    struct oid head;
    if (git_name(origin, GIT_WORDS("rev-parse", "-q", "--verify", "HEAD"), &head, err) < 0 ||
        (!head.hex[0] && git_commit(worktrees_git(w->all), w->base.hex, NULL, &head, err) < 0))
        return -1;
    w->start = head;
    origin.tolerated = 0;
    if (git_run(origin,
                GIT_WORDS("worktree", "add", "-qf", "--detach", "--no-checkout", w->path, head.hex),
                NULL, err) < 0 ||
        git_run(own, GIT_WORDS("rev-parse", "--absolute-git-dir"), &folder, err) < 0 ||
        git_run(own, GIT_WORDS("read-tree", "--reset", "-u", w->work.hex), NULL, err) < 0)
        return -1;
    auto_mem char *index = mem_format("%.*s/index", SPAN_ARG(span_trim(buf_span(&folder))));
    auto_mem char *kept = paths_resolve(w->notes, "index");
    if (git_copy_index(index, kept, err) < 0)
        return -1;
    /* Nobody has touched the files, so git need not read again those that are as new as the index.
     */
    utimensat(AT_FDCWD, index, (struct timespec[]){ { 0, UTIME_OMIT }, { time(NULL) + 2 } }, 0);
    if (git_run(own, GIT_WORDS("read-tree", "-m", "-i", head.hex), NULL, err) < 0 ||
        copy_ignored(w, settings, err) < 0)
        return -1;
    return git_check_helpers(own, err);
}

int worktree_make(struct worktree *w, const struct oid *base, jv settings, struct error *err) {
    auto_buf struct buf changed = { 0 };
    /* A new workspace would pin them as it finds them. */
    if (pins_accept(w->all->origin, true, &changed, err) < 0)
        return -1;
    if (changed.len)
        return fail(err, ERR_POLICY,
                    "files that hooks or servers run have changed; review them, then run 'agent "
                    "trust':\n%s",
                    buf_str(&changed));
    if (base && access(w->notes, F_OK) == 0)
        worktree_remove(w);
    if (base && access(w->path, F_OK) == 0)
        return fail(err, ERR_BUSY, "'%s' is in the way; move it, or choose another name", w->path);
    if (base)
        w->base = w->work = *base;
    w->applied = false;
    w->checked_out = true;
    if (hold(w, err) == 0 && check_out(w, settings, err) == 0 && worktree_save(w, err) == 0)
        return 0;
    w->checked_out = false;
    if (base)
        worktree_remove(w);
    else
        remove_checkout(w);
    return fail_context(err, "cannot make the worktree '%s', and nothing was changed", w->name);
}

int worktree_make_copy(struct worktree *w, struct error *err) {
    char *const copy[] = { "cp", "-aT", "--reflink=auto", w->all->origin, w->path, NULL };
    w->is_copy = true;
    if (hold(w, err) == 0 && run_in("/", copy, span_of(""), err) == 0)
        return 0;
    worktree_remove(w);
    return fail_context(err, "cannot copy the workspace, and nothing was changed");
}

int worktree_enter(struct worktree *w, const struct worktrees *all, const char *name, bool resumes,
                   jv settings, struct error *err) {
    bool temporary = w->temporary, found = worktree_find(w, all, name, err) == 0;
    if (!found && err->kind != ERR_NOT_FOUND)
        return -1;
    if (worktree_is_held(w))
        return fail(err, ERR_BUSY, "the name '%s' is in use by an agent at work; choose another",
                    name);
    w->temporary = temporary;
    if (found && !w->applied && resumes)
        return w->checked_out ? worktree_save(w, err) : worktree_make(w, NULL, settings, err);
    if (found && !w->applied)
        return fail(
            err, ERR_BUSY,
            "the name '%s' is in use; go on there with 'agent -w %s -c', take its work with "
            "'agent apply %s', or drop it with 'agent apply --discard %s'",
            name, name, name, name);
    struct oid base;
    return worktrees_snapshot(all, &base, err) < 0 ? -1 : worktree_make(w, &base, settings, err);
}

char *worktree_folder(const struct worktree *w, const char *cwd) {
    auto_mem char *real = file_canonical(cwd);
    bool inside = paths_within(real, w->all->origin);
    auto_mem char *named = mem_format("%s%s", w->path, inside ? real + strlen(w->all->origin) : "");
    auto_mem char *folder = file_canonical(named); /* a tool may have left a link there */
    bool usable =
        paths_within(folder, w->path) && file_make_folder(folder, 0777, &(struct error){ 0 }) == 0;
    return usable ? take_mem(&folder) : mem_strdup(w->path);
}

int worktree_snapshot(struct worktree *w, struct error *err) {
    auto_mem char *index = paths_resolve(w->notes, "index");
    if (!w->checked_out)
        return 0;
    if (git_snapshot((struct git){ w->path, w->all->git, w->all->index }, index, &w->work, err) < 0)
        return fail_context(err, "cannot read the work in '%s', which is kept", w->path);
    return 0;
}

bool worktree_has_repository(const struct worktree *w) {
    auto_buf struct buf entries = { 0 };
    struct error ignored;
    if (!w->checked_out)
        return false;
    if (git_run(worktrees_git(w->all), GIT_WORDS("ls-tree", "-rdz", w->work.hex), &entries,
                &ignored) < 0)
        return true;
    for (struct span rest = buf_span(&entries), entry, kind; span_split(&rest, '\0', &entry);) {
        if (!span_split(&entry, '\t', &kind) || !span_starts(kind, "160000 "))
            continue;
        auto_mem char *path = mem_format("%s/%.*s", w->path, SPAN_ARG(entry));
        auto_folder struct folder f = { 0 };
        if (folder_read(path, true, &f, &ignored) < 0 || f.count)
            return true;
    }
    return false;
}

/* The newest of the commits that only its HEAD has, or empty. The repository is asked, since the
 * checkout may be gone, and its .git is the tools' to write. */
static int find_commits(const struct worktree *w, struct oid *out, struct error *err) {
    auto_buf struct buf list = { 0 }, entry = { 0 };
    struct git g = worktrees_git(w->all);
    *out = (struct oid){ 0 };
    if (!w->checked_out)
        return 0;
    if (git_run(g, GIT_WORDS("worktree", "list", "--porcelain", "-z"), &list, err) < 0)
        return -1;
    buf_printf(&entry, "worktree %s%cHEAD ", w->path, '\0');
    const char *at = memmem(buf_str(&list), list.len, buf_str(&entry), entry.len);
    const char *head = at ? at + entry.len : "";
    if (!head[strspn(head, "0")] || strcmp(head, w->start.hex) == 0)
        return 0;
    return git_name(g,
                    GIT_WORDS("rev-list", "-1", head, "--not", "--branches", "--tags", "--remotes",
                              w->start.hex[0] ? w->start.hex : NULL),
                    out, err);
}

bool worktree_has_commits(const struct worktree *w) {
    struct oid tip;
    return find_commits(w, &tip, &(struct error){ 0 }) < 0 || tip.hex[0];
}

int worktree_keep_commits(struct worktree *w, struct error *err) {
    struct oid tip;
    int status = find_commits(w, &tip, err);
    auto_mem char *branch = tip.hex[0] ? mem_format("agent-%s-%.7s", w->name, tip.hex) : NULL;
    struct git g = { w->all->origin, w->all->git, .finishes = true };
    if (status < 0 || (branch && git_run(g, GIT_WORDS("branch", branch, tip.hex), NULL, err) < 0))
        return fail_context(err, "cannot give a branch to the commits in '%s', which is kept",
                            w->path);
    if (branch) {
        free(w->branch);
        w->branch = take_mem(&branch);
    }
    return 0;
}

int worktree_shelve(struct worktree *w, struct error *err) {
    if (worktree_keep_commits(w, err) < 0)
        return -1;
    w->temporary = false;
    w->checked_out = worktree_has_repository(w);
    w->applied = w->applied && !w->checked_out;
    if (worktree_save(w, err) < 0)
        return -1;
    if (!w->checked_out)
        remove_checkout(w);
    return 0;
}

void worktree_free(struct worktree *w) {
    drop_fd(&w->hold);
    free(w->name);
    free(w->path);
    free(w->notes);
    free(w->branch);
    *w = (struct worktree)WORKTREE_NONE;
}
