#include "files/change.h"

struct edit_args {
    const char *path;
    struct match_edit edit;
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct edit_args, path), REQUIRED },
    { "old_text", FIELD_TEXT, offsetof(struct edit_args, edit.old_text), REQUIRED },
    { "new_text", FIELD_TEXT, offsetof(struct edit_args, edit.new_text), REQUIRED },
    { "all", FIELD_BOOL, offsetof(struct edit_args, edit.all), OPTIONAL },
    { 0 },
};

static int plan(struct change *c, const void *input, struct error *err) {
    const struct edit_args *args = input;
    struct changed_file *f = change_open(c, args->path, false, err);
    return f ? change_edit(c, f, args->edit, err) : -1;
}

static int run(struct call *call, const void *input, struct error *err) {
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
