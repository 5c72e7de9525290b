/* The broker's part in undo: it tells the recorder of changes, and of when to stamp them. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/broker/changes.h"
#include "confine/broker/denials.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"
#include "os/process.h"

/* All that tools can write, but for the scratch folders that every session has. */
static bool covers(const void *policy, const char *path) {
    const struct policy *p = policy;
    const struct rule *rule = policy_rule(p, path);
    bool scratch = strcmp(rule->path, "/tmp") == 0 || strcmp(rule->path, "/dev/shm") == 0;
    return rule->access == ACCESS_WRITE && !paths_within(path, p->cache) &&
           (!scratch || paths_within(path, p->workspace));
}

void broker_journal_open(struct broker *b, struct recorder_spec spec) {
    b->recorder = (struct recorder){ spec, covers, b->policy };
    b->stamp_at = CLOCK_NEVER;
}

long broker_journal(struct request *r, const struct change *c) {
    struct broker *b = r->broker;
    struct error err;
    int status = recorder_before(&b->recorder, c, (pid_t)r->call.pid, &err);
    if (b->stamp_at == CLOCK_NEVER && recorder_is_due(&b->recorder))
        b->stamp_at = clock_ms() + RECORDER_STAMP_MS;
    if (status == 0)
        return 0;
    auto_mem char *sentence = mem_format(
        "refused to change %.240s, which undo could not bring back: %s; the user can make room, "
        "or pass --no-checkpoints",
        c->from ? c->from : c->path, err.message);
    denials_note(b->denials, r->child, DENIED_NO_ROOM, sentence);
    return -ENOSPC;
}

/* A descriptor's link has the mode that it was opened with. */
static void add_open_files(struct table *held, pid_t pid) {
    auto_mem char *folder = mem_format("/proc/%d/fd", pid);
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, folder, 0);
    struct stat st;
    for (const struct dirent *entry; (entry = listing_next(&listing));)
        if (fstatat(listing.fd, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
            st.st_mode & S_IWUSR && fstatat(listing.fd, entry->d_name, &st, 0) == 0 &&
            S_ISREG(st.st_mode))
            table_put(held, st.st_ino, 0);
}

/* Each line is "RANGE PERMISSIONS OFFSET DEVICE INODE PATH". */
static void add_mapped_files(struct table *held, pid_t pid) {
    auto_mem char *file = mem_format("/proc/%d/maps", pid);
    auto_buf struct buf maps = { 0 };
    file_read(file, 64 * MIB, &maps, &(struct error){ 0 });
    for (struct span rest = buf_span(&maps), line; span_split(&rest, '\n', &line);) {
        struct span fields[5] = { 0 };
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            span_split(&line, ' ', &fields[i]);
        if (fields[4].len && span_ends(fields[1], "s") && fields[1].ptr[1] == 'w')
            table_put(held, strtoull(fields[4].ptr, NULL, 10), 0);
    }
}

/* idle is a process that is known to hold no file, or 0. */
static void stamp(struct broker *b, pid_t idle) {
    auto_table struct table held = { 0 };
    auto_mem struct kin *below = tree_descendants(getpid());
    for (const struct kin *k = below; k->pid; k++) {
        if (k->pid == idle || k->zombie)
            continue;
        add_open_files(&held, k->pid);
        add_mapped_files(&held, k->pid);
    }
    broker_git_check(b, false); /* what that sets aside is not to be recorded */
    recorder_stamp(&b->recorder, &held, idle);
    b->stamp_at = recorder_is_due(&b->recorder) ? clock_ms() + RECORDER_STAMP_MS : CLOCK_NEVER;
}

void broker_journal_tick(struct broker *b) {
    if (b->stamp_at != CLOCK_NEVER && clock_ms() >= b->stamp_at)
        stamp(b, 0);
}

long broker_call_mark(struct request *r) {
    struct broker *b = r->broker;
    bool starts = request_int(r, 1);
    if ((pid_t)r->call.pid != r->child)
        return -EINVAL;
    if (!starts && recorder_is_due(&b->recorder))
        stamp(b, r->child);
    recorder_call(&b->recorder, starts);
    return 0;
}
