#include <inttypes.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "config/rules.h"
#include "files/formats.h"
#include "files/place.h"
#include "files/seen.h"
#include "io/fd.h"
#include "output/clip.h"
#include "output/image.h"
#include "text/text.h"
#include "tools/ls.h"

struct read_args {
    const char *path, *pages;
    int64_t offset, limit, end_line;
    bool numbers;
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct read_args, path), REQUIRED },
    { "offset", FIELD_COUNT, offsetof(struct read_args, offset), OPTIONAL, "First line, from 1" },
    { "limit", FIELD_COUNT, offsetof(struct read_args, limit), OPTIONAL },
    { "numbers", FIELD_BOOL, offsetof(struct read_args, numbers), OPTIONAL, "Number the lines" },
    { "end_line", FIELD_COUNT, offsetof(struct read_args, end_line), UNLISTED },
    { "pages", FIELD_STRING, offsetof(struct read_args, pages), UNLISTED },
    { 0 },
};

/* A window that slides along a file, so that one of any size costs the same memory. */
struct file_window {
    int fd;
    struct buf data;
    bool ended;
    bool converted; /* data is a view of the file, and not its text */
};

static void window_free(struct file_window *w) {
    drop_fd(&w->fd);
    buf_free(&w->data);
}

static int fill(struct file_window *w, size_t size, struct error *err) {
    while (!w->ended && w->data.len < size) {
        size_t wanted = size - w->data.len;
        ssize_t got = read(w->fd, buf_room(&w->data, wanted), wanted);
        if (got < 0)
            return fail(err, ERR_IO, "%m");
        w->ended = got == 0;
        buf_resize(&w->data, w->data.len + (size_t)got);
    }
    return 0;
}

static int slide(struct file_window *w, size_t count, struct error *err) {
    buf_drop(&w->data, count);
    return fill(w, 64 * KIB, err);
}

/* Moves past count lines, printing them if there is a call. Returns how many there were, or -1. */
static int64_t pass_lines(struct file_window *w, int64_t count, struct call *call,
                          struct error *err) {
    int64_t passed = 0;
    bool midway = false;
    while (passed < count && w->data.len) {
        struct span data = buf_span(&w->data), rest = data;
        for (const char *lf; passed < count && (lf = memchr(rest.ptr, '\n', rest.len)); passed++)
            rest = span_skip(rest, (size_t)(lf - rest.ptr) + 1);
        struct span taken = passed < count ? data : span_head(data, data.len - rest.len);
        midway = !span_ends(taken, "\n");
        if ((call && tool_print(call, taken, err) < 0) || slide(w, taken.len, err) < 0)
            return -1;
    }
    return passed + midway;
}

static int read_rest(struct file_window *w, struct error *err) {
    w->ended = true;
    return fd_read_all(w->fd, LIMIT_EDITED_FILE, &w->data, err);
}

static int convert(struct call *call, struct file_window *w, format_converter *converter,
                   struct error *err) {
    auto_buf struct buf text = { 0 };
    if (read_rest(w, err) < 0 || converter(call, buf_span(&w->data), &text, err) < 0)
        return -1;
    buf_set(&w->data, buf_span(&text));
    w->converted = true;
    return 0;
}

/* Keeps the pages "FIRST" or "FIRST-LAST" of a PDF's text. */
static int keep_pages(struct buf *text, const char *pages, struct error *err) {
    char *end;
    long first = strtol(pages, &end, 10), last = first, page = 0;
    if (*end == '-')
        last = strtol(end + 1, &end, 10);
    if (*end || first < 1 || last < first)
        return fail(err, ERR_USAGE, "'pages' must be a page or a range, such as 3 or 1-5");
    auto_buf struct buf kept = { 0 };
    for (struct span rest = buf_span(text), line; span_split(&rest, '\n', &line);) {
        page = span_starts(line, "[page ") ? strtol(line.ptr + strlen("[page "), NULL, 10) : page;
        if (page >= first && page <= last)
            buf_printf(&kept, "%.*s\n", SPAN_ARG(line));
    }
    if (kept.len == 0)
        return fail(err, ERR_INPUT, "those pages have no text; the last that has is %ld", page);
    buf_set(text, buf_span(&kept));
    return 0;
}

static int decode_utf16(struct file_window *w, struct error *err) {
    auto_buf struct buf text = { 0 };
    if (read_rest(w, err) < 0 || saved_to_utf8(buf_span(&w->data), &text, err) < 0)
        return -1;
    buf_set(&w->data, buf_span(&text));
    return 0;
}

static void add_numbered(struct buf *out, struct span text, int64_t first) {
    for (struct span line; span_split(&text, '\n', &line); first++) {
        buf_printf(out, "%" PRId64 "|", first);
        buf_add(out, line);
        buf_putc(out, '\n');
    }
}

/* " of N", for a window that starts at line first; nothing for a file too large to count. Moves the
 * window to the end. The caller owns the result. */
static char *describe_total(struct file_window *w, int64_t first) {
    struct stat st;
    bool small = fstat(w->fd, &st) == 0 && (size_t)st.st_size <= LIMIT_EDITED_FILE;
    int64_t rest = small ? pass_lines(w, INT64_MAX, NULL, &(struct error){ 0 }) : -1;
    return rest < 0 ? mem_strdup("") : mem_format(" of %" PRId64, first - 1 + rest);
}

