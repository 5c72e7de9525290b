#include "files/change.h"

#include <errno.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "config/rules.h"
#include "files/encoding.h"
#include "files/place.h"
#include "files/save.h"
#include "files/seen.h"
#include "files/syntax.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/waits.h"
#include "output/clip.h"
#include "text/diff.h"
#include "text/text.h"

enum {
    PATIENCE_MS = 30 * 1000, /* for a file that others keep locked, or keep changing */
    RETRY_MS = 2,
    DISTINCTIVE = 16, /* bytes that a file is unlikely to hold by chance */
};

#define DETAILS_DIFF (256 * KIB)
#define PREVIEW_DIFF (LIMIT_RECORD / 8)
#define REFUSAL_DIFF (16 * KIB)

struct changed_file {
    struct changed_file *next;
    char *path, *real;
    const char *name; /* for messages */
    int lock;
    struct save save;

    /* What was there: its bytes, those as UTF-8, and that masked. Absent if it was not read. */
    struct span bytes, plain, before;
    /* What the plan has made of it so far, and that as bytes. */
    struct span text, output;
    struct buf stored, decoded, masked, edited, restored, encoded; /* where those lie */

    const struct changed_file
        *origin; /* whose encoding, secrets and mode it gets: itself, or the file that moves here */
    size_t chunks_end; /* where in text the last chunk of a patch ended */
    bool existed, touched, replaced, removed;
    bool aliased;               /* it was opened under two names */
    struct match_report report; /* of all its edits */
    const char *remark;
};

struct change {
    struct call *call;
    struct changed_file *first;
};

static void change_free(struct change *c) {
    for (struct changed_file *f; (f = c->first); free(f)) {
        c->first = f->next;
        save_free(&f->save);
        drop_fd(&f->lock);
        free(f->path);
        free(f->real);
        struct buf *bufs[] = { &f->stored, &f->decoded,  &f->masked,
                               &f->edited, &f->restored, &f->encoded };
        for (size_t i = 0; i < COUNT_OF(bufs); i++)
            buf_free(bufs[i]);
    }
}

/* Opening a file. */

static int busy(const struct changed_file *f, struct error *err) {
    return fail(err, ERR_BUSY, "another program keeps %s locked, or keeps changing it", f->name);
}

