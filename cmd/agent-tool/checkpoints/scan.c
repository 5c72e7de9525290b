#include "checkpoints/scan.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "checkpoints/ignore.h"
#include "checkpoints/step.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"

#define LARGEST_FILE (16 * MIB)
#define MOST_BYTES (256 * MIB) /* newly stored by one scan */
#define MILLISECOND INT64_C(1000000)

enum { MOST_ITEMS = 200000, MOST_DEPTH = 200 };

/* It ends a listing's file. */
struct trailer {
    char format[16];
    uint64_t items, paths; /* their sizes */
    uint64_t contents;     /* how long that file must be */
    uint64_t sum;
};

static const struct trailer current = { "agent scan 2\n" };

static size_t count_of(const struct scan_list *l) {
    return l->items.len / sizeof(struct scan_item);
}

static struct scan_item *item_at(const struct scan_list *l, size_t index) {
    return (struct scan_item *)(void *)l->items.data + index;
}

static const char *path_at(const struct scan_list *l, size_t index) {
    return l->paths.data + item_at(l, index)->path;
}

void scan_list_add(struct scan_list *l, const char *path, struct scan_item item) {
    item.path = (uint32_t)l->paths.len;
    buf_add(&l->paths, (struct span){ path, strlen(path) + 1 });
    buf_add(&l->items, (struct span){ (const char *)&item, sizeof item });
}

void scan_list_free(struct scan_list *l) {
    buf_free(&l->items);
    buf_free(&l->paths);
}

static char *file_of(const struct scan *s, const char *name, const char *ending) {
    return mem_format("%s/%s.%s", s->store, name, ending);
}

/* False, with the listing left empty, unless it is whole and its contents are all there. */
static bool load(const struct scan *s, const char *name, int contents, struct scan_list *out) {
    auto_mem char *file = file_of(s, name, "list");
    auto_buf struct buf bytes = { 0 };
    struct trailer t;
    if (file_read(file, 1024 * MIB, &bytes, &(struct error){ 0 }) < 0 || bytes.len < sizeof t)
        return false;
    struct span body = span_head(buf_span(&bytes), bytes.len - sizeof t);
    memcpy(&t, bytes.data + body.len, sizeof t);
    if (memcmp(t.format, current.format, sizeof t.format) != 0 || t.items > body.len ||
        t.paths != body.len - t.items || t.sum != span_hash(body) ||
        lseek(contents, 0, SEEK_END) < (off_t)t.contents)
        return false;
    buf_add(&out->items, span_head(body, t.items));
    buf_add(&out->paths, span_skip(body, t.items));
    return true;
}

static int save(const struct scan *s, const struct scan_list *l, int contents, struct error *err) {
    auto_mem char *file = file_of(s, "scan", "list");
    auto_buf struct buf bytes = { 0 };
    struct trailer t = current;
    buf_add(&bytes, buf_span(&l->items));
    buf_add(&bytes, buf_span(&l->paths));
    t.items = l->items.len;
    t.paths = l->paths.len;
    t.contents = (uint64_t)lseek(contents, 0, SEEK_END);
    t.sum = span_hash(buf_span(&bytes));
    buf_add(&bytes, (struct span){ (const char *)&t, sizeof t });
    if (!fd_sync(contents))
        return fail(err, ERR_IO, "cannot write in '%s': %m", s->store);
    return file_replace_synced(file, buf_span(&bytes), 0600, err);
}

/* Listing the workspace. */

struct walk {
    const struct scan *scan;
    const struct scan_list *known; /* from an earlier walk, or empty */
    size_t cursor;                 /* in known */
    bool same_rules; /* folders that it entered or ignored stay so, whatever the rules say now */
    struct scan_list *out;
    struct ignore ignore;
    struct trail trail;
    char *ours[PLACE_RUNTIME + 1];
};

/* Paths are asked for in their order. */
static const struct scan_item *recall(struct walk *w, const char *path) {
    for (int order; w->cursor < count_of(w->known); w->cursor++)
        if ((order = step_order(span_of(path_at(w->known, w->cursor)), span_of(path))) >= 0)
            return order == 0 ? item_at(w->known, w->cursor++) : NULL;
    return NULL;
}

