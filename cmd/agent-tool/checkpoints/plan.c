#include "checkpoints/plan.h"

#include <fcntl.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "journal/recorder.h"
#include "os/files.h"

/* STORE/restored is a list of these. It only spares reading files, so it has no need of checks. */
struct restored {
    uint64_t now, was;
};

static void load_restored(struct plan *p) {
    auto_mem char *file = paths_resolve(p->store, "restored");
    auto_buf struct buf bytes = { 0 };
    file_read(file, 256 * MIB, &bytes, &(struct error){ 0 });
    for (size_t at = 0; at + sizeof(struct restored) <= bytes.len; at += sizeof(struct restored)) {
        struct restored r;
        memcpy(&r, bytes.data + at, sizeof r);
        table_put(&p->restored, r.now, r.was);
    }
}

static uint64_t first_version(const struct plan *p, const struct state *s) {
    uint64_t version = state_version(s);
    table_get(&p->restored, version, &version);
    return version;
}

void plan_note_restored(struct plan *p, const struct state *now, const struct state *was) {
    auto_mem char *file = paths_resolve(p->store, "restored");
    auto_fd int fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    struct restored r = { state_version(now), first_version(p, was) };
    ssize_t written = write(fd, &r, sizeof r);
    if (written > 0 && written != sizeof r)
        (void)!ftruncate(fd, lseek(fd, 0, SEEK_CUR) - written);
}

/* Whether the path has that side's kind, mode and contents. */
static bool holds(struct plan *p, size_t index, enum side side) {
    const struct step_change *c = &p->step->changes[index];
    const struct state *wanted = &c->side[side];
    struct state *now = &p->found[index];
    if (now->mode != wanted->mode || (now->size != wanted->size && !step_is_git_index(c->path)))
        return false;
    if (!state_has_contents(now))
        return !state_has_contents(wanted);
    auto_buf struct buf bytes = { 0 };
    if (wanted->digest && !now->digest && trail_read(&p->trail, c->path, now, &bytes))
        now->digest = state_digest(c->path, buf_span(&bytes));
    if (wanted->digest && now->digest)
        return wanted->digest == now->digest;
    /* A file that was rewritten, and given its old time again, differs only in its ctime. */
    if (!c->same_contents && state_version(now) == state_version(&c->side[side_opposite(side)]))
        return state_version(now) == state_version(wanted) && now->ctime == wanted->ctime;
    return first_version(p, now) == first_version(p, wanted);
}

static size_t index_of(const struct plan *p, struct span path) {
    const struct step_change *c = step_find(p->step, path);
    return c ? (size_t)(c - p->step->changes) : SIZE_MAX;
}

static bool has_place(struct plan *p, const char *path) {
    size_t parent = index_of(p, span_between(path, strrchr(path, '/')));
    if (parent != SIZE_MAX && p->verdicts[parent] == PLAN_CHANGE)
        return S_ISDIR(plan_to(p, parent)->mode);
    return trail_parent(&p->trail, path, &(const char *){ NULL }) >= 0;
}

static enum verdict judge(struct plan *p, size_t index) {
    const struct step_change *c = &p->step->changes[index];
    const struct state *now = &p->found[index], *to = plan_to(p, index);
    if (c->gap)
        return PLAN_UNCOVERED;
    if (trail_look(&p->trail, c->path, &p->found[index]) != GAP_NONE)
        return PLAN_CONFLICT;
    /* Owners count only where they are all that changed: only root can always restore them. */
    bool only_owners = c->same_contents && to->mode == plan_from(p, index)->mode;
    if (holds(p, index, p->to) && (!only_owners || state_same_mode(now, to)))
        return PLAN_DONE;
    /* An attempt that failed half way may have taken the old away already. */
    bool expected = holds(p, index, side_opposite(p->to)) || (!now->mode && plan_removes(p, index));
    return expected && !c->interleaved && (!to->mode || has_place(p, c->path)) ? PLAN_CHANGE
                                                                               : PLAN_CONFLICT;
}

static bool will_be_empty(const struct plan *p, const char *path) {
    auto_folder struct folder f = { 0 };
    folder_read(path, true, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *inner = mem_format("%s/%s", path, f.entries[i].name);
        size_t at = index_of(p, span_of(inner));
        if (at == SIZE_MAX || p->verdicts[at] != PLAN_CHANGE)
            return false;
    }
    return true;
}

/* The deepest first, since a folder that stays keeps those above it. */
static void keep_occupied(struct plan *p, size_t from, size_t to) {
    for (size_t i = to; i-- > from;)
        if (p->verdicts[i] == PLAN_CHANGE && S_ISDIR(plan_from(p, i)->mode) && plan_removes(p, i) &&
            !will_be_empty(p, p->step->changes[i].path))
            p->verdicts[i] = plan_to(p, i)->mode ? PLAN_CONFLICT : PLAN_OCCUPIED;
}

/* A repository moves as a whole. If it has moved on, only what is missing is put back. Its objects
 * are never deleted, as later commits may share them, unless the repository itself goes. */
