#include "checkpoints/report.h"

#include "base/mem.h"
#include "checkpoints/snapshot.h"
#include "text/diff.h"
#include "text/text.h"

#define PATCH_MOST (8 * MIB)
#define TEXT_OF(number) #number
#define IN_MIB(number) TEXT_OF(number) " MiB"

enum { MOST_CHANGES = 200, MOST_OTHERS = 12 };

static const char *const reasons[GAP_COUNT] = {
    [GAP_IGNORED] = "ignored",
    [GAP_REPOSITORY] = "a repository's own files",
    [GAP_OURS] = "the agent's own files",
    [GAP_HUGE] = ("over " IN_MIB(SNAPSHOT_FILE_MIB)),
    [GAP_NO_ROOM] = "past the limits of a checkpoint",
    [GAP_UNREADABLE] = "unreadable",
    [GAP_SPECIAL] = "not a plain file",
    [GAP_MOVED] = "moved from a path that is not covered",
    [GAP_LATER] = "changed after the run was cut off",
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

/* Lines of one kind, of which only so many are shown. */
struct list {
    struct buf *out;
    const struct manifest *step;
    size_t most, count;
};

static void list_add(struct list *l, const char *label, size_t index, const char *remark) {
    if (l->count++ >= l->most)
        return;
    const struct entry *before = step_at(l->step, index, BEFORE);
    mode_t mode = before->mode ? before->mode : step_at(l->step, index, AFTER)->mode;
    buf_puts(l->out, label);
    add_path(l->out, "", step_path(l->step, index), S_ISDIR(mode) ? "/" : "");
    buf_printf(l->out, remark ? " (%s)\n" : "\n", remark);
}

static void list_end(struct list *l) {
    if (l->count > l->most)
        buf_printf(l->out, "... and %zu more\n", l->count - l->most);
}

#define auto_list __attribute__((cleanup(list_end)))

void report_changes(struct buf *out, const struct plan *p) {
    auto_list struct list l = { out, p->step, MOST_CHANGES };
    for (size_t i = 0; i < step_count(p->step); i++) {
        if (p->verdicts[i] != PLAN_CHANGE)
            continue;
        const struct entry *from = plan_from(p, i), *to = plan_to(p, i);
        bool remoded = from->mode != to->mode && (from->mode & S_IFMT) == (to->mode & S_IFMT);
        auto_mem char *mode = remoded ? mem_format("mode %03o", to->mode & 07777) : NULL;
        list_add(&l, !to->mode ? "delete " : !from->mode ? "create " : "change ", i, mode);
    }
}

void report_conflicts(struct buf *out, const struct plan *p) {
    auto_list struct list l = { out, p->step, MOST_OTHERS };
    for (size_t i = 0; i < step_count(p->step); i++)
        if (p->verdicts[i] == PLAN_CONFLICT)
            list_add(&l, "keep ", i, "changed since");
}

static bool was_touched(const struct manifest *step, size_t index) {
    return !entry_untouched(step_at(step, index, BEFORE), step_at(step, index, AFTER));
}

static void report_gaps(struct buf *out, const struct manifest *step, bool touched) {
    auto_list struct list l = { out, step, MOST_OTHERS };
    for (size_t i = 0; i < step_count(step); i++)
        if (step_gap(step, i) && was_touched(step, i) == touched)
            list_add(&l, touched ? "not covered: " : "not looked into: ", i,
                     reasons[step_gap(step, i)]);
}

static void report_occupied(struct buf *out, const struct plan *p) {
    auto_list struct list l = { out, p->step, MOST_OTHERS };
    for (size_t i = 0; i < step_count(p->step); i++)
        if (p->verdicts[i] == PLAN_OCCUPIED)
            list_add(&l, "keep ", i, "it holds other files");
}

void report_left(struct buf *out, const struct plan *p) {
    report_occupied(out, p);
    report_gaps(out, p->step, true);
    report_gaps(out, p->step, false);
}

bool report_left_matters(const struct plan *p) {
    for (size_t i = 0; i < step_count(p->step); i++)
        if (p->verdicts[i] == PLAN_UNCOVERED && was_touched(p->step, i))
            return true;
    return false;
}

/* 0 for what a patch cannot hold. */
static unsigned git_mode(const struct entry *e) {
    return S_ISLNK(e->mode)    ? S_IFLNK
           : !S_ISREG(e->mode) ? 0
           : e->mode & S_IXUSR ? 0100755
                               : 0100644;
}

static bool is_binary(struct span bytes) {
    return memchr(bytes.ptr, '\0', bytes.len) || utf8_valid_length(bytes) < bytes.len;
}

static void add_side(struct buf *out, const char *mark, const char *prefix, const char *path,
                     const struct entry *e) {
    buf_puts(out, mark);
    add_path(out, git_mode(e) ? prefix : "", git_mode(e) ? path : "/dev/null", "");
}

static int add_file(struct buf *out, const char *path, const struct entry *before,
                    const struct entry *after, struct objects *o, struct error *err) {
    unsigned from = git_mode(before), to = git_mode(after);
    auto_buf struct buf old = { 0 }, now = { 0 }, hunks = { 0 };
    if (objects_read(o, before, &old, err) < 0 || objects_read(o, after, &now, err) < 0)
        return -1;
    bool same = span_equal(buf_span(&old), buf_span(&now));
    if (from == to && same)
        return 0;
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
        return 0;
    bool binary = is_binary(buf_span(&old)) || is_binary(buf_span(&now));
    const char *tab = !binary && strchr(path, ' ') ? "\t" : ""; /* patch(1) ends a name there */
    add_side(out, binary ? "Binary files " : "--- ", "a/", path, before);
    buf_puts(out, tab);
    add_side(out, binary ? " and " : "\n+++ ", "b/", path, after);
    buf_printf(out, "%s\n", binary ? " differ" : tab);
    if (!binary)
        diff_unified("", buf_span(&old), buf_span(&now), PATCH_MOST, &hunks);
    const char *first = strstr(buf_str(&hunks), "\n@@");
    buf_puts(out, first ? first + 1 : "");
    return 0;
}

int report_patch(struct buf *out, struct buf *left, const struct manifest *step, struct objects *o,
                 struct error *err) {
    static const struct entry nothing;
    if (objects_check(o, step, err) < 0)
        return -1;
    report_gaps(left, step, true);
    auto_list struct list rest = { left, step, MOST_OTHERS };
    for (size_t i = 0; i < step_count(step); i++) {
        const struct entry *before = step_at(step, i, BEFORE), *after = step_at(step, i, AFTER);
        const char *path = step_path(step, i);
        bool turned = git_mode(before) && git_mode(after) && (before->mode ^ after->mode) & S_IFMT;
        if (step_gap(step, i))
            continue;
        if (out->len > PATCH_MOST)
            list_add(&rest, "not shown: ", i, "the diff is too long");
        else if ((turned && add_file(out, path, before, &nothing, o, err) < 0) ||
                 add_file(out, path, turned ? &nothing : before, after, o, err) < 0)
            return -1;
    }
    return 0;
}
