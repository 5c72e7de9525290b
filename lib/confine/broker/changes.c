#include "confine/broker/changes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/denials.h"
#include "confine/broker/interrupts.h"
#include "confine/broker/yarn.h"
#include "confine/plan/cache.h"
#include "confine/plan/home.h"
#include "confine/plan/repository.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"

enum { MOST_LINKS = 40, NONE = -1 };

/* Which arguments name a path: a folder's descriptor, or NONE for the current one, and the text. */
struct operand {
    int folder, text;
};

static const struct form {
    int call;
    enum change_kind kind;
    struct operand path, from;
    int flags; /* which argument holds them; 0: none */
} forms[] = {
    { SCMP_SYS(openat), CHANGE_WRITE, { 0, 1 }, .flags = 2 },
    { SCMP_SYS(openat2), CHANGE_WRITE, { 0, 1 }, .flags = 2 },
    { SCMP_SYS(open), CHANGE_WRITE, { NONE, 0 }, .flags = 1 },
    { SCMP_SYS(creat), CHANGE_WRITE, { NONE, 0 } },
    { SCMP_SYS(unlinkat), CHANGE_REMOVE, { 0, 1 } },
    { SCMP_SYS(unlink), CHANGE_REMOVE, { NONE, 0 } },
    { SCMP_SYS(rmdir), CHANGE_REMOVE, { NONE, 0 } },
    { SCMP_SYS(mkdirat), CHANGE_MKDIR, { 0, 1 } },
    { SCMP_SYS(mkdir), CHANGE_MKDIR, { NONE, 0 } },
    { SCMP_SYS(mknodat), CHANGE_CREATE, { 0, 1 } },
    { SCMP_SYS(mknod), CHANGE_CREATE, { NONE, 0 } },
    { SCMP_SYS(symlinkat), CHANGE_SYMLINK, { 1, 2 } },
    { SCMP_SYS(symlink), CHANGE_SYMLINK, { NONE, 1 } },
    { SCMP_SYS(linkat), CHANGE_LINK, { 2, 3 }, { 0, 1 }, 4 },
    { SCMP_SYS(link), CHANGE_LINK, { NONE, 1 }, { NONE, 0 } },
    { SCMP_SYS(renameat2), CHANGE_RENAME, { 2, 3 }, { 0, 1 }, 4 },
    { SCMP_SYS(renameat), CHANGE_RENAME, { 2, 3 }, { 0, 1 } },
    { SCMP_SYS(rename), CHANGE_RENAME, { NONE, 1 }, { NONE, 0 } },
};

static const struct form *form_of(int call) {
    for (const struct form *f = forms; f < forms + COUNT_OF(forms); f++)
        if (f->call == call)
            return f;
    return NULL;
}

static bool opens_to_change(uint64_t flags) {
    return flags & (O_ACCMODE | O_CREAT | O_TRUNC);
}

static bool is_bare_read(uint64_t flags) {
    return !opens_to_change(flags) &&
           !(flags & (O_DIRECTORY | O_PATH | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW));
}

bool changes_include(const struct broker *b, const struct seccomp_data *call) {
    const struct form *f = form_of(call->nr);
    return f && (f->kind != CHANGE_WRITE || !f->flags || call->nr == SCMP_SYS(openat2) ||
                 opens_to_change(call->args[f->flags]) || is_bare_read(call->args[f->flags]) ||
                 b->serves_yarn || b->policy->unviewable.count);
}

/* Where a path that the caller gave leads. */
struct target {
    char *path;  /* NULL if it leads nowhere, and so the call will fail */
    mode_t mode; /* 0: nothing is there */
};

static void target_free(struct target *t) {
    free(t->path);
}

#define auto_target __attribute__((cleanup(target_free)))

/* Cuts text in two, and returns the last name. What stays is the folder, with its slash. */
static char *split(char *text) {
    for (size_t len = strlen(text); len > 1 && text[len - 1] == '/';)
        text[--len] = '\0';
    char *start = strrchr(text, '/') ? strrchr(text, '/') + 1 : text;
    char *name = mem_strdup(start);
    *start = '\0';
    return name;
}

