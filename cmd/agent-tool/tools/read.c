#include <inttypes.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "config/rules.h"
#include "files/place.h"
#include "files/seen.h"
#include "io/fd.h"
#include "output/clip.h"
#include "output/image.h"
#include "text/text.h"

struct read_args {
    const char *path;
    int64_t offset, limit;
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct read_args, path), REQUIRED },
    { "offset", FIELD_COUNT, offsetof(struct read_args, offset), OPTIONAL, "First line, from 1" },
    { "limit", FIELD_COUNT, offsetof(struct read_args, limit), OPTIONAL },
    { 0 },
};

/* A window that slides along a file, so that one of any size costs the same memory. */
struct window {
    int fd;
    struct buf data;
    bool ended;
};

static void window_free(struct window *w) {
    drop_fd(&w->fd);
    buf_free(&w->data);
}

static int fill(struct window *w, size_t size, struct error *err) {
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

static int slide(struct window *w, size_t count, struct error *err) {
    buf_drop(&w->data, count);
    return fill(w, 64 * KIB, err);
}

/* Moves past count lines, printing them if there is a call. Returns how many there were, or -1. */
static int64_t pass_lines(struct window *w, int64_t count, struct call *call, struct error *err) {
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

static int show_image(struct call *call, struct window *w, struct error *err) {
    if (fill(w, LIMIT_IMAGE + 1, err) < 0 || image_emit(&call->images, buf_span(&w->data), err) < 0)
        return -1;
    tool_remark(call, "%s, %zu bytes", image_type(buf_span(&w->data)), w->data.len);
    return 0;
}

static int decode_utf16(struct window *w, struct error *err) {
    auto_buf struct buf text = { 0 };
    if (fd_read_all(w->fd, LIMIT_EDITED_FILE, &w->data, err) < 0 ||
        saved_to_utf8(buf_span(&w->data), &text, err) < 0)
        return -1;
    buf_resize(&w->data, 0);
    buf_add(&w->data, buf_span(&text));
    w->ended = true;
    return 0;
}

/* Returns the last line that it showed. */
static int64_t show_lines(struct call *call, struct span text, int64_t first, int64_t limit) {
    auto_buf struct buf masked = { 0 };
    struct span shown =
        clip_head(text, CLIP_BYTES, limit && limit < CLIP_LINES ? (size_t)limit : CLIP_LINES);
    buf_add(&call->content, masks_hide_head(call->masks, text, shown.len, &masked));
    if (utf8_valid_length(shown) < shown.len)
        tool_remark(call, "not UTF-8: write would lose the bytes shown as " UTF8_REPLACEMENT
                          ", and edit keeps them");
    if (text.len == 0)
        tool_remark(call, "the file is empty");
    if (shown.len == text.len)
        return SEEN_TO_END;
    int64_t next = first + (int64_t)span_count_lines(shown);
    if (span_ends(shown, "\n"))
        tool_remark(call, "lines %" PRId64 "-%" PRId64 "; more with offset=%" PRId64, first,
                    next - 1, next);
    else
        tool_remark(call,
                    "line %" PRId64 " is cut after %zu bytes: get the rest of it with bash, and "
                    "later lines with offset=%" PRId64,
                    first, shown.len, next);
    return next - 1;
}

/* Returns the last line that it showed, or -1. */
static int64_t show(struct call *call, struct window *w, const struct read_args *args,
                    struct error *err) {
    if (slide(w, 0, err) < 0)
        return -1;
    if (!call->whole) {
        struct span start = buf_span(&w->data);
        if (image_type(start))
            return show_image(call, w, err) < 0 ? -1 : SEEN_TO_END;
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
    if (call->whole)
        return pass_lines(w, args->limit ? args->limit : INT64_MAX, call, err) < 0 ? -1 : 0;
    return show_lines(call, buf_span(&w->data), first, args->limit);
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct read_args *args = input;
    auto_mem char *path = place_find(call, args->path);
    if (rules_check_readable(call->setup, path, err) < 0)
        return -1;
    __attribute__((cleanup(window_free))) struct window w = { .fd = place_open(path, err) };
    if (w.fd < 0)
        return -1;
    /* What counts as seen must be the very bytes that are shown, so they are read once. */
    struct stat st;
    bool noted = call->seen && fstat(w.fd, &st) == 0 && (size_t)st.st_size <= SEEN_LARGEST;
    auto_buf struct buf bytes = { 0 };
    int64_t last = noted ? fill(&w, (size_t)st.st_size + 1, err) : 0;
    buf_add(&bytes, buf_span(&w.data));
    noted = noted && w.ended;
    if (last < 0 || (last = show(call, &w, args, err)) < 0)
        return fail_context(err, "cannot read '%s'", path);
    if (noted)
        seen_note(&call->notes, call->setup->workspace, path, buf_span(&bytes), args->offset, last);
    return 0;
}

const struct tool tool_read = {
    .name = "read",
    .summary = "Read a text file (2000 lines at a time), or view an image.",
    .fields = fields,
    .args_size = sizeof(struct read_args),
    .run = run,
    .reach = REACH_READ_FILE,
    .quick = true,
};
