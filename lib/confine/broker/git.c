/* Keeps tools from leaving behind what the user's git would run: hooks, and settings such as
 * core.pager. Such a change waits for the user, or is refused, so that the command fails and the
 * repository is as it was. The broker hears only of tools' changes, so it never touches the user's.
 */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/asking.h"
#include "confine/broker/denials.h"
#include "confine/git/commands.h"
#include "confine/plan/repository.h"
#include "glob/glob.h"
#include "grant/grant.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"
#include "os/files.h"
#include "text/encode.h"

enum role {
    ROLE_NONE,
    ROLE_CONFIG,
    ROLE_HOOK,
    ROLE_HOOKS_FOLDER,
    ROLE_COMMONDIR, /* names the folder whose hooks and config count */
    ROLE_DOT_GIT,   /* a folder, or a file that names one */
};

/* A new file cannot be judged until it has been written. */
struct unchecked {
    struct unchecked *next;
    enum role role;
    int folder, watch;
    char *name;
};

/* A file's times can be a tick behind the clock. */
static bool is_in_earlier_repository(const struct policy *p, const char *path) {
    enum { TICK_MS = 10, NS_PER_MS = 1000000 };
    const char *git = strstr(path, "/.git/");
    auto_mem char *folder = git ? span_dup(span_between(path, git + strlen("/.git"))) : NULL;
    struct timespec birth;
    return folder && os_stat_birth(AT_FDCWD, folder, &(struct stat){ 0 }, &birth) == 0 &&
           birth.tv_sec && state_time(birth) / NS_PER_MS < p->planned_ms - TICK_MS;
}

/* Test suites make hooks in temporary folders and caches, where the user runs no git. But a
 * repository that was in /tmp before us may be the user's. */
static bool is_guarded(const struct policy *p, const char *path) {
    const struct rule *rule = policy_rule(p, path);
    return rule->guarded || (rule->access == ACCESS_WRITE && !paths_within(path, p->cache) &&
                             is_in_earlier_repository(p, path));
}

static char *parent_of(const char *path) {
    return span_dup(span_between(path, strrchr(path, '/')));
}

static enum role role_of(const char *path) {
    for (const char *hooks = path; (hooks = strstr(hooks, "/hooks")); hooks++) {
        const char *rest = hooks + strlen("/hooks");
        auto_mem char *above = !*rest || *rest == '/' ? span_dup(span_between(path, hooks)) : NULL;
        if (above && git_is_folder(above, NULL))
            return !*rest                                ? ROLE_HOOKS_FOLDER
                   : span_ends(span_of(rest), ".sample") ? ROLE_NONE
                                                         : ROLE_HOOK;
    }
    const char *name = strrchr(path, '/') + 1;
    bool common = strcmp(name, "commondir") == 0;
    if (strcmp(name, ".git") == 0)
        return ROLE_DOT_GIT;
    if (!common && strcmp(name, "config") != 0 && strcmp(name, "config.worktree") != 0)
        return ROLE_NONE;
    auto_mem char *folder = parent_of(path);
    return !git_is_folder(folder, name) ? ROLE_NONE : common ? ROLE_COMMONDIR : ROLE_CONFIG;
}

__attribute__((format(printf, 2, 3))) static long object_to(const struct request *r,
                                                            const char *format, ...) {
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    long verdict = asking_hold(r, GRANT_GIT_HOOKS, text.data);
    if (verdict != -EACCES)
        return verdict;
    auto_mem char *sentence = mem_format("refused %s; --allow-git-hooks would allow it", text.data);
    denials_note(r->broker->denials, r->child, DENIED_GIT, sentence);
    return -EPERM;
}

/* For a folder that is about to be a repository's, by a move or by gaining its last part. */
static long admit_folder(const struct request *r, const char *folder, const char *becomes) {
    auto_jv jv commands = git_commands_in_folder(folder);
    const char *name = git_commands_added(jv_invalid(), commands);
    return name
               ? object_to(r, "to make %s a repository with %s, which git would run", becomes, name)
               : 0;
}

static long admit_tree(const struct request *r, const char *folder, const char *becomes) {
    auto_listing struct listing listing;
    if (!listing_open(&listing, AT_FDCWD, folder, O_NOFOLLOW))
        return 0;
    long refusal = git_is_folder(folder, NULL) ? admit_folder(r, folder, becomes) : 0;
    for (const struct dirent *entry; !refusal && (entry = listing_next(&listing));) {
        if (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN)
            continue;
        auto_mem char *below = mem_format("%s/%s", folder, entry->d_name);
        refusal = admit_tree(r, below, becomes);
    }
    return refusal;
}

