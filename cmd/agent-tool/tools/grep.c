#include "base/mem.h"
#include "call/tool.h"
#include "files/ripgrep.h"

enum { MOST_MATCHES = 500 };

struct grep_args {
    const char *pattern, *path, *glob;
    bool case_insensitive, all;
};

static const struct field fields[] = {
    { "pattern", FIELD_STRING, offsetof(struct grep_args, pattern), REQUIRED },
    { "path", FIELD_STRING, offsetof(struct grep_args, path), OPTIONAL },
    { "glob", FIELD_STRING, offsetof(struct grep_args, glob), OPTIONAL },
    { "case_insensitive", FIELD_BOOL, offsetof(struct grep_args, case_insensitive), OPTIONAL },
    { "all", FIELD_BOOL, offsetof(struct grep_args, all), OPTIONAL },
    { 0 },
};

static int run(struct call *call, const void *input, struct error *err) {
    const struct grep_args *args = input;
    auto_ripgrep struct ripgrep rg = { args->path, args->glob, args->all };
    auto_mem char *pattern = mem_format("--regexp=%s", args->pattern);
    const char *flags[] = { pattern,
                            "--line-number",
                            "--with-filename",
                            strchr(args->pattern, '$') ? "--crlf"
                                                       : "--no-crlf", /* which is faster */
                            "--max-columns-preview",
                            call->whole ? "--max-columns=0" : "--max-columns=500",
                            args->case_insensitive ? "--ignore-case" : NULL,
                            NULL };
    if (ripgrep_run(&rg, call, flags, err) < 0)
        return -1;
    struct listing found = { call, MOST_MATCHES };
    auto_buf struct buf label = { 0 };
    for (size_t i = 0; i < rg.count; i++) {
        if (!ripgrep_wants(&rg, rg.rows[i].path))
            continue;
        buf_resize(&label, 0);
        buf_printf(&label, "%s:", rg.rows[i].path);
        for (struct span match; ripgrep_next_match(&rg.rows[i], &match);)
            listing_add(&found, buf_span(&label), match);
    }
    if (call->whole && found.total == 0)
        emit_int(&call->details, "exit_code", 1); /* as a script expects of grep */
    return listing_end(&found, ripgrep_nothing(&rg), "narrow the pattern, path or glob", err);
}

const struct tool tool_grep = {
    .name = "grep",
    .summary = "Search files with a ripgrep regex. Skips hidden and gitignored files unless all.",
    .fields = fields,
    .args_size = sizeof(struct grep_args),
    .run = run,
    .reach = REACH_READ_ANY,
};