/* Overwrites text, which has room for PATH_MAX. */
static struct target resolve(const struct request *r, int base, char *text, bool follow) {
    for (int links = 0; links < MOST_LINKS; links++) {
        auto_mem char *name = split(text);
        auto_fd int folder = request_path(r, base, text[0] ? text : ".", true);
        auto_mem char *parent = folder < 0 ? NULL : fd_path(folder);
        struct stat st = { 0 };
        if (!parent || parent[0] != '/' || !name[0] || strcmp(name, ".") == 0 ||
            strcmp(name, "..") == 0 ||
            (fstatat(folder, name, &st, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT))
            break;
        if (!follow || !S_ISLNK(st.st_mode))
            return (struct target){ mem_format("%s/%s", parent[1] ? parent : "", name),
                                    st.st_mode };
        char link[PATH_MAX];
        ssize_t len = readlinkat(folder, name, link, sizeof link - 1);
        if (len <= 0 || snprintf(text, PATH_MAX, "%s%s%.*s", link[0] == '/' ? "" : parent,
                                 link[0] == '/' ? "" : "/", (int)len, link) >= PATH_MAX)
            break;
    }
    return (struct target){ 0 };
}

/* rooted is for RESOLVE_IN_ROOT, under which an absolute path starts at the folder too. */
static struct target target_of(const struct request *r, struct operand o, bool follow,
                               bool rooted) {
    char text[PATH_MAX];
    errno = 0;
    int failed = request_string(r, o.text, text, sizeof text);
    if (failed == -EFAULT &&
        (errno == EPERM || errno == EACCES)) /* a program that cannot be read */
        recorder_missed(&r->broker->recorder);
    if (failed || strcmp(text, "/dev/null") == 0)
        return (struct target){ 0 };
    size_t skipped = rooted ? strspn(text, "/") : 0;
    memmove(text, text + skipped, strlen(text + skipped) + 1);
    return resolve(r, o.folder == NONE ? AT_FDCWD : request_int(r, o.folder), text, follow);
}

long changes_admit(struct request *r, const struct change *c) {
    long refusal = broker_origin_admit(r, c);
    refusal = refusal ? refusal : broker_git_admit(r, c);
    return refusal ? refusal : broker_journal(r, c);
}

/* Programs whose work is to show or copy a file. */
#define VIEWERS                                                                                    \
    "ag awk base32 base64 bat cat cmp column comm cp cut dd diff fold gawk grep head hexdump jq "  \
    "less mawk more nl od paste pr rev rg sed sort strings tac tail uniq xxd yq"

static bool caller_is(const struct request *r, const char *programs) {
    auto_mem char *program = request_program(r);
    return program && word_among(basename(program), programs);
}

/* rg tries every file in passing, and names those that it could not read. */
static long refuse_by_rule(struct request *r, const char *path) {
    if (!caller_is(r, "rg"))
        denials_note(r->broker->denials, r->child, DENIED_RULE, path);
    return -EACCES;
}

/* git cannot commit or switch branches without hashing the files that it tracks, whose history has
 * them anyway. It may, unless it was asked to show them. */
static bool git_may_hash(const struct request *r, const char *path) {
    const char *workspace = r->broker->policy->workspace;
    auto_mem char *arguments = mem_format("/proc/%u/cmdline", r->call.pid);
    auto_mem char *dot_git = paths_resolve(workspace, ".git");
    auto_buf struct buf line = { 0 }, index = { 0 };
    if (!caller_is(r, "git") || !paths_within(path, workspace) ||
        file_read(arguments, LIMIT_TEXT_FILE, &line, &(struct error){ 0 }) < 0)
        return false;
    for (struct span rest = buf_span(&line), word; span_split(&rest, '\0', &word);)
        if (word_among(word.ptr, "annotate blame diff diff-files diff-index difftool grep"))
            return false;
    auto_mem char *linked = repository_pointer(dot_git, "gitdir:");
    auto_mem char *file = paths_resolve(linked ? linked : dot_git, "index");
    const char *name = path + strlen(workspace) + 1;
    struct stat st;
    if (stat(file, &st) < 0 || !S_ISREG(st.st_mode) ||
        file_read(file, LIMIT_RECORD, &index, &(struct error){ 0 }) < 0)
        return false;
    /* An entry's name follows the low byte of its length, and ends with NUL. */
    auto_buf struct buf entry = { 0 };
    buf_printf(&entry, "%c%s", (int)(strlen(name) & 0xff), name);
    return memmem(buf_str(&index), index.len, buf_str(&entry), entry.len + 1) != NULL;
}

static bool is_denied(const struct request *r, const char *path) {
    const struct policy *p = r->broker->policy;
    return path_set_has(&p->unviewable, path) &&
           (path_set_has(&p->unreadable, path) ? !git_may_hash(r, path) : caller_is(r, VIEWERS));
}

static long admit(struct request *r, struct change c) {
    const struct path_set *denied = &r->broker->policy->unreadable;
    if (c.from && (path_set_loses(denied, c.from, c.path) ||
                   (c.kind == CHANGE_EXCHANGE && path_set_loses(denied, c.path, c.from))))
        return refuse_by_rule(r, c.from);
    /* Python keeps bytecode beside what it reads, where it can. */
    if (policy_rule(r->broker->policy, c.path)->access < ACCESS_DEVICE &&
        !glob_any("*/__pycache__*|/proc/*|/sys/*", c.path))
        denials_note(r->broker->denials, r->child, DENIED_TRIED, c.path);
    long refusal = changes_admit(r, &c);
    return refusal ? refusal : REQUEST_PROCEED;
}

/* False if it is none of the user's files for git that the policy opens by name. */
static bool give_git_config(struct request *r, struct operand o) {
    struct broker *b = r->broker;
    char text[PATH_MAX];
    struct stat info;
    if (!b->policy->home || request_string(r, o.text, text, sizeof text) < 0 || text[0] != '/' ||
        !(json_includes(b->policy->git_configs, text) ||
          glob_any("*/.gitconfig|*/git/config|*/git/ignore|*/git/attributes|*/.gitignore_global",
                   text)))
        return false;
    auto_mem char *path = realpath(text, NULL);
    if (!path || stat(path, &info) < 0 || !S_ISREG(info.st_mode) || is_denied(r, path))
        return false;
    if (policy_rule(b->policy, path)->closed &&
        memcmp(&info.st_ctim, &b->git_config_time, sizeof info.st_ctim) != 0) {
        policy_refresh(b->policy); /* it may be new */
        b->git_config_time = info.st_ctim;
    }
    const struct rule *rule = policy_rule(b->policy, path);
    auto_fd int fd = home_is_plain_settings(rule) && strcmp(rule->path, path) == 0
                         ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                         : -1;
    auto_mem char *opened = fd < 0 ? NULL : fd_path(fd);
    return opened && strcmp(opened, path) == 0 && request_give(r, fd, false) >= 0;
}

static long serve_open(struct request *r, const struct form *f) {
    struct open_how how = { O_WRONLY | O_CREAT | O_TRUNC };
    if (f->call == SCMP_SYS(openat2) && request_bytes(r, f->flags, &how, sizeof how) < 0)
        return REQUEST_PROCEED;
    if (f->call != SCMP_SYS(openat2) && f->flags)
        how.flags = request_arg(r, f->flags);
    bool bare = f->call != SCMP_SYS(openat2) && is_bare_read(how.flags);
    if (bare && give_git_config(r, f->path))
        return REQUEST_ANSWERED;
    bool reads = f->call != SCMP_SYS(openat2) && !opens_to_change(how.flags);
    long verdict = reads && r->broker->serves_yarn ? yarn_open(r, f->path.text) : REQUEST_PROCEED;
    if (verdict != REQUEST_PROCEED)
        return verdict;
    if (reads && !r->broker->policy->unviewable.count && !interrupts_guards(r))
        return REQUEST_PROCEED;
    bool creates = how.flags & O_CREAT, only_new = creates && how.flags & O_EXCL;
    auto_target struct target t = target_of(r, f->path, !only_new && !(how.flags & O_NOFOLLOW),
                                            how.resolve & RESOLVE_IN_ROOT);
    interrupts_may_block(r, S_ISFIFO(t.mode) && !(how.flags & O_NONBLOCK));
    if (t.path && S_ISREG(t.mode) && (how.flags & O_ACCMODE) != O_WRONLY && !(how.flags & O_PATH) &&
        !only_new && is_denied(r, t.path))
        return refuse_by_rule(r, t.path);
    if (t.path && opens_to_change(how.flags))
        cache_seed(r->broker->policy, t.path, NULL, &r->broker->seeded);
    if (!t.path || !opens_to_change(how.flags) || how.flags & O_PATH ||
        (t.mode ? only_new : !creates))
        return REQUEST_PROCEED;
    if (S_ISCHR(t.mode) && !creates)
        return broker_terminal_name(r, t.path, (int)how.flags);
    if (t.mode && !S_ISREG(t.mode))
        return REQUEST_PROCEED;
    bool appends = (how.flags & (O_ACCMODE | O_APPEND | O_TRUNC)) == (O_WRONLY | O_APPEND);
    return admit(
        r, (struct change){ t.mode ? CHANGE_WRITE : CHANGE_CREATE, t.path, .appends = appends });
}

/* A call that is bound to fail is no change: what it names may be somebody else's work. */
long broker_change(struct request *r) {
    const struct form *f = form_of(r->call.data.nr);
    if (f->kind == CHANGE_WRITE)
        return serve_open(r, f);
    auto_target struct target t = target_of(r, f->path, false, false);
    if (!t.path)
        return REQUEST_PROCEED;
    struct change c = { f->kind, t.path };
    unsigned seeded = r->broker->seeded;
    /* Some programs' first sign of life is to make a folder that is there already. */
    if (f->kind != CHANGE_REMOVE)
        cache_seed(r->broker->policy, t.path, NULL, &r->broker->seeded);
    if (r->broker->seeded != seeded && f->kind == CHANGE_MKDIR && !t.mode &&
        access(t.path, F_OK) == 0)
        return 0; /* the seeding has made it */
    if (f->kind != CHANGE_RENAME && f->kind != CHANGE_LINK)
        return (f->kind == CHANGE_REMOVE) == (t.mode != 0) ? admit(r, c) : REQUEST_PROCEED;

    int flags = f->flags ? request_int(r, f->flags) : 0;
    bool links = f->kind == CHANGE_LINK;
    if (t.mode && (links || flags & RENAME_NOREPLACE))
        return REQUEST_PROCEED;
    auto_target struct target from =
        target_of(r, f->from, links && flags & AT_SYMLINK_FOLLOW, false);
    if (links && !from.mode) /* a file that has no name yet gets one */
        return admit(r, (struct change){ CHANGE_CREATE, t.path });
    if (!links && flags & RENAME_EXCHANGE)
        c.kind = CHANGE_EXCHANGE;
    c.from = from.path;
    return from.mode ? admit(r, c) : REQUEST_PROCEED;
}
