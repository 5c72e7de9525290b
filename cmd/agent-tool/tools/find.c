#include "base/mem.h"
#include "call/tool.h"
#include "files/ripgrep.h"

enum { MOST_PATHS = 1000 };

struct find_args {
    const char *pattern, *path, *exclude;
    int64_t limit;
    bool all;
};

static const struct field fields[] = {
    { "pattern", FIELD_STRING, offsetof(struct find_args, pattern), REQUIRED },
    { "path", FIELD_STRING, offsetof(struct find_args, path), OPTIONAL },
    { "all", FIELD_BOOL, offsetof(struct find_args, all), OPTIONAL },
    { "exclude", FIELD_STRING, offsetof(struct find_args, exclude), UNLISTED },
    { "limit", FIELD_COUNT, offsetof(struct find_args, limit), UNLISTED },
    { 0 },
};

/* rg names only files, so a folder is offered with the first file in it. */
static void add_folders(struct listing *found, const struct ripgrep *rg, const char *path,
                        const char *previous) {
    size_t shared = 0;
    while (path[shared] && path[shared] == previous[shared])
        shared++;
    for (const char *slash = path + shared; (slash = strchr(slash, '/')); slash++) {
        auto_mem char *folder = span_dup(span_between(path, slash));
        if (strcmp(folder, rg->root) != 0 && ripgrep_wants(rg, folder))
            listing_add(found, span_of(folder), span_of("/"));
    }
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct find_args *args = input;
    auto_ripgrep struct ripgrep rg = { args->path, args->pattern, args->all, args->exclude };
    if (ripgrep_run(&rg, call, (const char *[]){ "--files", NULL }, err) < 0)
        return -1;
    struct listing found = { call, args->limit && args->limit < MOST_PATHS ? (size_t)args->limit
                                                                           : MOST_PATHS };
    for (size_t i = 0; i < rg.count; i++) {
        const char *path = rg.rows[i].path;
        add_folders(&found, &rg, path, i ? rg.rows[i - 1].path : "/");
        if (ripgrep_wants(&rg, path))
            listing_add(&found, span_of(path), span_of(""));
    }
    return listing_end(&found, ripgrep_nothing(&rg), "narrow the pattern or path", err);
}

const struct tool tool_find = {
    .name = "find",
    .summary = "Find paths by glob: *.c (any depth), src/**/*.{c,h}. Skips as grep does.",
    .fields = fields,
    .args_size = sizeof(struct find_args),
    .run = run,
    .reach = REACH_READ_ANY,
};
