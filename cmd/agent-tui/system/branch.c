#include "system/branch.h"

#include <fcntl.h>

#include "base/mem.h"
#include "draw/text.h"
#include "io/paths.h"

enum { LONGEST = 4096, SHORT_HASH = 8 };

/* Without waiting, as a tool may have put a FIFO there. */
static bool read_line(const char *folder, const char *name, struct buf *out) {
    auto_mem char *path = paths_resolve(folder, name);
    auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char bytes[LONGEST];
    ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
    if (size > 0)
        text_line(out, (struct span){ bytes, (size_t)size });
    return size > 0;
}

static bool read_head(const char *folder, struct buf *head) {
    auto_buf struct buf link = { 0 };
    if (read_line(folder, ".git/HEAD", head))
        return true;
    if (!read_line(folder, ".git", &link) || !span_starts(buf_span(&link), "gitdir: "))
        return false;
    auto_mem char *linked = paths_resolve(folder, link.data + strlen("gitdir: "));
    return read_line(linked, "HEAD", head);
}

char *branch_of(const char *folder) {
    static const char prefix[] = "ref: refs/heads/";
    auto_mem char *at = mem_strdup(folder);
    auto_buf struct buf head = { 0 };
    for (char *slash; *at && !read_head(at, &head); *slash = '\0')
        if (!(slash = strrchr(at, '/')))
            break;
    struct span line = buf_span(&head);
    if (span_starts(line, prefix))
        return span_dup(span_skip(line, strlen(prefix)));
    return line.len ? span_dup(span_head(line, SHORT_HASH)) : NULL;
}
