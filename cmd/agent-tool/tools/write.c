#include "base/limits.h"
#include "base/mem.h"
#include "files/place.h"
#include "files/save.h"

struct write_args {
    const char *path;
    struct span content;
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct write_args, path), REQUIRED },
    { "content", FIELD_TEXT, offsetof(struct write_args, content), REQUIRED },
    { 0 },
};

static int run(struct call *call, const void *input, struct error *err) {
    const struct write_args *args = input;
    auto_mem char *path = place_to_write(call, args->path);
    auto_buf struct buf before = { 0 };
    struct error unread = { 0 };
    bool known = place_read(path, LIMIT_EDITED_FILE, &before, &unread) == 0;
    bool created = unread.kind == ERR_NOT_FOUND;
    if (save_file(path, args->content, err) < 0)
        return -1;
    if (known || created)
        save_diff(call, path, created ? (struct span){ 0 } : buf_span(&before), args->content);
    auto_mem char *said = mem_format("%s %s (%zu bytes)\n", created ? "Created" : "Overwrote",
                                     place_shown(call->setup->cwd, path), args->content.len);
    return tool_print(call, span_of(said), err);
}

const struct tool tool_write = {
    .name = "write",
    .summary = "Create or overwrite a file, and its folders.",
    .fields = fields,
    .args_size = sizeof(struct write_args),
    .run = run,
    .reach = REACH_WRITE_FILE,
    .quick = true,
};
