#include "checkpoints/plan.h"

#include "base/mem.h"
#include "checkpoints/snapshot.h"
#include "io/file.h"

char *plan_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? span_dup(span_between(path, slash)) : mem_strdup(".");
}

/* A link does not count, here or further up: what lies behind it is somewhere else. */
static bool is_real_folder(const char *path) {
    auto_mem char *parent = plan_parent(path);
    struct stat st;
    return strcmp(path, ".") == 0 ||
           (is_real_folder(parent) && lstat(path, &st) == 0 && S_ISDIR(st.st_mode));
}

static bool holds(const char *path, struct entry now, const struct entry *wanted) {
    if (now.mode != wanted->mode || now.size != wanted->size)
        return false;
    auto_buf struct buf bytes = { 0 };
    if (entry_has_object(&now) && snapshot_read(path, &now, &bytes))
        now.id = objects_name(buf_span(&bytes));
    return entry_alike(&now, wanted);
}

static bool will_be_folder(const struct plan *p, const char *path) {
    size_t at = step_find(p->step, path);
    if (at < step_count(p->step) && p->verdicts[at] == PLAN_CHANGE)
        return S_ISDIR(plan_to(p, at)->mode);
    return is_real_folder(path);
}

static enum verdict judge(const struct plan *p, size_t index) {
    if (step_gap(p->step, index))
        return PLAN_UNCOVERED;
    const char *path = step_path(p->step, index);
    auto_mem char *parent = plan_parent(path);
    struct stat st;
    struct entry now = { 0 };
    if (is_real_folder(parent) && lstat(path, &st) == 0)
        now = entry_of(&st);
    if (holds(path, now, plan_to(p, index)))
        return PLAN_DONE;
    /* An attempt that failed half way may have taken the old away already. */
    bool expected = holds(path, now, plan_from(p, index)) || (!now.mode && plan_removes(p, index));
    bool has_place = !plan_to(p, index)->mode || will_be_folder(p, parent);
    return expected && has_place ? PLAN_CHANGE : PLAN_CONFLICT;
}

static bool will_be_empty(const struct plan *p, const char *path) {
    auto_folder struct folder f = { 0 };
    folder_read(path, true, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *inner = mem_format("%s/%s", path, f.entries[i].name);
        size_t at = step_find(p->step, inner);
        if (at == step_count(p->step) || p->verdicts[at] != PLAN_CHANGE)
            return false;
    }
    return true;
}

void plan_make(struct plan *p) {
    size_t count = step_count(p->step);
    p->verdicts = mem_new((count + 1) * sizeof *p->verdicts);
    for (size_t i = 0; i < count; i++)
        p->verdicts[i] = judge(p, i);
    for (size_t i = count; i-- > 0;)
        if (p->verdicts[i] == PLAN_CHANGE && S_ISDIR(plan_from(p, i)->mode) && plan_removes(p, i) &&
            !will_be_empty(p, step_path(p->step, i)))
            p->verdicts[i] = plan_to(p, i)->mode ? PLAN_CONFLICT : PLAN_OCCUPIED;
}

size_t plan_count(const struct plan *p, enum verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < step_count(p->step); i++)
        count += p->verdicts[i] == verdict;
    return count;
}

void plan_free(struct plan *p) {
    free(p->verdicts);
}
