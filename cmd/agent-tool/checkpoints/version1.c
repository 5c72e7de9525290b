#include "checkpoints/version1.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "io/waits.h"
#include "proc/capture.h"

enum { INBOX_HEAD = 24 }; /* "#1 LENGTH\n", by which a torn end is known */

/* A manifest is its entries, their paths, and its trailer. */
struct old_entry {
    int64_t mtime, ctime;
    uint64_t inode, size;
    uint32_t mode, owner, group;
    uint32_t path;
    uint8_t object[20];
    uint16_t gap, racy;
};

struct old_trailer {
    char format[24];
    uint64_t entries, paths; /* their sizes */
};

struct conversion {
    const struct scan *old;
    struct confine *confine;
    struct buf manifest;
    size_t count;
    struct proc *reader;
};

static void conversion_free(struct conversion *c) {
    buf_free(&c->manifest);
    proc_free(c->reader);
}

static const struct old_entry *entry_at(const struct conversion *c, size_t index) {
    return (const struct old_entry *)(const void *)c->manifest.data + index;
}

/* The caller owns the result. */
static char *path_at(const struct conversion *c, size_t index) {
    const char *paths = c->manifest.data + c->count * sizeof(struct old_entry);
    const char *root = c->old->workspace;
    return mem_format("%s/%s", root[1] ? root : "", paths + entry_at(c, index)->path);
}

static struct scan_item item_at(const struct conversion *c, size_t index) {
    const struct old_entry *e = entry_at(c, index);
    struct state s = {
        e->inode, e->size, 0, e->mtime, e->ctime, 0, e->mode, e->owner, e->group, 1
    };
    return (struct scan_item){ s, index, .gap = e->gap, .racy = e->racy };
}

static int load(struct conversion *c, const char *file, struct error *err) {
    struct old_trailer t = { 0 };
    if (file_read(file, 1024 * MIB, &c->manifest, err) < 0)
        return -1;
    size_t size = c->manifest.len >= sizeof t ? c->manifest.len - sizeof t : 0;
    memcpy(&t, c->manifest.data + size,
           size                          ? sizeof t
           : c->manifest.len == sizeof t ? sizeof t
                                         : 0);
    bool whole = strncmp(t.format, "agent manifest 1\n", sizeof t.format) == 0 &&
                 t.entries <= size && t.paths == size - t.entries &&
                 t.entries % sizeof(struct old_entry) == 0;
    c->count = whole ? t.entries / sizeof(struct old_entry) : 0;
    for (size_t i = 0; i < c->count; i++)
        whole &= entry_at(c, i)->path < t.paths && entry_at(c, i)->gap <= GAP_LATER;
    return whole ? 0 : fail(err, ERR_INPUT, "'%s' is damaged; remove it", file);
}

