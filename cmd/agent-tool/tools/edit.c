#include "base/mem.h"
#include "files/change.h"
#include "files/seen.h"

struct edit_args {
    const char *path;
    struct match_edit edit;
    struct span edits, patch;
    int64_t insert_line; /* after which new_text goes, if there is no old_text */
    bool unseen; /* a session's command gave the patch, and cannot say what the model has seen */
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct edit_args, path), REQUIRED },
    { "old_text", FIELD_TEXT, offsetof(struct edit_args, edit.old_text), REQUIRED },
    { "new_text", FIELD_TEXT, offsetof(struct edit_args, edit.new_text), REQUIRED },
    { "all", FIELD_BOOL, offsetof(struct edit_args, edit.all), OPTIONAL },
    { "edits", FIELD_LIST, offsetof(struct edit_args, edits), INSTEAD },
    { "patch", FIELD_TEXT, offsetof(struct edit_args, patch), INSTEAD },
    { "insert_line", FIELD_COUNT, offsetof(struct edit_args, insert_line), INSTEAD },
    { "count", FIELD_COUNT, offsetof(struct edit_args, edit.count), UNLISTED },
    { "unseen", FIELD_BOOL, offsetof(struct edit_args, unseen), UNLISTED },
    { 0 },
};

static const struct field fields_of_one[] = {
    { "old_text", FIELD_TEXT, offsetof(struct match_edit, old_text), REQUIRED },
    { "new_text", FIELD_TEXT, offsetof(struct match_edit, new_text), REQUIRED },
    { "all", FIELD_BOOL, offsetof(struct match_edit, all), OPTIONAL },
    { "count", FIELD_COUNT, offsetof(struct match_edit, count), UNLISTED },
    { 0 },
};

static int plan_edits(struct change *c, struct changed_file *f, const struct edit_args *args,
                      struct error *err) {
    int count = 0;
    for (struct raw_walk w = raw_walk(args->edits); raw_next(&w);) {
        struct match_edit edit = { .all = args->edit.all };
        bool made = field_parse(fields_of_one, w.value, &edit, NULL, err) == 0 &&
                    change_edit(c, f, edit, err) == 0;
        field_free(fields_of_one, &edit);
        count++;
        if (!made)
            return fail_context(err, "no edit was made, as number %d failed", count);
    }
    return count ? 0 : fail(err, ERR_USAGE, "edits is empty");
}

static int plan_edit(struct change *c, struct changed_file *f, const struct edit_args *args,
                     struct error *err) {
    struct match_edit edit = args->edit;
    if (!edit.new_text.ptr)
        return fail(err, ERR_USAGE, "missing parameter 'new_text'");
    if (!edit.old_text.ptr)
        return change_insert(f, (size_t)args->insert_line, edit.new_text, err);
    return change_edit(c, f, edit, err);
}

static int plan_step(struct change *c, const struct apply_patch *p, struct error *err) {
    auto_mem char *path = span_dup(p->path), *destination = span_dup(p->destination);
    struct changed_file *f = change_open(c, path, p->step != PATCH_CHUNK, err), *to;
    if (!f)
        return -1;
    if (p->step == PATCH_CHUNK)
        return change_chunk(c, f, p, err);
    if (p->step == PATCH_DELETE)
        return change_remove(f, err);
    if (p->step == PATCH_MOVE)
        return (to = change_open(c, destination, true, err)) ? change_move(c, f, to, err) : -1;
    auto_buf struct buf text = { 0 };
    apply_patch_side(p, " +", &text);
    return change_replace(c, f, buf_span(&text), err);
}

static int plan_patch(struct change *c, struct span patch, struct error *err) {
    int more;
    for (struct apply_patch p = { patch }; (more = apply_patch_next(&p, err)) > 0;)
        if ((more = plan_step(c, &p, err)) < 0)
            break;
    return more < 0 ? fail_context(err, "no file was changed") : 0;
}

static int plan(struct change *c, const void *input, struct error *err) {
    const struct edit_args *args = input;
    if (args->patch.ptr)
        return plan_patch(c, args->patch, err);
    if (!args->path || (args->edits.ptr && args->edit.old_text.len))
        return fail(err, ERR_USAGE, "give path, and either edits or old_text and new_text");
    struct changed_file *f = change_open(c, args->path, false, err);
    if (!f)
        return -1;
    return args->edits.ptr ? plan_edits(c, f, args, err) : plan_edit(c, f, args, err);
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct edit_args *args = input;
    bool may_write = tool_offered(tool_named("write"), call->setup->settings);
    for (struct apply_patch p = { args->patch };
         !may_write && args->patch.ptr && apply_patch_next(&p, err) > 0;)
        if (p.step != PATCH_CHUNK)
            return fail(err, ERR_POLICY, "write is not on offer, so a patch may only update files");
    static const struct seen nothing;
    if (args->unseen && call->whole)
        call->seen = &nothing;
    return change_run(call, plan, input, err);
}

const struct tool tool_edit = {
    .name = "edit",
    .summary =
        "Replace old_text, which must match exactly, indentation included, and once unless all.",
    .fields = fields,
    .args_size = sizeof(struct edit_args),
    .run = run,
    .reach = REACH_WRITE_FILE,
    .quick = true,
};
