#include "journal/state.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/mem.h"
#include "os/files.h"

static uint64_t hash_of(const uint64_t *numbers, size_t count) {
    return span_hash((struct span){ (const char *)numbers, count * sizeof *numbers });
}

uint64_t state_file(const struct state *s) {
    return hash_of((uint64_t[]){ s->inode, (uint64_t)s->birth }, 2);
}

uint64_t state_version(const struct state *s) {
    return hash_of((uint64_t[]){ s->inode, (uint64_t)s->birth, s->size, (uint64_t)s->mtime }, 4);
}

bool state_same_mode(const struct state *a, const struct state *b) {
    return a->mode == b->mode && a->owner == b->owner && a->group == b->group;
}

bool state_same_stamp(const struct state *a, const struct state *b) {
    return state_same_mode(a, b) && a->size == b->size &&
           (!state_has_contents(a) || state_version(a) == state_version(b));
}

bool state_alike(const struct state *a, const struct state *b) {
    if (a->digest && b->digest)
        return state_same_mode(a, b) && a->digest == b->digest;
    return state_same_stamp(a, b) && (!state_has_contents(a) || a->ctime == b->ctime);
}

static uint32_t big_endian(const char *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return ntohl(number);
}

/* Appends each entry's mode, object, flags and path; see gitformat-index(5). False unless they
 * parse with object names of that size. */
static bool add_index_entries(struct buf *out, struct span index, size_t name_size) {
    enum { HEAD = 12, STAT_DATA = 40, MODE_AT = 24, EXTENDED = 0x40, LENGTH_MASK = 0xfff };
    bool compressed = big_endian(index.ptr + 4) == 4;
    struct span rest = span_skip(index, HEAD);
    size_t length = 0;
    for (uint32_t count = big_endian(index.ptr + 8); count > 0; count--) {
        size_t at = STAT_DATA + name_size, dropped = 0;
        if (rest.len < at + 8)
            return false;
        size_t claimed = big_endian(rest.ptr + at) >> 16 & LENGTH_MASK;
        at += rest.ptr[at] & EXTENDED ? 4 : 2;
        /* In version 4 a path starts with how much of the last one it does not share. */
        for (bool more = compressed; more && at < rest.len; at++) {
            more = rest.ptr[at] & 0x80;
            dropped = (dropped << 7 | (size_t)(rest.ptr[at] & 0x7f)) + more;
        }
        size_t own = strnlen(rest.ptr + at, rest.len - at);
        length = compressed ? length - dropped + own : own;
        if (claimed != (length < LENGTH_MASK ? length : LENGTH_MASK))
            return false;
        buf_add(out, (struct span){ rest.ptr + MODE_AT, 4 });
        buf_add(out, span_between(rest.ptr + STAT_DATA, rest.ptr + at + own));
        rest = span_skip(rest, compressed ? at + own + 1 : (at + own + 8) & ~(size_t)7);
    }
    return !span_starts(rest, "link"); /* a split index has its entries elsewhere */
}

uint64_t state_digest(const char *path, struct span bytes) {
    static const size_t name_sizes[] = { 20, 32 };
    bool is_index =
        bytes.len >= 12 && span_starts(bytes, "DIRC") && span_ends(span_of(path), "/index");
    for (size_t i = 0; is_index && i < COUNT_OF(name_sizes); i++) {
        auto_buf struct buf entries = { 0 };
        if (add_index_entries(&entries, bytes, name_sizes[i]))
            return span_hash(buf_span(&entries)) | 1;
    }
    return span_hash(bytes) | 1;
}

int64_t state_time(struct timespec t) {
    return (int64_t)((uint64_t)t.tv_sec * 1000000000 + (uint64_t)t.tv_nsec); /* any year wraps */
}

static void go_up(struct trail *t) {
    close(t->folders[--t->depth]);
    const char *slash = memrchr(t->path.data, '/', t->path.len - 1);
    buf_resize(&t->path, slash ? (size_t)(slash + 1 - t->path.data) : 0);
}

int trail_parent(struct trail *t, const char *path, const char **name) {
    *name = strrchr(path, '/') + 1;
    struct span wanted = span_between(path, *name);
    while (t->depth && !span_starts(wanted, t->path.data))
        go_up(t);
    while (!t->depth || t->path.len < wanted.len) {
        const char *start = path + t->path.len;
        struct span part = span_between(start, strchr(start, '/'));
        auto_mem char *folder = t->depth ? span_dup(part) : mem_strdup("/");
        int fd = os_hold(t->depth ? t->folders[t->depth - 1] : AT_FDCWD, folder,
                         O_DIRECTORY | O_NOFOLLOW);
        if (fd < 0)
            return -1;
        t->folders = mem_resize(t->folders, t->depth + 1, sizeof fd);
        t->folders[t->depth++] = fd;
        buf_add(&t->path, (struct span){ part.ptr, part.len + 1 });
    }
    return t->folders[t->depth - 1];
}

enum gap trail_look(struct trail *t, const char *path, struct state *out) {
    const char *name;
    struct stat st;
    struct timespec birth;
    int folder = trail_parent(t, path, &name);
    *out = (struct state){ 0 };
    if (folder < 0 || os_stat_birth(folder, name, &st, &birth) < 0)
        return errno == ENOENT || errno == ENOTDIR ? GAP_NONE : GAP_UNREADABLE;
    *out = (struct state){ .inode = st.st_ino,
                           .size = S_ISDIR(st.st_mode) ? 0 : (uint64_t)st.st_size,
                           .mtime = state_time(st.st_mtim),
                           .ctime = state_time(st.st_ctim),
                           .birth = state_time(birth),
                           .mode = st.st_mode,
                           .owner = st.st_uid,
                           .group = st.st_gid,
                           .links = S_ISDIR(st.st_mode) ? 1 : (uint32_t)st.st_nlink };
    bool special = S_ISSOCK(st.st_mode) || S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode);
    return special ? GAP_SPECIAL : GAP_NONE;
}

int trail_open(struct trail *t, const char *path) {
    const char *name;
    int folder = trail_parent(t, path, &name);
    return folder < 0
               ? -1
               : openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
}

bool trail_read(struct trail *t, const char *path, const struct state *s, struct buf *out) {
    buf_resize(out, 0);
    if (!state_has_contents(s))
        return true;
    if (S_ISLNK(s->mode)) {
        const char *name;
        int folder = trail_parent(t, path, &name);
        ssize_t len = folder < 0 ? -1 : readlinkat(folder, name, buf_room(out, PATH_MAX), PATH_MAX);
        buf_resize(out, len < 0 ? 0 : (size_t)len);
        return len > 0;
    }
    auto_fd int fd = trail_open(t, path);
    ssize_t got = fd < 0 ? -1 : 1;
    while (got > 0 && out->len < s->size) {
        got = read(fd, buf_room(out, s->size - out->len), s->size - out->len);
        buf_resize(out, out->len + (got < 0 ? 0 : (size_t)got));
    }
    return got >= 0;
}

void trail_free(struct trail *t) {
    while (t->depth)
        close(t->folders[--t->depth]);
    free(take_mem(&t->folders));
    buf_free(&t->path);
    t->path = (struct buf){ 0 };
}
