#include "base/mem.h"
#include "call/tool.h"
#include "files/ripgrep.h"
#include "text/text.h"

enum { MOST_MATCHES = 500, MOST_COLUMNS = 500 };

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

/* A line is cut here, and not by rg, which could cut a secret in two. */
static struct span shorten(const struct call *call, struct span line, struct buf *scratch) {
    size_t end = strcspn(line.ptr, ":") + 1; /* of its number */
    for (int i = 0; i < MOST_COLUMNS && end < line.len; i++) {
        size_t size = utf8_decode(span_skip(line, end), &(uint32_t){ 0 });
        end += size ? size : 1;
    }
    if (call->whole || end >= line.len)
        return line;
    auto_buf struct buf masked = { 0 };
    buf_resize(scratch, 0);
    buf_add(scratch, masks_hide_head(call->masks, line, end, &masked));
    buf_puts(scratch, " [... omitted end of long line]");
    return buf_span(scratch);
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct grep_args *args = input;
    auto_ripgrep struct ripgrep rg = { args->path, args->glob, args->all };
    auto_mem char *pattern = mem_format("--regexp=%s", args->pattern);
    auto_mem char *columns =
        mem_format("--max-columns=%zu", call->whole ? 0 : MOST_COLUMNS + call->masks->longest);
    const char *flags[] = { pattern,
                            "--line-number",
                            "--with-filename",
                            strchr(args->pattern, '$') ? "--crlf"
                                                       : "--no-crlf", /* which is faster */
                            "--max-columns-preview",
                            columns,
                            args->case_insensitive ? "--ignore-case" : NULL,
                            NULL };
    if (ripgrep_run(&rg, call, flags, err) < 0)
        return -1;
    struct listing found = { call, MOST_MATCHES };
    auto_buf struct buf label = { 0 }, cut = { 0 };
    for (size_t i = 0; i < rg.count; i++) {
        if (!ripgrep_wants(&rg, rg.rows[i].path))
            continue;
        buf_resize(&label, 0);
        buf_printf(&label, "%s:", rg.rows[i].path);
        for (struct span match; ripgrep_next_match(&rg.rows[i], &match);)
            listing_add(&found, buf_span(&label), shorten(call, match, &cut));
    }
    if (call->whole && found.total == 0)
        emit_int(&call->details, "exit_code", 1); /* as a script expects of grep */
    return listing_end(&found, ripgrep_nothing(&rg), "narrow the pattern, path or glob", err);
}

const struct tool tool_grep = {
    .name = "grep",
    .summary = "Search files with a ripgrep regex. Skips gitignored files unless all.",
    .fields = fields,
    .args_size = sizeof(struct grep_args),
    .run = run,
    .reach = REACH_READ_ANY,
};
