#include "files/change.h"

struct write_args {
    const char *path;
    struct span content;
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct write_args, path), REQUIRED },
    { "content", FIELD_TEXT, offsetof(struct write_args, content), REQUIRED },
    { 0 },
};

static int plan(struct change *c, const void *input, struct error *err) {
    const struct write_args *args = input;
    struct changed_file *f = change_open(c, args->path, true, err);
    return f ? change_replace(c, f, args->content, err) : -1;
}

static int run(struct call *call, const void *input, struct error *err) {
    return change_run(call, plan, input, err);
}

const struct tool tool_write = {
    .name = "write",
    .summary = "Create a file and its folders, or overwrite one that you have read.",
    .fields = fields,
    .args_size = sizeof(struct write_args),
    .run = run,
    .reach = REACH_WRITE_FILE,
    .quick = true,
};