static long admit_until_written(const struct request *r, const char *path, enum role role) {
    struct broker *b = r->broker;
    if (!b->git_watching && (b->git_events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) >= 0) {
        fcntl(b->git_events, F_SETOWN, getpid());
        fcntl(b->git_events, F_SETFL, O_NONBLOCK | O_ASYNC);
        b->git_watching = true;
    }
    auto_mem char *parent = parent_of(path);
    auto_fd int folder = os_hold(AT_FDCWD, parent, O_DIRECTORY);
    int watch =
        inotify_add_watch(b->git_events, fd_name(folder).text, IN_CLOSE_WRITE | IN_MOVED_TO);
    if (watch < 0)
        return object_to(r, "to write %s, which cannot be checked (%m)", path);
    struct unchecked *u = mem_new(sizeof *u);
    *u = (struct unchecked){ b->unchecked, role, take_fd(&folder), watch,
                             mem_strdup(strrchr(path, '/') + 1) };
    b->unchecked = u;
    return 0;
}

static long admit_config(const struct request *r, const struct change *c) {
    if (c->kind == CHANGE_CREATE)
        return admit_until_written(r, c->path, ROLE_CONFIG);
    if (c->kind != CHANGE_RENAME)
        return object_to(r, "to change %s in place, where it cannot be checked; use git config",
                         c->path);
    struct stat info;
    if (lstat(c->from, &info) < 0 || !S_ISREG(info.st_mode) || info.st_nlink > 1)
        return object_to(r, "to make %s a link", c->path);
    auto_jv jv before = git_commands_in_config(c->path), now = git_commands_in_config(c->from);
    const char *key = git_commands_added(before, now);
    return key ? object_to(r, "to put %s in %s, which git would run", key, c->path) : 0;
}

/* Git LFS installs its hooks in passing and ignores a failure, after which a push would lack its
 * objects. Git copies the user's templates. */
static bool installs_known_hooks(const struct request *r) {
    auto_mem char *program = request_program(r);
    return program &&
           (span_ends(span_of(program), "/git-lfs") ||
            (span_ends(span_of(program), "/git") && json_length(r->broker->policy->git_templates)));
}

static long admit_mode(const struct request *r, const char *hook) {
    int call = r->call.data.nr;
    uint64_t mode = request_arg(r, call == SCMP_SYS(chmod) || call == SCMP_SYS(fchmod) ? 1 : 2);
    struct stat info;
    if (stat(hook, &info) == 0 && S_ISREG(info.st_mode) && mode & 0111 && !(info.st_mode & 0111))
        return object_to(r, "to switch on the git hook %s", hook);
    return 0;
}

static long admit_dot_git(const struct request *r, const struct change *c) {
    struct stat info = { 0 };
    if (c->kind == CHANGE_RENAME)
        lstat(c->from, &info);
    if (c->kind == CHANGE_SYMLINK || c->kind == CHANGE_LINK || S_ISLNK(info.st_mode))
        return object_to(r, "to make %s a link", c->path);
    if (S_ISDIR(info.st_mode))
        return git_is_folder(c->from, NULL) ? 0 : admit_folder(r, c->from, c->path);
    return admit_until_written(r, c->path, ROLE_DOT_GIT);
}

static long admit_by_role(const struct request *r, const struct change *c) {
    enum role role = role_of(c->path);
    if (c->kind == CHANGE_MODE)
        return role == ROLE_HOOK ? admit_mode(r, c->path) : 0;
    if (role == ROLE_NONE || c->kind == CHANGE_MKDIR)
        return 0;
    if (role == ROLE_CONFIG)
        return admit_config(r, c);
    if (role == ROLE_DOT_GIT)
        return admit_dot_git(r, c);
    bool expected =
        role == ROLE_HOOK ? installs_known_hooks(r) : glob_any("*/worktrees/*/commondir", c->path);
    if (expected && c->kind == CHANGE_CREATE)
        return admit_until_written(r, c->path, role);
    return object_to(r,
                     role == ROLE_HOOK ? "to write the git hook %s"
                                       : "to replace %s, which leads git to its hooks",
                     c->path);
}

static long admit_arrival(const struct request *r, const struct change *c) {
    const struct policy *p = r->broker->policy;
    if (!is_guarded(p, c->path))
        return 0;
    const char *name = strrchr(c->path, '/') + 1;
    bool moves = c->kind == CHANGE_RENAME;
    long refusal = 0;
    if (moves && !is_guarded(p, c->from))
        refusal = admit_tree(r, c->from, c->path);
    if (!refusal && glob_any("HEAD|objects|refs|commondir", name)) {
        auto_mem char *folder = parent_of(c->path);
        if (!git_is_folder(folder, NULL) && git_is_folder(folder, name))
            refusal = admit_folder(r, folder, folder);
    }
    return refusal ? refusal : admit_by_role(r, c);
}

