#include "checkpoints/report.h"

#include "base/limits.h"
#include "base/mem.h"
#include "text/diff.h"
#include "text/text.h"

#define PATCH_MOST (8 * MIB)

enum { MOST_CHANGES = 200, MOST_OTHERS = 12 };

static const char *const reasons[GAP_COUNT] = {
    [GAP_IGNORED] = "ignored",
    [GAP_REPOSITORY] = "a repository's own files",
    [GAP_OURS] = "the agent's own files",
    [GAP_HUGE] = "over 16 MiB",
    [GAP_NO_ROOM] = "past the limits of a checkpoint",
    [GAP_UNREADABLE] = "unreadable",
    [GAP_SPECIAL] = "not a plain file",
    [GAP_MOVED] = "moved from a path that is not covered",
    [GAP_LATER] = "changed after the run was cut off",
    [GAP_DOUBTFUL] = "it may be somebody else's change",
};

static const char *const obstacles[] = {
    [PLAN_OCCUPIED] = "it holds other files", [PLAN_LOST] = "its contents are no longer to be had",
    [PLAN_CONFLICT] = "changed since",        [PLAN_MOVED_ON] = "the repository has moved on",
    [PLAN_IN_USE] = "the database is open",
};

static bool needs_escape(unsigned char c, bool is_text) {
    return c < ' ' || c == 0x7f || c == '"' || c == '\\' || (c >= 0x80 && !is_text);
}

/* Quoted as git would, if it must be. */
static void add_path(struct buf *out, const char *prefix, const char *path, const char *suffix) {
    bool is_text = utf8_valid_length(span_of(path)) == strlen(path), quoted = false;
    for (const char *c = path; *c; c++)
        quoted |= needs_escape((unsigned char)*c, is_text);
    buf_printf(out, "%s%s", quoted ? "\"" : "", prefix);
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        if (needs_escape(*c, is_text))
            buf_printf(out, "\\%03o", *c);
        else
            buf_putc(out, (char)*c);
    buf_printf(out, "%s%s", suffix, quoted ? "\"" : "");
}

/* Lines of one kind, of which only so many are shown. What lies in one .git, or in one ignored
 * folder, shares a line. */
struct list {
    struct buf *out;
    const struct step *step;
    size_t most, count;
    const struct step_change *first; /* of the line that is being gathered */
    const char *label;
    char *remark;
    size_t gathered;
};

static void end_line(struct list *l) {
    const struct step_change *c = l->first;
    if (c && l->count++ < l->most) {
        bool many = l->gathered > 1;
        mode_t mode = c->side[c->side[BEFORE].mode ? BEFORE : AFTER].mode;
        auto_mem char *path = span_dup(span_head(span_of(c->path), many ? c->group : SIZE_MAX));
        buf_puts(l->out, l->label);
        add_path(l->out, "", step_shown(l->step, path), many || S_ISDIR(mode) ? "/" : "");
        if (many)
            buf_printf(l->out, " (%zu paths%s%s)", l->gathered, l->remark ? "; " : "",
                       l->remark ? l->remark : "");
        else if (l->remark)
            buf_printf(l->out, " (%s)", l->remark);
        buf_putc(l->out, '\n');
    }
    free(take_mem(&l->remark));
}

static void list_add(struct list *l, const char *label, const struct step_change *c,
                     const char *remark) {
    const struct step_change *first = l->first;
    if (first && c->group && c->group == first->group &&
        memcmp(c->path, first->path, c->group) == 0) {
        l->gathered++;
        if (first->path[first->group] && strcmp(label, "keep ") != 0 && !strchr(label, ':'))
            l->label = "change ";
        return;
    }
    end_line(l);
    l->first = c;
    l->label = label;
    l->remark = remark ? mem_strdup(remark) : NULL;
    l->gathered = 1;
}

static void list_end(struct list *l) {
    end_line(l);
    if (l->count > l->most)
        buf_printf(l->out, "... and %zu more\n", l->count - l->most);
}

#define auto_list __attribute__((cleanup(list_end)))

void report_changes(struct buf *out, const struct plan *p) {
    auto_list struct list l = { out, p->step, MOST_CHANGES };
    for (size_t i = 0; i < p->step->count; i++) {
        if (p->verdicts[i] != PLAN_CHANGE)
            continue;
        const struct state *from = plan_from(p, i), *to = plan_to(p, i);
        bool remoded = from->mode != to->mode && (from->mode & S_IFMT) == (to->mode & S_IFMT);
        auto_mem char *mode = remoded ? mem_format("mode %03o", to->mode & 07777) : NULL;
        const char *label = !to->mode ? "delete " : !from->mode ? "create " : "change ";
        list_add(&l, label, &p->step->changes[i], mode);
    }
}

static void report_obstacles(struct buf *out, const struct plan *p, bool blocking) {
    auto_list struct list l = { out, p->step, MOST_OTHERS };
    for (size_t i = 0; i < p->step->count; i++)
        if (p->verdicts[i] >= PLAN_OCCUPIED && plan_blocks(p, i) == blocking)
            list_add(&l, "keep ", &p->step->changes[i], obstacles[p->verdicts[i]]);
}

void report_conflicts(struct buf *out, const struct plan *p) {
    report_obstacles(out, p, true);
}

/* Else it is a folder that a scan did not enter, and which shows no change from outside. */
static bool was_touched(const struct step_change *c) {
    const struct state *a = &c->side[BEFORE], *b = &c->side[AFTER];
    return !S_ISDIR(a->mode) || c->gap > GAP_NO_ROOM || a->ctime != b->ctime || a->mode != b->mode;
}

