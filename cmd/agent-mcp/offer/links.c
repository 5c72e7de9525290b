#include "offer/links.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "output/clip.h"

/* A file's time lags the clock by up to a tick. */
enum { MOST_LINKS = 64, LAG_MS = 20 };

/* Text from a web page can pose as a link, so nothing else in the folder, where a server may keep
 * its tokens, is given out. The caller owns the copy's path, which may be NULL. */
static char *copy(struct span target, const char *folder, int64_t since,
                  const struct masks *masks) {
    auto_mem char *name = span_dup(target), *whole = paths_resolve(folder, name),
                  *path = file_canonical(whole);
    auto_buf struct buf bytes = { 0 }, masked = { 0 };
    struct stat st;
    if (!paths_within(path, folder) || stat(path, &st) < 0 || !S_ISREG(st.st_mode) ||
        st.st_mtim.tv_sec * 1000 + st.st_mtim.tv_nsec / 1000000 < since - LAG_MS ||
        file_read(path, LIMIT_RECORD, &bytes, &(struct error){ 0 }) < 0)
        return NULL;
    __attribute__((cleanup(spill_free))) struct spill spill = { .fd = -1 };
    spill_add(&spill, masks_hide(masks, buf_span(&bytes), &masked));
    return take_mem(&spill.path);
}

void links_copy(struct buf *text, const char *folder, int64_t since, const struct masks *masks) {
    auto_mem char *root = file_canonical(folder);
    struct buf out = { 0 };
    struct span rest = buf_span(text);
    int copies = 0;
    for (const char *open; copies < MOST_LINKS && (open = memmem(rest.ptr, rest.len, "](", 2));) {
        buf_add(&out, span_between(rest.ptr, open + 2));
        rest = span_between(open + 2, rest.ptr + rest.len);
        struct span target = span_head(rest, PATH_MAX);
        const char *close = memchr(target.ptr, ')', target.len);
        target.len = close ? (size_t)(close - target.ptr) : 0;
        auto_mem char *path = target.len && !memchr(target.ptr, ':', target.len)
                                  ? copy(target, root, since, masks)
                                  : NULL;
        if (!path)
            continue;
        buf_puts(&out, path);
        rest = span_skip(rest, target.len);
        copies++;
    }
    buf_add(&out, rest);
    buf_free(text);
    *text = out;
}