static int load(struct change *c, struct changed_file *f, struct error *err) {
    if ((f->lock = place_open(f->path, err)) < 0)
        return -1;
    /* Never wait with a lock in hand: two changes of several files could wait for each other. */
    if (!c->call->preview && flock(f->lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return busy(f, err);
    if (fstat(f->lock, &f->save.old) < 0 || save_is_stale(&f->save, f->path))
        return busy(f, err);
    f->existed = true;
    if (fd_read_all(f->lock, LIMIT_EDITED_FILE, &f->stored, err) < 0)
        return fail_context(err, "cannot read '%s'", f->path);
    if (encoding_decode(buf_span(&f->stored), &f->plain, &f->decoded, err) < 0)
        return fail_context(err, "%s", f->name);
    f->bytes = buf_span(&f->stored);
    f->text = f->before = masks_hide(c->call->masks, f->plain, &f->masked);
    return 0;
}

struct changed_file *change_open(struct change *c, const char *typed, bool may_be_new,
                                 struct error *err) {
    auto_mem char *path = (may_be_new ? place_to_write : place_find)(c->call, typed);
    auto_mem char *real = file_canonical(path);
    struct stat st;
    bool exists = stat(path, &st) == 0;
    struct changed_file **end = &c->first, *f;
    for (; (f = *end); end = &f->next) {
        if (strcmp(f->real, real) != 0 &&
            !(exists && f->save.old.st_ino == st.st_ino && f->save.old.st_dev == st.st_dev))
            continue;
        f->aliased |= strcmp(f->name, place_shown(c->call->setup->cwd, path)) != 0;
        if (!f->text.ptr && !may_be_new)
            return fail_null(err, ERR_INPUT, "there is no %s by then", f->name);
        return f;
    }
    f = *end = mem_new(sizeof *f);
    *f = (struct changed_file){ .name = place_shown(c->call->setup->cwd, path),
                                .real = take_mem(&real),
                                .lock = -1,
                                .save = { .fd = -1 } };
    f->path = take_mem(&path);
    f->origin = f;
    if (load(c, f, err) == 0)
        return f;
    if (!may_be_new || err->kind == ERR_BUSY)
        return NULL;
    /* A file that cannot be read may yet be replaced. */
    if (exists && !f->existed && err->kind != ERR_NOT_FOUND) {
        if (!S_ISREG(st.st_mode))
            return fail_null(err, ERR_INPUT, "'%s' is not a regular file", f->path);
        f->save.old = st;
        f->existed = true;
    }
    return f;
}

/* What a plan can do. */

/* A file that takes a question to read may be shown to the user, in a preview. */
static bool may_quote(const struct change *c, const struct changed_file *f) {
    auto_path_set struct path_set closed = { 0 };
    path_set_add_unreadable(&closed, c->call->setup, !c->call->preview);
    return !path_set_reaches(&closed, f->path);
}

static int not_found(const struct change *c, const struct changed_file *f, const char *what,
                     struct match_edit edit, struct error *err) {
    if (!may_quote(c, f))
        return fail(err, ERR_INPUT, "%s was not found in %s", what, f->name);
    auto_buf struct buf hint = { 0 };
    if (edit.new_text.len >= DISTINCTIVE &&
        memmem(f->text.ptr, f->text.len, edit.new_text.ptr, edit.new_text.len))
        buf_puts(&hint, "new_text is there already, so the edit may have been made; ");
    if (utf8_valid_length(f->text) < f->text.len &&
        memmem(edit.old_text.ptr, edit.old_text.len, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT)))
        buf_puts(&hint, "each " UTF8_REPLACEMENT " stands for a byte that is not UTF-8, so quote "
                        "only the text between them; ");
    match_nearest(f->text, edit.old_text, &hint);
    return fail(err, ERR_INPUT, "%s was not found in %s; %s", what, f->name, buf_str(&hint));
}

/* Takes *text. */
static void set_text(struct changed_file *f, struct buf *text) {
    buf_free(&f->edited);
    f->edited = *text;
    *text = (struct buf){ 0 };
    f->text = buf_span(&f->edited);
    f->touched = true;
    f->removed = false;
}

static int accept_edit(struct changed_file *f, struct buf *after, struct match_edit edit,
                       struct match_report report, struct error *err) {
    if (encoding_check(f->text, buf_span(after), edit.old_text, edit.new_text, err) < 0)
        return fail_context(err, "%s was not changed", f->name);
    if (!f->report.count || report.line < f->report.line)
        f->report.line = report.line;
    f->report.count += report.count;
    f->report.level = report.level > f->report.level ? report.level : f->report.level;
    set_text(f, after);
    return 0;
}

int change_edit(struct change *c, struct changed_file *f, struct match_edit edit,
                struct error *err) {
    auto_buf struct buf old_text = { 0 }, after = { 0 };
    struct match_report report;
    /* The user may have told the model a secret, which it then quotes. */
    edit.old_text = masks_hide(c->call->masks, utf8_without_bom(edit.old_text), &old_text);
    if (f->plain.ptr != f->bytes.ptr)
        edit.new_text = utf8_without_bom(edit.new_text);
    if (match_apply(f->text, edit, &after, &report, err) < 0)
        return err->kind == ERR_NOT_FOUND ? not_found(c, f, "old_text", edit, err) : -1;
    return accept_edit(f, &after, edit, report, err);
}

int change_insert(struct changed_file *f, size_t line, struct span lines, struct error *err) {
    auto_buf struct buf after = { 0 };
    struct match_edit edit = { span_of(""), lines };
    if (match_insert(f->text, line, lines, &after, err) < 0)
        return fail_context(err, "%s was not changed", f->name);
    return accept_edit(f, &after, edit, (struct match_report){ 1, line + 1 }, err);
}

int change_chunk(struct change *c, struct changed_file *f, const struct apply_patch *chunk,
                 struct error *err) {
    auto_buf struct buf lines = { 0 }, old_text = { 0 }, new_text = { 0 }, after = { 0 };
    struct apply_patch masked = *chunk;
    masked.lines = masks_hide(c->call->masks, chunk->lines, &lines);
    apply_patch_side(&masked, " -", &old_text);
    apply_patch_side(&masked, " +", &new_text);
    struct match_edit edit = { buf_span(&old_text), buf_span(&new_text) };
    struct match_report report;
    f->chunks_end = chunk->first ? 0 : f->chunks_end;
    if (match_chunk(f->text, &masked, &f->chunks_end, &after, &report, err) < 0)
        return err->kind == ERR_NOT_FOUND ? not_found(c, f, "a chunk's text", edit, err)
                                          : fail_context(err, "%s", f->name);
    return accept_edit(f, &after, edit, report, err);
}

static enum seen_state seen_of(const struct change *c, const struct changed_file *f) {
    if (!f->existed || (f->bytes.ptr && f->bytes.len == 0))
        return SEEN_WHOLE;
    return f->bytes.ptr ? seen_state(c->call->seen, c->call->setup->workspace, f->path, f->bytes)
                        : SEEN_NEVER;
}

static int check_seen(struct change *c, const struct changed_file *f, struct span text,
                      struct error *err) {
    static const char *const why[] = {
        [SEEN_NEVER] = "exists, and you have not read it",
        [SEEN_BEFORE_A_CHANGE] = "has changed since you saw it",
        [SEEN_IN_PART] = "has lines that you have not read",
    };
    enum seen_state state = c->call->seen ? seen_of(c, f) : SEEN_WHOLE;
    if (state == SEEN_WHOLE || (f->before.ptr && span_equal(f->before, text)))
        return 0;
    if (c->call->whole)
        return fail(err, ERR_INPUT,
                    "not written: %s exists; to replace it, send the patch as a call of its own",
                    f->name);
    if (rules_check_readable(c->call->setup, f->path, err) < 0)
        return fail_context(err, "not written: %s exists, and you cannot read it first", f->name);
    if (!f->bytes.ptr || f->bytes.len > SEEN_LARGEST || clip_is_binary(f->plain))
        return fail(err, ERR_INPUT,
                    "not written: %s exists, and is binary, too large or closed to read; if it is "
                    "to go, remove it first",
                    f->name);
    auto_buf struct buf diff = { 0 };
    if (may_quote(c, f)) {
        diff_unified(f->name, f->before, text, REFUSAL_DIFF, &diff);
        tool_remark(c->call, "writing would lose the lines marked -");
    }
    buf_add(&c->call->content, clip_head(buf_span(&diff), 2 * REFUSAL_DIFF, CLIP_LINES));
    return fail(err, ERR_INPUT, "not written: %s %s; use edit, or read it and write again", f->name,
                why[state]);
}

int change_replace(struct change *c, struct changed_file *f, struct span text, struct error *err) {
    auto_buf struct buf after = { 0 };
    if (f->plain.ptr != f->bytes.ptr)
        text = utf8_without_bom(text);
    bool crlf = c->call->seen && match_needs_crlf(f->before, text);
    (crlf ? match_add_crlf : buf_add)(&after, text);
    if (check_seen(c, f, buf_span(&after), err) < 0)
        return -1;
    if (f->before.len && encoding_check(f->before, text, (struct span){ 0 }, text, err) < 0) {
        if (!c->call->whole && !clip_is_binary(f->before))
            return fail_context(err, "%s was not changed", f->name);
        f->remark = "; it was not UTF-8, and now is";
    }
    if (crlf)
        f->remark = "; its lines still end in CRLF";
    set_text(f, &after);
    f->replaced = true;
    f->origin = f;
    return 0;
}

int change_remove(struct changed_file *f, struct error *err) {
    if (!f->text.ptr && (!f->existed || f->removed))
        return fail(err, ERR_NOT_FOUND, "there is no %s", f->name);
    f->text = (struct span){ 0 };
    f->touched = f->removed = f->existed;
    return 0;
}

int change_move(struct change *c, struct changed_file *from, struct changed_file *to,
                struct error *err) {
    if (from == to)
        return 0;
    /* What a rule keeps from the model must not get a name that the rule does not cover. */
    if (!may_quote(c, from))
        return fail(err, ERR_POLICY, "a rule keeps you from reading %s", from->name);
    if (!from->text.ptr)
        return fail(err, ERR_NOT_FOUND, "cannot read %s", from->name);
    if (check_seen(c, to, from->text, err) < 0)
        return -1;
    auto_buf struct buf text = { 0 };
    buf_add(&text, from->text);
    set_text(to, &text);
    to->replaced = true;
    to->origin = from->origin;
    return change_remove(from, err);
}

/* Saving. */

static int encode(struct change *c, struct changed_file *f, struct error *err) {
    if (f->removed && f->aliased)
        return fail(err, ERR_INPUT,
                    "the patch has two names for %s; remove or move it in a patch of its own",
                    f->name);
    if (f->removed)
        return 0;
    f->output = f->text;
    if ((!c->call->whole &&
         masks_restore(c->call->masks, f->origin->plain, &f->output, &f->restored, err) < 0) ||
        encoding_encode(f->origin->bytes, &f->output, &f->encoded, err) < 0)
        return fail_context(err, "%s was not changed", f->name);
    return 0;
}

static bool put_back(struct changed_file *f) {
    if (f->removed)
        return save_put_back(&f->save);
    if (!f->existed)
        return unlink(f->save.target) == 0;
    return f->bytes.ptr && save_file(f->path, f->bytes, &(struct error){ 0 }) == 0;
}

static int save_all(struct change *c, struct error *err) {
    for (struct changed_file *f = c->first; f; f = f->next) {
        mode_t mode = f->origin->existed ? f->origin->save.old.st_mode & 0777 : 0666;
        if (f->touched && !f->removed && save_prepare(&f->save, f->path, f->output, mode, err) < 0)
            return -1;
    }
    for (const struct changed_file *f = c->first; f; f = f->next)
        if (save_is_stale(&f->save, f->path))
            return busy(f, err);
    struct changed_file *failed = c->first;
    while (failed &&
           (!failed->touched || (failed->removed ? save_set_aside(&failed->save, failed->path, err)
                                                 : save_commit(&failed->save, err)) == 0))
        failed = failed->next;
    for (struct changed_file *f = c->first; failed && f != failed; f = f->next)
        if (f->touched && !put_back(f))
            tool_remark(c->call, "%s stays changed, as it could not be put back", f->name);
    return failed ? -1 : 0;
}

static void describe(const struct changed_file *f, struct diff_count lines, struct buf *out) {
    static const char *const differences[] = {
        [MATCH_BYTES] = "",
        [MATCH_LINE_ENDS] = "",
        [MATCH_LOOSE] = "; the match differed in quotes, dashes or spaces",
        [MATCH_INDENT] = "; the match differed in indentation, and the file's was kept",
    };
    if (f->removed) {
        buf_printf(out, "Removed %s\n", f->name);
        return;
    }
    if (f->replaced) {
        buf_printf(out, "%s %s (%zu bytes)", f->existed ? "Overwrote" : "Created", f->name,
                   f->output.len);
    } else {
        buf_printf(out, "Edited %s ", f->name);
        if (f->report.count > 1)
            buf_printf(out, "in %zu places, first ", f->report.count);
        buf_printf(out, "at line %zu (-%zu +%zu lines)", f->report.line, lines.removed,
                   lines.added);
    }
    buf_printf(out, "%s%s\n", f->remark ? f->remark : "", differences[f->report.level]);
}

static int report(struct change *c, struct error *err) {
    struct call *call = c->call;
    auto_buf struct buf diff = { 0 }, said = { 0 };
    size_t limit = call->preview ? PREVIEW_DIFF : DETAILS_DIFF;
    for (const struct changed_file *f = c->first; f; f = f->next) {
        struct diff_count lines = { 0 };
        if (!f->touched)
            continue;
        if (call->preview && !may_quote(c, f))
            return fail(err, ERR_POLICY, "%s may not be shown", f->name);
        if (f->before.ptr || !f->existed)
            lines = diff_unified(f->name, f->before, f->removed ? span_of("") : f->text,
                                 diff.len < limit ? limit - diff.len : 0, &diff);
        describe(f, lines, &said);
        if (!call->preview && !f->removed && !saved_is_utf16(f->output) && may_quote(c, f))
            syntax_check(call, f->path, f->origin->plain, utf8_without_bom(f->output), &said);
        if (call->seen && !call->preview && !f->removed &&
            ((f->replaced && f->origin == f) || seen_of(c, f->origin) == SEEN_WHOLE))
            seen_note(&call->notes, call->setup->workspace, f->path, f->output, 1, SEEN_TO_END);
    }
    emit_text(&call->details, "diff", buf_span(&diff));
    return tool_print(call, buf_span(&said), err);
}

static int attempt(struct call *call, change_plan *plan, const void *args, struct error *err) {
    __attribute__((cleanup(change_free))) struct change c = { call };
    if (plan(&c, args, err) < 0)
        return -1;
    for (struct changed_file *f = c.first; f; f = f->next)
        if (f->touched && encode(&c, f, err) < 0)
            return -1;
    return !call->preview && save_all(&c, err) < 0 ? -1 : report(&c, err);
}

int change_run(struct call *call, change_plan *plan, const void *args, struct error *err) {
    int64_t deadline = clock_ms() + PATIENCE_MS;
    for (int tries = 1; attempt(call, plan, args, err) < 0; tries++) {
        if (err->kind != ERR_BUSY || clock_ms() >= deadline)
            return -1;
        buf_resize(&call->content, 0);
        if (waits_one(call->cancel_fd, POLLIN, RETRY_MS * (1 + tries / 100)))
            return fail(err, ERR_CANCELLED, "cancelled while it waited for the file");
    }
    return 0;
}
