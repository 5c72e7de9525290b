#include "confine/git/search.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/mem.h"
#include "io/listing.h"

enum { MOST_FOLDERS = 4096 };

/* These would use up the limit, and nobody runs git in them. */
static const char *const skipped[] = { ".git", "node_modules", "site-packages", "__pycache__" };

static bool is_skipped(const char *name) {
    for (size_t i = 0; i < COUNT_OF(skipped); i++)
        if (strcmp(name, skipped[i]) == 0)
            return true;
    return false;
}

static void add_path(struct buf *list, const char *folder, const char *name) {
    buf_puts(list, folder);
    buf_putc(list, '/');
    buf_add(list, (struct span){ name, strlen(name) + 1 });
}

/* Most folders have none of their own, and where the links count them, that is cheap to learn. */
static bool may_hold_folders(int at, const char *name, bool links_count) {
    struct stat info;
    return !links_count || fstatat(at, name, &info, AT_SYMLINK_NOFOLLOW) < 0 || info.st_nlink != 2;
}

static bool counts_links(const char *folder) {
    struct statfs system;
    return statfs(folder, &system) == 0 &&
           (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
            system.f_type == TMPFS_MAGIC);
}

static void look_in(const char *folder, bool is_root, bool links_count, struct buf *queue,
                    struct buf *out) {
    size_t queued = queue->len;
    int signs = 0; /* of a bare repository */
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, folder, O_NOFOLLOW);
    for (const struct dirent *e; (e = listing_next(&listing));) {
        signs += strcmp(e->d_name, "HEAD") == 0 || strcmp(e->d_name, "objects") == 0 ||
                 strcmp(e->d_name, "refs") == 0;
        if (!is_root && strcmp(e->d_name, ".git") == 0)
            add_path(out, folder, e->d_name);
        if ((e->d_type == DT_DIR || e->d_type == DT_UNKNOWN) && !is_skipped(e->d_name) &&
            may_hold_folders(listing.fd, e->d_name, links_count))
            add_path(queue, folder, e->d_name);
    }
    if (signs == 3)
        add_path(out, folder, ".");
    if (signs == 3 && !is_root)
        buf_resize(queue, queued);
}

void search_repositories(const struct policy *p, struct buf *out) {
    auto_buf struct buf queue = { 0 };
    bool links_count = true;
    for (const struct rule *r = p->rules; r < p->rules + p->count; r++) {
        if (r->holds != HOLDS_WORK)
            continue;
        buf_add(&queue, (struct span){ r->path, strlen(r->path) + 1 });
        links_count &= counts_links(r->path);
    }
    size_t roots = queue.len;
    for (size_t at = 0, seen = 0; at < queue.len && seen < MOST_FOLDERS; seen++) {
        auto_mem char *folder = mem_strdup(queue.data + at);
        at += strlen(folder) + 1;
        look_in(folder, at <= roots, links_count, &queue, out);
    }
}