static void report_gaps(struct buf *out, const struct step *s, bool touched) {
    auto_list struct list l = { out, s, MOST_OTHERS };
    for (const struct step_change *c = s->changes; c < s->changes + s->count; c++)
        if (c->gap && was_touched(c) == touched)
            list_add(&l, touched ? "not covered: " : "not looked into: ", c, reasons[c->gap]);
}

static void report_mixed(struct buf *out, const struct step *s) {
    auto_list struct list l = { out, s, MOST_OTHERS };
    for (const struct step_change *c = s->changes; c < s->changes + s->count; c++)
        if (c->mixed && !c->gap)
            list_add(&l, "in part: ", c, "only as far back as somebody else's change to it");
}

static void report_incomplete(struct buf *out, const struct step *s) {
    if (s->incomplete)
        buf_puts(out, "not covered: some changes were not recorded, or the record is damaged\n");
}

bool report_left(struct buf *out, const struct plan *p) {
    report_obstacles(out, p, false);
    report_mixed(out, p->step);
    report_gaps(out, p->step, true);
    report_incomplete(out, p->step);
    report_gaps(out, p->step, false);
    bool partial = p->step->incomplete;
    for (size_t i = 0; i < p->step->count; i++) {
        const struct step_change *c = &p->step->changes[i];
        partial |= c->mixed || p->verdicts[i] >= PLAN_LOST ||
                   (p->verdicts[i] == PLAN_UNCOVERED && was_touched(c));
    }
    return partial;
}

/* 0 for what a patch cannot hold. */
static unsigned git_mode(const struct state *e) {
    return S_ISLNK(e->mode)    ? S_IFLNK
           : !S_ISREG(e->mode) ? 0
           : e->mode & S_IXUSR ? 0100755
                               : 0100644;
}

static bool is_binary(struct span bytes) {
    return memchr(bytes.ptr, '\0', bytes.len) || utf8_valid_length(bytes) < bytes.len;
}

static void add_side(struct buf *out, const char *mark, const char *prefix, const char *path,
                     const struct state *e) {
    buf_puts(out, mark);
    add_path(out, git_mode(e) ? prefix : "", git_mode(e) ? path : "/dev/null", "");
}

static void add_file(struct buf *out, const char *path, const struct state *before,
                     const struct state *after, struct span old, struct span now) {
    unsigned from = git_mode(before), to = git_mode(after);
    auto_buf struct buf hunks = { 0 };
    bool same = span_equal(old, now);
    if (from == to && same)
        return;
    buf_puts(out, "diff --git ");
    add_path(out, "a/", path, "");
    buf_putc(out, ' ');
    add_path(out, "b/", path, "");
    if (!from || !to)
        buf_printf(out, "\n%s file mode %06o", to ? "new" : "deleted", from | to);
    else if (from != to)
        buf_printf(out, "\nold mode %06o\nnew mode %06o", from, to);
    buf_putc(out, '\n');
    if (same)
        return;
    bool binary = is_binary(old) || is_binary(now);
    const char *tab = !binary && strchr(path, ' ') ? "\t" : ""; /* patch(1) ends a name there */
    add_side(out, binary ? "Binary files " : "--- ", "a/", path, before);
    buf_puts(out, tab);
    add_side(out, binary ? " and " : "\n+++ ", "b/", path, after);
    buf_printf(out, "%s\n", binary ? " differ" : tab);
    if (!binary)
        diff_unified("", old, now, PATCH_MOST, &hunks);
    const char *first = strstr(buf_str(&hunks), "\n@@");
    buf_puts(out, first ? first + 1 : "");
}

/* Returns why the change is left out, or NULL. */
static const char *add_change(struct buf *out, const struct step *s, const struct step_change *c) {
    static const struct state nothing;
    const struct state *before = &c->side[BEFORE], *after = &c->side[AFTER];
    const char *path = step_shown(s, c->path);
    auto_buf struct buf old = { 0 }, now = { 0 };
    if (out->len > PATCH_MOST)
        return "the diff is too long";
    if (!c->same_contents && (before->size > REPORT_FILE_MOST || after->size > REPORT_FILE_MOST))
        return reasons[GAP_HUGE];
    if (!c->same_contents && (!step_read(s, c, BEFORE, &old) || !step_read(s, c, AFTER, &now)))
        return obstacles[PLAN_LOST];
    if (git_mode(before) && git_mode(after) && (before->mode ^ after->mode) & S_IFMT) {
        add_file(out, path, before, &nothing, buf_span(&old), span_of(""));
        add_file(out, path, &nothing, after, span_of(""), buf_span(&now));
    } else {
        add_file(out, path, before, after, buf_span(&old), buf_span(&now));
    }
    return NULL;
}

void report_patch(struct buf *out, struct buf *left, const struct step *s) {
    report_gaps(left, s, true);
    report_incomplete(left, s);
    auto_list struct list rest = { left, s, MOST_OTHERS };
    for (const struct step_change *c = s->changes; c < s->changes + s->count; c++) {
        if (c->gap || c->area == AREA_GIT)
            continue;
        const char *why = c->area == AREA_IGNORED   ? reasons[GAP_IGNORED]
                          : c->area == AREA_GRANTED ? "outside the workspace"
                                                    : add_change(out, s, c);
        if (why)
            list_add(&rest, "not shown: ", c, why);
    }
}