static bool is_untouched(const struct state *a, const struct state *b) {
    return a->ctime == b->ctime && a->mtime == b->mtime && a->inode == b->inode &&
           a->size == b->size && a->mode == b->mode;
}

static bool is_left_out(const struct walk *w, const char *path) {
    for (size_t i = 0; i < COUNT_OF(w->ours); i++)
        if (strcmp(path, w->ours[i]) == 0)
            return true;
    return !w->scan->policy->off && policy_rule(w->scan->policy, path)->access == ACCESS_NONE;
}

static enum gap judge_folder(struct walk *w, const char *path, const struct scan_item *old,
                             int depth) {
    bool judged = old && w->same_rules && S_ISDIR(old->state.mode);
    struct statvfs fs;
    if (step_is_git_object(path))
        return GAP_REPOSITORY;
    if (judged ? old->gap == GAP_IGNORED
               : !strstr(path, "/.git/") && !span_ends(span_of(path), "/.git") &&
                     ignore_length(&w->ignore, path, true))
        return GAP_IGNORED;
    if (depth >= MOST_DEPTH || strlen(path) + NAME_MAX + 2 >= PATH_MAX)
        return GAP_NO_ROOM;
    return statvfs(path, &fs) == 0 && fs.f_blocks == 0 ? GAP_SPECIAL : GAP_NONE; /* as /proc is */
}

static enum gap list_folder(struct walk *w, const char *folder, int depth) {
    auto_folder struct folder f = { 0 };
    if (folder_read(folder[0] ? folder : "/", true, &f, &(struct error){ 0 }) < 0)
        return GAP_UNREADABLE;
    if (count_of(w->out) + f.count > MOST_ITEMS)
        return GAP_NO_ROOM;
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *path = mem_format("%s/%s", folder, f.entries[i].name);
        const struct scan_item *old = recall(w, path);
        struct scan_item item = { 0 };
        enum gap gap = trail_look(&w->trail, path, &item.state);
        if (gap == GAP_SPECIAL || (!gap && !item.state.mode) || is_left_out(w, path))
            continue;
        bool is_folder = S_ISDIR(item.state.mode);
        item.gap = (uint16_t)(is_folder ? judge_folder(w, path, old, depth) : gap);
        item.racy = !item.gap && state_has_contents(&item.state);
        if (old && !is_folder && !old->racy && is_untouched(&old->state, &item.state))
            item = *old;
        else if (old && item.racy && !old->gap) /* in case it was only touched */
            item.place = old->place, item.state.digest = old->state.digest;
        size_t index = count_of(w->out);
        scan_list_add(w->out, path, item);
        if (is_folder && !item.gap) {
            gap = list_folder(w, path, depth + 1);
            item_at(w->out, index)->gap = (uint16_t)gap;
        }
    }
    return GAP_NONE;
}

/* Files that need reading are left racy. */
static int list_workspace(const struct scan *s, const struct scan_list *known, bool same_rules,
                          struct scan_list *out, struct error *err) {
    struct walk w = { s, known, 0, same_rules, out, { s->workspace } };
    for (size_t i = 0; i < COUNT_OF(w.ours); i++) {
        auto_mem char *named = paths_in((enum place)i, NULL);
        w.ours[i] = file_canonical(named);
    }
    enum gap gap = list_folder(&w, s->workspace[1] ? s->workspace : "", 0);
    for (size_t i = 0; i < COUNT_OF(w.ours); i++)
        free(w.ours[i]);
    ignore_free(&w.ignore);
    trail_free(&w.trail);
    if (gap == GAP_NO_ROOM)
        return fail(err, ERR_TOO_BIG, "the workspace has over %d files at its top", MOST_ITEMS);
    return gap ? fail(err, ERR_IO, "cannot list the workspace") : 0;
}

/* Storing the files. */

static int by_size(const void *a, const void *b) {
    uint64_t x = (*(struct scan_item *const *)a)->state.size;
    uint64_t y = (*(struct scan_item *const *)b)->state.size;
    return (x > y) - (x < y);
}

