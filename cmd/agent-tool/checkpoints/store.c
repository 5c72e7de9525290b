#include "checkpoints/store.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "checkpoints/report.h"
#include "checkpoints/version1.h"
#include "io/listing.h"
#include "journal/recorder.h"

#define MILLISECOND INT64_C(1000000)
#define GRACE (1000 * MILLISECOND) /* what was dying may have written for this long */

/* How much of a run's work is read when it ends. The rest is known by its stamp. */
#define MOST_READ_BYTES (64 * MIB)
enum { MOST_READ_FILES = 2000 };

static char *file_of(const struct store *s, const char *run) {
    return mem_format("%s/%s.journal", s->scan.store, run);
}

/* NULL if the session has none. The caller owns it. */
static char *current_run(const struct store *s) {
    char name[ID_MAX + sizeof ".journal"];
    ssize_t len = readlink(s->current, name, sizeof name) - (ssize_t)strlen(".journal");
    return len > 0 ? span_dup((struct span){ name, (size_t)len }) : NULL;
}

static int64_t last_written(const struct journal *j) {
    struct stat st = { 0 };
    fstat(j->fd, &st);
    return state_time(st.st_mtim);
}

/* Stamps the paths that wardens have yet to. While those live, what is there is their processes'
 * work; once they have been killed, only what changed before then. */
static int settle(const struct store *s, const char *run, struct journal *j, struct error *err) {
    auto_mem char *current = current_run(s);
    auto_trail struct trail t = { 0 };
    journal_lock(j);
    bool alive = current && strcmp(current, run) == 0 && recorder_any_at_work(s->current);
    int64_t died = last_written(j) + GRACE;
    for (size_t i = 0; i < j->count; i++) {
        const struct journal_entry *e = &j->entries[i];
        struct state now;
        if (!journal_is_unsettled(e))
            continue;
        enum gap gap = trail_look(&t, e->path, &now);
        if (gap == GAP_SPECIAL)
            now = (struct state){ 0 }, gap = GAP_NONE;
        if (!alive && now.ctime > died && !S_ISDIR(now.mode) &&
            !state_same_stamp(&now, &e->side[AFTER]))
            gap = GAP_LATER;
        journal_set_gap(j, i, gap);
        now.digest = state_alike(&now, &e->side[AFTER]) ? e->side[AFTER].digest : 0;
        journal_set(j, i, AFTER, &now);
        if (!alive)
            journal_note(j, i, JOURNAL_ABANDONED);
    }
    return journal_commit(j, err);
}

/* What looks new, but is older than the run and was at none of its paths, came from somewhere that
 * is not covered. */
static bool was_moved_in(const struct journal *j, const struct step_change *c) {
    const struct state *after = &c->side[AFTER];
    return !c->side[BEFORE].mode && after->birth && after->links == 1 &&
           after->birth < j->last[MARK_BEGIN] && journal_find_file(j, after) == JOURNAL_NONE;
}

/* A digest tells later whether the file is still the same, whatever its times. A patch needs the
 * bytes too. */
static void read_result(struct journal *j, const struct step_change *c, struct trail *t) {
    auto_buf struct buf bytes = { 0 };
    struct state before = c->side[BEFORE], after = c->side[AFTER], now;
    if (state_has_contents(&after) && trail_look(t, c->path, &now) == GAP_NONE &&
        state_same_stamp(&now, &after) && trail_read(t, c->path, &after, &bytes)) {
        after.digest = state_digest(c->path, buf_span(&bytes));
        journal_set(j, c->index, AFTER, &after);
        if (c->area == AREA_SOURCE && !journal_has(j, AFTER, &after))
            journal_keep_bytes(j, AFTER, &after, buf_span(&bytes), &(struct error){ 0 });
    }
    bool comparable = !before.digest && before.size == after.size;
    if (state_has_contents(&before) && (comparable || step_is_git_index(c->path)) &&
        journal_read(j, BEFORE, &before, &bytes)) {
        before.digest = state_digest(c->path, buf_span(&bytes));
        journal_set(j, c->index, BEFORE, &before);
    }
}

static void read_results(struct journal *j, const struct step *step) {
    static const enum area order[] = { AREA_SOURCE, AREA_GIT, AREA_GRANTED, AREA_IGNORED };
    auto_trail struct trail t = { 0 };
    uint64_t bytes = 0, files = 0;
    for (const enum area *area = order; area < order + COUNT_OF(order); area++) {
        for (const struct step_change *c = step->changes; c < step->changes + step->count; c++) {
            uint64_t size = c->side[AFTER].size;
            if (c->area != *area || c->gap || step_is_git_object(c->path))
                continue;
            bool fits = size && size <= REPORT_FILE_MOST && (bytes += size) <= MOST_READ_BYTES &&
                        ++files <= MOST_READ_FILES;
            if (fits || step_is_git_index(c->path))
                read_result(j, c, &t);
        }
    }
}

/* shared leads from the inode number of each file that is sought to its entry. */
static void add_other_names(struct journal *j, const struct table *shared, const char *folder,
                            struct trail *t) {
    auto_listing struct listing l;
    listing_open(&l, AT_FDCWD, folder, O_NOFOLLOW);
    for (const struct dirent *entry; (entry = listing_next(&l));) {
        uint64_t index;
        bool sought = table_get(shared, entry->d_ino, &index);
        if (!sought && entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN)
            continue;
        auto_mem char *path = mem_format("%s/%s", folder, entry->d_name);
        struct state now, before = sought ? j->entries[index].side[BEFORE] : (struct state){ 0 };
        if (!sought)
            add_other_names(j, shared, path, t);
        else if (journal_find(j, path) == JOURNAL_NONE && trail_look(t, path, &now) == GAP_NONE &&
                 state_file(&now) == state_file(&before))
            journal_set(j, journal_add(j, path, &before), AFTER, &now);
    }
}

