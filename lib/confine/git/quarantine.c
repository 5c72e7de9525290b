#include "confine/git/quarantine.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/id.h"
#include "base/mem.h"
#include "confine/confine.h"
#include "confine/git/search.h"
#include "io/fd.h"
#include "proc/capture.h"
#include "text/encode.h"
#include "text/text.h"

enum { GIT_TIMEOUT_MS = 10000 };

/* Keys whose value is a command, or leads git to one. */
static const char *const running_keys[] = {
    "alias.*",
    "filter.*",
    "include.*",
    "includeif.*",
    "hook.*",
    "pager.*",
    "protocol.*",
    "credential.*",
    "sendemail.*",
    "browser.*",
    "man.*",
    "instaweb.*",
    "difftool.*",
    "mergetool.*",
    "guitool.*",
    "core.fsmonitor",
    "core.askpass",
    "core.gitproxy",
    "init.templatedir",
    "diff.external",
    "interactive.difffilter",
    "imap.tunnel",
    "remote.*.vcs",
    "*.hookspath",
    "*.editor",
    "*.pager",
    "*command",
    "*cmd",
    "*.program",
    "*.textconv",
    "*.driver",
    "*hook",
    "*.uploadpack",
    "*.receivepack",
    "lfs.customtransfer.*",
    "lfs.extension.*",
};

static bool runs(const char *key, const char *value) {
    for (size_t i = 0; i < COUNT_OF(running_keys); i++)
        if (fnmatch(running_keys[i], key, 0) == 0)
            return true;
    return value[0] == '!' && fnmatch("submodule.*.update", key, 0) == 0;
}

static void tell(struct buf *out, const char *what, const char *command,
                 const char *const words[]) {
    auto_buf struct buf line = { 0 };
    buf_printf(
        &line,
        "[sandbox] quarantined %s, which git would run later; the user can restore it with: %s",
        what, command);
    for (; *words; words++)
        shell_add_word(&line, *words);
    plain_add(out, buf_span(&line));
    buf_putc(out, '\n');
}

static int restore(int folder, const char *leaf, const struct git_file *old) {
    if (S_ISLNK(old->mode))
        return symlinkat(buf_str(&old->bytes), folder, leaf);
    auto_fd int fd =
        openat(folder, leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old->mode & 0777);
    return fd < 0 ? -1 : fd_write(fd, buf_span(&old->bytes), &(struct error){ 0 });
}

static int open_writable(int at, const char *name) {
    int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;
    if (fstat(fd, &info) == 0 && !(info.st_mode & S_IWUSR))
        fchmod(fd, info.st_mode | S_IRWXU);
    return fd;
}

/* Moves f to a new folder in its repository, and puts old, if there was one, in its place. */
static void set_aside(const struct git_file *f, const struct git_file *old, struct buf *out) {
    const char *slash = strchr(f->name, '/'), *leaf = slash ? slash + 1 : f->name;
    auto_mem char *name = mem_format("quarantine-%.8s", id_token().text);
    auto_fd int git = open_writable(AT_FDCWD, f->folder);
    struct stat info;
    if (fstat(git, &info) < 0 || info.st_ino != f->inode || info.st_dev != f->device)
        return;
    mkdirat(git, name, 0700);
    auto_fd int from = open_writable(git, slash ? "hooks" : "."), to = open_writable(git, name);
    if (renameat(from, leaf, to, leaf) < 0) {
        auto_mem char *line = mem_format("[sandbox] git would run %s later, and it cannot be "
                                         "quarantined: %m; look at it before using git\n",
                                         f->path);
        plain_add(out, span_of(line));
        return;
    }
    if (old && old->whole)
        restore(from, leaf, old);
    auto_mem char *kept = mem_format("%s/%s/%s", f->folder, name, leaf);
    tell(out, f->name, "mv", (const char *[]){ kept, f->path, NULL });
}

/* Git reads and edits its own format, confined, and away from any repository. */
static bool git_config(struct confine *c, const char *const words[], struct capture *result) {
    const char *argv[10] = { "git", "config", "--no-includes", "--file" };
    for (size_t i = 0; words[i]; i++)
        argv[4 + i] = words[i];
    auto_capture struct capture ignored = { 0 };
    result = result ? result : &ignored;
    result->timeout_ms = GIT_TIMEOUT_MS;
    struct proc_spec spec = { .argv = (char **)argv, .cwd = "/" };
    return capture_run(confine_spec(c, spec), result, &(struct error){ 0 }) == 0 && !result->status;
}

/* Those that run something, as an object from key to values. Invalid if git cannot read it. */
static jv running_settings(struct confine *c, const struct git_file *f) {
    auto_capture struct capture listed = { .input = f ? buf_span(&f->bytes) : span_of("") };
    if (f && !git_config(c, (const char *[]){ "-", "--list", "-z", NULL }, &listed))
        return jv_invalid();
    jv settings = jv_object();
    for (struct span rest = buf_span(&listed.out), entry, name; span_split(&rest, '\0', &entry);) {
        if (!span_split(&entry, '\n', &name))
            continue;
        auto_mem char *key = span_dup(name), *value = span_dup(entry);
        auto_jv jv values = json_get(settings, key);
        json_push(&values, jv_string(value));
        if (runs(key, value))
            json_set(&settings, key, take_jv(&values));
    }
    return settings;
}

