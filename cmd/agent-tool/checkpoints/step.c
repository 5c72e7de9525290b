#include "checkpoints/step.h"

#include "base/mem.h"
#include "checkpoints/ignore.h"
#include "io/paths.h"

static int rank(struct span path, size_t at) {
    return at == path.len ? 0 : path.ptr[at] == '/' ? 1 : (unsigned char)path.ptr[at] + 1;
}

int step_order(struct span a, struct span b) {
    size_t at = 0;
    while (at < a.len && at < b.len && a.ptr[at] == b.ptr[at])
        at++;
    return rank(a, at) - rank(b, at);
}

bool step_is_git_object(const char *path) {
    const char *git = strstr(path, "/.git/"), *objects = git ? strstr(git, "/objects") : NULL;
    const char *refs = git ? strstr(git, "/refs/") : NULL;
    return objects && strchr("/", objects[strlen("/objects")]) && (!refs || refs > objects);
}

bool step_is_git_index(const char *path) {
    return strstr(path, "/.git/") && span_ends(span_of(path), "/index");
}

void step_add(struct step *s, struct journal *j) {
    s->journals = mem_grow(s->journals, s->runs, sizeof *s->journals);
    s->journals[s->runs++] = j;
    s->incomplete |= j->damaged || j->last[MARK_MISSED];
}

/* A file that was only renamed, or whose mode was changed, has a new ctime and no copy. */
static bool has_same_contents(const struct step_change *c) {
    const struct state *a = &c->side[BEFORE], *b = &c->side[AFTER];
    if ((a->mode & S_IFMT) != (b->mode & S_IFMT))
        return false;
    if (a->digest && b->digest)
        return a->digest == b->digest;
    if (a->size != b->size || !state_has_contents(a))
        return a->size == b->size;
    return state_version(a) == state_version(b) &&
           (a->ctime == b->ctime || !journal_has(c->journal[BEFORE], BEFORE, a));
}

static bool is_change(struct step_change *c) {
    c->same_contents = has_same_contents(c);
    return c->gap || c->mixed || !c->same_contents ||
           !state_same_mode(&c->side[BEFORE], &c->side[AFTER]);
}

/* group holds the run's number meanwhile. */
static int by_path_and_run(const void *a, const void *b) {
    const struct step_change *x = a, *y = b;
    int order = step_order(span_of(x->path), span_of(y->path));
    return order ? order : (x->group > y->group) - (x->group < y->group);
}

static void gather(struct step *s, size_t run) {
    struct journal *j = s->journals[run];
    for (size_t i = 0; i < j->count; i++) {
        const struct journal_entry *e = &j->entries[i];
        struct step_change c = { e->path,      { e->side[BEFORE], e->side[AFTER] },
                                 e->gap,       e->mixed && !step_is_git_index(e->path),
                                 .group = run, .journal = { j, j },
                                 .index = i };
        for (enum side side = BEFORE; side <= AFTER; side++)
            c.side[side].digest = journal_digest(j, side, &c.side[side]);
        if (!is_change(&c))
            continue;
        s->changes = mem_grow(s->changes, s->count, sizeof c);
        s->changes[s->count++] = c;
    }
}

static void classify(const struct step *s, struct step_change *c, struct ignore *g) {
    bool is_folder = S_ISDIR(c->side[c->side[AFTER].mode ? AFTER : BEFORE].mode);
    const char *git = strstr(c->path, "/.git/");
    if (git || (is_folder && span_ends(span_of(c->path), "/.git"))) {
        c->area = AREA_GIT;
        c->group = git ? (size_t)(git - c->path) + strlen("/.git") : strlen(c->path);
    } else if (step_shown(s, c->path) == c->path) {
        c->area = AREA_GRANTED;
        c->group = 0;
    } else {
        c->group = ignore_length(g, c->path, is_folder);
        c->area = c->group ? AREA_IGNORED : AREA_SOURCE;
    }
}

void step_list(struct step *s) {
    free(take_mem(&s->changes));
    table_free(&s->by_version);
    s->count = 0;
    for (size_t run = 0; run < s->runs; run++)
        gather(s, run);
    if (s->changes)
        qsort(s->changes, s->count, sizeof *s->changes, by_path_and_run);
    auto_ignore struct ignore g = { s->workspace };
    size_t count = 0;
    for (size_t i = 0; i < s->count;) {
        struct step_change c = s->changes[i];
        for (; ++i < s->count && strcmp(s->changes[i].path, c.path) == 0;) {
            const struct step_change *later = &s->changes[i];
            c.interleaved |= !state_alike(&c.side[AFTER], &later->side[BEFORE]) &&
                             !state_same_stamp(&c.side[AFTER], &later->side[BEFORE]) &&
                             !step_is_git_index(c.path);
            c.side[AFTER] = later->side[AFTER];
            c.journal[AFTER] = later->journal[AFTER];
            c.index = later->index;
            c.gap = c.gap ? c.gap : later->gap;
            c.mixed |= later->mixed;
        }
        if (!is_change(&c))
            continue;
        classify(s, &c, &g);
        table_put(&s->by_version, state_version(&c.side[AFTER]), count);
        s->changes[count++] = c;
    }
    s->count = count;
}

static int by_path(const void *path, const void *change) {
    return step_order(*(const struct span *)path,
                      span_of(((const struct step_change *)change)->path));
}

const struct step_change *step_find(const struct step *s, struct span path) {
    return s->count ? bsearch(&path, s->changes, s->count, sizeof *s->changes, by_path) : NULL;
}

static bool read_if_there(const char *path, const struct state *wanted, struct buf *out) {
    auto_trail struct trail t = { 0 };
    struct state now;
    return trail_look(&t, path, &now) == GAP_NONE && now.size == wanted->size &&
           trail_read(&t, path, &now, out) &&
           (state_version(&now) == state_version(wanted) ||
            state_digest(path, buf_span(out)) == wanted->digest);
}

bool step_read(const struct step *s, const struct step_change *c, enum side side, struct buf *out) {
    const struct state *wanted = &c->side[side];
    if (journal_read(c->journal[side], side, wanted, out))
        return true;
    for (size_t run = 0; run < s->runs; run++)
        if (journal_read(s->journals[run], side_opposite(side), wanted, out))
            return true;
    uint64_t twin;
    return read_if_there(c->path, wanted, out) ||
           (table_get(&s->by_version, state_version(wanted), &twin) &&
            read_if_there(s->changes[twin].path, wanted, out));
}

const char *step_shown(const struct step *s, const char *path) {
    size_t length = strlen(s->workspace);
    bool below = paths_within(path, s->workspace) && path[length];
    return below ? path + length + (length > 1) : path;
}

void step_free(struct step *s) {
    for (size_t run = 0; run < s->runs; run++)
        journal_close(s->journals[run]);
    free(s->journals);
    free(s->changes);
    table_free(&s->by_version);
}
