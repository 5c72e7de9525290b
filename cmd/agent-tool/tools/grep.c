#include <inttypes.h>
#include <sys/param.h>

#include "base/mem.h"
#include "call/tool.h"
#include "files/ripgrep.h"
#include "output/clip.h"
#include "text/text.h"

enum {
    MOST_LINES = 500,
    SAMPLE_LINES = 50, /* that are shown if there are more, before the counts by file */
    MOST_COUNTS = 100,
    MOST_COLUMNS = 500,
    LEAD_COLUMNS = 100, /* shown before a match that lies further along its line */
};

struct grep_args {
    const char *pattern, *path, *glob, *output, *type, *exclude;
    int64_t context, before, after, limit, offset;
    bool case_insensitive, all, multiline, literal, word, only_matching;
};

static const struct field fields[] = {
    { "pattern", FIELD_STRING, offsetof(struct grep_args, pattern), REQUIRED },
    { "path", FIELD_STRING, offsetof(struct grep_args, path), OPTIONAL },
    { "glob", FIELD_STRING, offsetof(struct grep_args, glob), OPTIONAL },
    { "context", FIELD_COUNT, offsetof(struct grep_args, context), OPTIONAL },
    { "output", FIELD_STRING, offsetof(struct grep_args, output), OPTIONAL, "files or count" },
    { "case_insensitive", FIELD_BOOL, offsetof(struct grep_args, case_insensitive), OPTIONAL },
    { "all", FIELD_BOOL, offsetof(struct grep_args, all), OPTIONAL },
    { "before", FIELD_COUNT, offsetof(struct grep_args, before), UNLISTED },
    { "after", FIELD_COUNT, offsetof(struct grep_args, after), UNLISTED },
    { "limit", FIELD_COUNT, offsetof(struct grep_args, limit), UNLISTED },
    { "offset", FIELD_COUNT, offsetof(struct grep_args, offset), UNLISTED },
    { "type", FIELD_STRING, offsetof(struct grep_args, type), UNLISTED },
    { "multiline", FIELD_BOOL, offsetof(struct grep_args, multiline), UNLISTED },
    { "literal", FIELD_BOOL, offsetof(struct grep_args, literal), UNLISTED },
    { "exclude", FIELD_STRING, offsetof(struct grep_args, exclude), UNLISTED },
    { "word", FIELD_BOOL, offsetof(struct grep_args, word), UNLISTED },
    { "only_matching", FIELD_BOOL, offsetof(struct grep_args, only_matching), UNLISTED },
    { 0 },
};

/* A line of rg's: "NUMBER:COLUMN:TEXT" if it matches, and "NUMBER-TEXT" around that. */
struct hit {
    long number;
    size_t column; /* from 1; 0 for context */
    struct span text;
};

static struct hit hit_of(struct span line) {
    char *end;
    struct hit hit = { strtol(line.ptr, &end, 10) };
    if (*end == ':')
        hit.column = strtoul(end + 1, &end, 10);
    hit.text = span_skip(line, (size_t)(end + 1 - line.ptr));
    return hit;
}

static size_t count_matches(struct ripgrep_row row) {
    size_t count = 0;
    for (struct span line; ripgrep_next_match(&row, &line);)
        count += hit_of(line).column > 0;
    return count;
}

/* A long line is cut around its match, and after it is masked, so that no secret is cut in two. */
static void add_text(struct buf *out, const struct call *call, struct hit hit) {
    if (call->whole || hit.text.len <= MOST_COLUMNS) {
        buf_add(out, hit.text);
        return;
    }
    auto_buf struct buf masked = { 0 };
    auto_buf struct buf head = { 0 };
    struct span text = hit.text;
    if (hit.column > MOST_COLUMNS - LEAD_COLUMNS) {
        size_t column = masks_hide_head(call->masks, text, MIN(hit.column, text.len), &head).len;
        text = masks_hide(call->masks, text, &masked);
        text = utf8_tail(text, text.len - MIN(column, text.len) + LEAD_COLUMNS);
        buf_puts(out, "[omitted start of long line ...] ");
    }
    size_t end = 0;
    for (int i = 0; i < MOST_COLUMNS && end < text.len; i++) {
        size_t size = utf8_decode(span_skip(text, end), &(uint32_t){ 0 });
        end += size ? size : 1;
    }
    buf_add(out, masks_hide_head(call->masks, text, end, &head));
    buf_puts(out, end < text.len ? " [... omitted end of long line]" : "");
}