/* A write to a file with hard links changed it under all of them, and only a search finds those. */
static void find_other_names(const struct store *s, struct journal *j) {
    auto_table struct table shared = { 0 };
    auto_trail struct trail t = { 0 };
    for (size_t i = 0; i < j->count; i++)
        if (j->entries[i].opened && j->entries[i].side[BEFORE].links > 1)
            table_put(&shared, j->entries[i].side[BEFORE].inode, i);
    if (shared.count)
        add_other_names(j, &shared, s->scan.workspace, &t);
}

static int finish(const struct store *s, struct journal *j, struct error *err) {
    struct step step = { s->scan.workspace };
    step_add(&step, j);
    journal_lock(j);
    find_other_names(s, j);
    step_list(&step);
    for (const struct step_change *c = step.changes; c < step.changes + step.count; c++)
        if (was_moved_in(j, c))
            journal_set_gap(j, c->index, GAP_MOVED);
    read_results(j, &step);
    journal_mark(j, MARK_END);
    bool any = step.count > 0;
    step.runs = 0; /* it only borrowed the journal */
    step_free(&step);
    if (journal_commit(j, err) < 0)
        return -1;
    if (any)
        journal_sync(j);
    return 0;
}

/* Brings a run's journal up to date, and ends the run if it has not ended. */
static struct journal *conclude(const struct store *s, const char *run, bool died,
                                struct error *err) {
    auto_mem char *file = file_of(s, run);
    auto_journal struct journal *j = journal_open(file, err);
    if (!j)
        return NULL;
    int64_t last_alive = died ? last_written(j) + GRACE : 0;
    if (settle(s, run, j, err) < 0 ||
        (j->watching && scan_after(&s->scan, run, j, last_alive, err) < 0) ||
        (!j->last[MARK_END] && finish(s, j, err) < 0))
        return NULL;
    return take_mem(&j);
}

/* Files that jobs hold open are saved now, since their writes will come without a word. Both
 * journals stay locked until the link has moved, so that no change falls between them. */
static int hand_over(const struct store *s, struct journal *old, struct journal *j, const char *run,
                     struct error *err) {
    auto_mem char *name = mem_format("%s.journal", run), *draft = mem_format("%s.new", s->current);
    if (old)
        journal_lock(old);
    journal_lock(j);
    for (size_t i = 0; old && i < old->count; i++) {
        const struct journal_entry *e = &old->entries[i];
        if (!journal_is_unsettled(e))
            continue;
        if (e->opened && S_ISREG(e->side[AFTER].mode) &&
            recorder_carry(j, e->path, s->scan.limit, err) < 0)
            journal_set_gap(j, journal_find(j, e->path), GAP_NO_ROOM);
        journal_note(old, i, JOURNAL_ABANDONED);
    }
    int status = journal_commit(j, err);
    unlink(draft);
    if (status == 0 && (symlink(name, draft) < 0 || rename(draft, s->current) < 0))
        status = fail(err, ERR_IO, "cannot write '%s': %m", s->current);
    if (old)
        journal_commit(old, &(struct error){ 0 });
    if (j->copied)
        journal_sync(j);
    return status;
}

int store_begin(const struct store *s, const char *run, struct error *err) {
    auto_mem char *last = current_run(s), *file = file_of(s, run);
    auto_journal struct journal *old = last ? conclude(s, last, true, &(struct error){ 0 }) : NULL;
    unlink(file);
    auto_journal struct journal *j = journal_create(file, err);
    if (j && hand_over(s, old, j, run, err) == 0)
        return 0;
    unlink(s->current);
    unlink(file);
    return -1;
}

int store_end(const struct store *s, const char *run, struct error *err) {
    auto_journal struct journal *j = conclude(s, run, false, err);
    return j || err->kind == ERR_NOT_FOUND ? 0 : -1;
}

int store_watch(const struct store *s, const char *run, struct error *err) {
    auto_mem char *file = file_of(s, run);
    auto_journal struct journal *j = journal_open(file, err);
    if (!j || j->watching)
        return j || err->kind == ERR_NOT_FOUND ? 0 : -1;
    int status = scan_before(&s->scan, run, err);
    journal_lock(j);
    journal_mark(j, status < 0 ? MARK_MISSED : MARK_WATCH);
    if (journal_commit(j, status < 0 ? &(struct error){ 0 } : err) < 0) {
        unlink(file); /* it would claim that nothing has changed */
        return -1;
    }
    return status;
}

int store_unwatch(const struct store *s, const char *run, struct error *err) {
    auto_mem char *file = file_of(s, run);
    auto_journal struct journal *j = journal_open(file, err);
    if (!j || !j->watching)
        return j || err->kind == ERR_NOT_FOUND ? 0 : -1;
    return scan_after(&s->scan, run, j, 0, err);
}

/* The wardens need some journal, in which to keep track of the files that jobs hold open. */
int store_suspend(const struct store *s, struct error *err) {
    if (!recorder_any_at_work(s->current)) {
        unlink(s->current);
        return 0;
    }
    struct id nameless = id_token();
    return store_begin(s, nameless.text, err) < 0 ? -1 : store_end(s, nameless.text, err);
}

int store_load(const struct store *s, const char *run, struct step *step, struct error *err) {
    auto_mem char *file = file_of(s, run), *old_store = journal_store(s->cwd);
    struct scan old = { old_store, s->cwd, s->scan.policy };
    if (access(file, F_OK) < 0 && version1_convert(&old, run, s->confine, file, err) < 0)
        return -1;
    struct journal *j = conclude(s, run, true, err);
    if (j)
        step_add(step, j);
    return j ? 0 : -1;
}