/* Marks the files that there is no room for. Small ones are more often what a person wrote. */
static void share_room(const struct scan_list *l, uint64_t room) {
    auto_mem struct scan_item **unread = mem_new((count_of(l) + 1) * sizeof *unread);
    size_t count = 0;
    for (size_t i = 0; i < count_of(l); i++)
        if (item_at(l, i)->racy)
            unread[count++] = item_at(l, i);
    qsort(unread, count, sizeof *unread, by_size);
    for (size_t i = 0; i < count; i++) {
        uint64_t size = unread[i]->state.size;
        unread[i]->gap = size > LARGEST_FILE ? GAP_HUGE : size > room ? GAP_NO_ROOM : GAP_NONE;
        unread[i]->racy = !unread[i]->gap;
        room -= unread[i]->gap ? 0 : size;
    }
}

/* File times move in ticks, which are of seconds on a file system that keeps no fractions. */
static bool is_fresh(const struct state *s, int64_t began_ms) {
    bool coarse = s->ctime % (1000 * MILLISECOND) == 0;
    return s->ctime / MILLISECOND >= began_ms - (coarse ? 2000 : 11);
}

/* An item's digest is that of its very bytes, by which they are checked when they are read. */
static int store_files(const struct scan *s, const struct scan_list *l, int contents,
                       int64_t began_ms, struct error *err) {
    auto_trail struct trail t = { 0 };
    auto_buf struct buf bytes = { 0 };
    off_t start = lseek(contents, 0, SEEK_END), end = start;
    share_room(l, s->limit / 4 < MOST_BYTES ? s->limit / 4 : MOST_BYTES);
    for (size_t i = 0; i < count_of(l); i++) {
        struct scan_item *item = item_at(l, i);
        if (!item->racy)
            continue;
        if (!trail_read(&t, path_at(l, i), &item->state, &bytes))
            item->gap = GAP_UNREADABLE;
        item->racy = item->gap || is_fresh(&item->state, began_ms);
        item->state.size = item->gap ? item->state.size : bytes.len;
        uint64_t digest = span_hash(buf_span(&bytes)) | 1;
        if (item->gap || digest == item->state.digest)
            continue;
        if (fd_write(contents, buf_span(&bytes), err) < 0) {
            (void)!ftruncate(contents, start); /* what failed must not keep a full disk full */
            return fail_context(err, "in '%s'", s->store);
        }
        item->state.digest = digest;
        item->place = (uint64_t)end;
        end += (off_t)bytes.len;
    }
    return 0;
}

static bool is_mostly_stale(const struct scan *s, const struct scan_list *l, int contents) {
    uint64_t live = 0;
    for (size_t i = 0; i < count_of(l); i++)
        live += item_at(l, i)->gap ? 0 : item_at(l, i)->state.size;
    return (uint64_t)lseek(contents, 0, SEEK_END) > live + s->limit / 4;
}

