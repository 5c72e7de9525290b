#include "confine/git/commands.h"

#include <regex.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/git/config.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"

/* Keys whose value is a command, or leads git to one. */
static const char command_keys[] =
    "alias.*|filter.*.clean|filter.*.smudge|filter.*.process|include.*|includeif.*|hook.*|pager.*|"
    "protocol.*allow|credential.*helper|sendemail.*|browser.*|man.*|instaweb.*|difftool.*|"
    "mergetool.*|"
    "guitool.*|core.fsmonitor|core.askpass|core.gitproxy|init.templatedir|diff.external|"
    "interactive.difffilter|imap.tunnel|remote.*.vcs|*.hookspath|*.editor|*.pager|*.program|"
    "*.textconv|*.driver|*command|*cmd|*hook|*.uploadpack|*.receivepack|lfs.customtransfer.*|"
    "lfs.extension.*";

static const char lfs_filters[] =
    "git-lfs clean -- %f|git-lfs smudge -- %f|git-lfs smudge --skip -- %f|git-lfs filter-process|"
    "git-lfs filter-process --skip";

/* Its versions differ only in the message, which here can hold nothing that a shell would run. */
static const char lfs_hook[] = "^#!/bin/sh\n"
                               "command -v git-lfs >/dev/null 2>&1 \\|\\| "
                               "\\{ (echo|printf) >&2( \"([^\"$`\\]|\\\\n)*\")+; exit 2; \\}\n"
                               "git lfs [a-z-]+ \"\\$@\"\n$";

static bool has_entry(const char *folder, const char *name, const char *adding) {
    auto_mem char *path = paths_resolve(folder, name);
    return (adding && strcmp(adding, name) == 0) || lstat(path, &(struct stat){ 0 }) == 0;
}

bool git_is_folder(const char *folder, const char *adding) {
    return span_ends(span_of(folder), "/.git") ||
           (has_entry(folder, "HEAD", adding) &&
            (has_entry(folder, "commondir", adding) ||
             (has_entry(folder, "objects", adding) && has_entry(folder, "refs", adding))));
}

static bool is_command(const char *key, const char *value) {
    if (strcmp(value, "false") == 0 && glob_any("core.fsmonitor|pager.*", key))
        return false;
    if (span_starts(span_of(key), "filter.lfs.") && glob_any(lfs_filters, value))
        return false;
    return glob_any(command_keys, key) || (value[0] == '!' && glob_any("submodule.*.update", key));
}

static void add(jv *commands, const char *name, jv value) {
    jv values = json_get(*commands, name);
    json_push(&values, value);
    json_set(commands, name, values);
}

static void add_config(jv *commands, const char *file) {
    auto_jv jv settings = git_config_read(file);
    if (!jv_is_valid(settings))
        add(commands, "a config that cannot be checked", jv_string(file));
    const char *value;
    for (struct json_walk w = json_walk(settings); json_next(&w);)
        for (size_t i = 0; (value = json_str_at(w.value, i)); i++)
            if (is_command(w.key, value))
                add(commands, w.key, jv_string(value));
}

jv git_commands_in_config(const char *file) {
    jv commands = jv_object();
    add_config(&commands, file);
    return commands;
}

bool git_is_lfs_hook(const char *file) {
    struct stat info;
    auto_buf struct buf text = { 0 };
    regex_t pattern;
    if (lstat(file, &info) < 0 || !S_ISREG(info.st_mode) ||
        file_read(file, KIB, &text, &(struct error){ 0 }) < 0 ||
        strlen(buf_str(&text)) < text.len || !strstr(buf_str(&text), "git-lfs") ||
        regcomp(&pattern, lfs_hook, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool matches = regexec(&pattern, text.data, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

static void add_file(jv *commands, const char *git_folder, const char *name) {
    auto_mem char *path = paths_resolve(git_folder, name);
    struct stat info;
    if (lstat(path, &info) == 0 && !git_is_lfs_hook(path))
        add(commands, name,
            jv_string_fmt("%ju %jd %jd.%ld %o", (uintmax_t)info.st_ino, (intmax_t)info.st_size,
                          (intmax_t)info.st_mtim.tv_sec, info.st_mtim.tv_nsec,
                          info.st_mode & S_IXUSR));
}

jv git_commands_in_folder(const char *git_folder) {
    auto_mem char *config = paths_resolve(git_folder, "config");
    auto_mem char *worktree_config = paths_resolve(git_folder, "config.worktree");
    auto_mem char *hooks = paths_resolve(git_folder, "hooks");
    jv commands = git_commands_in_config(config);
    add_config(&commands, worktree_config);
    if (!glob_any("*/worktrees/*", git_folder))
        add_file(&commands, git_folder, "commondir"); /* it names another folder's hooks */
    auto_listing struct listing listing;
    if (!listing_open(&listing, AT_FDCWD, hooks, O_NOFOLLOW))
        add_file(&commands, git_folder, "hooks");
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        auto_mem char *name = mem_format("hooks/%s", entry->d_name);
        if (!span_ends(span_of(name), ".sample"))
            add_file(&commands, git_folder, name);
    }
    return commands;
}

const char *git_commands_added(jv before, jv now) {
    const char *value;
    for (struct json_walk w = json_walk(now); json_next(&w);) {
        auto_jv jv earlier = json_get(before, w.key);
        for (size_t i = 0; (value = json_str_at(w.value, i)); i++)
            if (!json_includes(earlier, value))
                return w.key;
    }
    return NULL;
}

void git_commands_compare(jv before, jv now, struct buf *out) {
    auto_jv jv all = jv_object_merge(jv_copy(before), jv_copy(now));
    size_t start = out->len;
    for (struct json_walk w = json_walk(all); json_next(&w);) {
        auto_jv jv was = json_get(before, w.key), is = json_get(now, w.key);
        const char *how = !jv_is_valid(was) ? "added" : !jv_is_valid(is) ? "removed" : "changed";
        if (!jv_equal(jv_copy(was), jv_copy(is)))
            buf_printf(out, "%s%s was %s", out->len > start ? ", " : "", w.key, how);
    }
}
