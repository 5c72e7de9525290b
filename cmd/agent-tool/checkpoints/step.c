#include "checkpoints/step.h"

#include "io/paths.h"

static const struct entry nothing;

enum gap step_gap(const struct manifest *step, size_t index) {
    const struct entry *before = step_at(step, index, BEFORE);
    return before->gap ? before->gap : step_at(step, index, AFTER)->gap;
}

size_t step_find(const struct manifest *step, const char *path) {
    for (size_t low = 0, high = step_count(step); low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = manifest_order(step_path(step, middle), path);
        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return step_count(step);
}

/* Walks two manifests side by side, stride entries at a time. */
struct pairing {
    const struct manifest *sides[2];
    size_t stride, next[2];
    const char *path;
    const struct entry *at[2]; /* NULL on a side that lacks the path */
};

static bool pair_next(struct pairing *p) {
    const char *paths[2];
    for (int s = 0; s < 2; s++)
        paths[s] = p->next[s] < manifest_count(p->sides[s]) ? manifest_path(p->sides[s], p->next[s])
                                                            : NULL;
    if (!paths[0] && !paths[1])
        return false;
    int order = !paths[0] ? 1 : !paths[1] ? -1 : manifest_order(paths[0], paths[1]);
    p->path = paths[order > 0];
    for (int s = 0; s < 2; s++) {
        bool has = s == 0 ? order <= 0 : order >= 0;
        p->at[s] = has ? manifest_at(p->sides[s], p->next[s]) : NULL;
        p->next[s] += has ? p->stride : 0;
    }
    return true;
}

static void add(struct manifest *step, const char *path, struct entry before, struct entry after) {
    manifest_add(step, path, before);
    manifest_add(step, "", after);
}

static bool is_worth_keeping(const struct entry *before, const struct entry *after) {
    if (!before->gap && !after->gap)
        return !entry_alike(before, after);
    if (before->gap == GAP_OURS || after->gap == GAP_OURS)
        return false;
    return !entry_untouched(before, after) ||
           (S_ISDIR(before->mode) && before->gap != GAP_REPOSITORY);
}

void step_between(const struct manifest *before, const struct manifest *after, int64_t ended_ns,
                  struct manifest *out) {
    const char *unseen = NULL;
    for (struct pairing p = { { before, after }, 1 }; pair_next(&p);) {
        if (unseen && paths_within(p.path, unseen))
            continue;
        struct entry old = *(p.at[0] ? p.at[0] : &nothing), now = *(p.at[1] ? p.at[1] : &nothing);
        bool kept = is_worth_keeping(&old, &now);
        if (kept && now.mode && !now.gap && !S_ISDIR(now.mode) && now.ctime > ended_ns)
            now.gap = GAP_LATER;
        if (kept)
            add(out, p.path, old, now);
        unseen = old.gap || now.gap ? p.path : NULL;
    }
}

void step_extend(struct manifest *step, const struct manifest *later) {
    struct manifest both = { 0 };
    for (struct pairing p = { { step, later }, 2 }; pair_next(&p);) {
        const struct entry *first = p.at[0] ? p.at[0] : p.at[1], *last = p.at[1] ? p.at[1] : first;
        if (first && is_worth_keeping(&first[BEFORE], &last[AFTER]))
            add(&both, p.path, first[BEFORE], last[AFTER]);
    }
    manifest_free(step);
    *step = both;
}