int scan_before(const struct scan *s, const char *run, struct error *err) {
    auto_mem char *list = file_of(s, "scan", "list"), *file = file_of(s, "scan", "contents");
    auto_mem char *own_list = file_of(s, run, "list"), *own_file = file_of(s, run, "contents");
    auto_fd int contents = open(file, O_RDWR | O_CLOEXEC);
    auto_scan_list struct scan_list known = { 0 }, now = { 0 };
    bool usable = load(s, "scan", contents, &known) && !is_mostly_stale(s, &known, contents);
    if (!usable) {
        buf_resize(&known.items, 0);
        drop_fd(&contents);
        unlink(list);
        unlink(file); /* another run may have a link to it */
        if ((contents = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
            return fail(err, ERR_IO, "cannot write '%s': %m", file);
    }
    int64_t began_ms = clock_wall_ms();
    if (list_workspace(s, &known, false, &now, err) < 0 ||
        store_files(s, &now, contents, began_ms, err) < 0)
        return -1;
    bool same = usable && span_equal(buf_span(&known.items), buf_span(&now.items)) &&
                span_equal(buf_span(&known.paths), buf_span(&now.paths));
    if (!same && save(s, &now, contents, err) < 0)
        return -1;
    unlink(own_list);
    unlink(own_file);
    if (link(list, own_list) < 0 || link(file, own_file) < 0)
        return fail(err, ERR_IO, "cannot write in '%s': %m", s->store);
    return 0;
}

/* Comparing two listings. */

struct comparison {
    const struct scan *scan;
    const struct scan_list *before;
    struct journal *journal;
    int64_t died;
    struct journal **others; /* of other sessions that have been at work meanwhile */
    size_t other_count;
    struct trail trail;
};

static void open_others(struct comparison *c) {
    auto_folder struct folder f = { 0 };
    struct error err;
    struct stat ours, st;
    folder_read(c->scan->store, false, &f, &err);
    fstat(c->journal->fd, &ours);
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *file = paths_resolve(c->scan->store, f.entries[i].name);
        if (!span_ends(span_of(file), ".journal") || stat(file, &st) < 0 ||
            st.st_ino == ours.st_ino)
            continue;
        auto_mem char *list = mem_format("%.*slist", (int)(strlen(file) - strlen("journal")), file);
        bool active =
            state_time(st.st_mtim) >= c->journal->last[MARK_WATCH] || access(list, F_OK) == 0;
        struct journal *other = active ? journal_open(file, &err) : NULL;
        if (other) {
            c->others = mem_grow(c->others, c->other_count, sizeof *c->others);
            c->others[c->other_count++] = other;
        }
    }
}

static bool explains(const struct journal *j, const char *path, const struct state *now) {
    size_t index = journal_find(j, path);
    return index != JOURNAL_NONE && (journal_is_unsettled(&j->entries[index]) ||
                                     state_same_stamp(&j->entries[index].side[AFTER], now));
}

/* When a path changed. For one that has gone, the nearest folder above it is all that can tell. */
static int64_t time_of_change(struct comparison *c, const char *path, struct state now) {
    auto_mem char *above = mem_strdup(path);
    for (char *slash; !now.mode && (slash = strrchr(above, '/')) != above;) {
        *slash = '\0';
        trail_look(&c->trail, above, &now);
    }
    return now.ctime;
}

/* Confined calls are in the journal, so what else changed during one is hardly ours. Nor can we
 * tell our changes from those of another session that is scanning too. */
static enum gap doubt_about(struct comparison *c, const char *path, const struct state *now) {
    const struct journal *j = c->journal;
    int64_t time = time_of_change(c, path, *now);
    if (c->died && time > c->died)
        return now->mode && !S_ISDIR(now->mode) ? GAP_LATER : GAP_NONE;
    if (j->last[MARK_CALL] && time >= j->last[MARK_WATCH] && !journal_was_blind(j, time))
        return GAP_DOUBTFUL;
    for (size_t i = 0; i < c->other_count; i++)
        if (journal_was_blind(c->others[i], time))
            return GAP_DOUBTFUL;
    return GAP_NONE;
}

static bool is_unchanged(struct comparison *c, const char *path, const struct scan_item *old,
                         const struct scan_item *now) {
    auto_buf struct buf bytes = { 0 };
    if (!now->racy && is_untouched(&old->state, &now->state))
        return true;
    if (old->gap || now->gap || !state_same_mode(&old->state, &now->state) ||
        old->state.size != now->state.size)
        return false;
    return !state_has_contents(&now->state) ||
           (trail_read(&c->trail, path, &now->state, &bytes) &&
            (span_hash(buf_span(&bytes)) | 1) == old->state.digest);
}

static int compare(struct comparison *c, const char *path, const struct scan_item *old,
                   const struct scan_item *now, struct error *err) {
    struct journal *j = c->journal;
    struct state before = old->state, after = now->state;
    enum gap gap = old->gap ? old->gap : S_ISREG(after.mode) ? GAP_NONE : now->gap;
    bool unchanged = is_unchanged(c, path, old, now), brokered = j->last[MARK_CALL];
    if (explains(j, path, &after) || (gap == GAP_REPOSITORY && after.mode) ||
        (unchanged && (!gap || !S_ISDIR(after.mode) || brokered)))
        return 0;
    for (size_t i = 0; i < c->other_count; i++)
        if (explains(c->others[i], path, &after))
            return 0;
    enum gap doubt = unchanged ? GAP_NONE : doubt_about(c, path, &after);
    size_t index = journal_find(j, path);
    if (doubt && (gap || index != JOURNAL_NONE))
        return 0; /* if it has an entry, undo will find that it has changed since */
    before.digest = after.digest = 0;
    bool continues = index != JOURNAL_NONE &&
                     (brokered || gap || state_same_stamp(&j->entries[index].side[AFTER], &before));
    if (!continues)
        index = journal_add(j, path, &before);
    journal_set(j, index, AFTER, &after);
    if (!continues)
        journal_set_gap(j, index, gap ? gap : doubt);
    /* A continued entry may have left its contents where they were, and now they are gone. */
    auto_buf struct buf bytes = { 0 };
    bool is_first = state_version(&j->entries[index].side[BEFORE]) == state_version(&before);
    if (gap || doubt || !is_first || journal_has(j, BEFORE, &before))
        return 0;
    if (c->before->read(c->before->context, old, &bytes))
        return journal_keep_bytes(j, BEFORE, &before, buf_span(&bytes), err);
    auto_mem char *list = file_of(c->scan, "scan", "list");
    unlink(list); /* so that the next scan stores everything afresh */
    return 0;
}

int scan_since(const struct scan *s, const struct scan_list *before, struct journal *j,
               int64_t died, struct error *err) {
    static const struct scan_item nothing;
    auto_scan_list struct scan_list now = { 0 };
    if (list_workspace(s, before, true, &now, err) < 0)
        return -1;
    struct comparison c = { s, before, j, died };
    open_others(&c);
    journal_lock(j);
    const char *unseen = NULL;
    int status = 0;
    for (size_t a = 0, b = 0; status == 0 && (a < count_of(before) || b < count_of(&now));) {
        int order = a == count_of(before) ? 1
                    : b == count_of(&now)
                        ? -1
                        : step_order(span_of(path_at(before, a)), span_of(path_at(&now, b)));
        const char *path = order <= 0 ? path_at(before, a) : path_at(&now, b);
        const struct scan_item *old = order <= 0 ? item_at(before, a++) : &nothing;
        const struct scan_item *item = order >= 0 ? item_at(&now, b++) : &nothing;
        if (unseen && paths_within(path, unseen))
            continue;
        unseen = old->gap || item->gap ? path : NULL;
        status = compare(&c, path, old, item, err);
    }
    if (status == 0)
        journal_mark(j, MARK_UNWATCH);
    while (c.other_count)
        journal_close(c.others[--c.other_count]);
    free(c.others);
    trail_free(&c.trail);
    return journal_commit(j, err) < 0 ? -1 : status;
}

static bool read_item(void *context, const struct scan_item *item, struct buf *out) {
    size_t size = item->state.size;
    buf_resize(out, 0);
    ssize_t got = pread(*(int *)context, buf_room(out, size), size, (off_t)item->place);
    buf_resize(out, got < 0 ? 0 : (size_t)got);
    return (span_hash(buf_span(out)) | 1) == item->state.digest;
}

int scan_after(const struct scan *s, const char *run, struct journal *j, int64_t died,
               struct error *err) {
    auto_mem char *list = file_of(s, run, "list"), *file = file_of(s, run, "contents");
    auto_fd int contents = open(file, O_RDONLY | O_CLOEXEC);
    auto_scan_list struct scan_list before = { .read = read_item, .context = &contents };
    if (!load(s, run, contents, &before)) {
        journal_lock(j);
        journal_mark(j, MARK_MISSED);
        journal_mark(j, MARK_UNWATCH);
        if (journal_commit(j, err) < 0)
            return -1;
    } else if (scan_since(s, &before, j, died, err) < 0) {
        return -1;
    }
    journal_sync(j);
    unlink(list);
    unlink(file);
    return 0;
}