/* Git sees no config and no work tree, so no hook, helper or filter can run. */
static int start_git(struct conversion *c, struct error *err) {
    auto_mem char *head = paths_resolve(c->old->store, "HEAD");
    auto_mem char *refs = paths_resolve(c->old->store, "refs");
    auto_mem char *packs = paths_resolve(c->old->store, "objects/pack");
    auto_mem char *inbox = paths_resolve(c->old->store, "inbox");
    if (file_make_folder(refs, 0700, err) < 0 || file_make_folder(packs, 0700, err) < 0 ||
        file_replace(head, span_of("ref: refs/heads/none\n"), 0600, err) < 0)
        return -1;
    auto_mem char *path = mem_format("PATH=%s", getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    char *env[] = { path, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", NULL };
    auto_fd int waiting = open(inbox, O_RDWR | O_CLOEXEC);
    char length[INBOX_HEAD + 1] = "";
    if (waiting >= 0 && read(waiting, length, INBOX_HEAD) == INBOX_HEAD) {
        off_t whole = strtoll(length + strlen("#1 "), NULL, 10);
        struct stat st;
        if (fstat(waiting, &st) == 0 && whole >= INBOX_HEAD && whole < st.st_size)
            (void)!ftruncate(waiting, whole);
        char *argv[] = { "git", "--git-dir=.", "fast-import", "--quiet", "--depth=0", NULL };
        struct proc_spec import = { argv, env, c->old->store, { PROC_FD, waiting } };
        auto_capture struct capture result = { 0 };
        if (capture_run(confine_spec(c->confine, import), &result, err) < 0)
            return fail_context(err, "git is needed to read an old checkpoint");
        if (result.status == 0)
            unlink(inbox);
    }
    char *argv[] = { "git", "--git-dir=.", "cat-file", "--batch=", NULL };
    struct proc_spec reader = { argv,          env,           c->old->store,
                                { PROC_PIPE }, { PROC_PIPE }, { PROC_NULL } };
    c->reader = confine_start(c->confine, reader, err);
    return c->reader ? 0 : fail_context(err, "git is needed to read an old checkpoint");
}

static bool read_object(void *context, const struct scan_item *item, struct buf *out) {
    struct conversion *c = context;
    const struct old_entry *e = entry_at(c, item->place);
    buf_resize(out, 0);
    for (size_t i = 0; i < sizeof e->object; i++)
        buf_printf(out, "%02x", e->object[i]);
    buf_putc(out, '\n');
    bool sound = c->reader && fd_flush(c->reader->in, out, &(struct error){ 0 }) == 0;
    /* The answer is an empty line, the contents and a newline; anything else is a complaint. */
    for (size_t whole = e->size + 2; sound && out->len < whole;) {
        waits_one(c->reader->out, POLLIN, -1);
        ssize_t got = read(c->reader->out, buf_room(out, whole - out->len), whole - out->len);
        sound = got > 0 ? out->data[0] == '\n' : got < 0 && (errno == EAGAIN || errno == EINTR);
        buf_resize(out, out->len + (got < 0 ? 0 : (size_t)got));
    }
    if (!sound) {
        proc_free(take_mem(&c->reader));
        return false;
    }
    buf_drop(out, 1);
    buf_resize(out, e->size);
    return true;
}

static int convert_step(struct conversion *c, struct journal *j, struct error *err) {
    auto_buf struct buf bytes = { 0 };
    int status = 0;
    journal_lock(j);
    for (size_t i = 0; status == 0 && i + 1 < c->count; i += 2) {
        auto_mem char *path = path_at(c, i);
        struct scan_item sides[] = { item_at(c, i), item_at(c, i + 1) };
        size_t index = journal_add(j, path, &sides[BEFORE].state);
        enum gap gap = sides[BEFORE].gap ? sides[BEFORE].gap : sides[AFTER].gap;
        journal_set_gap(j, index, gap);
        for (enum side side = BEFORE; status == 0 && side <= AFTER; side++) {
            struct state *s = &sides[side].state;
            if (!gap && state_has_contents(s)) {
                status = read_object(c, &sides[side], &bytes)
                             ? journal_keep_bytes(j, side, s, buf_span(&bytes), err)
                             : fail(err, ERR_INPUT, "the checkpoint's files in '%s' are damaged",
                                    c->old->store);
                s->digest = state_digest(path, buf_span(&bytes));
            }
            journal_set(j, index, side, s);
        }
    }
    journal_mark(j, MARK_END);
    return journal_commit(j, err) < 0 ? -1 : status;
}

static int convert_dead_run(struct conversion *c, struct journal *j, int64_t died,
                            struct error *err) {
    auto_scan_list struct scan_list before = { .read = read_object, .context = c };
    for (size_t i = 1; i < c->count; i++) { /* the first is the folder itself */
        auto_mem char *path = path_at(c, i);
        scan_list_add(&before, path, item_at(c, i));
    }
    if (scan_since(c->old, &before, j, died, err) < 0)
        return -1;
    journal_lock(j);
    journal_mark(j, MARK_END);
    return journal_commit(j, err);
}

int version1_convert(const struct scan *old, const char *run, struct confine *confine,
                     const char *file, struct error *err) {
    auto_mem char *step = mem_format("%s/%s.step", old->store, run);
    auto_mem char *before = mem_format("%s/%s.before", old->store, run);
    auto_mem char *alive = mem_format("%s/%s.alive", old->store, run);
    struct stat st;
    bool ended = access(step, F_OK) == 0;
    if (!ended && stat(alive, &st) < 0)
        return fail(err, ERR_NOT_FOUND, "the prompt has no checkpoint");
    auto_jv jv grants = jv_object();
    json_set(&grants, "own", JV_ARRAY(jv_string(old->store)));
    __attribute__((cleanup(conversion_free))) struct conversion c = { old, confine_with(confine,
                                                                                        grants) };
    if (load(&c, ended ? step : before, err) < 0 || start_git(&c, err) < 0)
        return -1;
    auto_journal struct journal *j = journal_create(file, err);
    if (!j)
        return -1;
    int status = ended ? convert_step(&c, j, err)
                       : convert_dead_run(&c, j, state_time(st.st_mtim) + 1000000000, err);
    if (status < 0)
        unlink(file);
    journal_sync(j);
    return status;
}
