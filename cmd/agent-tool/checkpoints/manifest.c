#include "checkpoints/manifest.h"

#include "base/limits.h"
#include "io/file.h"

/* The numbers are in this machine's byte order: a store describes one disk's inodes. */
struct header {
    char format[24];
    uint64_t entries, paths; /* their sizes */
};

static const struct header current = { "agent manifest 1\n" };

void manifest_add(struct manifest *m, const char *path, struct entry e) {
    e.path = (uint32_t)m->paths.len;
    buf_add(&m->paths, (struct span){ path, strlen(path) + 1 });
    buf_add(&m->entries, (struct span){ (const char *)&e, sizeof e });
}

static int rank(char c) {
    return c == '\0' ? 0 : c == '/' ? 1 : (unsigned char)c + 1;
}

int manifest_order(const char *a, const char *b) {
    if (strcmp(a, b) == 0) /* by far the most common case, and much the quicker to tell */
        return 0;
    while (*a == *b)
        a++, b++;
    return rank(*a) - rank(*b);
}

bool manifest_equal(const struct manifest *a, const struct manifest *b) {
    return span_equal(buf_span(&a->entries), buf_span(&b->entries)) &&
           span_equal(buf_span(&a->paths), buf_span(&b->paths));
}

static bool is_sound(const struct manifest *m) {
    for (size_t i = 0; i < manifest_count(m); i++)
        if (manifest_at(m, i)->path >= m->paths.len || manifest_at(m, i)->gap >= GAP_COUNT)
            return false;
    return m->entries.len % sizeof(struct entry) == 0;
}

/* The header comes last, so that the entries can stay where they were read. */
int manifest_load(const char *file, struct manifest *out, struct error *err) {
    auto_manifest struct manifest m = { 0 };
    struct header h = { 0 };
    if (file_read(file, 1024 * MIB, &m.entries, err) < 0)
        return -1;
    size_t size = m.entries.len >= sizeof h ? m.entries.len - sizeof h : 0;
    if (m.entries.len >= sizeof h)
        memcpy(&h, m.entries.data + size, sizeof h);
    bool whole = memcmp(h.format, current.format, sizeof h.format) == 0 && h.entries <= size &&
                 h.paths == size - h.entries;
    if (whole) {
        buf_add(&m.paths, (struct span){ m.entries.data + h.entries, h.paths });
        buf_resize(&m.entries, h.entries);
    }
    if (!whole || !is_sound(&m))
        return fail(err, ERR_INPUT, "'%s' is damaged, or of a later version; remove it", file);
    *out = m;
    m = (struct manifest){ 0 };
    return 0;
}

int manifest_save(const char *file, const struct manifest *m, struct error *err) {
    struct header h = current;
    h.entries = m->entries.len;
    h.paths = m->paths.len;
    auto_buf struct buf bytes = { 0 };
    buf_room(&bytes, m->entries.len + m->paths.len + sizeof h);
    buf_add(&bytes, buf_span(&m->entries));
    buf_add(&bytes, buf_span(&m->paths));
    buf_add(&bytes, (struct span){ (const char *)&h, sizeof h });
    return file_replace(file, buf_span(&bytes), 0600, err);
}

void manifest_free(struct manifest *m) {
    buf_free(&m->entries);
    buf_free(&m->paths);
}

static int64_t nanoseconds(struct timespec t) {
    return (int64_t)((uint64_t)t.tv_sec * 1000000000 + (uint64_t)t.tv_nsec); /* any year wraps */
}

struct entry entry_of(const struct stat *st) {
    return (struct entry){ .mtime = nanoseconds(st->st_mtim),
                           .ctime = nanoseconds(st->st_ctim),
                           .inode = st->st_ino,
                           .size = S_ISDIR(st->st_mode) ? 0 : (uint64_t)st->st_size,
                           .mode = st->st_mode,
                           .owner = st->st_uid,
                           .group = st->st_gid };
}

bool entry_untouched(const struct entry *a, const struct entry *b) {
    return a->ctime == b->ctime && a->mtime == b->mtime && a->inode == b->inode &&
           a->size == b->size && a->mode == b->mode;
}

bool entry_alike(const struct entry *a, const struct entry *b) {
    return a->mode == b->mode && a->size == b->size &&
           (!entry_has_object(a) || memcmp(&a->id, &b->id, sizeof a->id) == 0);
}