long broker_git_admit(const struct request *r, const struct change *c) {
    const struct policy *p = r->broker->policy;
    if (p->git_hooks || asking_was_allowed(r, GRANT_GIT_HOOKS) || c->kind == CHANGE_REMOVE ||
        c->kind == CHANGE_OWNER || c->kind == CHANGE_DETAILS)
        return 0;
    if (c->kind == CHANGE_LINK && is_guarded(p, c->from) && role_of(c->from) != ROLE_NONE)
        return object_to(r, "to make a second name for %s, by which it could be changed", c->from);
    if (c->kind != CHANGE_EXCHANGE)
        return admit_arrival(r, c);
    long refusal = admit_arrival(r, &(struct change){ CHANGE_RENAME, c->path, c->from });
    return refusal ? refusal
                   : admit_arrival(r, &(struct change){ CHANGE_RENAME, c->from, c->path });
}

/* The quarantine: what was let through to be written, and turns out to run something. */

static bool is_users_template(const struct policy *p, const char *hook) {
    const char *folder;
    for (size_t i = 0; (folder = json_str_at(p->git_templates, i)); i++) {
        auto_mem char *template = mem_format("%s/hooks%s", folder, strrchr(hook, '/'));
        auto_buf struct buf theirs = { 0 }, ours = { 0 };
        struct error ignored;
        if (file_read(template, LIMIT_TEXT_FILE, &theirs, &ignored) == 0 &&
            file_read(hook, LIMIT_TEXT_FILE, &ours, &ignored) == 0 &&
            span_equal(buf_span(&theirs), buf_span(&ours)))
            return true;
    }
    return false;
}

static bool is_harmless(const struct broker *b, const char *path, enum role role) {
    struct stat info;
    auto_mem char *folder = parent_of(path);
    if (lstat(path, &info) < 0 || S_ISDIR(info.st_mode))
        return true;
    if (!S_ISREG(info.st_mode))
        return false;
    if (role == ROLE_CONFIG) {
        auto_jv jv commands = git_commands_in_config(path);
        return json_length(commands) == 0;
    }
    if (role == ROLE_HOOK && git_is_lfs_hook(path)) {
        auto_mem char *news = mem_format("Git LFS installed its hooks in %s", folder);
        denials_note(b->denials, 0, DENIED_GIT, news);
        return true;
    }
    if (role == ROLE_HOOK)
        return is_users_template(b->policy, path);
    auto_mem char *target = repository_pointer(path, role == ROLE_DOT_GIT ? "gitdir:" : "");
    return !target || is_guarded(b->policy, target) ||
           policy_rule(b->policy, target)->access != ACCESS_WRITE;
}

/* The note that takes the file's place is no valid config or pointer, so git stops, where without a
 * filter or a hook that it was meant to have it would go on. */
static void quarantine(const struct broker *b, const struct unchecked *u, const char *path) {
    auto_mem char *name = mem_format("%s.quarantined-%.8s", u->name, id_token().text);
    auto_mem char *kept = mem_format("%s%s", path, name + strlen(u->name));
    auto_buf struct buf line = { 0 };
    struct error ignored;
    if (renameat(u->folder, u->name, u->folder, name) < 0) {
        buf_printf(&line, "git would run what %s says, and it cannot be quarantined: %m", path);
    } else {
        buf_printf(&line,
                   "quarantined %s, since git would run what it says; the user can restore "
                   "it with: mv",
                   path);
        shell_add_word(&line, kept);
        shell_add_word(&line, path);
    }
    denials_note(b->denials, 0, DENIED_GIT, line.data);
    buf_putc(&line, '\n');
    auto_fd int note = openat(u->folder, u->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    fd_write(note, buf_span(&line), &ignored);

    auto_mem char *state = paths_in(PLACE_STATE, NULL),
                  *log = paths_resolve(state, "quarantine.log");
    file_make_folder(state, 0700, &ignored);
    auto_fd int fd = open(log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    fd_write(fd, buf_span(&line), &ignored);
}

/* With no event, all of them. */
static void check_written(struct broker *b, const struct inotify_event *event) {
    for (struct unchecked **at = &b->unchecked, *u; (u = *at);) {
        if (event && (event->wd != u->watch || !event->len || strcmp(event->name, u->name) != 0)) {
            at = &u->next;
            continue;
        }
        *at = u->next;
        auto_mem char *folder = fd_path(u->folder), *path = paths_resolve(folder, u->name);
        if (!is_harmless(b, path, u->role))
            quarantine(b, u, path);
        close(u->folder);
        free(u->name);
        free(u);
    }
}

void broker_git_check(struct broker *b, bool all) {
    _Alignas(struct inotify_event) char bytes[4 * KIB];
    for (ssize_t got; b->git_watching && (got = read(b->git_events, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + got;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            check_written(b, event->mask & IN_Q_OVERFLOW ? NULL : event);
            at += sizeof *event + event->len;
        }
    }
    if (all)
        check_written(b, NULL);
}
