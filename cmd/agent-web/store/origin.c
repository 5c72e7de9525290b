#include "store/origin.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "store/beneath.h"

#define STAMP "origin.json"

static bool is_stamped(int folder, const char *stamp) {
    auto_buf struct buf found = { 0 };
    struct error ignored;
    return beneath_read(folder, STAMP, &found, &ignored) == 0 && span_is(buf_span(&found), stamp);
}

static int is_untrusted(const struct dirent *e) {
    return strcmp(e->d_name, ".") != 0 && strcmp(e->d_name, "..") != 0 &&
           !(e->d_type == DT_DIR && !strcmp(e->d_name, "assets"));
}

static int set_aside(int folder, const char *path, struct error *err) {
    auto_mem struct dirent **entries = NULL;
    auto_mem char *aside = mem_format("foreign-%.8s", id_token().text);
    int count = scandirat(folder, ".", &entries, is_untrusted, NULL);
    bool moved = count == 0 || (count > 0 && mkdirat(folder, aside, 0700) == 0);
    for (int i = 0; i < count; i++) {
        auto_mem char *to = mem_format("%s/%s", aside, entries[i]->d_name);
        moved = moved && renameat(folder, entries[i]->d_name, folder, to) == 0;
        free(entries[i]);
    }
    if (!moved)
        return fail(err, ERR_IO, "cannot set aside the files that were made elsewhere: %m");
    if (count > 0)
        cli_say("'%s' was made elsewhere, so its files have been moved to %s/ in it", path, aside);
    return 0;
}

int origin_check(int folder, const char *path, bool claim, struct error *err) {
    struct statx st;
    if (statx(folder, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &st) < 0)
        return fail(err, ERR_IO, "%m");
    auto_mem char *stamp = mem_format("{\"version\":1,\"folder\":\"%llu-%lld.%09u\"}\n", st.stx_ino,
                                      st.stx_btime.tv_sec, st.stx_btime.tv_nsec);
    if (is_stamped(folder, stamp))
        return 0;
    if (!claim)
        return fail(err, ERR_NOT_FOUND, "it was made elsewhere");
    auto_fd int lock = beneath_open(folder, ".", O_RDONLY | O_DIRECTORY, err);
    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        return fail(err, ERR_IO, "cannot lock it: %m");
    if (is_stamped(folder, stamp))
        return 0;
    return set_aside(folder, path, err) < 0 ? -1
                                            : beneath_replace(folder, STAMP, span_of(stamp), err);
}