/* Context lines have no path, which would only repeat their match's, unless they open a file. */
static void list_lines(struct listing *found, struct ripgrep_row row, int64_t *skipped) {
    auto_buf struct buf text = { 0 };
    for (struct span line; ripgrep_next_match(&row, &line);) {
        struct hit hit = hit_of(line);
        if ((*skipped)-- > 0)
            continue;
        bool opens = text.len == 0;
        buf_resize(&text, 0);
        if (hit.column || opens || found->call->whole)
            buf_printf(&text, "%s%c", row.path, hit.column ? ':' : '-');
        buf_printf(&text, "%ld%c", hit.number, hit.column ? ':' : '-');
        if (found->shown == found->total) /* else it is only counted */
            add_text(&text, found->call, hit);
        listing_add(found, buf_span(&text), span_of(""));
    }
}

static void list_files(struct listing *found, const struct ripgrep *rg, bool counts,
                       int64_t skipped) {
    for (size_t i = 0; i < rg->count; i++) {
        if (!ripgrep_wants(rg, rg->rows[i].path) || skipped-- > 0)
            continue;
        auto_mem char *count = counts ? mem_format(":%zu", count_matches(rg->rows[i])) : NULL;
        listing_add(found, span_of(rg->rows[i].path), span_of(count));
    }
}

/* The start of a flood of matches says less than where they all are. */
static int give_counts(struct listing *found, const struct ripgrep *rg, struct error *err) {
    struct call *call = found->call;
    struct span sample = clip_head(buf_span(&found->text), call->room / 3, SAMPLE_LINES);
    tool_print(call, sample, err);
    tool_remark(call,
                "the first %zu of %zu lines; narrow the pattern, path or glob. Matches by file:",
                span_count_lines(sample), found->total);
    buf_free(&found->text);
    call->room /= 2;
    struct listing counts = { call, MOST_COUNTS };
    list_files(&counts, rg, true, 0);
    return listing_end(&counts, "", "output=count gives more", err);
}

/* What the escapes of a regex are rewritten to, outside brackets: pairs of a letter and a text. */
struct escape {
    char letter;
    const char *meaning;
};

static const struct escape any_line_end[] = { { 'n', "(?:\\r?\\n)" }, { 0 } };
static const struct escape gnu_grep[] = { { '|', "|" }, { '<', "\\b" }, { '>', "\\b" }, { 0 } };

/* The caller owns the result. */
static char *rewrite_escapes(const char *pattern, const struct escape *escapes) {
    auto_buf struct buf out = { 0 };
    bool bracketed = false;
    for (const char *at = pattern; *at; at++) {
        if (*at != '\\' || !at[1]) {
            bracketed = *at == '[' || (bracketed && *at != ']');
            buf_putc(&out, *at);
            continue;
        }
        const struct escape *e = escapes;
        for (at++; e->letter && e->letter != *at;)
            e++;
        if (e->letter && !bracketed)
            buf_puts(&out, e->meaning);
        else
            buf_add(&out, (struct span){ at - 1, 2 });
    }
    return mem_strdup(buf_str(&out));
}