/* Gives each such key its old values again. False if that could not be done. */
static bool revert_keys(struct confine *c, const struct git_file *f, const struct git_file *old,
                        struct buf *out) {
    auto_jv jv now = running_settings(c, f);
    auto_jv jv before = json_length(now) ? running_settings(c, old) : jv_object();
    for (struct json_walk w = json_walk(now); json_next(&w);) {
        auto_jv jv earlier = json_get(before, w.key);
        const char *value;
        bool added = false;
        for (size_t i = 0; (value = json_str_at(w.value, i)); i++) {
            if (json_includes(earlier, value))
                continue;
            if (!added &&
                !git_config(c, (const char *[]){ f->path, "--unset-all", w.key, NULL }, NULL))
                return false;
            added = true;
            tell(out, w.key, "git config --add --file",
                 (const char *[]){ f->path, w.key, value, NULL });
        }
        for (size_t i = 0; added && (value = json_str_at(earlier, i)); i++)
            git_config(c, (const char *[]){ f->path, "--add", w.key, value, NULL }, NULL);
    }
    return jv_is_valid(now);
}

static bool harmless(const struct git_file *f, const struct git_file *old) {
    if (old && span_equal(buf_span(&f->bytes), buf_span(&old->bytes)))
        return (f->mode & S_IFMT) == (old->mode & S_IFMT) && !(f->mode & ~old->mode & 0111);
    /* What `git worktree add` writes. */
    return strcmp(f->name, "commondir") == 0 && S_ISREG(f->mode) &&
           span_is(buf_span(&f->bytes), "../..\n") && fnmatch("*/worktrees/*", f->folder, 0) == 0;
}

void quarantine_accept(struct quarantine *q) {
    gitscan_free(&q->before);
    gitscan_take(&q->before, &q->policy, buf_span(&q->found));
}

static bool is_known(const struct gitscan *s, const struct git_file *like) {
    for (const struct git_file *f = s->files; f < s->files + s->count; f++)
        if (f->inode == like->inode && f->device == like->device)
            return true;
    return false;
}

/* A repository that has gone from its place may have been moved. */
static void scan_following(struct quarantine *q, struct gitscan *now) {
    gitscan_take(now, &q->policy, buf_span(&q->found));
    for (size_t i = 0; i < q->before.count; i++) {
        if (is_known(now, &q->before.files[i]))
            continue;
        struct buf was = q->found;
        q->found = (struct buf){ 0 };
        search_repositories(&q->policy, &was);
        /* Those that are news must wait for quarantine_search(), which can tell whose they are. */
        for (struct span rest = buf_span(&was), path; span_split(&rest, '\0', &path);) {
            struct stat info;
            if (stat(path.ptr, &info) == 0 &&
                (!S_ISDIR(info.st_mode) ||
                 is_known(&q->before,
                          &(struct git_file){ .device = info.st_dev, .inode = info.st_ino })))
                buf_add(&q->found, (struct span){ path.ptr, path.len + 1 });
        }
        buf_free(&was);
        gitscan_take(now, &q->policy, buf_span(&q->found));
        return;
    }
}

void quarantine_check(struct quarantine *q, struct buf *out) {
    struct gitscan now = { 0 };
    auto_confine struct confine *c = NULL;
    scan_following(q, &now);
    size_t told = out->len;
    for (const struct git_file *f = now.files; f < now.files + now.count; f++) {
        const struct git_file *old = gitscan_find(&q->before, f);
        if (harmless(f, old))
            continue;
        bool is_config = span_starts(span_of(f->name), "config") && S_ISREG(f->mode) && f->whole;
        if (is_config && !c)
            c = confine_new_like(&q->policy);
        if (!is_config || !revert_keys(c, f, old, out))
            set_aside(f, old, out);
    }
    gitscan_free(&q->before);
    q->before = now;
    if (out->len > told)
        quarantine_accept(q);
}

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

/* Nobody knows which keys the config of an older repository had, so they are all left. */
static bool is_users(const struct git_file *f, struct timespec since) {
    struct statx folder;
    return is_before(f->changed, since) ||
           (strcmp(f->name, "config") == 0 &&
            statx(AT_FDCWD, f->folder, 0, STATX_BTIME, &folder) == 0 &&
            folder.stx_mask & STATX_BTIME &&
            is_before((struct timespec){ folder.stx_btime.tv_sec, folder.stx_btime.tv_nsec },
                      since));
}

void quarantine_search(struct quarantine *q, struct timespec since) {
    struct gitscan now = { 0 }, *before = &q->before;
    size_t known = before->count;
    buf_resize(&q->found, 0);
    search_repositories(&q->policy, &q->found);
    gitscan_take(&now, &q->policy, buf_span(&q->found));
    for (struct git_file *f = now.files; f < now.files + now.count; f++) {
        if (is_known(&(struct gitscan){ before->files, known }, f) || !is_users(f, since))
            continue;
        before->files = mem_grow(before->files, before->count, sizeof *f);
        before->files[before->count++] = *f;
        *f = (struct git_file){ 0 };
    }
    gitscan_free(&now);
}

void quarantine_free(struct quarantine *q) {
    policy_free(&q->policy);
    buf_free(&q->found);
    gitscan_free(&q->before);
}
