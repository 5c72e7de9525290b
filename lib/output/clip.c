#include "output/clip.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "text/text.h"

enum { GROWTH = sizeof UTF8_REPLACEMENT - 2 }; /* when an invalid byte is replaced */

void clip_add(struct clip *c, struct span bytes) {
    c->total += bytes.len;
    struct span head = span_head(bytes, CLIP_BYTES - c->head.len);
    buf_add(&c->head, head);
    bytes = span_skip(bytes, head.len);
    if (bytes.len >= CLIP_BYTES) {
        buf_resize(&c->tail, 0);
        bytes = span_skip(bytes, bytes.len - CLIP_BYTES);
    } else if (c->tail.len > 8 * CLIP_BYTES) {
        buf_drop(&c->tail, c->tail.len - CLIP_BYTES);
    }
    buf_add(&c->tail, bytes);
}

void clip_skip(struct clip *c, size_t count) {
    c->total += count;
    buf_resize(&c->tail, 0);
}

void clip_free(struct clip *c) {
    buf_free(&c->head);
    buf_free(&c->tail);
}

static size_t count_invalid(struct span text) {
    size_t count = 0;
    for (size_t valid; (valid = utf8_valid_length(text)) < text.len; count++)
        text = span_skip(text, valid + 1);
    return count;
}

bool clip_is_binary(struct span sample) {
    sample = span_head(sample, 4 * KIB);
    size_t odd = 0;
    for (size_t i = 0; i < sample.len; i++) {
        unsigned char c = (unsigned char)sample.ptr[i];
        odd += c < '\a' || (c > '\r' && c < 0x1b);
    }
    /* A few are a list from find -print0, or a stray; text in an old encoding has none. */
    return odd > 0 && (odd + count_invalid(sample)) * 4 > sample.len;
}

/* The longest part from one end that stays within bytes once it is valid. */
static struct span fit(struct span text, size_t bytes, struct span (*cut)(struct span, size_t)) {
    for (text = cut(text, bytes);;) {
        size_t size = text.len + GROWTH * count_invalid(text);
        if (size <= bytes)
            return text;
        text = cut(text, text.len - (size - bytes + GROWTH) / (GROWTH + 1));
    }
}

struct span clip_head(struct span text, size_t bytes, size_t lines) {
    struct span most = fit(text, bytes, utf8_head);
    size_t end = 0;
    for (const char *lf; lines && (lf = memchr(most.ptr + end, '\n', most.len - end)); lines--)
        end = (size_t)(lf - most.ptr) + 1;
    return lines && (most.len == text.len || end == 0) ? most : span_head(most, end);
}

static struct span clip_tail(struct span text, size_t bytes, size_t lines) {
    struct span most = fit(text, bytes, utf8_tail);
    size_t end = most.len ? most.len - 1 : 0, start = 0;
    for (const char *lf; lines && (lf = memrchr(most.ptr, '\n', end)); lines--) {
        end = (size_t)(lf - most.ptr);
        start = end + 1;
    }
    /* Part of a long line is worth more than the few short ones after it. */
    return lines && (most.len == text.len || start > most.len / 2) ? most : span_skip(most, start);
}

static void add_valid(struct buf *out, struct span text) {
    for (size_t valid; (valid = utf8_valid_length(text)) < text.len;) {
        buf_add(out, span_head(text, valid));
        buf_puts(out, UTF8_REPLACEMENT);
        text = span_skip(text, valid + 1);
    }
    buf_add(out, text);
}