static int search_once(struct ripgrep *rg, struct call *call, const struct grep_args *args,
                       bool lines, struct error *err) {
    ripgrep_free(rg);
    *rg = (struct ripgrep){ args->path, args->glob, args->all, args->exclude, args->type };
    auto_mem char *regex = rewrite_escapes(args->pattern, any_line_end);
    auto_mem char *pattern = mem_format("--regexp=%s", args->literal ? args->pattern : regex);
    auto_mem char *before = mem_format("-B%" PRId64, lines ? MAX(args->before, args->context) : 0);
    auto_mem char *after = mem_format("-A%" PRId64, lines ? MAX(args->after, args->context) : 0);
    bool spans = args->multiline || strchr(args->pattern, '\n') || strstr(args->pattern, "\\n");
    const char *flags[] = { pattern,
                            "--line-number",
                            "--column",
                            "--with-filename",
                            before,
                            after,
                            "--no-context-separator",
                            strchr(args->pattern, '$') ? "--crlf"
                                                       : "--no-crlf", /* which is faster */
                            args->case_insensitive ? "--ignore-case" : "--case-sensitive",
                            args->literal ? "--fixed-strings" : "--no-fixed-strings",
                            spans ? "--multiline" : "--no-multiline",
                            args->multiline ? "--multiline-dotall" : "--no-multiline-dotall",
                            "--engine=auto", /* PCRE2, for look-around */
                            NULL,
                            NULL,
                            NULL };
    const char **more = flags + COUNT_OF(flags) - 3;
    if (args->word)
        *more++ = "--word-regexp";
    if (args->only_matching)
        *more = "--only-matching";
    return ripgrep_run(rg, call, flags, err);
}

/* A model's pattern that finds nothing as a regex may be meant in another way. */
static int search(struct ripgrep *rg, struct call *call, const struct grep_args *args, bool lines,
                  struct error *err) {
    int result = search_once(rg, call, args, lines, err);
    if (call->whole || args->literal || rg->count || (result < 0 && err->kind != ERR_IO))
        return result;
    struct grep_args other = *args;
    auto_mem char *gnu = rewrite_escapes(args->pattern, gnu_grep);
    if (strcmp(gnu, args->pattern) != 0) {
        other.pattern = gnu;
        if (search_once(rg, call, &other, lines, &(struct error){ 0 }) == 0 && rg->count) {
            tool_remark(call, "the pattern found nothing, so it is taken as %s", gnu);
            return 0;
        }
        result = search_once(rg, call, args, lines, err);
    }
    if (result == 0 || !strstr(err->message, "regex parse error"))
        return result;
    other = *args; /* such as "foo(", which can only be meant as it stands */
    other.literal = true;
    tool_remark(call, "the pattern is no valid regex, so it is taken as plain text");
    return search_once(rg, call, &other, lines, err);
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct grep_args *args = input;
    const char *output = args->output && *args->output ? args->output : "content";
    bool counts = word_among(output, "count counts");
    bool lines = !counts && !word_among(output, "files files_with_matches names");
    if (lines && !word_among(output, "content lines")) {
        if (call->whole)
            return fail(err, ERR_USAGE,
                        "'output' must be files or count; leave it out for the lines");
        tool_remark(call, "'output' was ignored, since it is neither files nor count");
    }
    auto_ripgrep struct ripgrep rg = { 0 };
    if (search(&rg, call, args, lines, err) < 0)
        return -1;
    struct listing found = { call,
                             args->limit ? (size_t)MIN(args->limit, CLIP_LINES) : MOST_LINES };
    int64_t skipped = args->offset;
    for (size_t i = 0; lines && i < rg.count; i++)
        if (ripgrep_wants(&rg, rg.rows[i].path))
            list_lines(&found, rg.rows[i], &skipped);
    if (!lines)
        list_files(&found, &rg, counts, skipped);
    if (call->whole && found.total == 0)
        emit_int(&call->details, "exit_code", 1); /* as a script expects of grep */
    if (lines && !args->limit && found.shown < found.total)
        return give_counts(&found, &rg, err);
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