static void judge_repository(struct plan *p, size_t from, size_t to) {
    const struct step_change *changes = p->step->changes;
    bool goes = !changes[from].path[changes[from].group] && !plan_to(p, from)->mode;
    if (goes)
        keep_occupied(p, from, to);
    bool moved_on = goes && p->verdicts[from] == PLAN_OCCUPIED;
    for (size_t i = from; i < to; i++)
        moved_on |= p->verdicts[i] == PLAN_CONFLICT && !step_is_git_object(changes[i].path);
    for (size_t i = from; i < to; i++) {
        bool is_there = p->found[i].mode != 0;
        if (step_is_git_object(changes[i].path) && is_there && (moved_on || !goes))
            p->verdicts[i] = PLAN_DONE;
        else if (moved_on && is_there &&
                 (p->verdicts[i] == PLAN_CHANGE || p->verdicts[i] == PLAN_OCCUPIED))
            p->verdicts[i] = PLAN_MOVED_ON;
    }
}

static const char *const database_parts[] = { "-wal", "-journal", "-shm", "" };

/* An SQLite database moves with the files beside it, and not while anybody has it open. */
static void judge_database(struct plan *p, size_t index) {
    struct span name = span_of(p->step->changes[index].path);
    const char *const *ending = database_parts;
    while (!span_ends(name, *ending))
        ending++;
    if (!**ending && !recorder_may_be_database(&p->found[index]))
        return;
    auto_mem char *path = span_dup(span_head(name, name.len - strlen(*ending)));
    auto_fd int fd = trail_open(&p->trail, path);
    if (fd < 0 || !recorder_is_database(fd))
        return;
    enum verdict verdict = os_is_open_elsewhere(fd) ? PLAN_IN_USE : PLAN_CHANGE;
    size_t parts[COUNT_OF(database_parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        auto_mem char *part = mem_format("%s%s", path, database_parts[i]);
        struct state now;
        parts[i] = index_of(p, span_of(part));
        trail_look(&p->trail, part, &now);
        bool foreign =
            parts[i] == SIZE_MAX ? i == 0 && now.size > 0 : p->verdicts[parts[i]] == PLAN_CONFLICT;
        verdict = verdict == PLAN_CHANGE && foreign ? PLAN_CONFLICT : verdict;
    }
    for (size_t i = 0; verdict != PLAN_CHANGE && i < COUNT_OF(parts); i++)
        if (parts[i] != SIZE_MAX && p->verdicts[parts[i]] != PLAN_DONE)
            p->verdicts[parts[i]] = verdict;
}

/* Contents that were only renamed have no copy: they must still be under the other name. */
static void find_lost(struct plan *p) {
    auto_table struct table replaced = { 0 };
    for (size_t i = 0; i < p->step->count; i++)
        if (p->verdicts[i] == PLAN_CHANGE)
            table_put(&replaced, state_version(plan_from(p, i)), i);
    for (size_t i = 0; i < p->step->count; i++) {
        const struct step_change *c = &p->step->changes[i];
        const struct state *to = plan_to(p, i);
        if (p->verdicts[i] == PLAN_CHANGE && !table_get(&replaced, state_version(to), NULL) &&
            !(c->same_contents && S_ISREG(to->mode)) &&
            !journal_has(c->journal[p->to], p->to, to) &&
            !journal_has(c->journal[p->to], side_opposite(p->to), to))
            p->verdicts[i] = PLAN_LOST;
    }
}

void plan_make(struct plan *p) {
    const struct step_change *changes = p->step->changes;
    size_t count = p->step->count;
    p->verdicts = mem_new((count + 1) * sizeof *p->verdicts);
    p->found = mem_new((count + 1) * sizeof *p->found);
    load_restored(p);
    for (size_t i = 0; i < count; i++)
        p->verdicts[i] = judge(p, i);
    for (size_t i = 0; i < count; i++)
        if (p->verdicts[i] == PLAN_CHANGE || p->verdicts[i] == PLAN_CONFLICT)
            judge_database(p, i);
    for (size_t from = 0, to; from < count; from = to) {
        const struct step_change *first = &changes[from];
        for (to = from + 1; to < count && first->area == AREA_GIT && changes[to].area == AREA_GIT &&
                            changes[to].group == first->group &&
                            memcmp(changes[to].path, first->path, first->group) == 0;)
            to++;
        if (first->area == AREA_GIT)
            judge_repository(p, from, to);
    }
    find_lost(p);
    keep_occupied(p, 0, count);
    /* A file may be waiting for the place of a folder that stays, and its children for it. */
    for (size_t i = 0; i < count; i++)
        if (p->verdicts[i] == PLAN_CHANGE && plan_to(p, i)->mode && !has_place(p, changes[i].path))
            p->verdicts[i] = PLAN_CONFLICT;
    trail_free(&p->trail);
}

size_t plan_count(const struct plan *p, enum verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < p->step->count; i++)
        count += p->verdicts[i] == verdict;
    return count;
}

void plan_free(struct plan *p) {
    free(p->verdicts);
    free(p->found);
    table_free(&p->restored);
    trail_free(&p->trail);
}