bool clip_render(const struct clip *c, struct buf *out) {
    struct span first = buf_span(&c->head);
    if (clip_is_binary(first)) {
        buf_printf(out, "[%" PRIu64 " bytes of binary output, starting with", c->total);
        for (size_t i = 0; i < first.len && i < 16; i++)
            buf_printf(out, " %02x", (unsigned char)first.ptr[i]);
        buf_puts(out, "]\n");
        return true;
    }
    size_t room = c->room && c->room < CLIP_BYTES ? c->room : CLIP_BYTES;
    if (clip_head(first, room, CLIP_LINES).len == c->total) {
        add_valid(out, first);
        return false;
    }
    /* Errors and summaries come last, so the tail gets more. */
    struct span head = clip_head(first, room / 4, CLIP_LINES / 4);
    auto_buf struct buf rest = { 0 };
    if (c->head.len + c->tail.len == c->total)
        buf_add(&rest, span_skip(first, head.len));
    buf_add(&rest, buf_span(&c->tail));
    struct span tail = clip_tail(buf_span(&rest), room / 4 * 3, CLIP_LINES / 4 * 3);
    add_valid(out, head);
    buf_printf(out, "%s[%" PRIu64 " of %" PRIu64 " bytes left out here]\n",
               span_ends(head, "\n") ? "" : "\n", c->total - head.len - tail.len, c->total);
    add_valid(out, tail);
    return true;
}

enum { KEPT_SECONDS = 24 * 60 * 60 };
#define KEPT_BYTES (16 * LIMIT_SPILL)

/* A file's name starts with its time, so the newest come last. */
static void remove_old(const char *path) {
    auto_folder struct folder folder = { 0 };
    folder_read(path, false, &folder, &(struct error){ 0 });
    size_t total = 0;
    for (size_t i = folder.count; i-- > 0;) {
        auto_mem char *file = mem_format("%s/%s", path, folder.entries[i].name);
        struct stat st;
        if (lstat(file, &st) < 0)
            continue;
        total += (size_t)st.st_size;
        if (total > KEPT_BYTES || st.st_mtime < time(NULL) - KEPT_SECONDS)
            unlink(file);
    }
}

static void create(struct spill *s) {
    const char *temporary = getenv("TMPDIR");
    auto_mem char *folder = mem_format(
        "%s/agent-output-%u", temporary && *temporary == '/' ? temporary : "/tmp", getuid());
    struct stat st;
    mkdir(folder, 0700);
    /* Another user may have taken the name first. */
    if (lstat(folder, &st) < 0 || !S_ISDIR(st.st_mode) || st.st_uid != getuid() || st.st_mode & 077)
        return;
    remove_old(folder);
    auto_mem char *path = mem_format("%s/%llx-XXXXXX", folder, (long long)clock_wall_ms());
    if ((s->fd = mkostemp(path, O_CLOEXEC)) >= 0)
        s->path = take_mem(&path);
}

void spill_add(struct spill *s, struct span bytes) {
    if (s->stopped)
        return;
    if (!s->path)
        create(s);
    struct span kept = span_head(bytes, LIMIT_SPILL - s->size);
    bool written = s->path && fd_write(s->fd, kept, &(struct error){ 0 }) == 0;
    s->size += written ? kept.len : 0;
    s->stopped = !written || kept.len < bytes.len;
    if (!written && s->path && s->size == 0) { /* on a full disk, say */
        unlink(s->path);
        free(take_mem(&s->path));
    }
}

void spill_free(struct spill *s) {
    drop_fd(&s->fd);
    free(s->path);
}

enum { LEAST_REPEATS = 3, LEAST_SAVED = 120 };

void clip_repeats(struct buf *out, struct span text) {
    while (text.len) {
        const char *lf = memchr(text.ptr, '\n', text.len);
        struct span line = lf ? span_between(text.ptr, lf + 1) : text;
        size_t times = 1;
        while (lf && span_equal(span_head(span_skip(text, times * line.len), line.len), line))
            times++;
        if (times > LEAST_REPEATS && (times - 1) * line.len >= LEAST_SAVED) {
            buf_add(out, line);
            buf_printf(out, "[that line %zu times in all]\n", times);
        } else {
            buf_add(out, span_head(text, times * line.len));
        }
        text = span_skip(text, times * line.len);
    }
}