/* Returns the last line that it showed. */
static int64_t show_lines(struct call *call, struct file_window *w, int64_t first, int64_t limit,
                          bool numbers) {
    auto_buf struct buf masked = { 0 };
    struct span text = buf_span(&w->data);
    size_t most = limit && limit < CLIP_LINES ? (size_t)limit : CLIP_LINES;
    if (numbers && most > call->room / 32) /* the numbers get a quarter of the room */
        most = call->room / 32 + 1;
    struct span shown = clip_head(text, numbers ? call->room / 4 * 3 : call->room, most);
    struct span hidden = masks_hide_head(call->masks, text, shown.len, &masked);
    if (numbers)
        add_numbered(&call->content, hidden, first);
    else
        buf_add(&call->content, hidden);
    if (utf8_valid_length(shown) < shown.len)
        tool_remark(call, "not UTF-8: write would lose the bytes shown as " UTF8_REPLACEMENT
                          ", and edit keeps them");
    if (text.len == 0)
        tool_remark(call, "the file is empty");
    if (shown.len == text.len)
        return SEEN_TO_END;
    int64_t next = first + (int64_t)span_count_lines(shown);
    bool whole_lines = span_ends(shown, "\n");
    auto_mem char *total = describe_total(w, first);
    if (whole_lines)
        tool_remark(call, "lines %" PRId64 "-%" PRId64 "%s; more with offset=%" PRId64, first,
                    next - 1, total, next);
    else
        tool_remark(call,
                    "line %" PRId64 "%s is cut after %zu bytes: get the rest of it with bash, and "
                    "later lines with offset=%" PRId64,
                    first, total, shown.len, next);
    return next - 1;
}

/* Returns the last line that it showed, or -1. */
static int64_t show(struct call *call, struct file_window *w, const struct read_args *args,
                    struct error *err) {
    if (slide(w, 0, err) < 0)
        return -1;
    if (!call->whole) {
        struct span start = buf_span(&w->data);
        if (image_type(start))
            return read_rest(w, err) < 0 || format_show_image(call, buf_span(&w->data), err) < 0
                       ? -1
                       : SEEN_TO_END;
        format_converter *converter = format_converter_for(args->path, start);
        bool paged = args->pages && *args->pages && span_starts(start, "%PDF-");
        if ((converter && convert(call, w, converter, err) < 0) ||
            (paged && keep_pages(&w->data, args->pages, err) < 0))
            return -1;
        start = buf_span(&w->data);
        if (!saved_is_utf16(start) && clip_is_binary(start))
            return fail(err, ERR_INPUT, "it is binary, and no image; look at it with file or od");
        if (saved_is_utf16(start) && decode_utf16(w, err) < 0)
            return -1;
        if (span_starts(buf_span(&w->data), UTF8_BOM))
            buf_drop(&w->data, strlen(UTF8_BOM));
    }
    int64_t first = args->offset ? args->offset : 1, passed = pass_lines(w, first - 1, NULL, err);
    if (passed < 0)
        return -1;
    if (first > 1 && w->data.len == 0)
        return fail(err, ERR_INPUT, "offset %" PRId64 " is past its %" PRId64 " lines", first,
                    passed);
    int64_t limit = args->end_line >= first ? args->end_line - first + 1 : args->limit;
    if (call->whole)
        return pass_lines(w, limit ? limit : INT64_MAX, call, err) < 0 ? -1 : 0;
    return show_lines(call, w, first, limit, args->numbers);
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct read_args *args = input;
    auto_mem char *path = place_find(call, args->path);
    if (rules_check_readable(call->setup, path, err) < 0)
        return -1;
    struct stat st;
    __attribute__((cleanup(window_free))) struct file_window w = { .fd = place_open(path, err) };
    if (w.fd < 0 && !call->whole && stat(path, &st) == 0 && S_ISDIR(st.st_mode) &&
        tool_offered(tool_named("ls"), call->setup->settings)) {
        tool_remark(call, "a folder, which holds:");
        return ls_print(call, path, true, jv_invalid(), err);
    }
    if (w.fd < 0)
        return -1;
    /* What counts as seen must be the very bytes that are shown, so they are read once. */
    bool noted = call->seen && fstat(w.fd, &st) == 0 && (size_t)st.st_size <= SEEN_LARGEST;
    auto_buf struct buf bytes = { 0 };
    int64_t last = noted ? fill(&w, (size_t)st.st_size + 1, err) : 0;
    buf_add(&bytes, buf_span(&w.data));
    noted = noted && w.ended;
    if (last < 0 || (last = show(call, &w, args, err)) < 0)
        return fail_context(err, "cannot read '%s'", path);
    if (noted && !w.converted)
        seen_note(&call->notes, call->setup->workspace, path, buf_span(&bytes), args->offset, last);
    return 0;
}

const struct tool tool_read = {
    .name = "read",
    .summary = "Read text (2000 lines at a time), an image, a PDF or a notebook.",
    .fields = fields,
    .args_size = sizeof(struct read_args),
    .run = run,
    .reach = REACH_READ_FILE,
    .quick = true,
};
