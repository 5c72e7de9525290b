#include "tools/ls.h"

#include "base/mem.h"
#include "files/place.h"
#include "glob/glob.h"
#include "io/file.h"

enum { MOST_ENTRIES = 1000 };

struct ls_args {
    const char *path, *exclude;
    bool all;
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct ls_args, path), OPTIONAL },
    { "all", FIELD_BOOL, offsetof(struct ls_args, all), OPTIONAL },
    { "exclude", FIELD_STRING, offsetof(struct ls_args, exclude), UNLISTED },
    { 0 },
};

int ls_print(struct call *call, const char *path, bool all, jv excluded, struct error *err) {
    auto_folder struct folder folder = { 0 };
    if (folder_read(path, all, &folder, err) < 0)
        return -1;
    struct listing listing = { call, MOST_ENTRIES };
    for (int folders = 1; folders >= 0; folders--)
        for (size_t i = 0; i < folder.count; i++)
            if (folder.entries[i].is_folder == folders &&
                !glob_matches(excluded, folder.entries[i].name))
                listing_add(&listing, span_of(folder.entries[i].name), span_of(folders ? "/" : ""));
    return listing_end(&listing, all ? "empty" : "empty, or dotfiles only", "use find", err);
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct ls_args *args = input;
    auto_mem char *path = place_find(call, args->path ? args->path : ".");
    auto_jv jv excluded = jv_invalid();
    if (args->exclude && *args->exclude && glob_compile(args->exclude, &excluded, err) < 0)
        return -1;
    return ls_print(call, path, args->all, excluded, err);
}

const struct tool tool_ls = {
    .name = "ls",
    .summary = "List a directory; dotfiles only with all.",
    .fields = fields,
    .args_size = sizeof(struct ls_args),
    .run = run,
    .reach = REACH_READ_ANY,
    .quick = true,
};
